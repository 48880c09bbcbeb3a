// Which rows a tree learns from. A row's draw depends on its place among all the workers' rows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/collective.h"
#include "base/random.h"
#include "grow/training_rows.h"

namespace hornbeam {

struct RowSampling {
  double rate;
  Random random;
  RowNumbers row_numbers;
};

// Sets each row's bit with probability `rate`.
void sample_uniformly(const RowSampling& sampling, size_t n_rows, uint64_t* bag);

// Keeps rows in proportion to the size of their pairs, which it scales to leave the sums unbiased
// (Ibragimov and Gusev, 2019).
void sample_by_gradient(const RowSampling& sampling, TrainingRows& rows,
                        const Collective& collective, uint64_t* bag);

}  // namespace hornbeam
