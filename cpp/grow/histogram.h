// A node's histogram is [channel][cell] doubles, which hold whole numbers. See data/planes.h.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "grow/drawn_planes.h"
#include "grow/histogram_kernels.h"
#include "grow/row_set.h"
#include "grow/statistics.h"

namespace hornbeam {

inline size_t histogram_stride(const Planes& planes) { return round_up(planes.n_cells(), 8) + 8; }

// Writes the running sums of a slot's columns from the sums under its codes, and clears those.
void drain_slot(const Dataset& dataset, const Planes& planes, const Slot& slot, int64_t* bins,
                const DrainTarget& target);

// One thread's means of filling histograms, a plane at a time.
class HistogramBuilder {
 public:
  HistogramBuilder(const Dataset& dataset, const Statistics& statistics);

  void build(const DrawnPlane& plane, const RowSet& rows, RowPart part, double* histogram);
  // target += sign * source
  void add(ColumnRun run, double* target, const double* source, double sign) const;

 private:
  void fill(const DrawnPlane& plane, const Sums& values, double* histogram) const;
  size_t rows_before_flush(std::span<const uint32_t> rows) const;
  void add_dense(const DrawnPlane& plane, std::span<const uint32_t> rows, bool first,
                 double* histogram);
  void sort_by_class(std::span<const uint32_t> rows);
  void drain(const DrawnPlane& plane, const DrainTarget& target);

  void build_sparse(const DrawnPlane& drawn, const RowSet& rows, RowPart part, double* histogram);
  template <size_t Values>
  void add_entries(const Plane& plane, std::span<const uint32_t> rows, double* totals);
  void spread_over_cuts(size_t column, size_t first_cell, const Sums& totals, double* histogram);

  const Dataset& dataset_;
  const Planes& planes_;
  const Statistics& statistics_;
  size_t stride_;
  Buffer<int64_t> bins_;  // all 0 between calls
  Buffer<uint32_t> rows_;
  Buffer<uint32_t> rows_by_class_;
  Buffer<uint8_t> class_codes_;
  std::vector<uint32_t> class_offsets_;
  Buffer<double> values_;
  Buffer<double> entry_sums_;  // [cell][channel] of a sparse plane; all 0 between calls
  Buffer<uint8_t> touched_;    // by sparse column; all 0 between calls
  Buffer<uint32_t> touched_list_;
};

}  // namespace hornbeam
