#include "infer/block_finder.h"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "base/parallel.h"
#include "simd/dispatch.h"

namespace hornbeam {
namespace {

// Values pass through a tile of floats that fits the first cache.
constexpr size_t kTileColumns = 32;
constexpr size_t kTileRows = 128;

}  // namespace

size_t BlockFinder::best_rows(const PackedForest& packed, const Crowns& crowns,
                              size_t bytes_per_row) {
  constexpr size_t kBlockBytes = 400'000;
  constexpr size_t kMostRows = 1024;
  const size_t bytes = bytes_per_row + crowns.byte_columns.size() + crowns.most_set_columns +
                       (crowns.n_key_columns * sizeof(uint32_t)) +
                       (packed.forest.n_outputs * sizeof(double));
  return std::clamp(kBlockBytes / bytes / kCrownRows * kCrownRows, kCrownRows, kMostRows);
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
      floats_(kTileColumns * (kTileRows + 16)),
      doubles_(kTileColumns * kTileRows),
      bytes_((crowns.byte_columns.size() + crowns.most_set_columns) * stride_),
      keys_((crowns.n_key_columns > 0 ? packed.columns.size() : 0) * stride_),
      states_(stride_),
      exits_(stride_),
      tiers_(stride_),
      nodes_(stride_),
      pending_(stride_),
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
  const size_t height = by_rows ? kTileRows : kTileRows * kTileColumns;
  const size_t width = by_rows ? kTileColumns : 1;
  const size_t tile_stride = height + 16;
  for (size_t row = 0; row < n_rows_; row += height) {
    const size_t n_rows = std::min(height, n_rows_ - row);
    for (size_t first = 0; first < columns.size(); first += width) {
      const size_t end = std::min(first + width, columns.size());
      columns.read_floats(matrix_, first_row + row, n_rows, first, end, floats_.data(), tile_stride,
                          doubles_.data());
      for (size_t slot = first; slot < end; ++slot) {
        const float* values = &floats_[(slot - first) * tile_stride];
        for (size_t c = crowns_.first_byte_column[slot]; c < crowns_.first_byte_column[slot + 1];
             ++c) {
          const ByteColumn& column = crowns_.byte_columns[c];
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
    for (size_t c = crowns_.first_byte_column[slot]; c < crowns_.first_byte_column[slot + 1]; ++c) {
      std::fill_n(&bytes_[(c * stride_) + row], n_rows(), crowns_.byte_columns[c].rank(value));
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

void BlockFinder::descend(const Crown& crown) {
  uint8_t* answers = &bytes_[crowns_.byte_columns.size() * stride_];
  for (const SetColumn& set : crown.sets) {
    const size_t n_keys = packed_.columns.n_code_keys(set.slot);
    if (n_keys <= kMostByteKeys) {
      const uint8_t* keys = &bytes_[crowns_.first_byte_column[set.slot] * stride_];
      crown_kernel_.translate(set.table.data(), n_keys, keys, n_rows_, answers);
    } else {
      block_kernel_.translate(set.table.data(), &keys_[set.slot * stride_], n_rows_, answers);
    }
    answers += stride_;
  }
  if (crown.levels.empty()) std::fill_n(exits_.data(), round_up(n_rows_, kCrownRows), 0);
  crown_kernel_.descend(crown.levels.data(), crown.levels.size(),
                        {bytes_.data(), stride_, round_up(n_rows_, kCrownRows), states_.data(),
                         exits_.data(), tiers_.data()});
}

void BlockFinder::reach_leaves(const Crown& crown) {
  const uint8_t* tiers = crown.has_tiers ? tiers_.data() : nullptr;
  const uint8_t* is_split = crown.steps_below > 0 ? crown.exit_is_split.data() : nullptr;
  const size_t n_pending =
      block_kernel_.find_exits({exits_.data(), tiers, n_rows_}, crown.exit_nodes.data(), is_split,
                               nodes_.data(), pending_.data());
  packed_.walker.walk_rows(keys_.data(), stride_, crown.steps_below, nodes_.data(), pending_.data(),
                           n_pending);
}

void BlockFinder::add_tree(size_t tree) {
  const ForestView& forest = packed_.forest;
  const Crown& crown = crowns_.trees[tree];
  const Grid<double> sums = margins().from(0, static_cast<size_t>(forest.tree_output[tree]));
  descend(crown);
  if (forest.leaf_size > 1 || crown.steps_below > 0) {
    reach_leaves(crown);
    block_kernel_.add_leaves(forest.value.data(), forest.leaf_size, forest.tree_weight[tree],
                             nodes_.data(), n_rows_, sums.data, sums.row_step);
  } else if (!crown.planes.empty()) {
    crown_kernel_.add_planar(crown.planes.data(), crown.plane_size, exits_.data(), n_rows_,
                             sums.data);
  } else {
    block_kernel_.add_exits({exits_.data(), crown.has_tiers ? tiers_.data() : nullptr, n_rows_},
                            crown.exit_values.data(), sums.data);
  }
}

void BlockFinder::add(size_t first_tree, size_t end_tree) {
  for (size_t tree = first_tree; tree < end_tree; ++tree) {
    if (tree % 256 == 255) check_interrupt();
    add_tree(tree);
  }
}

void BlockFinder::find(size_t first_tree, size_t end_tree, Grid<uint32_t> leaves) {
  for (size_t tree = first_tree; tree < end_tree; ++tree) {
    if (tree % 256 == 255) check_interrupt();
    descend(crowns_.trees[tree]);
    reach_leaves(crowns_.trees[tree]);
    copy_grid(Grid{nodes_.data(), 1, 0}, n_rows_, 1, leaves.from(0, tree - first_tree));
  }
}

}  // namespace hornbeam
