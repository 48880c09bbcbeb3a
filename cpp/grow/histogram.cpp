#include "grow/histogram.h"

#include <algorithm>
#include <numeric>

#include "base/parallel.h"
#include "grow/accumulate.h"
#include "simd/dispatch.h"

namespace hornbeam {
namespace {

constexpr size_t kListedRows = 16384 + 64;

}  // namespace

void drain_slot(const Dataset& dataset, const Planes& planes, const Slot& slot, int64_t* bins,
                const DrainTarget& target) {
  const auto drain_column = [&, drain = kernels<HistogramKernels>().drain](size_t column,
                                                                           int64_t* own) {
    const size_t n_cells = planes.n_cells(column);
    drain(own, n_cells, target, planes.first_cell[column]);
    own[n_cells] = own[n_cells + 1] = 0;
  };
  if (!slot.bundled()) return drain_column(slot.columns[0], bins);
  const int64_t total = std::accumulate(bins, bins + slot.n_codes, int64_t{0});
  int64_t own[Slot::kMostMemberBins + 8] = {};
  const Slot::Entry* entry = slot.uncommon.data();
  for (size_t member = 0; member < slot.columns.size(); ++member) {
    int64_t common = total;
    for (; entry->member == member; ++entry) {
      own[entry->bin] += bins[entry->code];
      common -= bins[entry->code];
    }
    own[dataset.column(slot.columns[member]).common_bin] += common;
    drain_column(slot.columns[member], own);
  }
  std::fill_n(bins, slot.n_codes, 0);
}

HistogramBuilder::HistogramBuilder(const Dataset& dataset, const Statistics& statistics)
    : dataset_(dataset),
      planes_(dataset.planes()),
      statistics_(statistics),
      stride_(histogram_stride(planes_)) {}

void HistogramBuilder::build(const DrawnPlane& plane, const RowSet& rows, RowPart part,
                             double* histogram) {
  if (statistics_.root_histogram != nullptr && rows.size == statistics_.n_rows_in_bag) {
    fill(plane, Sums(statistics_.n_channels), histogram);
    if (part.index > 0) return;
    for (const ColumnRun run : plane.runs) add(run, histogram, statistics_.root_histogram, 1);
    return;
  }
  if (plane.whole->sparse()) return build_sparse(plane, rows, part, histogram);
  const size_t flush_after = statistics_.flush_after;
  const size_t capacity = std::min(flush_after > 0 ? flush_after : kListedRows, rows.size + 64);
  RowReader reader(rows, dataset_.n_rows(), part, capacity, rows_);
  const size_t n_bins = plane.whole->scratch_starts.back();
  if (bins_.size() < n_bins) bins_ = Buffer<int64_t>(n_bins, 0);
  bool first = true;
  for (auto block = reader.next(); !block.empty(); block = reader.next()) {
    if (!first) check_interrupt();
    while (!block.empty()) {
      const size_t size = rows_before_flush(block);
      add_dense(plane, block.first(size), std::exchange(first, false), histogram);
      block = block.subspan(size);
    }
  }
  if (first) fill(plane, Sums(statistics_.n_channels), histogram);
}

size_t HistogramBuilder::rows_before_flush(std::span<const uint32_t> rows) const {
  if (statistics_.flush_after == 0 || statistics_.copies.empty()) return rows.size();
  auto room = static_cast<int64_t>(statistics_.flush_after);
  for (size_t index = 0; index < rows.size(); ++index) {
    room -= static_cast<int64_t>(statistics_.copies[rows[index]]);
    if (room < 0) return index;
  }
  return rows.size();
}

void HistogramBuilder::add_dense(const DrawnPlane& plane, std::span<const uint32_t> rows,
                                 bool first, double* histogram) {
  const auto add_words = [&](const Words& words, size_t channel, std::span<const uint32_t> some) {
    if (some.empty() && !first) return;
    accumulate(plane, some, words.values, bins_.data());
    drain(plane, {histogram + channel * stride_, stride_, words.shift, !first});
  };
  std::span<const Words> remaining = statistics_.words;
  if (!statistics_.classes.empty()) {
    sort_by_class(rows);
    for (size_t lane = 0; lane < statistics_.n_lanes; ++lane) {
      add_words(remaining[0], lane,
                {&rows_by_class_[class_offsets_[lane]], &rows_by_class_[class_offsets_[lane + 1]]});
    }
    remaining = remaining.subspan(1);
  }
  for (const Words& words : remaining) add_words(words, words.channel, rows);
}

void HistogramBuilder::sort_by_class(std::span<const uint32_t> rows) {
  const int32_t* classes = statistics_.classes.data();
  uint32_t* sorted = rows_by_class_.reserve(2 * kListedRows + 64);
  if (statistics_.n_lanes == 2) {
    // The kernel writes past its last row, so the second class waits further on.
    uint8_t* codes = class_codes_.reserve(rows.size());
    std::ranges::transform(rows, codes,
                           [=](uint32_t row) { return static_cast<uint8_t>(classes[row]); });
    uint32_t* second = sorted + rows.size() + 64;
    const size_t front = kernels<RowKernels>().split_list(codes, ByteTest{}, rows.data(),
                                                          rows.size(), sorted, second);
    std::copy_n(second, rows.size() - front, sorted + front);
    class_offsets_ = {0, static_cast<uint32_t>(front), static_cast<uint32_t>(rows.size())};
    return;
  }
  class_offsets_.assign(statistics_.n_lanes + 2, 0);
  for (const uint32_t row : rows) ++class_offsets_[classes[row] + 2];
  std::partial_sum(class_offsets_.begin(), class_offsets_.end(), class_offsets_.begin());
  for (const uint32_t row : rows) sorted[class_offsets_[classes[row] + 1]++] = row;
}

void HistogramBuilder::drain(const DrawnPlane& plane, const DrainTarget& target) {
  for (size_t nth = 0; nth < plane.members.size(); ++nth) {
    drain_slot(dataset_, planes_, dataset_.slots()[plane.whole->slots[plane.members[nth]]],
               &bins_[first_bin(plane, nth)], target);
  }
}

void HistogramBuilder::fill(const DrawnPlane& plane, const Sums& values, double* histogram) const {
  for (size_t channel = 0; channel < statistics_.n_channels; ++channel) {
    double* sums = histogram + channel * stride_;
    for (const ColumnRun run : plane.runs) {
      std::fill(sums + planes_.first_cell[run.begin], sums + planes_.first_cell[run.end],
                values[channel]);
    }
  }
}

void HistogramBuilder::add(ColumnRun run, double* target, const double* source, double sign) const {
  for (size_t channel = 0; channel < statistics_.n_channels; ++channel) {
    const size_t first = channel * stride_ + planes_.first_cell[run.begin];
    kernels<HistogramKernels>().add(target + first, source + first, planes_.n_cells(run), sign);
  }
}

}  // namespace hornbeam
