#include "grow/root_kernels.h"

#include "simd/transpose.h"
#include "simd/vector.h"

namespace hornbeam {
namespace {
using namespace HORNBEAM_ISA;

constexpr size_t kCount =
    kLanes<int64_t> < RootBlock::kMostLanes ? kLanes<int64_t> : RootBlock::kMostLanes;
using TreeLanes [[gnu::vector_size(kCount * sizeof(int64_t))]] = int64_t;

TreeLanes read(const int64_t* source) {
  TreeLanes values;
  __builtin_memcpy(&values, source, sizeof values);
  return values;
}
void write(int64_t* target, TreeLanes values) { __builtin_memcpy(target, &values, sizeof values); }

// The extra cell keeps equal codes of different slots apart in the cache.
constexpr size_t kSlotSize = (RootBlock::kCodes + 1) * kCount;

void interleave(const RootBlock& block, int64_t* by_row) {
  for (size_t row = 0; row < block.n_rows; row += kCount) {
    TreeLanes square[kCount];
    for (size_t lane = 0; lane < kCount; ++lane) {
      square[lane] = read(block.words[lane] + block.first_row + row);
    }
    transpose(square);
    for (size_t at = 0; at < kCount; ++at) write(by_row + (row + at) * kCount, square[at]);
  }
}

// Several slots at once, since rows that share a cell have to wait for each other.
template <size_t Slots>
void add_slots(const RootBlock& block, size_t first_slot, const int64_t* by_row, int64_t* cells) {
  const uint8_t* codes[Slots];
  for (size_t at = 0; at < Slots; ++at) codes[at] = block.codes[first_slot + at] + block.first_row;
  for (size_t row = 0, n_rows = block.n_rows; row < n_rows; ++row) {
    const TreeLanes words = read(by_row + row * kCount);
#pragma GCC unroll 8
    for (size_t at = 0; at < Slots; ++at) {
      int64_t* cell = cells + at * kSlotSize + codes[at][row] * kCount;
      write(cell, read(cell) + words);
    }
  }
}

void unpack_cells(TreeLanes shifts, size_t n_codes, int64_t* cells, int64_t* sums) {
  const TreeLanes low_bits = ((TreeLanes{} + 1) << shifts) - 1;
  for (size_t code = 0; code < n_codes; ++code, cells += kCount, sums += 2 * kCount) {
    const TreeLanes packed = read(cells);
    write(cells, TreeLanes{});
    write(sums, read(sums) + (packed >> shifts));
    write(sums + kCount, read(sums + kCount) + (packed & low_bits));
  }
}

void add_block(const RootBlock& block, int64_t* scratch, int64_t* sums) {
  constexpr size_t kMostCells = 4 * RootBlock::kCodes;  // about what the fastest cache holds
  static constexpr decltype(&add_slots<1>) kAdders[RootBlock::kSlotsAtOnce] = {
      add_slots<1>, add_slots<2>, add_slots<3>, add_slots<4>,
      add_slots<5>, add_slots<6>, add_slots<7>, add_slots<8>};
  int64_t* cells = scratch + RootBlock::kMostRows * kCount;
  interleave(block, scratch);
  for (size_t first = 0, size = 0; first < block.n_slots; first += size) {
    const size_t most = min(RootBlock::kSlotsAtOnce, block.n_slots - first);
    size_t n_cells = 0;
    for (size = 0; size < most && n_cells + block.n_codes[first + size] <= kMostCells; ++size) {
      n_cells += block.n_codes[first + size];
    }
    kAdders[size - 1](block, first, scratch, cells);
    for (size_t at = 0; at < size; ++at) {
      unpack_cells(read(block.shifts), block.n_codes[first + at], cells + at * kSlotSize,
                   sums + (first + at) * RootBlock::kCodes * 2 * kCount);
    }
  }
}

constexpr RootKernels kTable{kCount, add_block};

}  // namespace

template <>
const RootKernels& kernels_for<RootKernels, Isa::HORNBEAM_ISA>() {
  return kTable;
}

}  // namespace hornbeam
