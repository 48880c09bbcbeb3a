#include "grow/row_test.h"

#include <algorithm>

#include "simd/dispatch.h"

namespace hornbeam {

RowTest::RowTest(const Dataset& dataset, const BinRule& rule)
    : dataset_(&dataset), column_(rule.column), n_left_(rule.n_left) {
  const uint32_t missing_bin = dataset.cuts().missing_bin(column_);
  missing_going_left_ = rule.missing_left ? missing_bin : UINT32_MAX;
  const bool categorical = dataset.cuts().categorical(column_);
  if (categorical) {
    left_bins_.assign(missing_bin + 1, true);
    for (const int32_t category : rule.categories_right) {
      if (static_cast<uint32_t>(category) < missing_bin) left_bins_[category] = false;
    }
    left_bins_.back() = rule.missing_left;
  }

  // Other columns are turned into bytes that are 0 for left, which the empty test_ accepts.
  const StoredColumn& stored = dataset.column(column_);
  if (stored.sparse() || dataset.slots()[stored.slot].width > 1) return;
  const Slot& slot = dataset.slots()[stored.slot];
  codes_ = slot.codes;
  for_lists_ = {codes_, 1};
  test_.by_set = categorical || slot.bundled() || (n_left_ == 0 && !rule.missing_left);
  if (!test_.by_set) {
    // The missing bin is the last, so this shift wraps it round to be the first.
    test_.shift = static_cast<uint8_t>(rule.missing_left ? 256 - missing_bin : 0);
    test_.last_left = static_cast<uint8_t>(n_left_ + test_.shift - 1);
    return;
  }
  const size_t n_codes = slot.bundled() ? slot.n_codes : missing_bin + 1;
  for (uint32_t code = 0; code < n_codes; ++code) {
    const uint32_t bin = slot.bundled() ? slot.bins[stored.member * Slot::kByteCodes + code] : code;
    test_.left_codes[code / 8] |= static_cast<uint8_t>((bin_goes_left(bin) ? 1 : 0) << (code % 8));
  }
}

const uint8_t* RowTest::bytes(size_t first_row, size_t n_rows, const uint64_t* wanted,
                              Scratch& scratch) const {
  if (codes_ != nullptr) return codes_ + first_row;
  const StoredColumn& stored = dataset_->column(column_);
  if (stored.sparse()) {
    std::fill_n(scratch.bytes, n_rows, !bin_goes_left(stored.common_bin));
    const auto rows = dataset_->entry_rows(column_);
    auto entry = static_cast<size_t>(std::ranges::lower_bound(rows, first_row) - rows.begin());
    for (; entry < rows.size() && rows[entry] < first_row + n_rows; ++entry) {
      scratch.bytes[rows[entry] - first_row] = !bin_goes_left(dataset_->entry_bins(column_)[entry]);
    }
    return scratch.bytes;
  }
  const Slot& slot = dataset_->slots()[stored.slot];
  with_width(slot.width, [&]<class Code>(Code) {
    const Code* bins = reinterpret_cast<const Code*>(slot.codes) + first_row;
    if (!left_bins_.empty()) {
      uint32_t rows[kBlockRows + 64];
      size_t word = 0;
      const size_t size = kernels<RowKernels>().list_bits(wanted, word, divide_up(n_rows, 64),
                                                          false, kBlockRows + 64, rows);
      std::fill_n(scratch.bytes, n_rows, 0);
      const auto left = left_bins_.begin();
      for (const uint32_t row : std::span(rows, size)) scratch.bytes[row] = !left[bins[row]];
      return;
    }
    // In the codes' own width, which the compiler can vectorise.
    const auto missing =
        static_cast<Code>(missing_going_left_ == UINT32_MAX ? 0 : missing_going_left_);
    const bool any_missing_left = missing_going_left_ != UINT32_MAX;
    std::transform(bins, bins + n_rows, scratch.bytes,
                   [=, n_left = static_cast<Code>(n_left_)](Code bin) {
                     return (bin >= n_left) & !(any_missing_left & (bin == missing));
                   });
  });
  return scratch.bytes;
}

const uint8_t* RowTest::bytes(std::span<const uint32_t> rows, Scratch& scratch) const {
  if (codes_ != nullptr) {
    std::ranges::transform(rows, scratch.bytes, [from = for_lists_](uint32_t row) {
      return from.codes[row * from.stride];
    });
    return scratch.bytes;
  }
  uint32_t bins[kBlockRows];
  dataset_->gather(column_, rows, bins);
  std::transform(bins, bins + rows.size(), scratch.bytes,
                 [&](uint32_t bin) { return !bin_goes_left(bin); });
  return scratch.bytes;
}

}  // namespace hornbeam
