// The binned table. It is stored column by column; `planes` adds the rows that histograms walk.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "data/batches.h"
#include "data/cuts.h"

namespace hornbeam {

class Planes;

// One array with a code for each row: the bin of one column, or a combination of several columns'.
struct Slot {
  static constexpr size_t kByteCodes = 256;
  static constexpr size_t kMostMemberBins = 64;

  struct Entry {
    uint16_t member;
    uint8_t code;
    uint8_t bin;
  };

  uint8_t* codes = nullptr;
  size_t width = 1;  // bytes in a code
  std::vector<uint32_t> columns;
  // For a bundle: [member][kByteCodes], each member's bin under the first n_codes codes.
  std::vector<uint8_t> bins;
  size_t n_codes = 0;
  // The same for the bins other than each member's common one, and then one of no member.
  std::vector<Entry> uncommon;

  bool bundled() const { return columns.size() > 1; }
};

// Calls visit(T{}) with the unsigned type of `width` bytes.
template <class Visit>
decltype(auto) with_width(size_t width, const Visit& visit) {
  if (width == 1) return visit(uint8_t{});
  if (width == 2) return visit(uint16_t{});
  return visit(uint32_t{});
}

// Where a column is: in a slot, or if it is sparse, in a list of the rows outside its common bin.
struct StoredColumn {
  static constexpr uint32_t kNoSlot = UINT32_MAX;

  uint32_t slot = kNoSlot;
  uint32_t member = 0;
  uint32_t common_bin = 0;
  bool has_missing = false;
  size_t first_entry = 0;
  size_t n_entries = 0;

  bool sparse() const { return slot == kNoSlot; }
};

class Dataset {
 public:
  Dataset(const Batches& batches, std::shared_ptr<const Cuts> cuts,
          const Collective& collective = Collective::local());
  // Some of another dataset's rows, in any order and with repeats.
  Dataset(const Dataset& source, std::span<const int64_t> rows);
  // The same rows under cuts that keep only some of the source's thresholds.
  Dataset(const Dataset& source, std::shared_ptr<const Cuts> coarser_cuts);
  ~Dataset();

  size_t n_rows() const { return n_rows_; }
  size_t n_columns() const { return columns_.size(); }
  const Cuts& cuts() const { return *cuts_; }
  const std::shared_ptr<const Cuts>& shared_cuts() const { return cuts_; }
  const StoredColumn& column(size_t index) const { return columns_[index]; }
  std::span<const Slot> slots() const { return slots_; }

  // With the missing bin only if it is used.
  uint32_t n_bins(size_t column) const {
    return cuts_->missing_bin(column) + (columns_[column].has_missing ? 1 : 0);
  }

  std::span<const uint32_t> entry_rows(size_t column) const { return part(entry_rows_, column); }
  std::span<const uint32_t> entry_bins(size_t column) const { return part(entry_bins_, column); }

  uint32_t bin(size_t row, size_t column) const;
  // The bins of ascending rows.
  void gather(size_t column, std::span<const uint32_t> rows, uint32_t* bins) const;

  // Built on first use, since only training needs them.
  const Planes& planes() const;

 private:
  std::span<const uint32_t> part(const Buffer<uint32_t>& entries, size_t column) const {
    return {entries.data() + columns_[column].first_entry, columns_[column].n_entries};
  }
  size_t width_of(size_t column) const;
  // Gives the columns a slot each, in one new block of storage.
  void add_slots(std::span<const uint32_t> columns);
  void allocate_codes(size_t first_slot);
  void bin_dense(const Matrix& matrix, size_t first_row);
  void bin_sparse(const Matrix& matrix, size_t first_row);
  void find_missing(const Collective& collective);
  // Merges the slots from `first_slot` on, which have the last block of storage to themselves.
  void bundle_slots(size_t first_slot);
  void list_uncommon(Slot& slot) const;

  std::shared_ptr<const Cuts> cuts_;
  size_t n_rows_ = 0;
  std::vector<StoredColumn> columns_;
  std::vector<Slot> slots_;
  std::vector<Buffer<uint8_t>> storage_;
  Buffer<uint32_t> entry_rows_;
  Buffer<uint32_t> entry_bins_;
  mutable std::mutex planes_mutex_;
  mutable std::shared_ptr<const Planes> planes_;
};

// Calls visit(index in `a`, index in `b`) for each value that two ascending lists share.
template <class Visit>
void for_each_shared(std::span<const uint32_t> a, std::span<const uint32_t> b, const Visit& visit) {
  // Galloping makes the time depend on the shorter list.
  const auto skip_to = [](std::span<const uint32_t> list, size_t at, uint32_t value) {
    size_t step = 1;
    while (at + step < list.size() && list[at + step] < value) step *= 2;
    const uint32_t* end = list.data() + std::min(list.size(), at + step);
    return static_cast<size_t>(std::lower_bound(&list[at + step / 2], end, value) - list.data());
  };
  for (size_t i = 0, j = 0; i < a.size() && j < b.size();) {
    if (a[i] < b[j]) {
      i = skip_to(a, i, b[j]);
    } else if (b[j] < a[i]) {
      j = skip_to(b, j, a[i]);
    } else {
      visit(i++, j++);
    }
  }
}

}  // namespace hornbeam
