#include "objective/ranking/pair_list.h"

#include <algorithm>

namespace hornbeam {

void PairList::start(const Context& context, size_t n) {
  context_ = context;
  for (RankArrays& side : sides_) side.reserve(kBatch);
  const RankSums& sums = context.sums;
  for (float* sum : {sums.gradient, sums.hessian, sums.size}) std::fill_n(sum, n, 0);
  if (!context.unbiased) return;
  for (float* sum : {sums.click_loss, sums.skip_loss}) std::fill_n(sum, n, 0);
}

void PairList::flush() {
  const RankedRows rows = context_.rows;
  for (size_t side = 0; side < 2; ++side) {
    for (size_t pair = 0; pair < size_; ++pair) {
      const uint32_t rank = ranks_[side][pair];
      sides_[side].set(pair, rows.score[rank], rows.relevance[rank], rows.discount[rank],
                       rows.standing[rank]);
      if (context_.unbiased)
        sides_[side].set_bias(pair, rows.click_factor[rank], rows.skip_factor[rank]);
    }
  }
  const RankSums terms = sides_[0].sums();
  context_.kernels->listed(context_.divide_by_gap, sides_[0].rows(), sides_[1].rows(), size_,
                           terms);
  const RankSums sums = context_.sums;
  for (size_t pair = 0; pair < size_; ++pair) {
    const uint32_t first = ranks_[0][pair];
    const uint32_t second = ranks_[1][pair];
    sums.gradient[first] += terms.gradient[pair];
    sums.gradient[second] -= terms.gradient[pair];
    sums.hessian[first] += terms.hessian[pair];
    sums.hessian[second] += terms.hessian[pair];
    sums.size[first] += 2 * terms.size[pair];
    if (!context_.unbiased) continue;
    const size_t clicked = rows.relevance[first] > rows.relevance[second] ? 0 : 1;
    sums.click_loss[ranks_[clicked][pair]] += terms.click_loss[pair];
    sums.skip_loss[ranks_[1 - clicked][pair]] += terms.skip_loss[pair];
  }
  size_ = 0;
}

}  // namespace hornbeam
