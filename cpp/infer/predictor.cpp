#include "infer/predictor.h"

#include <algorithm>
#include <memory>
#include <vector>

#include "infer/block_finder.h"
#include "infer/row_finder.h"

namespace hornbeam {
namespace {

constexpr size_t kLeastBlockRows = 16;

// Preparing the crowns takes about as long as walking this many rows.
constexpr size_t kRowsToPrepareCrowns = 1024;

}  // namespace

size_t Predictor::cost(const Matrix& matrix, TreeRange trees) const {
  const size_t per_tree = packed_.walker.usual_steps() + packed_.forest.leaf_size;
  return matrix.n_rows *
         ((trees.size() * per_tree) + packed_.columns.size() + packed_.forest.n_outputs);
}

bool Predictor::uses_blocks(size_t n_rows) const {
  if (n_rows < kLeastBlockRows) return false;
  return crowns_.ready() || (rows_without_crowns_ += n_rows) >= kRowsToPrepareCrowns;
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

void Predictor::predict_leaves(const Matrix& matrix, TreeRange trees, int32_t* out) const {
  const int64_t* roots = packed_.forest.tree_offsets.data() + trees.first;
  visit_leaves(matrix, trees, [&](size_t first, size_t n_rows, const uint32_t* leaves) {
    for (size_t row = 0; row < n_rows; ++row) {
      int32_t* own = out + ((first + row) * trees.size());
      for (size_t i = 0; i < trees.size(); ++i) {
        own[i] = static_cast<int32_t>(leaves[(i * n_rows) + row] - roots[i]);
      }
    }
  });
}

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
