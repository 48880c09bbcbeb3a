// Builds a Dataset from the caller's values.
#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "base/error.h"
#include "data/bundle.h"
#include "data/dataset.h"
#include "data/ranker.h"
#include "data/sparse_columns.h"

namespace hornbeam {
namespace {

constexpr size_t kTileRows = 512;
constexpr size_t kTileStride = kTileRows + 16;
constexpr size_t kTileColumns = 32;
// A column of a sparse matrix gets a slot if it has an entry in one row out of this many.
constexpr size_t kRowsPerDenseEntry = 8;
// A row of so few slots is quicker to read than a list of its entries, however short.
constexpr size_t kMostColumnsKeptDense = 16;

struct Shape {
  size_t n_rows = 0;
  bool sparse = true;
  double absent = 0;
  std::vector<size_t> n_entries;
};

Shape measure(const Batches& batches, size_t n_columns) {
  Shape shape{.n_entries = std::vector<size_t>(n_columns)};
  batches([&](const Batch& batch) {
    const Matrix& matrix = batch.matrix;
    require(matrix.n_columns == n_columns, "The bins are for ", n_columns,
            " columns, but the data has ", matrix.n_columns, ".");
    shape.n_rows += matrix.n_rows;
    shape.sparse &= matrix.sparse();
    if (!matrix.sparse()) return;
    shape.absent = absent_value(matrix);
    const auto n_entries = static_cast<size_t>(matrix.row_offsets.back());
    for (const int32_t column : matrix.entry_columns.first(n_entries)) ++shape.n_entries[column];
  });
  require(shape.n_rows <= INT32_MAX, "One process can hold ", INT32_MAX, " rows, but there are ",
          shape.n_rows, ".");
  return shape;
}

}  // namespace

Dataset::Dataset(const Batches& batches, std::shared_ptr<const Cuts> cuts,
                 const Collective& collective)
    : cuts_(std::move(cuts)), columns_(cuts_->n_columns()) {
  const Shape shape = measure(batches, n_columns());
  n_rows_ = shape.n_rows;
  std::vector<uint32_t> plain;
  std::vector<uint32_t> bundleable;
  const auto is_thin = [&](size_t count) { return count * kRowsPerDenseEntry < n_rows_; };
  const bool lists_pay =
      shape.sparse &&
      std::cmp_greater(std::ranges::count_if(shape.n_entries, is_thin), kMostColumnsKeptDense);
  size_t n_entries = 0;
  for (uint32_t column = 0; column < n_columns(); ++column) {
    StoredColumn& stored = columns_[column];
    stored.first_entry = n_entries;
    if (lists_pay && is_thin(shape.n_entries[column])) {
      stored.common_bin = cuts_->bin_of(column, shape.absent);
      n_entries += shape.n_entries[column];
    } else {
      (worth_bundling(cuts_->missing_bin(column), n_rows_) ? bundleable : plain).push_back(column);
    }
  }
  entry_rows_ = Buffer<uint32_t>(n_entries);
  entry_bins_ = Buffer<uint32_t>(n_entries);
  add_slots(plain);
  add_slots(bundleable);

  size_t first_row = 0;
  batches([&](const Batch& batch) {
    const Matrix& matrix = batch.matrix;
    require(first_row + matrix.n_rows <= n_rows_ && matrix.n_columns == n_columns() &&
                (matrix.sparse() || !shape.sparse),
            "The batches changed while they were read.");
    matrix.sparse() ? bin_sparse(matrix, first_row) : bin_dense(matrix, first_row);
    first_row += matrix.n_rows;
  });
  require(first_row == n_rows_, "The batches changed while they were read.");
  find_missing(collective);
  bundle_slots(plain.size());
}

void Dataset::add_slots(std::span<const uint32_t> columns) {
  const size_t first_slot = slots_.size();
  for (const uint32_t column : columns) {
    columns_[column].slot = static_cast<uint32_t>(slots_.size());
    Slot& slot = slots_.emplace_back();
    slot.width = width_of(column);
    slot.columns = {column};
  }
  allocate_codes(first_slot);
}

void Dataset::bin_dense(const Matrix& matrix, size_t first_row) {
  std::vector<Ranker> rankers(n_columns());
  parallel_ranges(n_columns(), 16, [&](size_t begin, size_t end, size_t /*thread*/) {
    for (size_t column = begin; column < end; ++column) {
      if (!cuts_->categorical(column)) rankers[column] = Ranker(cuts_->thresholds(column));
    }
  });
  std::vector<uint32_t> all_columns(n_columns());
  std::iota(all_columns.begin(), all_columns.end(), 0);

  const auto bin_tile = [&]<class Real>(size_t begin, size_t n_rows,
                                        std::span<const uint32_t> columns, Real* tile) {
    read_tile(matrix, begin, n_rows, columns, tile, kTileStride);
    for (const uint32_t column : columns) {
      const Real* values = tile + (column - columns[0]) * kTileStride;
      const Slot& slot = slots_[columns_[column].slot];
      const uint32_t missing_bin = cuts_->missing_bin(column);
      with_width(slot.width, [&]<class Code>(Code) {
        Code* codes = reinterpret_cast<Code*>(slot.codes) + first_row + begin;
        if (!cuts_->categorical(column)) {
          return rankers[column].rank(values, n_rows, missing_bin, codes);
        }
        std::transform(values, values + n_rows, codes, [missing_bin](Real value) {
          return static_cast<Code>(bin_of_category(value, missing_bin));
        });
      });
    }
  };
  const bool floats = matrix.fits_float();
  const size_t n_groups = divide_up(n_columns(), kTileColumns);
  const size_t task_rows = matrix.n_rows >= 32 * kTileRows ? 8 * kTileRows : kTileRows;
  std::vector<Buffer<double>> tiles(team_size());
  parallel_for(divide_up(matrix.n_rows, task_rows) * n_groups, [&](size_t task, size_t thread) {
    const size_t first_column = task % n_groups * kTileColumns;
    const std::span<const uint32_t> columns(&all_columns[first_column],
                                            std::min(kTileColumns, n_columns() - first_column));
    const bool in_float = floats || std::ranges::all_of(columns, [&](uint32_t column) {
                            return rankers[column].exact_in_float();
                          });
    double* tile = tiles[thread].reserve(kTileColumns * kTileStride);
    const size_t end = std::min(matrix.n_rows, (task / n_groups + 1) * task_rows);
    for (size_t begin = task / n_groups * task_rows; begin < end; begin += kTileRows) {
      const size_t n_rows = std::min(kTileRows, end - begin);
      in_float ? bin_tile(begin, n_rows, columns, reinterpret_cast<float*>(tile))
               : bin_tile(begin, n_rows, columns, tile);
    }
  });
}

void Dataset::bin_sparse(const Matrix& matrix, size_t first_row) {
  const SparseColumns sparse(matrix);
  const auto bin_column = [&](size_t column, Buffer<uint32_t>& scratch) {
    const size_t first = sparse.offsets[column];
    const size_t size = sparse.offsets[column + 1] - first;
    const double* values = &sparse.values[first];
    uint32_t* bins = scratch.reserve(size);
    // A Ranker is quick, once it has been built.
    if (!cuts_->categorical(column) && size > 64 + cuts_->missing_bin(column) / 4) {
      Ranker(cuts_->thresholds(column)).rank(values, size, cuts_->missing_bin(column), bins);
    } else {
      std::transform(values, values + size, bins,
                     [&](double value) { return cuts_->bin_of(column, value); });
    }
    const auto for_each_entry = [&](const auto& visit) {
      for (size_t entry = 0; entry < size; ++entry)
        visit(first_row + sparse.rows[first + entry], bins[entry]);
    };
    StoredColumn& stored = columns_[column];
    if (stored.sparse()) {
      const bool last = column + 1 == n_columns();
      const size_t end = last ? entry_rows_.size() : columns_[column + 1].first_entry;
      return for_each_entry([&](size_t row, uint32_t bin) {
        if (bin == stored.common_bin) return;
        const size_t place = stored.first_entry + stored.n_entries++;
        require(place < end, "The batches changed while they were read.");
        entry_rows_[place] = static_cast<uint32_t>(row);
        entry_bins_[place] = bin;
      });
    }
    with_width(slots_[stored.slot].width, [&]<class Code>(Code) {
      auto* codes = reinterpret_cast<Code*>(slots_[stored.slot].codes);
      std::fill_n(codes + first_row, matrix.n_rows, cuts_->bin_of(column, absent_value(matrix)));
      for_each_entry([&](size_t row, uint32_t bin) { codes[row] = static_cast<Code>(bin); });
    });
  };
  parallel_ranges(n_columns(), n_columns() / 256 + 1, [&](size_t begin, size_t end, size_t) {
    Buffer<uint32_t> scratch;
    for (size_t column = begin; column < end; ++column) bin_column(column, scratch);
  });
}

void Dataset::find_missing(const Collective& collective) {
  const auto uses_bin = [&](size_t column, uint32_t bin) {
    const StoredColumn& stored = columns_[column];
    if (stored.sparse()) {
      return stored.common_bin == bin || std::ranges::count(entry_bins(column), bin) > 0;
    }
    const Slot& slot = slots_[stored.slot];
    if (slot.width == 1) return std::memchr(slot.codes, static_cast<int>(bin), n_rows_) != nullptr;
    return with_width(slot.width, [&]<class Code>(Code) {
      const auto* codes = reinterpret_cast<const Code*>(slot.codes);
      return std::find(codes, codes + n_rows_, bin) != codes + n_rows_;
    });
  };
  std::vector<double> found(n_columns());
  parallel_ranges(n_columns(), n_columns() / 8 + 1, [&](size_t begin, size_t end, size_t) {
    for (size_t column = begin; column < end; ++column) {
      found[column] =
          cuts_->has_missing(column) || uses_bin(column, cuts_->missing_bin(column)) ? 1 : 0;
    }
  });
  collective.max(found);
  for (size_t column = 0; column < n_columns(); ++column) {
    columns_[column].has_missing = found[column] > 0;
  }
}

void Dataset::bundle_slots(size_t first_slot) {
  std::vector<Bundle> bundles = make_bundles(std::span(slots_).subspan(first_slot), n_rows_);
  const Buffer<uint8_t> unbundled = std::move(storage_.back());
  slots_.resize(first_slot);
  for (const Bundle& bundle : bundles) {
    for (uint32_t member = 0; member < bundle.slot.columns.size(); ++member) {
      StoredColumn& stored = columns_[bundle.slot.columns[member]];
      stored.slot = static_cast<uint32_t>(slots_.size());
      stored.member = member;
      stored.common_bin = bundle.common_bins[member];
    }
    list_uncommon(slots_.emplace_back(bundle.slot));
  }
  allocate_codes(first_slot);
  parallel_for(bundles.size(), [&](size_t index, size_t /*thread*/) {
    std::copy_n(bundles[index].slot.codes, n_rows_, slots_[first_slot + index].codes);
  });
}

}  // namespace hornbeam
