#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <functional>
#include <span>
#include <vector>

namespace hornbeam {

// A number for each channel of statistics. Up to four need no allocation.
class Sums {
 public:
  Sums() = default;
  explicit Sums(size_t size) : size_(size), many_(size > kFew ? size : 0) {}

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  double* data() { return size_ > kFew ? many_.data() : few_.data(); }
  const double* data() const { return size_ > kFew ? many_.data() : few_.data(); }
  double& operator[](size_t channel) { return data()[channel]; }
  double operator[](size_t channel) const { return data()[channel]; }
  // NOLINTNEXTLINE(google-explicit-constructor): converts as a vector does
  operator std::span<const double>() const { return {data(), size_}; }

  // Becomes what is left of `totals` without these.
  void complement(const double* totals) {
    std::transform(totals, totals + size_, data(), data(), std::minus());
  }

 private:
  static constexpr size_t kFew = 4;

  size_t size_ = 0;
  std::array<double, kFew> few_{};
  std::vector<double> many_;
};

}  // namespace hornbeam
