#include "data/column_reader.h"

#include <algorithm>
#include <vector>

#include "base/buffer.h"
#include "base/error.h"
#include "data/weights.h"

namespace hornbeam {

ColumnReader::ColumnReader(const Batches& batches, const Collective& collective)
    : batches_(batches) {
  size_t n_batches = 0;
  batches([&](const Batch& batch) {
    require(n_batches++ == 0 || batch.matrix.n_columns == n_columns_, "One batch has ", n_columns_,
            " columns, but another has ", batch.matrix.n_columns, ".");
    n_columns_ = batch.matrix.n_columns;
    if (batch.matrix.n_rows == 0) return;
    any_sparse_ |= batch.matrix.sparse();
    require(batch.weights.empty() || batch.weights.size() == batch.matrix.n_rows, "There are ",
            batch.matrix.n_rows, " rows, but ", batch.weights.size(), " weights.");
    whole_weights_ &= Weights(batch.weights).whole;
    const double largest = batch.weights.empty() ? 1 : std::ranges::max(batch.weights);
    largest_weight_ = std::max(largest_weight_, largest);
  });
  double extremes[] = {static_cast<double>(n_columns_), whole_weights_ ? 0. : 1., largest_weight_,
                       any_sparse_ ? 1. : 0.};
  collective.max(extremes);
  n_columns_ = static_cast<size_t>(extremes[0]);
  whole_weights_ = extremes[1] == 0;
  largest_weight_ = extremes[2];
  any_sparse_ = extremes[3] > 0;
  in_memory_ = n_batches == 1 && !collective.distributed();
}

int64_t ColumnReader::integer_weight(double weight) const {
  if (whole_weights_ || weight <= 0) return static_cast<int64_t>(weight);
  return std::max<int64_t>(1, (static_cast<int64_t>(weight / largest_weight_ * 0x1p29) + 1) / 2);
}

void ColumnReader::read(std::span<const uint32_t> columns, Callback<const ColumnPiece&> visit) {
  batches_([&](const Batch& batch) {
    require(batch.matrix.n_columns == n_columns_, "The batches changed while they were read.");
    if (batch.matrix.sparse()) return read_sparse(batch, columns, visit);
    read_dense(batch, columns, visit);
  });
}

void ColumnReader::read_dense(const Batch& batch, std::span<const uint32_t> columns,
                              Callback<const ColumnPiece&> visit) const {
  constexpr size_t kTileRows = 1024;
  constexpr size_t kStride = kTileRows + 16;
  // The sketches of a group's columns stay in the cache together.
  constexpr size_t kWidestGroup = 8;
  const size_t n_groups = round_up(divide_up(columns.size(), kWidestGroup), team_size());
  const bool weighted = !batch.weights.empty() || !whole_weights_;
  parallel_for(n_groups, [&](size_t group, size_t /*thread*/) {
    const size_t begin = columns.size() * group / n_groups;
    const size_t end = columns.size() * (group + 1) / n_groups;
    Buffer<double> tile(kWidestGroup * kStride);
    Buffer<int64_t> row_weights(kTileRows);
    Buffer<int64_t> weights(kTileRows);
    for (size_t first = 0; first < batch.matrix.n_rows && begin < end; first += kTileRows) {
      check_interrupt();
      const size_t n_rows = std::min(kTileRows, batch.matrix.n_rows - first);
      read_tile(batch.matrix, first, n_rows, columns.subspan(begin, end - begin), tile.data(),
                kStride);
      for (size_t row = 0; weighted && row < n_rows; ++row) {
        row_weights[row] = integer_weight(batch.weights.empty() ? 1 : batch.weights[first + row]);
      }
      for (size_t index = begin; index < end; ++index) {
        double* values = &tile[(index - begin) * kStride];
        size_t size = weighted ? 0 : n_rows;
        for (size_t row = 0; weighted && row < n_rows; ++row) {
          values[size] = values[row];
          weights[size] = row_weights[row];
          size += row_weights[row] > 0 ? 1 : 0;
        }
        visit({index, values, weighted ? weights.data() : nullptr, size});
      }
    }
  });
}

void ColumnReader::read_sparse(const Batch& batch, std::span<const uint32_t> columns,
                               Callback<const ColumnPiece&> visit) {
  const auto weight_of = [&](size_t row) {
    return integer_weight(batch.weights.empty() ? 1 : batch.weights[row]);
  };
  if (!in_memory_ || !sparse_) {
    sparse_.emplace(batch.matrix);
    sparse_weight_ = 0;
    for (size_t row = 0; row < batch.matrix.n_rows; ++row) sparse_weight_ += weight_of(row);
  }
  const SparseColumns& sparse = *sparse_;
  const size_t grain = divide_up(columns.size() + 1, 16 * team_size());
  parallel_ranges(columns.size(), grain, [&](size_t begin, size_t end, size_t /*thread*/) {
    std::vector<double> values;
    std::vector<int64_t> weights;
    for (size_t index = begin; index < end; ++index) {
      values.clear();
      weights.clear();
      int64_t absent_weight = sparse_weight_;
      const auto keep = [&](double value, int64_t weight) {
        if (weight == 0) return;
        values.push_back(value);
        weights.push_back(weight);
        absent_weight -= weight;
      };
      const size_t column = columns[index];
      for (size_t entry = sparse.offsets[column]; entry < sparse.offsets[column + 1]; ++entry) {
        keep(sparse.values[entry], weight_of(sparse.rows[entry]));
      }
      keep(absent_value(batch.matrix), absent_weight);
      visit({index, values.data(), weights.data(), values.size()});
    }
  });
}

}  // namespace hornbeam
