#include "infer/predictor.h"

#include <algorithm>
#include <memory>
#include <vector>

#include "infer/block_finder.h"
#include "infer/row_finder.h"

namespace hornbeam {
namespace {

constexpr size_t kLeastBlockRows = 16;

// Preparing the crowns takes about as long as walking this many rows. For large trees, it is a row
// for every few nodes of a tree.
constexpr size_t kRowsToPrepareCrowns = 1024;
constexpr size_t kNodesPerWalkedRow = 2;

// Preparing a node takes about as long as reading this many values.
constexpr size_t kValuesToPrepareNode = 200;

constexpr size_t kLeafTileTrees = 128;

// Some trees as a forest of one round, which borrows the others' arrays.
class ForestPart {
 public:
  ForestPart(const ForestView& forest, TreeRange trees)
      : rounds_{0, static_cast<int64_t>(trees.size())}, view_(forest) {
    const int64_t root = forest.tree_offsets[trees.first];
    for (size_t tree = trees.first; tree <= trees.end; ++tree) {
      offsets_.push_back(forest.tree_offsets[tree] - root);
    }
    const auto keep_nodes = [&](auto& array, size_t each) {
      array = array.subspan(root * each, offsets_.back() * each);
    };
    keep_nodes(view_.left, 1);
    keep_nodes(view_.feature, 1);
    keep_nodes(view_.threshold, 1);
    keep_nodes(view_.flags, 1);
    keep_nodes(view_.gain, 1);
    keep_nodes(view_.cover, 1);
    keep_nodes(view_.value, forest.leaf_size);
    view_.round_offsets = rounds_;
    view_.tree_offsets = offsets_;
    view_.tree_output = forest.tree_output.subspan(trees.first, trees.size());
    view_.tree_weight = forest.tree_weight.subspan(trees.first, trees.size());
  }

  const ForestView& view() const { return view_; }

 private:
  std::vector<int64_t> rounds_;
  std::vector<int64_t> offsets_;
  ForestView view_;
};

}  // namespace

size_t Predictor::cost(const Matrix& matrix, TreeRange trees) const {
  const size_t per_tree = packed_.walker.usual_steps() + packed_.forest.leaf_size;
  return matrix.n_rows *
         ((trees.size() * per_tree) + packed_.columns.size() + packed_.forest.n_outputs);
}

// A few trees have fewer columns and thresholds than the forest, so their rows are read sooner.
bool Predictor::is_small_part(TreeRange trees, size_t n_rows) const {
  const ForestView& forest = packed_.forest;
  const size_t n_nodes = forest.tree_offsets[trees.end] - forest.tree_offsets[trees.first];
  return n_rows >= kRowsToPrepareCrowns && 4 * n_nodes < forest.n_nodes() &&
         n_nodes * kValuesToPrepareNode < n_rows * packed_.columns.size();
}

bool Predictor::uses_blocks(size_t n_rows) const {
  if (crowns_.ready()) return true;
  const ForestView& forest = packed_.forest;
  const size_t tree_nodes = forest.n_nodes() / std::max<size_t>(1, forest.n_trees());
  return (rows_without_crowns_ += n_rows) >=
         std::max(kRowsToPrepareCrowns, tree_nodes / kNodesPerWalkedRow);
}

void Predictor::for_each_part(const Matrix& matrix, size_t bytes_per_row,
                              Callback<LeafFinder&, size_t, size_t, size_t> visit) const {
  if (matrix.n_rows < kLeastBlockRows) {
    RowFinder finder(packed_, matrix, matrix.n_rows);
    finder.load(0, matrix.n_rows);
    return visit(finder, 0, matrix.n_rows, 0);
  }
  const Crowns* crowns = uses_blocks(matrix.n_rows) ? &crowns_.get(packed_) : nullptr;
  size_t n_rows = kLeastBlockRows;
  if (crowns != nullptr) {
    // Blocks of equal size, and as many for each thread.
    const size_t most = BlockFinder::best_rows(packed_, *crowns, bytes_per_row);
    const size_t n_blocks = round_up(divide_up(matrix.n_rows, most), team_size());
    n_rows = round_up(divide_up(matrix.n_rows, n_blocks), kCrownRows);
  }
  std::vector<std::unique_ptr<LeafFinder>> finders(team_size());
  parallel_ranges(matrix.n_rows, n_rows, [&](size_t first, size_t end, size_t thread) {
    std::unique_ptr<LeafFinder>& finder = finders[thread];
    if (!finder && crowns != nullptr) {
      finder = std::make_unique<BlockFinder>(packed_, *crowns, matrix, n_rows);
    } else if (!finder) {
      finder = std::make_unique<RowFinder>(packed_, matrix, n_rows);
    }
    finder->load(first, end - first);
    visit(*finder, first, end - first, thread);
  });
}

void Predictor::predict(const Matrix& matrix, TreeRange trees, Grid<const double> start,
                        const Finish& finish, void* out) const {
  if (is_small_part(trees, matrix.n_rows)) {
    const ForestPart part(packed_.forest, trees);
    return Predictor(part.view()).predict(matrix, {0, trees.size()}, start, finish, out);
  }
  const size_t n_outputs = packed_.forest.n_outputs;
  const bool sums = packed_.forest.combine == Combine::sum;
  const Medians* median = sums ? nullptr : &medians_.get(packed_.forest);
  const size_t leaves_per_row = sums ? 0 : trees.size();
  const auto predict_part = [&](LeafFinder& finder, size_t first, size_t n_rows, size_t) {
    const Grid<double> margins = finder.margins();
    copy_grid(start.from(first), n_rows, n_outputs, margins);
    if (sums) {
      finder.add(trees.first, trees.end);
    } else {
      Buffer<uint32_t> leaves(leaves_per_row * n_rows);
      finder.find(trees.first, trees.end, {leaves.data(), 1, n_rows});
      median->add(leaves.data(), n_rows, trees.first, trees.end, margins.data);
    }
    static_assert(sizeof(double) == sizeof(int64_t));
    finish.write(margins, n_rows, n_outputs,
                 static_cast<double*>(out) + (first * finish.width(n_outputs)));
  };
  for_each_part(matrix, leaves_per_row * sizeof(uint32_t), predict_part);
}

void Predictor::predict_stages(const Matrix& matrix, std::span<const int64_t> offsets,
                               Grid<const double> start, double* out) const {
  if (packed_.forest.combine != Combine::sum) {
    return predict_median_stages(matrix, offsets, start, out);
  }
  const size_t n_outputs = packed_.forest.n_outputs;
  for_each_part(matrix, 0, [&](LeafFinder& finder, size_t first, size_t n_rows, size_t) {
    const Grid<double> stages{out, n_outputs, 1};
    copy_grid(start.from(first), n_rows, n_outputs, finder.margins());
    for (size_t stage = 0; stage + 1 < offsets.size(); ++stage) {
      finder.add(static_cast<size_t>(offsets[stage]), static_cast<size_t>(offsets[stage + 1]));
      copy_grid(finder.margins(), n_rows, n_outputs, stages.from((stage * matrix.n_rows) + first));
    }
  });
}

void Predictor::predict_median_stages(const Matrix& matrix, std::span<const int64_t> offsets,
                                      Grid<const double> start, double* out) const {
  const Medians& medians = medians_.get(packed_.forest);
  const TreeRange trees{static_cast<size_t>(offsets.front()), static_cast<size_t>(offsets.back())};
  visit_leaves(matrix, trees, [&](size_t first, size_t n_rows, const uint32_t* leaves) {
    std::vector<double> after(trees.size() + 1);  // by the number of trees
    for (size_t row = first; row < first + n_rows; ++row) {
      medians.running(leaves + (row - first), n_rows, std::span(after).subspan(1));
      for (size_t stage = 0; stage + 1 < offsets.size(); ++stage) {
        const auto n_trees = static_cast<size_t>(offsets[stage + 1] - offsets[0]);
        out[(stage * matrix.n_rows) + row] = start(row, 0) + after[n_trees];
      }
    }
  });
}

template <class Number>
void Predictor::predict_leaves(const Matrix& matrix, TreeRange trees, Number* out) const {
  const size_t tile_trees = std::min(kLeafTileTrees, trees.size());
  std::vector<Buffer<uint32_t>> buffers(team_size());
  const auto write_part = [&](LeafFinder& finder, size_t first, size_t n_rows, size_t thread) {
    const size_t stride = n_rows < kLeastBlockRows ? n_rows : (n_rows | 31) + 17;  // odd, in lines
    uint32_t* leaves = buffers[thread].reserve(tile_trees * stride);
    for (size_t tree = trees.first; tree < trees.end; tree += tile_trees) {
      const size_t n_trees = std::min(tile_trees, trees.end - tree);
      const int64_t* roots = &packed_.forest.tree_offsets[tree];
      finder.find(tree, tree + n_trees, {leaves, 1, stride});
      for (size_t row = 0; row < n_rows; ++row) {
        Number* own = out + ((first + row) * trees.size()) + (tree - trees.first);
#pragma GCC unroll 4
        for (size_t i = 0; i < n_trees; ++i) {
          own[i] = static_cast<Number>(static_cast<int32_t>(leaves[(i * stride) + row] - roots[i]));
        }
      }
    }
  };
  for_each_part(matrix, tile_trees * sizeof(uint32_t), write_part);
}

template void Predictor::predict_leaves(const Matrix&, TreeRange, int32_t*) const;
template void Predictor::predict_leaves(const Matrix&, TreeRange, float*) const;

void Predictor::visit_leaves(const Matrix& matrix, TreeRange trees,
                             Callback<size_t, size_t, uint32_t*> visit) const {
  std::vector<Buffer<uint32_t>> buffers(team_size());
  const auto visit_part = [&](LeafFinder& finder, size_t first, size_t n_rows, size_t thread) {
    uint32_t* leaves = buffers[thread].reserve(trees.size() * n_rows);
    finder.find(trees.first, trees.end, {leaves, 1, n_rows});
    visit(first, n_rows, leaves);
  };
  for_each_part(matrix, trees.size() * sizeof(uint32_t), visit_part);
}

}  // namespace hornbeam
