// Square transposes in registers. For *_kernels.cpp files only.
#pragma once

#include <utility>

#include "simd/vector_types.h"

namespace hornbeam::HORNBEAM_ISA {

// Exchanges the odd blocks of `a` with the even blocks of `b`.
template <size_t Block, class V, size_t... Lane>
[[gnu::always_inline]] inline void exchange_blocks(V& a, V& b,
                                                   std::index_sequence<Lane...> /*lanes*/) {
  constexpr size_t kCount = sizeof...(Lane);
  const V even = __builtin_shufflevector(a, b, ((Lane & Block) ? kCount + Lane - Block : Lane)...);
  b = __builtin_shufflevector(a, b, ((Lane & Block) ? kCount + Lane : Lane + Block)...);
  a = even;
}

template <size_t Block = 1, class V, size_t N>
[[gnu::always_inline]] inline void transpose(V (&rows)[N]) {
  if constexpr (Block < N) {
#pragma GCC unroll 16
    for (size_t row = 0; row < N; ++row) {
      if ((row & Block) != 0) continue;
      exchange_blocks<Block>(rows[row], rows[row + Block], std::make_index_sequence<N>{});
    }
    transpose<Block * 2>(rows);
  }
}

}  // namespace hornbeam::HORNBEAM_ISA
