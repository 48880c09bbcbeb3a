// Everything that asks the operating system.
#pragma once

#include <cstddef>

namespace hornbeam {

// Uninitialised memory aligned to a cache line. Large blocks use huge pages and go straight back
// to the system when released. Throws std::bad_alloc.
void* allocate_bytes(size_t size);
void release_bytes(void* block, size_t size) noexcept;

// While this is not null, large blocks that this thread or its team allocates are mapped from
// nameless files, made at paths that start with it. A full disk throws std::system_error.
const char*& spill_prefix();

// The whole CPUs that a container's quota allows, or 0 without a quota.
int cpu_quota();

void call_before_fork(void (*handler)());

}  // namespace hornbeam
