#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "objective/link.h"

namespace hornbeam {

// The parameters of every objective and metric. Python has checked their ranges.
struct LossOptions {
  Link link = Link::identity;
  size_t n_outputs = 1;

  double scale_pos_weight = 1;
  double huber_slope = 1;
  double max_delta_step = 0;  // Poisson's hessian is multiplied by its exponential
  double variance_power = 1.5;
  double aft_scale = 1;
  std::vector<double> levels;  // quantiles or expectiles: empty, or one for each output

  bool sample_pairs = false;  // draw pairs at random, and not from the top of the ranking
  size_t pairs_per_row = 32;
  bool normalize_queries = true;
  bool normalize_scores = true;
  bool exponential_gain = true;
  bool unbiased = false;
  double bias_norm = 1;
  uint64_t seed = 0;

  // For metrics.
  double threshold = 0.5;  // error's probability, or the share of rows that ams selects
  size_t top = 0;          // the ranks that count, or 0 for all
  double empty_query_score = 1;
};

}  // namespace hornbeam
