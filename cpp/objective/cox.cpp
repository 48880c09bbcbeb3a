// loss = sum over events of weight * (log(risk at the event's time) - margin), where the risk at a
// time is the sum of weight * exp(margin) over the rows that last at least that long. Tied events
// share their risk (Breslow, 1974), so the order of the rows doesn't matter.
#include "objective/cox.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/buffer.h"
#include "base/error.h"
#include "base/exact_sum.h"
#include "base/parallel.h"
#include "base/score_sort.h"
#include "objective/pointwise.h"
#include "simd/elementary.h"

namespace hornbeam {
namespace {

// The distinct times of events, latest first, and the risk at each.
class RiskSets {
 public:
  explicit RiskSets(const Targets& targets)
      : targets_(targets),
        order_(targets.n_rows),
        first_event_(targets.n_rows),
        hazards_(targets.n_rows) {
    require(!targets.collective->distributed(),
            "The Cox model compares each event with all the rows, so it can't be trained or "
            "measured on several workers. Use survival:aft.");
    const size_t n_rows = targets.n_rows;
    Buffer<Scored> rows(2 * n_rows);
    for (size_t row = 0; row < n_rows; ++row) {
      rows[row] = {descending_key(std::abs(targets.labels[row])), static_cast<int64_t>(row)};
    }
    sort_scored({rows.data(), n_rows}, rows.data() + n_rows);
    double events = 0;
    for (size_t place = 0; place < n_rows; ++place) {
      const auto row = static_cast<size_t>(rows[place].payload);
      order_[place] = static_cast<uint32_t>(row);
      first_event_[row] = static_cast<uint32_t>(ends_.size());
      events += targets.labels[row] > 0 ? targets.weights[row] : 0;
      if (events == 0 || (place + 1 < n_rows && rows[place + 1].key == rows[place].key)) continue;
      ends_.push_back(static_cast<uint32_t>(place + 1));
      events_.push_back(std::exchange(events, 0));
    }
    risks_.resize(ends_.size());
  }

  // Hazards and risks are relative to the largest margin, which is returned.
  double update(std::span<const double> margins) {
    const double shift = largest(margins);
    parallel_ranges(margins.size(), kRowsPerTask, [&](size_t begin, size_t end, size_t /*thread*/) {
      // The floor keeps the square of 1 / risk finite.
      for (size_t row = begin; row < end; ++row) {
        hazards_[row] = std::clamp(margins[row] - shift, -300.0, 0.0);
      }
      apply(Elementary::exp, &hazards_[begin], end - begin, &hazards_[begin]);
    });
    double* running = running_.reserve(margins.size());
    parallel_ranges(margins.size(), kRowsPerTask, [&](size_t begin, size_t end, size_t /*thread*/) {
      double risk = 0;
      for (size_t place = begin; place < end; ++place) {
        risk += hazards_[order_[place]] * targets_.weights[order_[place]];
        running[place] = risk;
      }
    });
    double earlier_tasks = 0;
    for (size_t time = 0, task_end = kRowsPerTask; time < ends_.size(); ++time) {
      for (; task_end < ends_[time]; task_end += kRowsPerTask)
        earlier_tasks += running[task_end - 1];
      risks_[time] = earlier_tasks + running[ends_[time] - 1];
    }
    return shift;
  }

  std::span<const double> events() const { return events_; }  // their weight
  std::span<double> risks() { return risks_; }
  double hazard(size_t row) const { return hazards_[row]; }

  // The row is at risk at this time and at all those after it in the list.
  size_t first_event(size_t row) const { return first_event_[row]; }

 private:
  double largest(std::span<const double> margins) const {
    std::vector<double> tops(divide_up(margins.size(), kRowsPerTask));
    parallel_ranges(margins.size(), kRowsPerTask, [&](size_t begin, size_t end, size_t /*thread*/) {
      double top = -HUGE_VAL;
      for (size_t row = begin; row < end; ++row) {
        if (margins[row] > top && targets_.weights[row] > 0) top = margins[row];
      }
      tops[begin / kRowsPerTask] = top;
    });
    return tops.empty() ? 0 : std::ranges::max(tops);
  }

  Targets targets_;
  Buffer<uint32_t> order_;
  Buffer<uint32_t> first_event_;
  Buffer<double> hazards_;
  Buffer<double> running_;
  std::vector<uint32_t> ends_;  // how many rows of `order_` are at risk
  std::vector<double> events_;
  std::vector<double> risks_;
};

class Cox final : public Objective {
 public:
  explicit Cox(const Targets& targets)
      : targets_(targets), sets_(targets), exposures_(sets_.events().size() + 1) {}

  size_t n_outputs() const override { return 1; }
  std::vector<double> intercept() const override { return {0}; }  // a constant changes no loss
  const Weights& weights() const override { return targets_.weights; }

  PairTraits derivatives(std::span<const double> margins, size_t /*round*/,
                         std::span<Pair> pairs) override {
    sets_.update(margins);
    Exposure sums;
    for (size_t time = sets_.events().size(); time-- > 0;) {
      const double inverse = 1 / sets_.risks()[time];
      sums.first += sets_.events()[time] * inverse;
      sums.second += sets_.events()[time] * inverse * inverse;
      exposures_[time] = sums;
    }
    parallel_ranges(margins.size(), kRowsPerTask, [&](size_t begin, size_t end, size_t /*thread*/) {
      for (size_t row = begin; row < end; ++row) {
        const Exposure exposure = exposures_[sets_.first_event(row)];
        const double hazard = targets_.weights[row] > 0 ? sets_.hazard(row) : 0;
        // A weight above 1 stands for copies, each with its own share of the risk.
        const double own = hazard * std::min(targets_.weights[row], 1.0);
        const double curvature = hazard * (exposure.first - own * exposure.second);
        const auto event = static_cast<double>(targets_.labels[row] > 0);
        pairs[row] = {static_cast<float>(hazard * exposure.first - event),
                      static_cast<float>(std::max(curvature, 0.0))};
      }
    });
    return {};
  }

 private:
  // Sums of events / risk and events / risk^2, up to a time.
  struct Exposure {
    double first = 0;
    double second = 0;
  };

  Targets targets_;
  RiskSets sets_;
  std::vector<Exposure> exposures_;
};

class CoxLikelihood final : public Metric {
 public:
  explicit CoxLikelihood(const Targets& targets) : sets_(targets), event_weights_(targets.n_rows) {
    for (size_t row = 0; row < targets.n_rows; ++row) {
      event_weights_[row] = targets.labels[row] > 0 ? targets.weights[row] : 0;
    }
    total_ = exact_sum(event_weights_);
  }

  double evaluate(std::span<const double> margins) override {
    const double shift = sets_.update(margins);
    const std::span<double> logs = sets_.risks();
    parallel_ranges(logs.size(), kRowsPerTask, [&](size_t begin, size_t end, size_t /*thread*/) {
      apply(Elementary::log, &logs[begin], end - begin, &logs[begin]);
    });
    return (exact_sum(logs, sets_.events()) - exact_sum(margins, event_weights_)) / total_ + shift;
  }

 private:
  RiskSets sets_;
  std::vector<double> event_weights_;
  double total_;
};

}  // namespace

std::unique_ptr<Objective> make_cox(const Targets& targets, const LossOptions& /*options*/) {
  return std::make_unique<Cox>(targets);
}

std::unique_ptr<Metric> make_cox_likelihood(const Targets& targets,
                                            const LossOptions& /*options*/) {
  return std::make_unique<CoxLikelihood>(targets);
}

}  // namespace hornbeam
