#include "objective/ranking/pair_list.h"

#include <algorithm>
#include <cmath>

#include "simd/elementary.h"

namespace hornbeam {

void PairList::start(const Context& context, size_t n) {
  context_ = context;
  for (RankArrays& side : sides_) side.reserve(kBatch);
  for (float* sum : {context.sums.gradient, context.sums.hessian, context.sums.size}) {
    std::fill_n(sum, n, 0);
  }
}

void PairList::flush() {
  const RankedRows rows = context_.rows;
  for (size_t side = 0; side < 2; ++side) {
    for (size_t pair = 0; pair < size_; ++pair) {
      const uint32_t rank = ranks_[side][pair];
      sides_[side].set(pair, rows.score[rank], rows.relevance[rank], rows.discount[rank],
                       rows.standing[rank]);
    }
  }
  const RankSums terms = sides_[0].sums();
  kernels<RankKernels>().listed_pairs(context_.rule, sides_[0].rows(), sides_[1].rows(), size_,
                                      terms);
  if (context_.bias != nullptr) remove_bias(terms);
  const RankSums sums = context_.sums;
  for (size_t pair = 0; pair < size_; ++pair) {
    const uint32_t first = ranks_[0][pair];
    const uint32_t second = ranks_[1][pair];
    sums.gradient[first] += terms.gradient[pair];
    sums.gradient[second] -= terms.gradient[pair];
    sums.hessian[first] += terms.hessian[pair];
    sums.hessian[second] += terms.hessian[pair];
    sums.size[first] += 2 * std::abs(terms.gradient[pair]);
  }
  size_ = 0;
}

void PairList::remove_bias(const RankSums& terms) {
  const RankedRows first = sides_[0].rows();
  const RankedRows second = sides_[1].rows();
  const auto first_is_better = [&](size_t pair) {
    return static_cast<size_t>(first.relevance[pair] > second.relevance[pair]);
  };
  // As in XGBoost, a pair counts by the softplus of the more relevant row's lead.
  double losses[kBatch];
  for (size_t pair = 0; pair < size_; ++pair) {
    const double sign = 2 * static_cast<double>(first_is_better(pair)) - 1;
    losses[pair] = std::min(sign * (first.score[pair] - second.score[pair]), 700.0);
  }
  apply(Elementary::exp, losses, size_, losses);
  apply(Elementary::log1p, losses, size_, losses);
  for (size_t pair = 0; pair < size_; ++pair) {
    const size_t worse = first_is_better(pair);
    const auto factor = static_cast<float>(context_.bias->weigh(
        context_.positions[ranks_[1 - worse][pair]], context_.positions[ranks_[worse][pair]],
        losses[pair] * terms.size[pair], context_.losses));
    terms.gradient[pair] *= factor;
    terms.hessian[pair] *= factor;
  }
}

}  // namespace hornbeam
