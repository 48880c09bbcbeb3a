// Histograms of sparse columns, which have too many cells to flush or to visit one by one.
//
// Every column starts as if all the rows were in its common bin. Entries are then taken from their
// cells, and only the columns that had one are turned into running sums.
#include <algorithm>

#include "base/parallel.h"
#include "grow/histogram.h"
#include "simd/dispatch.h"

namespace hornbeam {

// Calls visit(row, first channel, values), and for counts once more.
template <class Visit>
void HistogramBuilder::for_each_row(const RowSet& rows, RowPart part, const Visit& visit) {
  constexpr size_t kBlockRows = 1024;
  constexpr double kOne = 1;
  const size_t n_values = statistics_.n_values();
  double* values = values_.reserve(kBlockRows * n_values);
  RowReader reader(rows, dataset_.n_rows(), part, kBlockRows, rows_);
  for (auto block = reader.next(); !block.empty(); block = reader.next()) {
    check_interrupt();
    statistics_.unpack(block, values);
    for (size_t index = 0; index < block.size(); ++index) {
      const uint32_t row = block[index];
      visit(row, statistics_.first_channel(row),
            std::span<const double>(values + index * n_values, n_values));
      if (statistics_.counts_rows) visit(row, statistics_.n_channels - 1, std::span(&kOne, 1));
    }
  }
}

void HistogramBuilder::build_sparse(const Plane& plane, const RowSet& rows, RowPart part,
                                    double* histogram) {
  Sums totals(statistics_.n_channels);
  for_each_row(rows, part,
               [sums = totals.data()](uint32_t, size_t channel, std::span<const double> values) {
                 for (const double value : values) sums[channel++] += value;
               });
  fill(plane, totals, histogram);
  for (const uint32_t column : plane.columns_below_common) {
    for (size_t channel = 0; channel < totals.size(); ++channel) {
      std::fill_n(histogram + channel * stride_ + planes_.first_cell[column],
                  dataset_.column(column).common_bin, 0);
    }
  }

  const size_t first_column = plane.runs.front().begin;
  const size_t n_columns = plane.runs.back().end - first_column;
  if (touched_.size() < n_columns) touched_ = Buffer<uint8_t>(n_columns, 0);
  for_each_row(rows, part,
               [&plane, histogram, stride = stride_, touched = touched_.data()](
                   uint32_t row, size_t channel, std::span<const double> values) {
                 const std::span entries(&plane.entries[plane.row_offsets[row]],
                                         &plane.entries[plane.row_offsets[row + 1]]);
                 double* sums = histogram + channel * stride;
                 for (size_t at = 0; at < values.size(); at += 2, sums += 2 * stride) {
                   const bool pair = at + 1 < values.size();
                   const double first = values[at];
                   const double second = pair ? values[at + 1] : 0;
                   for (const SparseEntry entry : entries) {
                     sums[entry.cell] -= first;
                     if (pair) sums[entry.cell + stride] -= second;
                     touched[entry.column] = 0xff;
                   }
                 }
               });

  uint32_t* touched = touched_list_.reserve(n_columns);
  const size_t n_touched = kernels<RowKernels>().take_flags(touched_.data(), n_columns, touched);
  for (size_t index = 0; index < n_touched; ++index) {
    spread_over_cuts(first_column + touched[index], totals, histogram);
  }
}

// Each cell has lost its own bin. Below the common bin the cuts gain the bins before them, and
// from there on they lose the bins after them.
void HistogramBuilder::spread_over_cuts(size_t column, const Sums& totals,
                                        double* histogram) const {
  const size_t begin = planes_.first_cell[column];
  const size_t end = planes_.first_cell[column + 1];
  const size_t common = begin + dataset_.column(column).common_bin;
  // Two channels at a time, so that one's additions fill the wait for the other's.
  for (size_t channel = 0; channel < totals.size(); channel += 2) {
    const size_t other = std::min(channel + 1, totals.size() - 1);
    double* sums[] = {histogram + channel * stride_, histogram + other * stride_};
    const double total[] = {totals[channel], totals[other]};
    double running[2] = {};
    for (size_t cell = begin; cell < common; ++cell) {
      for (size_t which = 0; which < 2; ++which) running[which] -= sums[which][cell];
      for (size_t which = 0; which < 2; ++which) sums[which][cell] = running[which];
    }
    std::ranges::copy(total, running);
    for (size_t cell = end; cell-- > common;) {
      for (size_t which = 0; which < 2; ++which) running[which] -= total[which] - sums[which][cell];
      for (size_t which = 0; which < 2; ++which) sums[which][cell] = running[which];
    }
  }
}

}  // namespace hornbeam
