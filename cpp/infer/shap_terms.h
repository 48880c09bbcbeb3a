// The terms of one child of a split, at one point or at a vector of them. shap_tree.h names them.
#pragma once

#include "infer/shap_kernels.h"

namespace hornbeam {

// Each array is indexed by a row's case: left, right or gone.
template <class Real>
struct ChildTerms {
  Real factor[kGone + 1];
  Real credit[kGone + 1];
  Real slope[kGone + 1];
};

// Static, so that each instruction set's kernels get a copy of their own.
template <size_t kSide, class Real>
[[gnu::always_inline]] static inline ChildTerms<Real> child_terms(const ShapSplit& split, Real t) {
  const double share = kSide == 0 ? split.left_share : 1 - split.left_share;
  const double kept = split.kept_above * share;
  const Real inverse_above = 1 / ((split.kept_above * (1 - t)) + t);
  const Real slope_above = (1 - split.kept_above) * inverse_above;
  const Real f_if_followed = (kept * (1 - t)) + t;
  const Real factors[] = {f_if_followed * inverse_above, kept * (1 - t) * inverse_above};
  const Real slopes[] = {(1 - kept) / f_if_followed, -1 / (1 - t)};  // if followed, and if not
  return {.factor = {factors[kSide], factors[1 - kSide], Real{} + share},
          .credit = {slopes[kSide] - slope_above, slopes[1 - kSide] - slope_above, 0 * t},
          .slope = {slopes[kSide], slopes[1 - kSide], slopes[1]}};
}

}  // namespace hornbeam
