#include "grow/drawn_planes.h"

namespace hornbeam {

DrawnPlanes::DrawnPlanes(const Dataset& dataset, const Planes& all,
                         std::span<const uint32_t> columns) {
  std::vector<bool> slot_is_drawn(dataset.slots().size());
  for (const uint32_t column : columns) {
    if (!dataset.column(column).sparse()) slot_is_drawn[dataset.column(column).slot] = true;
  }
  for (const Plane& plane : all.planes) {
    DrawnPlane drawn{.whole = &plane, .members = {}, .runs = {}};
    std::vector<uint32_t> held;
    for (size_t member = 0; member < plane.slots.size(); ++member) {
      if (!slot_is_drawn[plane.slots[member]]) continue;
      drawn.members.push_back(static_cast<uint8_t>(member));
      const auto& own = dataset.slots()[plane.slots[member]].columns;
      held.insert(held.end(), own.begin(), own.end());
    }
    drawn.runs = plane.sparse() ? plane.runs : runs_of(held);
    if (drawn.runs.empty()) continue;
    for (const ColumnRun run : drawn.runs) n_cells += all.n_cells(run);
    updates_per_row += plane.sparse()
                           ? plane.updates_per_row
                           : plane.updates_per_row * static_cast<double>(drawn.members.size()) /
                                 static_cast<double>(plane.slots.size());
    planes.push_back(std::move(drawn));
  }
}

}  // namespace hornbeam
