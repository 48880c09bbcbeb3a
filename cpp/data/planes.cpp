#include "data/planes.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/error.h"
#include "base/parallel.h"

namespace hornbeam {
namespace {

bool is_loose(const Dataset& dataset, size_t column) {
  constexpr size_t kMostBins = 8192;
  constexpr size_t kRowsPerBin = 8;
  const size_t n_bins = dataset.n_bins(column);
  if (dataset.cuts().source().distributed || dataset.column(column).sparse()) return false;
  return n_bins > std::clamp(dataset.n_rows() / kRowsPerBin, Slot::kByteCodes, kMostBins);
}

template <class Code>
void copy_rows(const Dataset& dataset, Plane& plane, size_t begin, size_t end) {
  const size_t stride = plane.stride;
  for (size_t member = 0; member < plane.slots.size(); ++member) {
    const auto* from = reinterpret_cast<const Code*>(dataset.slots()[plane.slots[member]].codes);
    Code* to = reinterpret_cast<Code*>(plane.codes.data()) + member;
#pragma GCC unroll 8
    for (size_t row = begin; row < end; ++row) to[row * stride] = from[row];
  }
}

}  // namespace

std::vector<ColumnRun> runs_of(std::vector<uint32_t> columns) {
  std::ranges::sort(columns);
  std::vector<ColumnRun> runs;
  for (const uint32_t column : columns) {
    if (runs.empty() || runs.back().end < column) runs.push_back({column, column});
    runs.back().end = column + 1;
  }
  return runs;
}

Planes::Planes(const Dataset& dataset) : first_cell{0} {
  first_cell.reserve(dataset.n_columns() + 1);
  for (uint32_t column = 0; column < dataset.n_columns(); ++column) {
    size_t n_cuts = dataset.n_bins(column) - 1;
    if (is_loose(dataset, column)) {
      loose_columns.push_back(column);
      n_cuts = 0;
    }
    // Whole vectors are quicker to fill than a ragged end.
    first_cell.push_back(first_cell.back() + (n_cuts > 12 ? round_up(n_cuts, 8) : n_cuts));
  }
  require(n_cells() <= UINT32_MAX, "The columns have more than ", UINT32_MAX, " bins in all.");
  for (const size_t width : {1, 2, 4}) add_dense(dataset, width);
  add_sparse(dataset);
}

void Planes::add_dense(const Dataset& dataset, size_t width) {
  std::vector<uint32_t> slots;
  for (uint32_t index = 0; index < dataset.slots().size(); ++index) {
    const Slot& slot = dataset.slots()[index];
    if (slot.width == width && holds(slot)) slots.push_back(index);
  }
  // A narrow plane's bins fit the fastest cache. That matters less than fetching each row once
  // when rows come from main memory.
  constexpr size_t kMostCachedRows = size_t{1} << 18;
  const size_t most_slots =
      kMostSlots / std::max<size_t>(width, dataset.n_rows() > kMostCachedRows ? 1 : 2);
  const size_t n_planes = divide_up(slots.size(), most_slots);
  const size_t first_plane = planes.size();
  for (size_t index = 0; index < n_planes; ++index) {
    Plane& plane = planes.emplace_back();
    plane.slots.assign(slots.data() + slots.size() * index / n_planes,
                       slots.data() + slots.size() * (index + 1) / n_planes);
    plane.width = width;
    plane.updates_per_row = static_cast<double>(plane.slots.size() * (width == 1 ? 1 : 2));
    // A row within one cache line is worth a little padding.
    const size_t padded = std::bit_ceil(plane.slots.size());
    plane.stride = 4 * plane.slots.size() >= 3 * padded ? padded : plane.slots.size();
    plane.codes = Buffer<uint8_t>(dataset.n_rows() * plane.stride * width);
    plane.scratch_starts = {0};
    for (const uint32_t slot : plane.slots) {
      const uint32_t column = dataset.slots()[slot].columns[0];
      const size_t size = width == 1 ? kByteSlotSpacing : n_cells(column) + 8;
      plane.scratch_starts.push_back(plane.scratch_starts.back() + static_cast<uint32_t>(size));
    }
  }
  constexpr size_t kBlockRows = 512;
  const size_t grain = round_up(dataset.n_rows() / 32 + 1, kBlockRows);
  parallel_ranges(dataset.n_rows(), grain, [&](size_t begin, size_t end, size_t /*thread*/) {
    for (Plane& plane : std::span(planes).subspan(first_plane)) {
      for (size_t row = begin; row < end; row += kBlockRows) {
        with_width(width, [&]<class Code>(Code) {
          copy_rows<Code>(dataset, plane, row, std::min(end, row + kBlockRows));
        });
      }
    }
  });
}

void Planes::add_sparse(const Dataset& dataset) {
  std::vector<uint32_t> columns;
  size_t n_entries = 0;
  for (uint32_t column = 0; column < dataset.n_columns(); ++column) {
    if (!dataset.column(column).sparse()) continue;
    columns.push_back(column);
    n_entries += dataset.column(column).n_entries;
  }
  if (columns.empty()) return;
  const size_t n_rows = dataset.n_rows();
  stored_share = (static_cast<double>(dataset.n_columns() - columns.size()) +
                  10 * static_cast<double>(n_entries) / static_cast<double>(n_rows)) /
                 static_cast<double>(dataset.n_columns());
  // Narrow planes keep their cells in the cache, but each costs an offset for every row.
  constexpr size_t kColumnsPerPlane = 16384;
  const size_t n_planes =
      std::min(divide_up(columns.size(), kColumnsPerPlane), 2 + n_entries / n_rows / 4);
  const size_t first_plane = planes.size();
  planes.resize(first_plane + n_planes);
  parallel_for(n_planes, [&](size_t index, size_t /*thread*/) {
    Plane& plane = planes[first_plane + index];
    const std::vector<uint32_t> members(columns.data() + columns.size() * index / n_planes,
                                        columns.data() + columns.size() * (index + 1) / n_planes);
    plane.runs = runs_of(members);
    plane.row_offsets = Buffer<size_t>(n_rows + 2, 0);
    Buffer<size_t>& offsets = plane.row_offsets;
    for (const uint32_t column : members) {
      for (const uint32_t row : dataset.entry_rows(column)) ++offsets[row + 2];
    }
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    plane.entries = Buffer<SparseEntry>(offsets[n_rows + 1]);
    plane.updates_per_row =
        4 + 3 * static_cast<double>(plane.entries.size()) / static_cast<double>(n_rows);
    for (const uint32_t column : members) {
      if (dataset.column(column).common_bin > 0) plane.columns_below_common.push_back(column);
      const auto rows = dataset.entry_rows(column);
      for (size_t entry = 0; entry < rows.size(); ++entry) {
        const uint32_t bin = dataset.entry_bins(column)[entry];
        const size_t cell = first_cell[column] - first_cell[members[0]] + bin -
                            (bin > dataset.column(column).common_bin);
        plane.entries[offsets[rows[entry] + 1]++] = {static_cast<uint32_t>(cell),
                                                     column - members[0]};
      }
    }
  });
}

}  // namespace hornbeam
