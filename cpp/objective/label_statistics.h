// Global, weighted summaries of labels. They depend on no order, thread or worker.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "objective/objective.h"

namespace hornbeam {

// Each takes one value for each row of `targets`, and uses its weights and Collective.
double weighted_mean(std::span<const double> values, const Targets& targets);
double mean_in_log_space(std::span<const double> values, const Targets& targets);  // of 1 + value
double mean_of_positives(std::span<const double> values, const Targets& targets);  // or NaN

// The logarithm of the mean less the mean of the logarithms.
double log_skew(std::span<const double> values, const Targets& targets);

// Of the middles of the intervals between two labels, or of their finite ends. NaN if none has one.
double mean_of_intervals(const Targets& targets);

// XGBoost's estimate: at level * (n + 1), interpolated. Fractional weights use the inverted CDF.
double label_quantile(std::span<const double> values, double level, const Targets& targets);

// Each label's least and greatest value, among the rows that have weight.
std::vector<std::array<double, 2>> label_ranges(const Targets& targets);

// A power of two near the widest range of any label, or near its size if it is constant.
double range_unit(const Targets& targets);

// The first label's mean distance from its mean.
double label_spread(const Targets& targets);

// Each class's share of the weight.
std::vector<double> class_shares(const Targets& targets, size_t n_classes);

}  // namespace hornbeam
