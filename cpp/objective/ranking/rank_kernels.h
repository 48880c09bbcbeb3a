#pragma once

#include <cstddef>
#include <cstdint>

namespace hornbeam {

// What a pair's loss is weighted by: the change in this if the two rows swapped ranks.
enum class SwapCost : uint8_t { constant, ndcg, average_precision };

// One side of some pairs. Every array is part of a Buffer.
struct RankedRows {
  const float* score;  // less the query's highest
  // For ndcg, the gain over the query's best DCG; otherwise anything in the labels' order.
  const float* relevance;
  // For ndcg, the rank's discount. For average precision, 1 / rank.
  const float* discount;
  // For average precision: the precision at the rank, less the sum of 1 / rank over the relevant
  // rows so far, all over the number of relevant rows. `discount` is divided by that number too.
  const float* standing;
  // Read only to remove position bias: see PositionBias.
  const float* click_factor;
  const float* skip_factor;
};

// Sums over each row's pairs, or the terms of single pairs.
struct RankSums {
  float* gradient;
  float* hessian;
  float* size;  // of the gradients
  // Written only to remove position bias: the losses of the more relevant rows, and of the less.
  float* click_loss;
  float* skip_loss;
};

// For a query's rows in rank order: the pairs that have a row among the first `top`. Calls work
// through the rows from 0, and `begin` is a multiple of 16.
struct TopPairs {
  size_t n_rows;
  size_t top;
  size_t begin;
  size_t end;
  float* scratch;  // a float for each row, kept from call to call
};

// `divide_by_gap` divides a pair's cost by the gap between its scores.
struct PairKernels {
  void (*top)(bool divide_by_gap, RankedRows rows, const TopPairs& pairs, const RankSums& sums);

  // For the pairs (first[i], second[i]). The gradient is the first row's.
  void (*listed)(bool divide_by_gap, const RankedRows& first, const RankedRows& second, size_t n,
                 const RankSums& terms);
};

struct RankKernels {
  static constexpr size_t kShortQuery = 256;

  // The indices of at most kShortQuery finite scores, from the highest down, with ties in order.
  // `scores` is part of a Buffer. It compares all pairs, which at this size is the quickest way.
  void (*sort_short)(const double* scores, size_t n, uint32_t* order);

  const PairKernels& (*pairs_for)(SwapCost cost, bool unbiased);
};

}  // namespace hornbeam
