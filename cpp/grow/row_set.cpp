#include "grow/row_set.h"

#include <algorithm>
#include <bit>

#include "base/parallel.h"
#include "simd/dispatch.h"

namespace hornbeam {

RowReader::RowReader(const RowSet& rows, size_t n_table_rows, RowPart part, size_t capacity,
                     Buffer<uint32_t>& scratch)
    : rows_(rows), capacity_(capacity), few_(rows.size * 20 < n_table_rows) {
  const size_t size = rows.bits ? divide_up(n_table_rows, 64) : rows.size;
  next_ = size * part.index / part.n_parts;
  end_ = size * (part.index + 1) / part.n_parts;
  if (rows.bits) scratch_ = scratch.reserve(capacity);
}

std::span<const uint32_t> RowReader::next() {
  if (rows_.bits) {
    return {scratch_, kernels<RowKernels>().list_bits(rows_.bits.get(), next_, end_, few_,
                                                      capacity_, scratch_)};
  }
  const size_t first = std::exchange(next_, std::min(end_, next_ + capacity_));
  return {rows_.list + first, next_ - first};
}

RowPartitioner::RowPartitioner(size_t n_rows, size_t thinnest_bits)
    : n_rows_(n_rows), thinnest_bits_(thinnest_bits), lists_(n_rows) {}

RowSet RowPartitioner::start_tree(const TrainingRows& rows, Pool<uint64_t>& pool) {
  n_listed_ = 0;
  RowSet root{.bits = pool.borrow(), .size = n_rows_};
  uint64_t* words = root.bits.get();
  std::fill_n(words, n_words(), ~uint64_t{0});
  if (n_rows_ % 64 != 0) words[n_words() - 1] >>= 64 - n_rows_ % 64;
  if (rows.bag.empty() && !rows.weights.has_zero) return root;

  std::atomic<size_t> size = 0;
  parallel_ranges(n_words(), 1024, [&](size_t begin, size_t end, size_t /*thread*/) {
    size_t count = 0;
    for (size_t word = begin; word < end; ++word) {
      uint64_t kept = rows.bag.empty() ? words[word] : words[word] & rows.bag[word];
      const size_t n_bits = rows.weights.has_zero ? std::min<size_t>(64, n_rows_ - 64 * word) : 0;
      for (size_t bit = 0; bit < n_bits; ++bit) {
        kept &= ~(uint64_t{rows.weights.values[64 * word + bit] == 0} << bit);
      }
      words[word] = kept;
      count += std::popcount(kept);
    }
    size += count;
  });
  root.size = size;
  return root;
}

RowSet RowPartitioner::take_left(RowSet& rows, const RowTest& test, Pool<uint64_t>& pool,
                                 Buffer<uint32_t>& scratch) const {
  constexpr size_t kBlockRows = RowTest::kBlockRows;
  const auto& kernel = kernels<RowKernels>();
  RowSet left;
  if (rows.bits) {
    left.bits = pool.borrow();
    std::atomic<size_t> n_left = 0;
    parallel_ranges(n_rows_, kStretchRows, [&](size_t begin, size_t end, size_t /*thread*/) {
      RowTest::Scratch bytes;
      size_t count = 0;
      for (size_t first = begin; first < end; first += kBlockRows) {
        const size_t size = std::min(kBlockRows, end - first);
        count +=
            kernel.split_bits(test.bytes(first, size, &rows.bits[first / 64], bytes), test.test(),
                              divide_up(size, 64), &rows.bits[first / 64], &left.bits[first / 64]);
      }
      n_left += count;
    });
    left.size = n_left;
  } else {
    // The kernel writes past its last row, so both sides go through scratch.
    constexpr size_t kGap = 64;
    uint32_t* going_left = scratch.reserve(2 * rows.size + kGap);
    uint32_t* going_right = going_left + rows.size + kGap;
    RowTest::Scratch bytes;
    for (size_t first = 0; first < rows.size; first += kBlockRows) {
      const std::span block(rows.list + first, std::min(kBlockRows, rows.size - first));
      left.size +=
          kernel.split_list(test.bytes(block, bytes), test.test(), block.data(), block.size(),
                            going_left + left.size, going_right + (first - left.size));
    }
    left.list = rows.list;
    rows.list = std::copy_n(going_left, left.size, left.list);
    std::copy_n(going_right, rows.size - left.size, rows.list);
  }
  rows.size -= left.size;
  return left;
}

void RowPartitioner::list_if_thin(RowSet& rows, Buffer<uint32_t>& scratch) {
  if (!rows.bits || rows.size * thinnest_bits_ >= n_rows_) return;
  rows.list = &lists_[n_listed_.fetch_add(rows.size)];
  std::ranges::copy(RowReader(rows, n_rows_, {}, rows.size + 64, scratch).next(), rows.list);
  rows.bits.reset();
}

}  // namespace hornbeam
