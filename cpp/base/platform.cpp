#include "base/platform.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <fstream>
#include <new>

#ifndef _WIN32
#include <pthread.h>
#include <sys/mman.h>
#endif

namespace hornbeam {
namespace {

constexpr std::align_val_t kCacheLine{64};

#if defined(__linux__) && !defined(__SANITIZE_ADDRESS__)
#define HORNBEAM_HUGE_PAGES
constexpr size_t kHugePage = size_t{2} << 20;

void* map_huge_pages(size_t size) {
  // Recent kernels align a mapping to a huge page when its length is a multiple of one.
  const size_t length = (size + kHugePage - 1) / kHugePage * kHugePage;
  void* block = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (block == MAP_FAILED) throw std::bad_alloc();
  madvise(block, size / kHugePage * kHugePage, MADV_HUGEPAGE);
  return block;
}
#endif

}  // namespace

void* allocate_bytes(size_t size) {
#ifdef HORNBEAM_HUGE_PAGES
  if (size >= kHugePage) return map_huge_pages(size);
#endif
  return ::operator new(size, kCacheLine);
}

void release_bytes(void* block, [[maybe_unused]] size_t size) noexcept {
#ifdef HORNBEAM_HUGE_PAGES
  if (size >= kHugePage) {
    munmap(block, (size + kHugePage - 1) / kHugePage * kHugePage);
    return;
  }
#endif
  ::operator delete(block, kCacheLine);
}

int cpu_quota() {
  double quota = 0;
  double period = 0;
  // Control groups 2, then 1. "max" and -1 both mean no quota.
  if (!(std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period)) {
    std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_quota_us") >> quota;
    std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return 0;
  return std::max(1, static_cast<int>(std::floor(quota / period)));
}

void call_before_fork([[maybe_unused]] void (*handler)()) {
#ifndef _WIN32
  pthread_atfork(handler, nullptr, nullptr);
#endif
}

}  // namespace hornbeam
