// One pass of exact TreeSHAP through a tree, with a row in each lane. shap_tree.h has the method.
#pragma once

#include <cstddef>
#include <cstdint>

namespace hornbeam {

// A row's case at a split is left, right or gone: it has already left the path at an earlier split
// on the same column. A table holds one number for each case.
constexpr size_t kGone = 2;
constexpr size_t kTableSize = 4;

constexpr size_t kPointsPerPass = 8;

struct ShapSplit {
  uint32_t left;
  double kept_above;  // z, for the split's column
  double left_share;
};

// For each point, a split has these tables, in this order:
//   two leaves   value, credit
//   one leaf     value, credit of the leaf; factor, credit of the other child
//   no leaf      factor, credit of the left child; the same of the right child
// With interactions, a split that has a split below it also has the slope of each child.
struct ShapStep {
  enum class Action : uint8_t { two_leaves, enter_one, leave_one, enter_two, leave_two };
  static constexpr uint32_t kNone = 0xffffffff;

  Action action;
  uint8_t inner_side;  // with one leaf, the side of the other child
  bool one_word;       // the test is a set of at most 64 bits
  uint32_t place;      // 2 * depth + side
  uint32_t earlier;    // 2 * depth + the side taken, for the last split above on this column
  uint32_t table;      // the tables of earlier splits, for one point
  uint32_t column;
  // The test, as in Walker::Node.
  uint32_t slot;
  uint32_t operand;
  uint32_t modifier;
  uint32_t node;
};

// What a split's descendants need of it, for interactions.
struct ShapAncestor {
  const double* slopes;
  uint32_t column;
  uint32_t side;
  bool superseded;  // by a later split on its column
};

// Each array of rows has `n_rows` entries, which is ShapKernels::few_rows or many_rows.
struct ShapPass {
  const ShapStep* steps;
  size_t n_steps;
  const double* tables;
  const double* weights;  // [point]
  size_t n_points;
  size_t n_rows;

  const uint64_t* keys;  // [slot][row], each key in both halves
  const uint64_t* sets;
  bool (*goes_right)(const void* walker, size_t node, uint32_t key);  // for a folded set
  const void* walker;

  double* credits;  // [column][row], added to
  double* pairs;    // [i * (i - 1) / 2 + j][row] for columns j < i, added to; or null

  // Scratch, for every depth down to one below the deepest split.
  double* products;  // [place][point][row]
  int64_t* cases;    // [depth][row]
  ShapAncestor* ancestors;
};

struct ShapKernels {
  size_t few_rows;
  size_t many_rows;
  void (*run)(const ShapPass& pass);
};

}  // namespace hornbeam
