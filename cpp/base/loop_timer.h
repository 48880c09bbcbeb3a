// How much of a call its threads share, for the benchmarks. It costs nothing until it is turned on.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <utility>

namespace hornbeam {

// Counts one parallel loop, and adds its time.
class LoopTimer {
 public:
  LoopTimer() {
    if (running_.load(std::memory_order_relaxed)) start_ = Clock::now();
  }
  LoopTimer(const LoopTimer&) = delete;
  LoopTimer& operator=(const LoopTimer&) = delete;
  ~LoopTimer() {
    if (start_ == Clock::time_point()) return;
    nanoseconds_ += std::chrono::nanoseconds(Clock::now() - start_).count();
    ++n_loops_;
  }

  // The loops and their seconds since the last call, which turns the timer on.
  static std::pair<int64_t, double> take() {
    running_ = true;
    return {n_loops_.exchange(0), static_cast<double>(nanoseconds_.exchange(0)) / 1e9};
  }

 private:
  using Clock = std::chrono::steady_clock;

  static inline std::atomic<bool> running_ = false;
  static inline std::atomic<int64_t> n_loops_ = 0;
  static inline std::atomic<int64_t> nanoseconds_ = 0;

  Clock::time_point start_;
};

}  // namespace hornbeam
