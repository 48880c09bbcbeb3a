#pragma once

#include <cstddef>

namespace hornbeam {

// Gives an untouched block from another allocator the pages that allocate_bytes would.
void prefer_huge_pages(void* block, size_t size);

}  // namespace hornbeam
