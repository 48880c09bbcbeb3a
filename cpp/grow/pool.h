#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

#include "base/buffer.h"

namespace hornbeam {

// Lends arrays of one size, the last returned first, since it is likely to be in the cache still.
// Any thread may return an array. The pool must outlive its loans.
template <class T>
class Pool {
  struct Return {
    Pool* pool;
    void operator()(T* array) const {
      const std::scoped_lock lock(pool->mutex_);
      pool->free_.push_back(array);
    }
  };

 public:
  using Loan = std::unique_ptr<T[], Return>;

  // Nothing may be on loan.
  void set_size(size_t size) {
    if (size == size_) return;
    size_ = size;
    free_.clear();
    arrays_.clear();
  }

  Loan borrow() {
    const std::scoped_lock lock(mutex_);
    if (free_.empty()) {
      free_.reserve(arrays_.size() + 1);
      free_.push_back(arrays_.emplace_back(size_, T{}).data());
    }
    T* array = free_.back();
    free_.pop_back();
    return Loan(array, {this});
  }

 private:
  size_t size_ = 0;
  std::mutex mutex_;
  std::vector<Buffer<T>> arrays_;
  std::vector<T*> free_;
};

}  // namespace hornbeam
