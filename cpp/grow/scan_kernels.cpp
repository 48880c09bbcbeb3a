#include "grow/scan_kernels.h"

#include <utility>

#include "simd/math.h"
#include "simd/vector.h"

namespace hornbeam {
namespace {
using namespace HORNBEAM_ISA;

constexpr size_t kCount = kLanes<double>;

// In every lane.
template <size_t Step = 1, class V, size_t... Lane>
[[gnu::always_inline]] inline V highest(V values, std::index_sequence<Lane...> lanes) {
  if constexpr (Step >= kCount) {
    return values;
  } else {
    return highest<2 * Step>(max(values, __builtin_shufflevector(values, values, (Lane ^ Step)...)),
                             lanes);
  }
}

template <class V>
[[gnu::always_inline]] inline V highest(V values) {
  return highest(values, std::make_index_sequence<kCount>{});
}

struct Side {
  Doubles score;
  Doubles value;  // what a monotone constraint orders
};

[[gnu::always_inline]] inline Side newton_side(const GainRule& rule, const NodeSums& node,
                                               size_t lane, Doubles gradient, Doubles hessian) {
  if (!rule.clipped) return {gradient * gradient / (hessian + rule.lambda), Doubles{}};
  const double lower = node.bounds ? node.bounds[2 * lane] : -kInfinity;
  const double upper = node.bounds ? node.bounds[2 * lane + 1] : kInfinity;
  const Doubles step = newton_step(rule, gradient, hessian, lower, upper);
  return {-(step * (2 * gradient + (hessian + rule.lambda) * step) + 2 * rule.alpha * abs(step)),
          step};
}

// Scores a side from its classes' weights, given one at a time.
template <bool Entropy>
struct ClassSide {
  Doubles weight{};
  Doubles terms{};

  static Doubles bits(Doubles x) { return x * log(max(x, broadcast(1.))) * 0x1.71547652b82fep0; }
  void add(Doubles own) {
    weight += own;
    terms += Entropy ? bits(own) : own * own;
  }
  Doubles score() const { return Entropy ? terms - bits(weight) : terms / weight; }
};

size_t n_classes(const GainRule& rule, const NodeSums& node) {
  return node.n_channels - (rule.n_channels - rule.n_lanes);
}

class Scanner {
 public:
  Scanner(const GainRule& rule, const NodeSums& node, const Candidates& candidates, double bar)
      : rule_(rule), node_(node), candidates_(candidates), bar_(bar) {}

  // Most candidates are far from the best, which cross products show without a division. Clipping
  // only lowers a score, so it can't bring back a candidate that fails here.
  template <bool Extra>
  [[gnu::always_inline]] ScanResult one_output() {
    const double* gradients = candidates_.sums;
    const double* hessians = gradients + candidates_.stride;
    const double extra_gradient = Extra ? candidates_.extra[0] : 0;
    const double extra_hessian = Extra ? candidates_.extra[1] : 0;
    const Doubles gradient = broadcast(node_.totals[0]);
    const Doubles hessian = broadcast(node_.totals[1]);
    const Doubles lambda = broadcast(rule_.lambda);
    const Doubles least = broadcast(rule_.least_weight);
    constexpr double kLenience = 1 - 0x1p-44;
    Doubles bar = broadcast(bar_ * kLenience);
    for (size_t first = 0, size = candidates_.size; first < size; first += kCount) {
      const Doubles left =
          Extra ? load(gradients + first) + extra_gradient : load(gradients + first);
      const Doubles left_weight =
          Extra ? load(hessians + first) + extra_hessian : load(hessians + first);
      const Doubles right = gradient - left;
      const Doubles right_weight = hessian - left_weight;
      const Doubles below_left = left_weight + lambda;
      const Doubles below_right = right_weight + lambda;
      const auto promising = (left * left * below_right + right * right * below_left >
                              bar * below_left * below_right) &
                             (min(left_weight, right_weight) >= least);
      if (bits_of(as<Longs>(promising)) == 0) [[likely]] {
        continue;
      }
      newton(first, 1);
      bar = max(highest(scores_) * kLenience, bar);
    }
    return result();
  }

  [[gnu::always_inline]] ScanResult general() {
    for (size_t first = 0; first < candidates_.size; first += kCount) {
      if (rule_.criterion == Criterion::newton) newton(first, rule_.n_lanes);
      if (rule_.criterion == Criterion::gini) classes<false>(first);
      if (rule_.criterion == Criterion::entropy) classes<true>(first);
    }
    return result();
  }

 private:
  Doubles left_sums(size_t channel, size_t first) const {
    const Doubles sums = load(candidates_.sums + channel * candidates_.stride + first);
    return candidates_.extra ? sums + candidates_.extra[channel] : sums;
  }

  Longs in_order(Doubles left, Doubles right) const {
    return (right - left) * static_cast<double>(candidates_.direction) >= 0;
  }

  [[gnu::always_inline]] void newton(size_t first, size_t n_lanes) {
    Doubles score{};
    Doubles left_weight{};
    Doubles right_weight{};
    Longs allowed = broadcast<int64_t>(-1);
    for (size_t lane = 0; lane < n_lanes; ++lane) {
      const Doubles gradient = left_sums(2 * lane, first);
      const Doubles hessian = left_sums(2 * lane + 1, first);
      const Doubles other_hessian = node_.totals[2 * lane + 1] - hessian;
      const Side left = newton_side(rule_, node_, lane, gradient, hessian);
      const Side right =
          newton_side(rule_, node_, lane, node_.totals[2 * lane] - gradient, other_hessian);
      score += left.score + right.score;
      left_weight += hessian;
      right_weight += other_hessian;
      if (candidates_.direction != 0) allowed &= in_order(left.value, right.value);
    }
    offer(first, score, allowed & (min(left_weight, right_weight) >= rule_.least_weight));
  }

  template <bool Entropy>
  [[gnu::always_inline]] void classes(size_t first) {
    ClassSide<Entropy> left;
    ClassSide<Entropy> right;
    for (size_t index = 0, size = n_classes(rule_, node_); index < size; ++index) {
      const size_t lane = node_.channels[index];
      const Doubles sums = left_sums(lane, first);
      left.add(sums);
      right.add(node_.totals[lane] - sums);
    }
    Longs allowed = min(left.weight, right.weight) >= rule_.least_weight;
    if (node_.bounds != nullptr) {
      // Constraints are on the second class's share.
      const Doubles left_share = left_sums(1, first) / left.weight;
      const Doubles right_share = (node_.totals[1] - left_sums(1, first)) / right.weight;
      allowed &= in_order(left_share, right_share) &
                 (min(left_share, right_share) >= node_.bounds[0]) &
                 (max(left_share, right_share) <= node_.bounds[1]);
    }
    offer(first, left.score() + right.score(), allowed);
  }

  [[gnu::always_inline]] void offer(size_t first, Doubles score, Longs allowed) {
    if (candidates_.penalties != nullptr) score -= load(candidates_.penalties + first);
    if (rule_.least_rows > 0) {
      const size_t channel = rule_.n_channels - 1;
      const Doubles rows = left_sums(channel, first);
      allowed &= min(rows, node_.totals[channel] - rows) >= rule_.least_rows;
    }
    allowed &= (lane_numbers<int64_t>() < static_cast<int64_t>(candidates_.size - first)) &
               (score > scores_);
    scores_ = allowed ? score : scores_;
    firsts_ = allowed ? broadcast(static_cast<int64_t>(first)) : firsts_;
  }

  [[gnu::always_inline]] ScanResult result() const {
    if (bits_of(as<Longs>(scores_ >= bar_)) == 0) return {ScanResult::kNone, bar_};
    const Doubles top = highest(scores_);
    const Longs places = firsts_ + lane_numbers<int64_t>();
    const Longs negated = scores_ == top ? -places : broadcast<int64_t>(-INT64_MAX);
    return {static_cast<size_t>(-highest(negated)[0]), top[0]};
  }

  const GainRule& rule_;
  const NodeSums& node_;
  const Candidates& candidates_;
  double bar_;
  // Each lane keeps its own best, because a new best is too hard to predict for a branch.
  Doubles scores_ = broadcast(-kInfinity);
  Longs firsts_{};
};

ScanResult scan(const GainRule& rule, const NodeSums& node, const Candidates& candidates,
                double bar) {
  Scanner scanner(rule, node, candidates, bar);
  if (rule.criterion != Criterion::newton || rule.n_lanes > 1) return scanner.general();
  return candidates.extra ? scanner.one_output<true>() : scanner.one_output<false>();
}

template <bool Entropy>
double class_score(const GainRule& rule, const NodeSums& node) {
  ClassSide<Entropy> side;
  for (size_t index = 0; index < n_classes(rule, node); ++index) {
    side.add(broadcast(node.totals[node.channels[index]]));
  }
  return side.score()[0];
}

double score(const GainRule& rule, const NodeSums& node) {
  if (rule.criterion == Criterion::gini) return class_score<false>(rule, node);
  if (rule.criterion == Criterion::entropy) return class_score<true>(rule, node);
  double sum = 0;
  for (size_t lane = 0; lane < rule.n_lanes; ++lane) {
    sum += newton_side(rule, node, lane, broadcast(node.totals[2 * lane]),
                       broadcast(node.totals[2 * lane + 1]))
               .score[0];
  }
  return sum;
}

constexpr ScanKernels kTable{scan, score};

}  // namespace

template <>
const ScanKernels& kernels_for<ScanKernels, Isa::HORNBEAM_ISA>() {
  return kTable;
}

}  // namespace hornbeam
