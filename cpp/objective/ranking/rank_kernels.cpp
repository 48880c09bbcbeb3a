#include "objective/ranking/rank_kernels.h"

#include "objective/losses/loss.h"
#include "simd/dispatch.h"
#include "simd/math.h"

namespace hornbeam {
namespace HORNBEAM_ISA {
namespace {

constexpr size_t kShortQuery = RankKernels::kShortQuery;

// A rank is the number of smaller keys.
template <size_t Vectors>
void count_smaller(const int32_t* keys, size_t n, size_t first, int32_t* ranks) {
  Ints own[Vectors];
  Ints counts[Vectors] = {};
  for (size_t v = 0; v < Vectors; ++v) own[v] = load(keys + first + v * kLanes<int32_t>);
  for (size_t other = 0; other < n; ++other) {
    for (size_t v = 0; v < Vectors; ++v) {
      // The same count in two forms: AVX-512 compares into a mask, and the others into a vector.
      if constexpr (kVectorBytes == 64) {
        counts[v] = own[v] > keys[other] ? counts[v] + 1 : counts[v];
      } else {
        counts[v] -= own[v] > keys[other];
      }
    }
  }
  for (size_t v = 0; v < Vectors; ++v) store(ranks + first + v * kLanes<int32_t>, counts[v]);
}

// Sorts by 32-bit keys, each a rounded score and then an index, so that all differ. Insertion then
// mends the few places where rounding hid a difference.
void sort_short(const double* scores, size_t n, uint32_t* order) {
  constexpr size_t kStep = kLanes<int32_t>;
  alignas(64) int32_t keys[kShortQuery];
  alignas(64) int32_t ranks[kShortQuery];
  for (size_t first = 0; first < n; first += kStep) {
    const Halves own = load_halves(scores + first, kStep);
    const auto bits = as<Ints>(narrow(scores[0] - own.low, scores[0] - own.high) + 0.F);
    const Ints ascending = bits ^ ((bits >> 31) & INT32_MAX);
    const Ints index = lane_numbers<int32_t>() + static_cast<int32_t>(first);
    store(keys + first, (ascending & -static_cast<int32_t>(kShortQuery)) | index);
  }
  size_t first = 0;
  for (; first + 3 * kStep < n; first += 4 * kStep) count_smaller<4>(keys, n, first, ranks);
  for (; first + kStep < n; first += 2 * kStep) count_smaller<2>(keys, n, first, ranks);
  if (first < n) count_smaller<1>(keys, n, first, ranks);
  for (size_t i = 0; i < n; ++i) order[ranks[i]] = static_cast<uint32_t>(i);
  for (size_t next = 1; next < n; ++next) {
    const uint32_t index = order[next];
    for (size_t place = next; place > 0 && scores[order[place - 1]] < scores[index]; --place) {
      order[place] = order[place - 1];
      order[place - 1] = index;
    }
  }
}

struct Side {
  Floats score;
  Floats relevance;
  Floats discount;
  Floats standing;
  Floats click_factor;
  Floats skip_factor;
};

template <class Read>
[[gnu::always_inline]] inline Side side_of(const RankedRows& rows, const Read& read) {
  return {read(rows.score),    read(rows.relevance),    read(rows.discount),
          read(rows.standing), read(rows.click_factor), read(rows.skip_factor)};
}

[[gnu::always_inline]] inline Side consecutive(const RankedRows& rows, size_t first) {
  return side_of(rows, [=](const float* values) { return load(values + first); });
}

[[gnu::always_inline]] inline Side repeated(const RankedRows& rows, size_t row) {
  return side_of(rows, [=](const float* values) { return broadcast(values[row]); });
}

// RankSums, for a vector of pairs or of rows.
struct Terms {
  Floats gradient;
  Floats half_hessian;
  Floats size;
  Floats click_loss;
  Floats skip_loss;
};

template <bool Unbiased>
[[gnu::always_inline]] inline void store_terms(const RankSums& out, size_t first,
                                               const Terms& terms) {
  store(out.gradient + first, terms.gradient);
  store(out.hessian + first, 2 * terms.half_hessian);
  store(out.size + first, terms.size);
  if constexpr (Unbiased) {
    store(out.click_loss + first, terms.click_loss);
    store(out.skip_loss + first, terms.skip_loss);
  }
}

// Scores that differ by more count as differing by this, so no hessian vanishes altogether.
constexpr float kWidestGap = 36;

// exp(score) for the two rows of a pair, up to a shared factor.
struct Strengths {
  Floats own;
  Floats other;
};

[[gnu::always_inline]] inline Strengths strengths_of(const Side& own, const Side& other) {
  const Floats ahead = own.score - other.score;
  const Floats weaker = exp(-min(abs(ahead), broadcast(kWidestGap)));
  return {ahead > 0 ? broadcast(1.F) : weaker, ahead > 0 ? weaker : broadcast(1.F)};
}

// log(1 + x), for x from 0 to 1, to six digits.
[[gnu::always_inline]] inline Floats rough_log1p(Floats x) {
  constexpr float kAtanh[] = {2, 2.F / 3, 2.F / 5, 2.F / 7, 2.F / 9, 2.F / 11};
  const Floats s = x / (2 + x);
  const Floats visible = max(s, broadcast(1e-4F));  // its powers don't become subnormal
  return s * polynomial(visible * visible, kAtanh);
}

// loss = cost * softplus(the less relevant row's score - the more relevant row's score)
template <SwapCost Cost, bool Unbiased>
[[gnu::always_inline]] inline Terms pair_terms(const Side& own, const Side& other,
                                               Strengths strengths, bool divide_by_gap) {
  const Floats better = own.relevance - other.relevance;
  const Floats higher = own.discount - other.discount;
  Floats cost = broadcast(1.F);
  if constexpr (Cost == SwapCost::ndcg) {
    cost = abs(better * higher);
  } else {
    if constexpr (Cost == SwapCost::average_precision) {
      cost = abs((own.standing - other.standing) + (better * higher < 0 ? higher : Floats{}));
    }
    cost = better == 0 ? Floats{} : cost;
  }
  // One division serves for both the gap and the sigmoid.
  const Floats gap = divide_by_gap ? abs(own.score - other.score) + 0.01F : broadcast(1.F);
  const Floats total = strengths.own + strengths.other;
  const Floats inverse = 1 / (total * gap);
  const Floats own_share = strengths.own * inverse;
  const Floats other_share = strengths.other * inverse;
  Terms terms{};
  if constexpr (Unbiased) {
    // As in XGBoost, a pair counts by the softplus of the more relevant row's lead.
    const Floats lead = better > 0 ? own.score - other.score : other.score - own.score;
    const Floats odds = min(strengths.own, strengths.other) / max(strengths.own, strengths.other);
    const Floats loss = cost * total * inverse * (max(lead, Floats{}) + rough_log1p(odds));
    const Floats click_factor = better > 0 ? own.click_factor : other.click_factor;
    const Floats skip_factor = better > 0 ? other.skip_factor : own.skip_factor;
    terms.click_loss = loss * skip_factor;
    terms.skip_loss = loss * click_factor;
    cost = click_factor * skip_factor > 0 ? cost * (click_factor * skip_factor) : cost;
  }
  terms.gradient = cost * (better > 0 ? -other_share : own_share);
  terms.half_hessian = (cost * gap) * (own_share * other_share);
  terms.size = abs(terms.gradient);
  return terms;
}

// Each lane sums its own row's pairs, in rank order. A pair is worked out twice, but no sum crosses
// lanes, so the bits are the same for any width of vector.
template <SwapCost Cost, bool Unbiased>
[[gnu::flatten]] void sum_top_pairs(bool divide_by_gap, const RankedRows rows,
                                    const TopPairs& pairs, const RankSums& sums) {
  const size_t n = pairs.n_rows;
  const size_t top = min(pairs.top, n);
  float* strengths = pairs.scratch;
  // Usually the scores are close enough to take each exponential once.
  const bool close = rows.score[n - 1] >= -kWidestGap;
  for (size_t row = 0; pairs.begin == 0 && row < n; row += kLanes<float>) {
    store(strengths + row, exp(load(rows.score + row)));
  }
  for (size_t first = pairs.begin; first < pairs.end; first += kLanes<float>) {
    const Side own = consecutive(rows, first);
    const Floats own_strength = load(strengths + first);
    Terms sum{};
    const auto add = [&](size_t begin, size_t end) {
      for (size_t other = begin; other < end; ++other) {
        const Side partner = repeated(rows, other);
        const Strengths both = close ? Strengths{own_strength, broadcast(strengths[other])}
                                     : strengths_of(own, partner);
        const Terms terms = pair_terms<Cost, Unbiased>(own, partner, both, divide_by_gap);
        sum.gradient += terms.gradient;
        sum.half_hessian += terms.half_hessian;
        sum.size += terms.size;
        if constexpr (Unbiased) {
          sum.click_loss += own.relevance > partner.relevance ? terms.click_loss : Floats{};
          sum.skip_loss += own.relevance > partner.relevance ? Floats{} : terms.skip_loss;
        }
      }
    };
    add(0, top);
    if (first < top && top < n) {
      const Terms before = sum;
      add(top, n);
      const auto is_top = lane_numbers<int32_t>() < static_cast<int32_t>(top - first);
      const auto pick = [&](Floats Terms::* field) { return is_top ? sum.*field : before.*field; };
      sum = {pick(&Terms::gradient), pick(&Terms::half_hessian), pick(&Terms::size),
             pick(&Terms::click_loss), pick(&Terms::skip_loss)};
    }
    store_terms<Unbiased>(sums, first, sum);
  }
}

template <SwapCost Cost, bool Unbiased>
void list_pairs(bool divide_by_gap, const RankedRows& first, const RankedRows& second, size_t n,
                const RankSums& out) {
  for (size_t i = 0; i < n; i += kLanes<float>) {
    const Side own = consecutive(first, i);
    const Side other = consecutive(second, i);
    const Strengths both = strengths_of(own, other);
    store_terms<Unbiased>(out, i, pair_terms<Cost, Unbiased>(own, other, both, divide_by_gap));
  }
}

template <SwapCost Cost, bool Unbiased>
constexpr PairKernels kPairs{sum_top_pairs<Cost, Unbiased>, list_pairs<Cost, Unbiased>};

template <bool Unbiased>
const PairKernels& pairs_by_cost(SwapCost cost) {
  if (cost == SwapCost::ndcg) return kPairs<SwapCost::ndcg, Unbiased>;
  if (cost == SwapCost::constant) return kPairs<SwapCost::constant, Unbiased>;
  return kPairs<SwapCost::average_precision, Unbiased>;
}

const PairKernels& pairs_for(SwapCost cost, bool unbiased) {
  return unbiased ? pairs_by_cost<true>(cost) : pairs_by_cost<false>(cost);
}

constexpr RankKernels kTable{sort_short, pairs_for};

}  // namespace
}  // namespace HORNBEAM_ISA

template <>
const RankKernels& kernels_for<RankKernels, Isa::HORNBEAM_ISA>() {
  return HORNBEAM_ISA::kTable;
}

}  // namespace hornbeam
