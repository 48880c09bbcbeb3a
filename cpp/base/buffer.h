#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <new>
#include <span>
#include <utility>

#include "base/platform.h"

namespace hornbeam {

constexpr size_t divide_up(size_t value, size_t step) { return (value + step - 1) / step; }
constexpr size_t round_up(size_t value, size_t step) { return divide_up(value, step) * step; }

// An uninitialised, aligned array. Kernels may read and write kSlackBytes past its end, so that
// their last vector needs no special case.
template <class T>
class Buffer {
 public:
  static constexpr size_t kSlackBytes = 512;

  Buffer() = default;
  explicit Buffer(size_t size) : size_(size) {
    if (size > std::numeric_limits<size_t>::max() / 2 / sizeof(T)) throw std::bad_alloc();
    data_ = static_cast<T*>(allocate_bytes(bytes()));
  }
  Buffer(size_t size, T value) : Buffer(size) {
    std::fill_n(data_, size + kSlackBytes / sizeof(T), value);
  }
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    Buffer(std::move(other)).swap(*this);
    return *this;
  }
  ~Buffer() {
    if (data_ != nullptr) release_bytes(data_, bytes());
  }

  // Makes room for `size` elements. The contents are lost if it has to grow.
  T* reserve(size_t size) {
    if (size > size_ || data_ == nullptr) *this = Buffer(size);
    return data_;
  }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return data_; }
  const T* data() const { return data_; }
  T* begin() { return data_; }
  T* end() { return data_ + size_; }
  const T* begin() const { return data_; }
  const T* end() const { return data_ + size_; }
  T& operator[](size_t index) { return data_[index]; }
  const T& operator[](size_t index) const { return data_[index]; }

 private:
  size_t bytes() const { return size_ * sizeof(T) + kSlackBytes; }
  void swap(Buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
  }

  T* data_ = nullptr;
  size_t size_ = 0;
};

}  // namespace hornbeam
