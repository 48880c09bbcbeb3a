// A weighted quantile sketch whose result depends only on each value's total weight.
//
// It counts integer weights in buckets over the column's range. A bucket that is too coarse where
// a cut should fall is divided, and counted in another pass. Counts merge by addition, so batches,
// workers and the order of the rows make no difference. Smooth columns need one pass.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

namespace hornbeam {

// The least and greatest of some values, and their weight.
struct Bucket {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();
  int64_t weight = 0;
};

// Joins ascending buckets into at most max_bin bins of nearly equal weight. Bins that ties leave
// unused go to finer quantiles. Where max_bin is 256, a byte has to hold the missing bin too, so
// 256 bins lose one cut.
std::vector<Bucket> join_into_bins(std::span<const Bucket> buckets, size_t max_bin);

class QuantileSketch {
 public:
  // `nonzero` has the range of the values other than 0, and roughly their number for its weight.
  QuantileSketch(const Bucket& nonzero, int64_t weight_of_zero, size_t max_bin);

  static size_t first_pass_size(const Bucket& nonzero, size_t max_bin);

  bool needs_pass() const { return first_open_ < buckets_.size(); }
  // The values are neither 0 nor NaN. Null weights are all 1.
  void add(const double* values, const int64_t* weights, size_t n_values);
  // This pass's counts, to be merged with those of other workers before end_pass.
  std::span<Bucket> counts() { return std::span(buckets_).subspan(first_open_); }
  void end_pass();

  // A bin for each value, if there are at most max_bin. Otherwise each quantile i / max_bin is
  // within 1 / (8 max_bin) of a bin's edge, unless it falls among equal values.
  std::vector<Bucket> bins() const { return join_into_bins(leaves_, max_bin_); }

 private:
  // A range of values cut into buckets: evenly, or if `scale` is 0, by the values' bits.
  struct Division {
    double low;
    double scale;
    uint64_t low_key;
    int shift;
    size_t first;
    size_t size;

    size_t bucket_of(double value) const;
  };

  void divide(const Bucket& range, size_t size, bool evenly);
  void collect_leaves();
  std::vector<bool> too_coarse(double total) const;

  size_t max_bin_;
  int64_t weight_of_zero_;
  std::vector<Division> divisions_;
  std::vector<Bucket> buckets_;
  std::vector<uint32_t> division_of_;  // for the buckets of earlier passes; 0 if undivided
  size_t first_open_ = 0;
  std::vector<Bucket> leaves_;  // the undivided buckets that hold weight, ascending
  std::vector<uint32_t> leaf_buckets_;
};

}  // namespace hornbeam
