#include "infer/block_finder.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "base/parallel.h"
#include "infer/crown_plan.h"
#include "simd/dispatch.h"

namespace hornbeam {
namespace {

// Values pass through a tile of floats that fits the first cache.
constexpr size_t kKeyTileColumns = 32;
constexpr size_t kKeyTileRows = 256;

// The next tile's rows are fetched while one is read. Short tiles cost more calls, so they pay only
// when tall ones would be several times the size of the second cache.
size_t tile_height(const Matrix& array) {
  return std::abs(array.values.stride) > 12'000 ? kKeyTileRows / 4 : kKeyTileRows;
}

// A block's share of a column is too short for the hardware's prefetcher to get going.
[[gnu::always_inline]] inline void prefetch_column(const Strided& column, size_t first_row,
                                                   size_t n_rows) {
  if (column.stride <= 0 || column.stride > 8) return;
  const std::byte* start = column.data + (first_row * column.stride);
  for (size_t at = 0; at < n_rows * column.stride; at += 64) __builtin_prefetch(start + at, 0, 2);
}

}  // namespace

size_t BlockFinder::best_rows(const PackedForest& packed, const Crowns& crowns,
                              size_t bytes_per_row) {
  // A block should fit the second cache, unless fetching each tree would then cost more.
  const ForestView& forest = packed.forest;
  const size_t tree_bytes =
      forest.n_nodes() * (10 + (4 * forest.leaf_size)) / std::max<size_t>(1, forest.n_trees());
  const size_t block_bytes = std::clamp<size_t>(16 * tree_bytes, 600'000, 4'000'000);
  const size_t most_rows = std::clamp<size_t>(tree_bytes / 16, 2048, 16'384);
  const size_t bytes = bytes_per_row + crowns.bytes.size() + crowns.most_set_columns +
                       (crowns.n_key_columns * sizeof(uint32_t)) +
                       (forest.n_outputs * sizeof(double));
  return std::clamp(block_bytes / bytes, kCrownRows, most_rows) / kCrownRows * kCrownRows;
}

// An odd number of cache lines from one column to the next spreads them over the cache's sets.
BlockFinder::BlockFinder(const PackedForest& packed, const Crowns& crowns, const Matrix& matrix,
                         size_t most_rows)
    : packed_(packed),
      crowns_(crowns),
      matrix_(matrix),
      block_kernel_(kernels<BlockKernels>()),
      crown_kernel_(kernels<CrownKernels>()),
      stride_(round_up(most_rows, kCrownRows) + 64),
      floats_(kKeyTileColumns * (kKeyTileRows + 16)),
      doubles_(kKeyTileColumns * kKeyTileRows),
      bytes_((crowns.bytes.size() + crowns.most_set_columns) * stride_),
      keys_((crowns.n_key_columns > 0 ? packed.columns.size() : 0) * stride_),
      states_(stride_),
      pages_(stride_),
      leaves_(stride_),
      open_rows_(stride_),
      walk_nodes_(stride_),
      walk_rows_(stride_),
      margins_(packed.forest.n_outputs * stride_, 0) {}

Grid<double> BlockFinder::margins() {
  if (packed_.forest.leaf_size == 1) return {margins_.data(), 1, stride_};
  return {margins_.data(), packed_.forest.n_outputs, 1};
}

void BlockFinder::load(size_t first_row, size_t n_rows) {
  n_rows_ = n_rows;
  matrix_.sparse() ? load_sparse(first_row) : load_dense(first_row);
}

void BlockFinder::load_dense(size_t first_row) {
  const UsedColumns& columns = packed_.columns;
  // Memory is read in the order that it is stored in.
  const bool by_rows = matrix_.layout == Matrix::Layout::array &&
                       std::abs(matrix_.column_stride) < std::abs(matrix_.values.stride);
  const size_t height = by_rows ? tile_height(matrix_) : kKeyTileRows * kKeyTileColumns;
  const size_t width = by_rows ? kKeyTileColumns : 1;
  const size_t tile_stride = height + 16;
  for (size_t row = 0; row < n_rows_; row += height) {
    const size_t n_rows = std::min(height, n_rows_ - row);
    for (size_t first = 0; first < columns.size(); first += width) {
      const size_t end = std::min(first + width, columns.size());
      if (!by_rows && end + 1 < columns.size()) {
        prefetch_column(matrix_.column(columns.feature(end + 1)), first_row + row, n_rows);
      }
      columns.read_floats(matrix_, first_row + row, n_rows, first, end, floats_.data(), tile_stride,
                          doubles_.data());
      for (size_t slot = first; slot < end; ++slot) {
        const float* values = &floats_[(slot - first) * tile_stride];
        for (size_t c = crowns_.bytes.first(slot); c < crowns_.bytes.first(slot + 1); ++c) {
          const ByteColumn& column = crowns_.bytes[c];
          column.ranker.rank(values, n_rows, column.missing, &bytes_[(c * stride_) + row]);
        }
        if (crowns_.needs_keys[slot] != 0)
          columns.write_keys(slot, values, n_rows, &keys_[(slot * stride_) + row]);
      }
    }
  }
}

void BlockFinder::load_sparse(size_t first_row) {
  const UsedColumns& columns = packed_.columns;
  const auto fill = [&](size_t slot, double given, size_t row, auto n_rows) {
    const float value = columns.narrow(slot, given);
    for (size_t c = crowns_.bytes.first(slot); c < crowns_.bytes.first(slot + 1); ++c) {
      std::fill_n(&bytes_[(c * stride_) + row], n_rows(), crowns_.bytes[c].rank(value));
    }
    if (crowns_.needs_keys[slot] != 0) {
      std::fill_n(&keys_[(slot * stride_) + row], n_rows(), columns.key(slot, value));
    }
  };
  const double absent = columns.absent_value(matrix_);
  for (size_t slot = 0; slot < columns.size(); ++slot)
    fill(slot, absent, 0, [&] { return n_rows_; });
  for (size_t row = 0; row < n_rows_; ++row) {
    columns.for_each_entry(matrix_, first_row + row, [&](size_t slot, size_t entry) {
      fill(slot, matrix_.read(matrix_.values, entry), row, [] { return 1; });
    });
  }
}

Exits BlockFinder::descend(const Crown& crown) {
  uint8_t* answers = &bytes_[crowns_.bytes.size() * stride_];
  for (const SetColumn& set : crown.sets) {
    const size_t n_keys = packed_.columns.n_code_keys(set.slot);
    if (n_keys <= kMostByteKeys) {
      const uint8_t* keys = &bytes_[crowns_.bytes.first(set.slot) * stride_];
      crown_kernel_.translate(set.table.data(), n_keys, keys, n_rows_, answers);
    } else {
      block_kernel_.translate(set.table.data(), &keys_[set.slot * stride_], n_rows_, answers);
    }
    answers += stride_;
  }
  const CrownBlock block{bytes_.data(), stride_, round_up(n_rows_, kCrownRows), states_.data(),
                         pages_.data()};
  crown_kernel_.descend(crown.levels.data(), crown.levels.size(), block);
  return {states_.data(), crown.has_pages ? pages_.data() : nullptr, n_rows_};
}

size_t BlockFinder::walk_on(const Crown& crown, const Exits& exits) {
  if (crown.steps_below == 0) return 0;
  size_t n_open = n_rows_;
  if (crown.levels.empty()) {
    std::iota(open_rows_.data(), &open_rows_[n_open], 0);
    std::fill_n(walk_nodes_.data(), n_open, crown.exit_nodes[0]);
  } else {
    n_open = block_kernel_.list_rows(exits, crown.first_open_page, open_rows_.data());
    for (size_t i = 0; i < n_open; ++i) {
      const uint32_t row = open_rows_[i];
      walk_nodes_[i] = crown.exit_nodes[(pages_[row] * kExitsPerPage) + states_[row]];
    }
  }
  std::copy_n(open_rows_.data(), n_open, walk_rows_.data());
  packed_.walker.walk_rows(keys_.data(), stride_, crown.steps_below,
                           {walk_nodes_.data(), walk_rows_.data(), n_open, leaves_.data()});
  return n_open;
}

void BlockFinder::add_tree(size_t tree) {
  const ForestView& forest = packed_.forest;
  const Crown& crown = crowns_.trees[tree];
  const Grid<double> sums = margins().from(0, static_cast<size_t>(forest.tree_output[tree]));
  const Exits exits = descend(crown);
  const size_t n_open = walk_on(crown, exits);
  if (n_open > 0) {
    block_kernel_.add_leaves(leaves_.data(), open_rows_.data(), n_open, forest.tree_weight[tree],
                             {forest.value.data(), forest.leaf_size, sums.data, sums.row_step});
  }
  if (n_open == n_rows_) return;
  if (crown.planes.empty()) {
    block_kernel_.add_exits(exits,
                            {crown.exit_values.data(), forest.leaf_size, sums.data, sums.row_step});
  } else {
    crown_kernel_.add_planar(crown.planes.data(), crown.plane_size, exits.states, n_rows_,
                             sums.data);
  }
}

void BlockFinder::add(size_t first_tree, size_t end_tree) {
  for (size_t tree = first_tree; tree < end_tree; ++tree) {
    if (tree % 32 == 31) check_interrupt();
    add_tree(tree);
  }
}

void BlockFinder::find(size_t first_tree, size_t end_tree, Grid<uint32_t> leaves) {
  for (size_t tree = first_tree; tree < end_tree; ++tree) {
    if (tree % 32 == 31) check_interrupt();
    const Crown& crown = crowns_.trees[tree];
    const Exits exits = descend(crown);
    block_kernel_.find_exits(exits, crown.exit_nodes.data(), leaves_.data());
    walk_on(crown, exits);
    copy_grid(Grid<const uint32_t>{leaves_.data(), 1, 0}, n_rows_, 1,
              leaves.from(0, tree - first_tree));
  }
}

}  // namespace hornbeam
