// Where training spends its time, for the benchmarks. Timers cost nothing until they are turned on.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>

#include "base/parallel.h"

namespace hornbeam {

enum class Phase : uint8_t { sketch, binning, gradients, histograms, splits, partition, margins };

constexpr std::array kPhaseNames = {"sketch", "binning",   "gradients", "histograms",
                                    "splits", "partition", "margins"};

// Adds the time of its scope, or inside a task, the team's share of it.
class PhaseTimer {
 public:
  explicit PhaseTimer(Phase phase) : phase_(phase) {
    if (running_.load(std::memory_order_relaxed)) start_ = Clock::now();
  }
  PhaseTimer(const PhaseTimer&) = delete;
  PhaseTimer& operator=(const PhaseTimer&) = delete;
  ~PhaseTimer() {
    if (start_ == Clock::time_point()) return;
    const auto elapsed = std::chrono::nanoseconds(Clock::now() - start_).count();
    nanoseconds_[static_cast<size_t>(phase_)] += elapsed / static_cast<int64_t>(threads_in_loop());
  }

  // The seconds since the last call, which turns the timers on.
  static double take_seconds(size_t phase) {
    running_ = true;
    return static_cast<double>(nanoseconds_[phase].exchange(0)) / 1e9;
  }

 private:
  using Clock = std::chrono::steady_clock;

  static inline std::atomic<bool> running_ = false;
  static inline std::array<std::atomic<int64_t>, kPhaseNames.size()> nanoseconds_{};

  Phase phase_;
  Clock::time_point start_;
};

}  // namespace hornbeam
