#pragma once

#include <cstddef>
#include <memory>

#include "base/collective.h"
#include "data/dataset.h"
#include "grow/training_rows.h"

namespace hornbeam {

// Joins each column's bins into at most max_bin, at the quantiles of the rows' weighted hessians.
std::unique_ptr<Dataset> resketch(const Dataset& fine, const TrainingRows& rows, size_t max_bin,
                                  const Collective& collective);

}  // namespace hornbeam
