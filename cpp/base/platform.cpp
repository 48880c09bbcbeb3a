#include "base/platform.h"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cmath>
#include <cstdint>
#include <fstream>
#include <memory>
#include <mutex>
#include <new>
#include <set>
#include <string>
#include <system_error>

#ifndef _WIN32
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>
#endif

#include "base/huge_pages.h"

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

constexpr size_t kSmallestSpilled = size_t{512} << 10;

#ifdef _WIN32
void* map_file(const std::string& /*prefix*/, size_t /*size*/) {
  throw std::system_error(ENOTSUP, std::generic_category(), "External memory needs POSIX");
}

bool unmap_file(void* /*block*/, size_t /*size*/) { return false; }
#else
std::mutex mapped_mutex;
std::atomic<size_t> n_mapped = 0;

// Never destroyed, since arrays may outlive static objects.
std::set<void*>& mapped_blocks() {
  static auto* blocks = new std::set<void*>;
  return *blocks;
}

// Reserving the space now turns a full disk into an error, and not a signal at some later write.
int reserve_space(int file, off_t size) {
#ifdef __APPLE__
  return ftruncate(file, size) == 0 ? 0 : errno;
#else
  return posix_fallocate(file, 0, size);
#endif
}

void* map_file(const std::string& prefix, size_t size) {
  const auto failure = [&](int code) {
    return std::system_error(code, std::generic_category(), "Can't cache data at " + prefix);
  };
  std::string path = prefix + "-XXXXXX";
  const int file = mkstemp(path.data());
  if (file < 0) throw failure(errno);
  unlink(path.c_str());
  int code = reserve_space(file, static_cast<off_t>(size));
  void* block =
      code == 0 ? mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : nullptr;
  if (block == MAP_FAILED) code = errno;
  close(file);
  if (code != 0) throw failure(code);
  const std::scoped_lock lock(mapped_mutex);
  mapped_blocks().insert(block);
  ++n_mapped;
  return block;
}

bool unmap_file(void* block, size_t size) {
  if (n_mapped == 0) return false;
  {
    const std::scoped_lock lock(mapped_mutex);
    if (mapped_blocks().erase(block) == 0) return false;
  }
  --n_mapped;
  munmap(block, size);
  return true;
}
#endif

}  // namespace

const char*& spill_prefix() {
  thread_local const char* prefix = nullptr;
  return prefix;
}

void* allocate_bytes(size_t size) {
  if (size >= kSmallestSpilled && spill_prefix() != nullptr) return map_file(spill_prefix(), size);
#ifdef HORNBEAM_HUGE_PAGES
  if (size >= kHugePage) return map_huge_pages(size);
#endif
  return ::operator new(size, kCacheLine);
}

void release_bytes(void* block, size_t size) noexcept {
  if (size >= kSmallestSpilled && unmap_file(block, size)) return;
#ifdef HORNBEAM_HUGE_PAGES
  if (size >= kHugePage) {
    munmap(block, (size + kHugePage - 1) / kHugePage * kHugePage);
    return;
  }
#endif
  ::operator delete(block, kCacheLine);
}

void prefer_huge_pages([[maybe_unused]] void* block, [[maybe_unused]] size_t size) {
#ifdef HORNBEAM_HUGE_PAGES
  if (std::align(kHugePage, kHugePage, block, size) != nullptr) {
    madvise(block, size / kHugePage * kHugePage, MADV_HUGEPAGE);
  }
#endif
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
