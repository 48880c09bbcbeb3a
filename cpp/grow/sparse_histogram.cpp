// Histograms of sparse columns, which have too many cells to flush or to visit one by one.
//
// Every column starts as if all the rows were in its common bin. Entries are summed apart, and only
// the columns that had one are corrected.
#include <algorithm>

#include "base/parallel.h"
#include "grow/histogram.h"
#include "simd/dispatch.h"

namespace hornbeam {
namespace {

constexpr size_t kRowsAtOnce = 1024;
using TwoDoubles [[gnu::vector_size(16), gnu::may_alias]] = double;

}  // namespace

// Values is 2 if a gradient and a hessian are all that a row has, and otherwise 0.
template <size_t Values>
void HistogramBuilder::add_entries(const Plane& plane, std::span<const uint32_t> rows,
                                   double* totals) {
  const size_t n_values = Values == 2 ? 2 : statistics_.n_values();
  const size_t n_channels = Values == 2 ? 2 : statistics_.n_channels;
  double* values = values_.reserve(rows.size() * n_values);
  statistics_.unpack(rows, values);
  const auto add_row = [&](size_t index, double* __restrict cell) {
    const double* __restrict own = values + index * n_values;
    if constexpr (Values == 2) {
      *reinterpret_cast<TwoDoubles*>(cell) += *reinterpret_cast<const TwoDoubles*>(own);
      return;
    }
    if (statistics_.counts_rows) cell[n_channels - 1] += 1;
    cell += statistics_.first_channel(rows[index]);
    for (size_t at = 0; at < n_values; ++at) cell[at] += own[at];
  };

  // Whether a row has entries is too hard to predict, so those that do are listed first.
  const size_t* offsets = plane.row_offsets.data();
  const SparseEntry* entries = plane.entries.data();
  uint16_t listed[kRowsAtOnce];
  size_t n_listed = 0;
  alignas(TwoDoubles) double pair_total[2] = {};
  for (size_t index = 0; index < rows.size(); ++index) {
    add_row(index, Values == 2 ? pair_total : totals);
    listed[n_listed] = static_cast<uint16_t>(index);
    n_listed += offsets[rows[index]] < offsets[rows[index] + 1] ? 1 : 0;
  }
  for (size_t at = 0; at < Values; ++at) totals[at] += pair_total[at];

  constexpr size_t kLookAhead = 8;
  double* sums = entry_sums_.data();
  uint8_t* touched = touched_.data();
  for (size_t place = 0; place < n_listed; ++place) {
    __builtin_prefetch(entries + offsets[rows[listed[std::min(place + kLookAhead, n_listed - 1)]]]);
    const size_t index = listed[place];
    for (const SparseEntry entry :
         std::span(entries + offsets[rows[index]], entries + offsets[rows[index] + 1])) {
      add_row(index, sums + entry.cell * n_channels);
      touched[entry.column] = 0xff;
    }
  }
}

void HistogramBuilder::build_sparse(const DrawnPlane& drawn, const RowSet& rows, RowPart part,
                                    double* histogram) {
  const Plane& plane = *drawn.whole;
  const ColumnRun columns{plane.runs.front().begin, plane.runs.back().end};
  const size_t n_columns = columns.end - columns.begin;
  const size_t n_sums = planes_.n_cells(columns) * statistics_.n_channels;
  if (touched_.size() < n_columns) touched_ = Buffer<uint8_t>(n_columns, 0);
  if (entry_sums_.size() < n_sums) entry_sums_ = Buffer<double>(n_sums, 0);

  Sums totals(statistics_.n_channels);
  const bool one_pair = statistics_.n_values() == 2 && !statistics_.counts_rows;
  RowReader reader(rows, dataset_.n_rows(), part, kRowsAtOnce, rows_);
  for (auto block = reader.next(); !block.empty(); block = reader.next()) {
    check_interrupt();
    one_pair ? add_entries<2>(plane, block, totals.data())
             : add_entries<0>(plane, block, totals.data());
  }

  fill(drawn, totals, histogram);
  for (const uint32_t column : plane.columns_below_common) {
    for (size_t channel = 0; channel < totals.size(); ++channel) {
      std::fill_n(histogram + channel * stride_ + planes_.first_cell[column],
                  dataset_.column(column).common_bin, 0);
    }
  }
  uint32_t* touched = touched_list_.reserve(n_columns);
  const size_t n_touched = kernels<RowKernels>().take_flags(touched_.data(), n_columns, touched);
  for (size_t index = 0; index < n_touched; ++index) {
    spread_over_cuts(columns.begin + touched[index], planes_.first_cell[columns.begin], totals,
                     histogram);
  }
}

// Below the common bin the cuts gain the bins before them, and from there on they lose the bins
// after them.
void HistogramBuilder::spread_over_cuts(size_t column, size_t first_cell, const Sums& totals,
                                        double* histogram) {
  const size_t begin = planes_.first_cell[column];
  const size_t end = planes_.first_cell[column + 1];
  const size_t common = begin + dataset_.column(column).common_bin;
  const size_t n_channels = totals.size();
  // Two channels at a time, so that one's additions fill the wait for the other's.
  for (size_t first = 0; first < n_channels; first += 2) {
    const size_t channels[] = {first, std::min(first + 1, n_channels - 1)};
    double running[2] = {};
    const auto move_to = [&](size_t cell, double sign) {
      double* own = &entry_sums_[(cell - first_cell) * n_channels];
      for (size_t which = 0; which < 2; ++which) running[which] += sign * own[channels[which]];
      for (size_t which = 0; which < 2; ++which) {
        own[channels[which]] = 0;
        histogram[channels[which] * stride_ + cell] = running[which];
      }
    };
    for (size_t cell = begin; cell < common; ++cell) move_to(cell, 1);
    for (size_t which = 0; which < 2; ++which) running[which] = totals[channels[which]];
    for (size_t cell = end; cell-- > common;) move_to(cell, -1);
  }
}

}  // namespace hornbeam
