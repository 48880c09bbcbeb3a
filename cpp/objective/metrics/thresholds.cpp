#include "objective/metrics/thresholds.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/buffer.h"
#include "base/exact_sum.h"
#include "base/parallel.h"
#include "base/selection.h"
#include "objective/metrics/curve.h"
#include "objective/pointwise.h"
#include "simd/elementary.h"

namespace hornbeam {
namespace {

// Sorts the rows by one output. Each of several workers gets one range of the scores.
class Sorter {
 public:
  Sorter(const Targets& targets, const LossOptions& options)
      : targets_(targets),
        n_outputs_(options.n_outputs),
        has_classes_(options.n_outputs > targets.n_labels),
        // A link that keeps the order of each output changes no curve.
        link_(options.link == Link::logistic || options.link == Link::exp ? Link::identity
                                                                          : options.link) {
    int exponent = 0;
    std::frexp(total_weight(targets.n_rows, targets.weights.values, *targets.collective),
               &exponent);
    unit_count_ = std::ldexp(1.0, std::min(61 - exponent, 1023));
    const auto between = [](double label) { return label != 0 && label != 1; };
    soft_ = !has_classes_ && std::ranges::any_of(targets.labels, between);
  }

  const Collective& collective() const { return *targets_.collective; }
  Link link() const { return link_; }
  bool has_classes() const { return has_classes_; }
  double unit_count() const { return unit_count_; }

  // Calls visit(sorted items) for each output in turn.
  void each_output(std::span<const double> margins, Callback<std::span<const Scored>> visit) {
    const size_t n_rows = targets_.n_rows;
    const double* scores = link_ == Link::identity ? margins.data() : linked(margins);
    // A label between 0 and 1 makes a positive item and a negative one.
    const size_t n_items = soft_ ? 2 * n_rows : n_rows;
    for (size_t output = 0; output < n_outputs_; ++output) {
      const std::span<Scored> items(items_.reserve(n_items), n_items);
      parallel_ranges(n_rows, kRowsPerTask, [&](size_t begin, size_t end, size_t /*thread*/) {
        fill(scores + output * n_rows, output, begin, end);
      });
      sort_scored(items, spare_.reserve(n_items));
      visit(collective().distributed() ? regrouped(items) : items);
    }
  }

 private:
  const double* linked(std::span<const double> margins) {
    const size_t n_rows = targets_.n_rows;
    double* values = predictions_.reserve(margins.size());
    parallel_ranges(n_rows, kSumBlock, [&](size_t begin, size_t end, size_t /*thread*/) {
      for (size_t first = begin; first < margins.size(); first += n_rows) {
        std::copy_n(&margins[first], end - begin, values + first);
      }
      apply_link_by_output(link_, values + begin, n_rows, end - begin, n_outputs_);
    });
    return values;
  }

  void fill(const double* scores, size_t output, size_t begin, size_t end) {
    const double* labels = targets_.column(has_classes_ ? 0 : output).data();
    const double positive_label = has_classes_ ? static_cast<double>(output) : 1;
    const Weights weights = targets_.weights;
    const double unit_count = unit_count_;
    const bool soft = soft_;
    Scored* items = items_.data();
    for (size_t row = begin; row < end; ++row) {
      const uint64_t key = descending_key(scores[row]);
      const auto count = static_cast<int64_t>(weights[row] * unit_count);
      if (soft) {
        const auto positive = static_cast<int64_t>(labels[row] * static_cast<double>(count));
        items[2 * row] = {key, positive};
        items[2 * row + 1] = {key, positive - count};
      } else {
        items[row] = {key, count * (2 * static_cast<int64_t>(labels[row] == positive_label) - 1)};
      }
    }
  }

  // Workers exchange one item for each distinct score and label.
  std::span<Scored> regrouped(std::span<const Scored> items) {
    std::vector<uint64_t> words;
    walk_curve(items, {}, [&](CurvePoint before, CurvePoint after, uint64_t key) {
      for (const int64_t payload :
           {after.positive - before.positive, before.negative - after.negative}) {
        if (payload != 0) words.insert(words.end(), {key, static_cast<uint64_t>(payload)});
      }
    });
    words = collective().regroup(words);
    const std::span<Scored> all(items_.reserve(words.size() / 2), words.size() / 2);
    for (size_t i = 0; i < all.size(); ++i) {
      all[i] = {words[2 * i], static_cast<int64_t>(words[2 * i + 1])};
    }
    sort_scored(all, spare_.reserve(all.size()));
    return all;
  }

  Targets targets_;
  size_t n_outputs_;
  bool has_classes_;
  Link link_;
  bool soft_;
  double unit_count_;  // what a weight of 1 counts as
  Buffer<double> predictions_;
  Buffer<Scored> items_;
  Buffer<Scored> spare_;
};

// The mean over labels, or over the classes that are present, each against the rest. Classes count
// by their weight in the ROC area, and alike in the other, as in XGBoost.
class Area final : public Metric {
 public:
  using Measure = double (Curve::*)() const;

  Area(Measure measure, const Targets& targets, const LossOptions& options)
      : measure_(measure), sorter_(targets, options) {}

  double evaluate(std::span<const double> margins) override {
    double sum = 0;
    double total = 0;
    sorter_.each_output(margins, [&](std::span<const Scored> items) {
      const Curve curve(items, sorter_.collective());
      if (sorter_.has_classes() && curve.positive() == 0) return;
      const bool by_weight = sorter_.has_classes() && measure_ == &Curve::roc_area;
      const double weight = by_weight ? curve.positive() : 1;
      sum += weight * (curve.*measure_)();
      total += weight;
    });
    return sum / total;
  }

 private:
  Measure measure_;
  Sorter sorter_;
};

// The approximate median significance of the signal among the top `share` of the rows, with those
// that tie the last of them. A share that selects none or all gives the best over all thresholds.
class Significance final : public Metric {
 public:
  Significance(const Targets& targets, const LossOptions& options)
      : collective_(*targets.collective),
        n_rows_(total_weight(targets.n_rows, {}, collective_)),
        n_selected_(std::floor(options.threshold * n_rows_ + 1e-6)),
        sorter_(targets, options) {}

  double evaluate(std::span<const double> margins) override {
    const bool best = n_selected_ == 0 || n_selected_ == n_rows_;
    uint64_t last_key = UINT64_MAX;
    if (!best) {
      double score = value_at_position(margins, {}, n_rows_ - n_selected_, collective_);
      apply_link(sorter_.link(), &score, 1, 1);
      last_key = descending_key(score);
    }
    std::vector<double> signals;
    std::vector<double> backgrounds;
    const double unit = 1 / sorter_.unit_count();
    sorter_.each_output(margins, [&](std::span<const Scored> items) {
      const CurvePoint start = Curve(items, collective_).start();
      walk_curve(items, start, [&](CurvePoint before, CurvePoint after, uint64_t key) {
        // Only more signal can raise the significance.
        if (key > last_key || (best && after.positive == before.positive)) return;
        if (!best) {
          signals.clear();
          backgrounds.clear();
        }
        signals.push_back(static_cast<double>(after.positive) * unit);
        backgrounds.push_back(static_cast<double>(after.negative) * unit + kExtraBackground);
      });
    });
    if (!best) {
      // Both grow along the curve, so the last point of all is the greatest.
      signals.resize(1, 0);
      backgrounds.resize(1, kExtraBackground);
      collective_.max(signals);
      collective_.max(backgrounds);
    }
    std::vector<double> logs(signals.size());
    for (size_t i = 0; i < logs.size(); ++i) logs[i] = signals[i] / backgrounds[i];
    apply(Elementary::log1p, logs.data(), logs.size(), logs.data());
    double largest = 0;
    for (size_t i = 0; i < logs.size(); ++i) {
      largest = std::max(largest, (signals[i] + backgrounds[i]) * logs[i] - signals[i]);
    }
    collective_.max({&largest, 1});
    return std::sqrt(2 * largest);
  }

 private:
  static constexpr double kExtraBackground = 10;

  const Collective& collective_;
  double n_rows_;
  double n_selected_;
  Sorter sorter_;
};

}  // namespace

std::unique_ptr<Metric> make_roc_area(const Targets& targets, const LossOptions& options) {
  return std::make_unique<Area>(&Curve::roc_area, targets, options);
}

std::unique_ptr<Metric> make_precision_area(const Targets& targets, const LossOptions& options) {
  return std::make_unique<Area>(&Curve::precision_area, targets, options);
}

std::unique_ptr<Metric> make_significance(const Targets& targets, const LossOptions& options) {
  return std::make_unique<Significance>(targets, options);
}

}  // namespace hornbeam
