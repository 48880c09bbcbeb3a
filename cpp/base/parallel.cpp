#include "base/parallel.h"

#include <omp.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "base/loop_timer.h"
#include "base/platform.h"

namespace hornbeam {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto kInterruptInterval = std::chrono::milliseconds(50);
constexpr auto kSpinTime = std::chrono::microseconds(30);
constexpr auto kYieldTime = std::chrono::microseconds(1000);

void (*interrupt_hook)() = nullptr;

// Unwinds a task after another one has failed.
struct Abandoned : std::exception {};

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

// Waits briefly without sleeping, first alone and then offering the core to others.
template <class Condition>
bool spin_until(const Condition& condition) {
  if (condition()) return true;
  const auto start = Clock::now();
  for (;;) {
    for (int spin = 0; spin < 32; ++spin) {
      if (condition()) return true;
      relax();
    }
    const auto waited = Clock::now() - start;
    if (waited > kYieldTime) return false;
    if (waited > kSpinTime) std::this_thread::yield();
  }
}

// One thread's share of a loop. It takes tasks from the front, and idle threads from the back.
class alignas(64) Share {
 public:
  static constexpr size_t kNone = SIZE_MAX;

  void assign(size_t begin, size_t end, const Callback<size_t, size_t>* loop) {
    task = loop;
    range_ = (uint64_t{begin} << 32) | end;
  }
  bool empty() const { return is_empty(range_); }

  size_t claim(bool front) {
    for (uint64_t range = range_; !is_empty(range);) {
      if (range_.compare_exchange_weak(range, front ? range + (uint64_t{1} << 32) : range - 1)) {
        return front ? range >> 32 : (range - 1) & UINT32_MAX;
      }
    }
    return kNone;
  }

  // A claim keeps the loop open, so this is safe to read after one.
  const Callback<size_t, size_t>* task = nullptr;

 private:
  static bool is_empty(uint64_t range) { return (range >> 32) == (range & UINT32_MAX); }

  std::atomic<uint64_t> range_ = 0;
};

class Team {
 public:
  explicit Team(size_t most_threads) : shares_(most_threads > 1 ? most_threads : 0) {}

  size_t size = 1;

  void run(size_t n_tasks, Callback<size_t, size_t> task) {
    n_given_ += n_tasks;
    const size_t n_threads = std::min(size, n_tasks);
    for (size_t thread = n_threads; thread-- > 0;) {
      shares_[thread].assign((n_tasks * thread + n_threads - 1) / n_threads,
                             (n_tasks * (thread + 1) + n_threads - 1) / n_threads, &task);
    }
    wake();
    work(0);
    const auto finished = [&] { return n_done_ == n_given_; };
    while (!wait(finished)) guard([&] { poll_hook(); });
    if (!failed_) return;
    failed_ = false;
    std::rethrow_exception(std::exchange(error_, nullptr));
  }

  void serve(size_t thread) {
    while (!dismissed_) {
      if (wait([&] { return !shares_[thread].empty() || dismissed_; })) work(thread);
    }
  }

  void dismiss() {
    dismissed_ = true;
    wake();
  }

  bool failed() const { return failed_.load(std::memory_order_relaxed); }

  void poll_hook() {
    const auto now = Clock::now();
    if (now < next_poll_ || interrupt_hook == nullptr) return;
    next_poll_ = now + kInterruptInterval;
    interrupt_hook();
  }

 private:
  void work(size_t thread);

  template <class Action>
  void guard(const Action& action) {
    try {
      action();
    } catch (...) {
      if (!failed_.exchange(true)) error_ = std::current_exception();
    }
  }

  template <class Condition>
  bool wait(const Condition& condition) {
    if (spin_until(condition)) return true;
    std::unique_lock lock(mutex_);
    ++sleepers_;
    const bool met = alarm_.wait_for(lock, kInterruptInterval, condition);
    --sleepers_;
    return met;
  }

  void wake() {
    if (sleepers_ == 0) return;
    const std::scoped_lock lock(mutex_);
    alarm_.notify_all();
  }

  std::vector<Share> shares_;
  alignas(64) size_t n_given_ = 0;  // less those that the first thread ran itself
  Clock::time_point next_poll_ = Clock::now() + kInterruptInterval;
  alignas(64) std::atomic<size_t> n_done_ = 0;
  alignas(64) std::atomic<bool> failed_ = false;
  std::atomic<bool> dismissed_ = false;
  std::atomic<int> sleepers_ = 0;
  std::exception_ptr error_;
  std::mutex mutex_;
  std::condition_variable alarm_;
};

struct Membership {
  Team* team = nullptr;
  bool leads = false;
  bool in_task = false;
};

thread_local Membership membership;

class ScopedMembership {
 public:
  explicit ScopedMembership(Membership next) : previous_(std::exchange(membership, next)) {}
  ScopedMembership(const ScopedMembership&) = delete;
  ScopedMembership& operator=(const ScopedMembership&) = delete;
  ~ScopedMembership() { membership = previous_; }

 private:
  Membership previous_;
};

void Team::work(size_t thread) {
  const ScopedMembership scope({.team = this, .leads = thread == 0, .in_task = true});
  for (size_t step = 0; step < size; ++step) {
    Share& share = shares_[(thread + step) % size];
    size_t n_run = 0;
    for (size_t index = 0; (index = share.claim(step == 0)) != Share::kNone; ++n_run) {
      guard([&] {
        if (failed()) return;
        if (thread == 0) poll_hook();
        (*share.task)(index, thread);
      });
    }
    if (thread == 0) {
      n_given_ -= n_run;
    } else if (n_run > 0) {
      n_done_ += n_run;
      wake();
    }
  }
}

// libgomp's idle threads don't survive fork, and a child that waits for them hangs.
void release_idle_threads() { omp_pause_resource_all(omp_pause_soft); }

}  // namespace

int resolve_threads(int requested) {
  constexpr int kMostThreads = 1024;
  if (requested > 0) return std::min(requested, kMostThreads);
  static const int quota = cpu_quota();
  // OpenMP fixes its own default when it loads, but affinity can narrow later.
  const int limit = std::min(omp_get_max_threads(), omp_get_num_procs());
  const int available = quota > 0 ? std::min(quota, limit) : limit;
  return std::max(1, available + std::min(0, requested + 1));
}

void with_team(int n_threads, Callback<> body) {
  if (membership.team != nullptr) return body();
  const int size = resolve_threads(n_threads);
  Team team(static_cast<size_t>(size));
  const ScopedMembership scope({.team = &team, .leads = true});
  if (size == 1) return body();

  static std::once_flag fork_handler;
  std::call_once(fork_handler, call_before_fork, release_idle_threads);
  std::exception_ptr error;
  const char* const prefix = spill_prefix();
#pragma omp parallel num_threads(size)
  if (omp_get_thread_num() == 0) {
    team.size = static_cast<size_t>(omp_get_num_threads());
    try {
      body();
    } catch (...) {
      error = std::current_exception();
    }
    team.dismiss();
  } else {
    spill_prefix() = prefix;
    team.serve(static_cast<size_t>(omp_get_thread_num()));
    spill_prefix() = nullptr;
  }
  if (error) std::rethrow_exception(error);
}

size_t team_size() {
  const Membership current = membership;
  return current.team == nullptr || current.in_task ? 1 : current.team->size;
}

size_t threads_in_loop() { return membership.in_task ? membership.team->size : 1; }

void parallel_for(size_t n_tasks, Callback<size_t, size_t> task) {
  if (n_tasks > 1 && n_tasks <= UINT32_MAX && team_size() > 1) {
    const LoopTimer timer;
    return membership.team->run(n_tasks, task);
  }
  for (size_t index = 0; index < n_tasks; ++index) {
    if (index % 8 == 7) check_interrupt();
    task(index, 0);
  }
}

void check_interrupt() {
  const Membership current = membership;
  if (current.team == nullptr) return;
  if (current.team->failed()) throw Abandoned();
  if (current.leads) current.team->poll_hook();
}

void set_interrupt_hook(void (*hook)()) { interrupt_hook = hook; }

}  // namespace hornbeam
