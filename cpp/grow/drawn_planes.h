// The parts of the planes that hold some drawn columns. Histograms leave the other cells unset.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "data/planes.h"

namespace hornbeam {

struct DrawnPlane {
  const Plane* whole;
  std::vector<uint8_t> members;  // places in whole->slots, ascending
  std::vector<ColumnRun> runs;   // all the columns of those slots; or of a sparse plane, all

  // Calls visit(run) within one of n_parts equal stretches of the columns.
  template <class Visit>
  void for_each_run(size_t part, size_t n_parts, const Visit& visit) const {
    const size_t first = runs.front().begin;
    const auto begin = static_cast<uint32_t>(first + width() * part / n_parts);
    const auto end = static_cast<uint32_t>(first + width() * (part + 1) / n_parts);
    for (const ColumnRun run : runs) {
      const ColumnRun within{std::max(run.begin, begin), std::min(run.end, end)};
      if (within.begin < within.end) visit(within);
    }
  }
  size_t width() const { return runs.back().end - runs.front().begin; }
};

struct DrawnPlanes {
  DrawnPlanes() = default;
  DrawnPlanes(const Dataset& dataset, const Planes& all, std::span<const uint32_t> columns);

  std::vector<DrawnPlane> planes;
  size_t n_cells = 0;
  double updates_per_row = 0;
};

}  // namespace hornbeam
