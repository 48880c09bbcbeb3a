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
};

Side consecutive(const RankedRows& rows, size_t first) {
  return {load(rows.score + first), load(rows.relevance + first), load(rows.discount + first),
          load(rows.standing + first)};
}

Side repeated(const RankedRows& rows, size_t row) {
  return {broadcast(rows.score[row]), broadcast(rows.relevance[row]), broadcast(rows.discount[row]),
          broadcast(rows.standing[row])};
}

struct Terms {
  Floats gradient;
  Floats half_hessian;
  Floats cost;
};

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

// loss = cost * softplus(the less relevant row's score - the more relevant row's score)
template <SwapCost Cost>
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
  return {cost * (better > 0 ? -other_share : own_share), (cost * gap) * (own_share * other_share),
          cost * total * inverse};
}

// Each lane sums its own row's pairs, in rank order. A pair is worked out twice, but no sum crosses
// lanes, so the bits are the same for any width of vector.
template <SwapCost Cost>
void sum_top_pairs(bool divide_by_gap, const RankedRows rows, const TopPairs& pairs,
                   const RankSums& sums) {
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
    Floats gradient{};
    Floats hessian{};
    Floats size{};
    const auto add = [&](size_t begin, size_t end) {
      for (size_t other = begin; other < end; ++other) {
        const Side partner = repeated(rows, other);
        const Strengths both = close ? Strengths{own_strength, broadcast(strengths[other])}
                                     : strengths_of(own, partner);
        const Terms terms = pair_terms<Cost>(own, partner, both, divide_by_gap);
        gradient += terms.gradient;
        hessian += terms.half_hessian;
        size += abs(terms.gradient);
      }
    };
    add(0, top);
    if (first < top && top < n) {
      const Floats with_top[] = {gradient, hessian, size};
      add(top, n);
      const auto is_top = lane_numbers<int32_t>() < static_cast<int32_t>(top - first);
      gradient = is_top ? gradient : with_top[0];
      hessian = is_top ? hessian : with_top[1];
      size = is_top ? size : with_top[2];
    }
    store(sums.gradient + first, gradient);
    store(sums.hessian + first, 2 * hessian);
    store(sums.size + first, size);
  }
}

template <SwapCost Cost>
void list_pairs(bool divide_by_gap, const RankedRows& first, const RankedRows& second, size_t n,
                const RankSums& out) {
  for (size_t i = 0; i < n; i += kLanes<float>) {
    const Side own = consecutive(first, i);
    const Side other = consecutive(second, i);
    const Terms terms = pair_terms<Cost>(own, other, strengths_of(own, other), divide_by_gap);
    store(out.gradient + i, terms.gradient);
    store(out.hessian + i, 2 * terms.half_hessian);
    store(out.size + i, terms.cost);
  }
}

void top_pairs(PairRule rule, const RankedRows& rows, const TopPairs& pairs, const RankSums& sums) {
  constexpr decltype(&sum_top_pairs<SwapCost::ndcg>) kByCost[] = {
      sum_top_pairs<SwapCost::constant>, sum_top_pairs<SwapCost::ndcg>,
      sum_top_pairs<SwapCost::average_precision>};
  kByCost[static_cast<size_t>(rule.cost)](rule.divide_by_gap, rows, pairs, sums);
}

void listed_pairs(PairRule rule, const RankedRows& first, const RankedRows& second, size_t n,
                  const RankSums& terms) {
  constexpr decltype(&list_pairs<SwapCost::ndcg>) kByCost[] = {
      list_pairs<SwapCost::constant>, list_pairs<SwapCost::ndcg>,
      list_pairs<SwapCost::average_precision>};
  kByCost[static_cast<size_t>(rule.cost)](rule.divide_by_gap, first, second, n, terms);
}

constexpr RankKernels kTable{sort_short, top_pairs, listed_pairs};

}  // namespace
}  // namespace HORNBEAM_ISA

template <>
const RankKernels& kernels_for<RankKernels, Isa::HORNBEAM_ISA>() {
  return HORNBEAM_ISA::kTable;
}

}  // namespace hornbeam
