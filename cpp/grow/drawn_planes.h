// The parts of the planes that hold some drawn columns. Histograms leave the other cells unset.
#pragma once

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
};

struct DrawnPlanes {
  DrawnPlanes() = default;
  DrawnPlanes(const Dataset& dataset, const Planes& all, std::span<const uint32_t> columns);

  std::vector<DrawnPlane> planes;
  size_t n_cells = 0;
  double updates_per_row = 0;
};

}  // namespace hornbeam
