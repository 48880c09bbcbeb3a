// Each pass takes one class at a time through a block of rows, so that memory is read in long runs
// however many classes there are.
#include "objective/softmax_kernels.h"

#include "objective/losses/logistic.h"
#include "simd/dispatch.h"

namespace hornbeam {
namespace HORNBEAM_ISA {
namespace {

constexpr size_t kBlockRows = SoftmaxKernels::kBlockRows;

// visit(class, row, margins)
template <class Visit>
[[gnu::always_inline]] inline void each_margin(const ClassRows& rows, const Visit& visit) {
  for (size_t k = 0; k < rows.n_classes; ++k) {
    const double* margins = rows.margins + k * rows.stride;
    for (size_t row = 0; row < rows.n_rows; row += kLanes<double>) {
      visit(static_cast<double>(k), row, load_first(margins + row, rows.n_rows - row));
    }
  }
}

void find_largest(const ClassRows rows, double* largest) {
  for (size_t row = 0; row < kBlockRows; ++row) largest[row] = -0x1p1000;
  each_margin(rows, [&](double /*k*/, size_t row, Doubles margin) {
    store(largest + row, max(margin, load(largest + row)));
  });
}

void derivatives(const ClassRows& block, float* scratch, Pair* pairs) {
  const ClassRows rows = block;
  constexpr size_t kStep = kLanes<float>;
  alignas(64) double largest[kBlockRows];
  alignas(64) float labels[kBlockRows];
  alignas(64) float own[kBlockRows] = {};     // the term of the row's class
  alignas(64) float others[kBlockRows] = {};  // apart, so that 1 - p keeps its precision
  find_largest(rows, largest);
  for (size_t row = 0; row < rows.n_rows; row += kStep) {
    const Halves label = load_halves(rows.labels + row, rows.n_rows - row);
    store(labels + row, narrow(label.low, label.high));
  }
  for (size_t k = 0; k < rows.n_classes; ++k) {
    for (size_t row = 0; row < rows.n_rows; row += kStep) {
      const Halves margin = load_halves(rows.margins + k * rows.stride + row, rows.n_rows - row);
      // Runs this short don't wake the hardware's prefetcher, so later lines are asked for here.
      for (size_t line = 0; line < kStep; line += 8) {
        __builtin_prefetch(rows.margins + k * rows.stride + row + line + kBlockRows, 0, 2);
        __builtin_prefetch(pairs + k * rows.stride + row + line, 1, 2);
      }
      const Halves top = load_halves(largest + row, kStep);
      const Floats term = exp(narrow(margin.low - top.low, margin.high - top.high));
      const auto is_own = load(labels + row) == static_cast<float>(k);
      store(scratch + k * kBlockRows + row, term);
      store(own + row, is_own ? term : load(own + row));
      store(others + row, load(others + row) + (is_own ? Floats{} : term));
    }
  }
  float* inverse = own;
  for (size_t row = 0; row < rows.n_rows; row += kStep) {
    store(inverse + row, 1 / (load(own + row) + load(others + row)));
    store(others + row, load(others + row) * load(inverse + row));
  }
  for (size_t k = 0; k < rows.n_classes; ++k) {
    for (size_t row = 0; row < rows.n_rows; row += kStep) {
      const auto is_own = load(labels + row) == static_cast<float>(k);
      const Floats p = load(scratch + k * kBlockRows + row) * load(inverse + row);
      const Floats complement = is_own ? load(others + row) : 1 - p;
      store_pairs(pairs + k * rows.stride + row,
                  {is_own ? -complement : p, max(2 * p * complement, broadcast(1e-16F))},
                  rows.n_rows - row);
    }
  }
}

template <void (*Kernel)(ClassRows, double*)>
void in_blocks(const ClassRows& rows, double* out) {
  for (size_t first = 0; first < rows.n_rows; first += kBlockRows) {
    Kernel({rows.margins + first, rows.stride, rows.n_classes, rows.labels + first,
            min(kBlockRows, rows.n_rows - first)},
           out + first);
  }
}

void log_losses(const ClassRows rows, double* out) {
  alignas(64) double largest[kBlockRows];
  alignas(64) double total[kBlockRows] = {};
  find_largest(rows, largest);
  each_margin(rows, [&](double k, size_t row, Doubles margin) {
    __builtin_prefetch(rows.margins + static_cast<size_t>(k) * rows.stride + row + kBlockRows, 0,
                       2);
    // The floor avoids subnormal numbers, and is lost in the sum.
    const Doubles below = max(broadcast(-100.), margin - load(largest + row));
    store(total + row, load(total + row) + moderate_exp(below));
  });
  for (size_t row = 0; row < rows.n_rows; ++row) {
    largest[row] -= rows.margins[static_cast<size_t>(rows.labels[row]) * rows.stride + row];
  }
  for (size_t row = 0; row < rows.n_rows; row += kLanes<double>) {
    const Doubles loss = log(load(total + row)) + load(largest + row);
    store_first(out + row, min(broadcast(kLargestLogLoss), loss), rows.n_rows - row);
  }
}

void errors(const ClassRows rows, double* out) {
  alignas(64) double largest[kBlockRows];
  alignas(64) double chosen[kBlockRows] = {};
  for (double& margin : largest) margin = -kInfinity;
  each_margin(rows, [&](double k, size_t row, Doubles margin) {
    store(chosen + row, margin > load(largest + row) ? broadcast(k) : load(chosen + row));
    store(largest + row, max(margin, load(largest + row)));
  });
  for (size_t row = 0; row < rows.n_rows; ++row) out[row] = chosen[row] == rows.labels[row] ? 0 : 1;
}

constexpr SoftmaxKernels kTable{derivatives, in_blocks<log_losses>, in_blocks<errors>};

}  // namespace
}  // namespace HORNBEAM_ISA

template <>
const SoftmaxKernels& kernels_for<SoftmaxKernels, Isa::HORNBEAM_ISA>() {
  return HORNBEAM_ISA::kTable;
}

}  // namespace hornbeam
