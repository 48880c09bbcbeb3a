// The rows' statistics for one tree, in fixed point.
//
// Integer sums don't depend on order, and a parent's sum less one child's is exactly the other's.
// The scale is chosen so that any sum is below 2^51, and so can also be held exactly in a double.
// It depends only on quantities that neither the rows' order, nor their division among workers,
// nor replacing a weight by copies can change.
//
// Sums come in channels: the gradient and hessian of each output, or the weight of each class,
// and last, if leaves have a least size, the number of rows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "base/collective.h"
#include "grow/options.h"
#include "grow/quantize_kernels.h"
#include "grow/sums.h"
#include "grow/training_rows.h"

namespace hornbeam {

// One integer for each row. With a shift, it packs `channel` above that many bits of the next
// channel, so that one addition sums both.
struct Words {
  const int64_t* values;
  size_t channel;
  int shift;
};

class Statistics {
 public:
  // `bag` has the rows to learn from, and n_in_bag says how many those are.
  void prepare(const TrainingRows& rows, const GrowOptions& options, const uint64_t* bag,
               size_t n_in_bag, const Collective& collective);

  // The rows' values, as [row][n_values()] doubles. They belong to consecutive channels, from that
  // of the row's class or else from the first.
  size_t n_values() const { return classes.empty() ? 2 * n_lanes : 1; }
  void unpack(std::span<const uint32_t> rows, double* values) const;
  size_t first_channel(uint32_t row) const { return classes.empty() ? 0 : classes[row]; }

  // Of sums that are `stride` apart: their hessian, or for classes, their weight.
  double weight_of(const double* sums, size_t stride = 1) const {
    if (classes.empty()) return sums[stride];
    double weight = 0;
    for (size_t lane = 0; lane < n_lanes; ++lane) weight += sums[lane * stride];
    return weight;
  }

  size_t n_lanes = 0;  // outputs, or classes
  size_t n_channels = 0;
  bool counts_rows = false;
  bool hessians_are_counts = false;  // of copies
  // For classes, the first goes to the channel of the row's class.
  std::vector<Words> words;
  std::span<const int32_t> classes;
  Sums totals;
  // What 1 stands for. For classes both are that of the weights.
  double gradient_quantum = 1;
  double hessian_quantum = 1;
  double mean_row_weight = 0;  // in quanta

  // The mean squared gradient per unit of hessian: what one split on noise gains, on average.
  double noise = 0;

  size_t n_rows_in_bag = 0;
  // Their histogram, if someone has set it since prepare().
  const double* root_histogram = nullptr;

  // Packed sums overflow after this many rows, each counted `copies` times. 0 means never.
  size_t flush_after = 0;
  std::span<const double> copies;

 private:
  struct Format;
  struct Range;

  PairBlock block(const TrainingRows& rows, size_t output, size_t index) const;
  Range measure(const TrainingRows& rows, const Collective& collective) const;
  static Format choose_format(const Range& range, bool unit_hessian, int precision);
  std::vector<double> quantize(const TrainingRows& rows, const uint64_t* bag,
                               const Quantization& how);

  size_t n_rows_ = 0;
  double weight_scale_ = 0;
  Buffer<int64_t> hessians_;
  Buffer<int64_t> ones_;
};

// Adds whole numbers held in doubles over all workers.
void sum_among_workers(const Collective& collective, std::span<const std::span<double>> arrays);

}  // namespace hornbeam
