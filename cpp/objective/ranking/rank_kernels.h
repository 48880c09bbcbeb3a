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
};

struct PairRule {
  SwapCost cost;
  bool divide_by_gap;  // between the two scores
};

// A row's gradient and hessian, and the sum of the sizes of its pairs' gradients.
struct RankSums {
  float* gradient;
  float* hessian;
  float* size;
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

struct RankKernels {
  static constexpr size_t kShortQuery = 256;

  // The indices of at most kShortQuery finite scores, from the highest down, with ties in order.
  // `scores` is part of a Buffer. It compares all pairs, which at this size is the quickest way.
  void (*sort_short)(const double* scores, size_t n, uint32_t* order);

  void (*top_pairs)(PairRule rule, const RankedRows& rows, const TopPairs& pairs,
                    const RankSums& sums);

  // For the pairs (first[i], second[i]): the first row's share. `size` gets the swap's cost.
  void (*listed_pairs)(PairRule rule, const RankedRows& first, const RankedRows& second, size_t n,
                       const RankSums& terms);
};

}  // namespace hornbeam
