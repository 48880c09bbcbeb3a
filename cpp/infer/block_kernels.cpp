#include "infer/block_kernels.h"

#include "infer/keys.h"
#include "simd/vector.h"

namespace hornbeam {
namespace {
using namespace HORNBEAM_ISA;

void number_keys(const float* __restrict values, size_t n, uint32_t* __restrict keys) {
  for (size_t i = 0; i < (n + 15) / 16 * 16; ++i) keys[i] = number_key(values[i]);
}

void code_keys(const float* __restrict values, size_t n, float unlisted,
               uint32_t* __restrict keys) {
  for (size_t i = 0; i < (n + 15) / 16 * 16; ++i) keys[i] = code_key(values[i], unlisted);
}

void translate(const uint8_t* table, const uint32_t* keys, size_t n_rows, uint8_t* out) {
#pragma GCC unroll 8
  for (size_t row = 0; row < n_rows; ++row) out[row] = table[keys[row]];
}

// Calls visit(exit_of), where exit_of(row) is quick.
template <class Visit>
[[gnu::always_inline]] inline void with_exits(const Exits& given, const Visit& visit) {
  const uint8_t* states = given.states;
  const uint8_t* pages = given.pages;
  if (pages == nullptr) return visit([=](size_t row) -> size_t { return states[row]; });
  visit([=](size_t row) { return (size_t{pages[row]} * 256) + states[row]; });
}

void find_exits(const Exits& exits, const uint32_t* exit_nodes, uint32_t* nodes) {
  with_exits(exits, [=, n_rows = exits.n_rows](const auto exit_of) {
#pragma GCC unroll 4
    for (size_t row = 0; row < n_rows; ++row) nodes[row] = exit_nodes[exit_of(row)];
  });
}

size_t list_rows(const Exits& exits, uint8_t first_page, uint32_t* rows) {
  size_t count = 0;
  Ints numbers = lane_numbers<int32_t>();
  const auto n_rows = static_cast<int32_t>(exits.n_rows);
  for (size_t row = 0; row < exits.n_rows; row += kLanes<int32_t>) {
    const Ints listed = (widen(exits.pages + row) >= first_page) & (numbers < n_rows);
    count += store_selected(rows + count, numbers, bits_of(listed));
    numbers += int32_t{kLanes<int32_t>};
  }
  return count;
}

struct Addend {
  size_t row;
  size_t leaf;
};

// Adds the values from `first` on in runs of Width, and then the rest in shorter runs.
template <size_t Width, class AddendOf, class Scale>
void add_runs(const LeafSums sums, size_t first, size_t n, const AddendOf addend_of,
              const Scale scale) {
  const size_t end = first + ((sums.leaf_size - first) / Width * Width);
  const auto add = [=](Addend addend, size_t k) {
    double* at = sums.margins + (addend.row * sums.row_step) + k;
    const double* own = sums.values + (addend.leaf * sums.leaf_size) + k;
    store(at, load<double, Width>(at) + scale(load<double, Width>(own)));
  };
  if (end == first + Width) {
#pragma GCC unroll 4
    for (size_t i = 0; i < n; ++i) add(addend_of(i), first);
  } else if (end > first) {
    for (size_t i = 0; i < n; ++i) {
      const Addend addend = addend_of(i);
      for (size_t k = first; k < end; k += Width) add(addend, k);
    }
  }
  if constexpr (Width > 1) add_runs<Width / 2>(sums, end, n, addend_of, scale);
}

void add_exits(const Exits& exits, const LeafSums& sums) {
  with_exits(exits, [sums, n_rows = exits.n_rows](const auto exit_of) {
    if (sums.row_step > 1) {
      const auto addend_of = [=](size_t row) { return Addend{row, exit_of(row)}; };
      return add_runs<kLanes<double>>(sums, 0, n_rows, addend_of, [](auto value) { return value; });
    }
#pragma GCC unroll 4
    for (size_t row = 0; row < n_rows; row += 2) {
      const Vector<double, 2> found{sums.values[exit_of(row)], sums.values[exit_of(row + 1)]};
      store(sums.margins + row, load<double, 2>(sums.margins + row) + found);
    }
  });
}

void add_leaves(const uint32_t* leaves, const uint32_t* rows, size_t n, double weight,
                const LeafSums& sums) {
  const auto addend_of = [=](size_t i) { return Addend{rows[i], leaves[rows[i]]}; };
  add_runs<kLanes<double>>(sums, 0, n, addend_of, [=](auto value) { return weight * value; });
}

// Finds the median's bits from the top: it is at least `trial` if less than half lies below that.
void median_ranks(uint32_t* ranks, size_t n_rows, const int64_t* weights, size_t n_trees,
                  uint32_t top_bit) {
  constexpr size_t kRows = 64;
  int64_t total = 0;
  for (size_t tree = 0; tree < n_trees; ++tree) total += weights[tree];
  for (size_t first = 0; first < n_rows; first += kRows) {
    const size_t n = min(kRows, n_rows - first);
    uint32_t trial[kRows] = {};
    int64_t below[kRows];
    for (uint32_t bit = top_bit; bit != 0; bit /= 2) {
      for (size_t row = 0; row < n; ++row) {
        trial[row] |= bit;
        below[row] = 0;
      }
      for (size_t tree = 0; tree < n_trees; ++tree) {
        const uint32_t* own = ranks + (tree * n_rows) + first;
        const int64_t weight = weights[tree];
        for (size_t row = 0; row < n; ++row) below[row] += own[row] < trial[row] ? weight : 0;
      }
      for (size_t row = 0; row < n; ++row) trial[row] ^= 2 * below[row] < total ? 0 : bit;
    }
    for (size_t row = 0; row < n; ++row) ranks[first + row] = trial[row];
  }
}

constexpr BlockKernels kTable{number_keys, code_keys, translate,  find_exits,
                              list_rows,   add_exits, add_leaves, median_ranks};

}  // namespace

template <>
const BlockKernels& kernels_for<BlockKernels, Isa::HORNBEAM_ISA>() {
  return kTable;
}

}  // namespace hornbeam
