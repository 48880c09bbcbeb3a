#include "data/dataset.h"

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "data/planes.h"

namespace hornbeam {

Dataset::~Dataset() = default;

Dataset::Dataset(const Dataset& source, std::span<const int64_t> rows)
    : cuts_(source.cuts_), n_rows_(rows.size()), columns_(source.columns_), slots_(source.slots_) {
  for (const int64_t row : rows) {
    require(row >= 0 && static_cast<size_t>(row) < source.n_rows_, "Row ", row,
            " is outside a table of ", source.n_rows_, " rows.");
  }
  allocate_codes(0);
  parallel_for(slots_.size(), [&](size_t slot, size_t /*thread*/) {
    with_width(slots_[slot].width, [&]<class Code>(Code) {
      const auto* from = reinterpret_cast<const Code*>(source.slots_[slot].codes);
      std::ranges::transform(rows, reinterpret_cast<Code*>(slots_[slot].codes),
                             [from](int64_t row) { return from[row]; });
    });
  });
  if (source.entry_rows_.empty()) return;

  // For each of the source's rows, the places where it appears here.
  std::vector<size_t> offsets(source.n_rows_ + 2);
  for (const int64_t row : rows) ++offsets[row + 2];
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  std::vector<uint32_t> places(rows.size());
  for (uint32_t place = 0; place < rows.size(); ++place) places[offsets[rows[place] + 1]++] = place;

  std::vector<std::pair<uint32_t, uint32_t>> entries;
  for (size_t column = 0; column < n_columns(); ++column) {
    const size_t first = entries.size();
    const auto old_rows = source.entry_rows(column);
    for (size_t entry = 0; entry < old_rows.size(); ++entry) {
      for (size_t at = offsets[old_rows[entry]]; at < offsets[old_rows[entry] + 1]; ++at) {
        entries.emplace_back(places[at], source.entry_bins(column)[entry]);
      }
    }
    std::ranges::sort(std::span(entries).subspan(first));
    columns_[column].first_entry = first;
    columns_[column].n_entries = entries.size() - first;
  }
  entry_rows_ = Buffer<uint32_t>(entries.size());
  entry_bins_ = Buffer<uint32_t>(entries.size());
  for (size_t entry = 0; entry < entries.size(); ++entry) {
    std::tie(entry_rows_[entry], entry_bins_[entry]) = entries[entry];
  }
}

Dataset::Dataset(const Dataset& source, std::shared_ptr<const Cuts> coarser_cuts)
    : cuts_(std::move(coarser_cuts)),
      n_rows_(source.n_rows_),
      columns_(source.columns_),
      slots_(source.slots_),
      entry_rows_(source.entry_rows_.size()),
      entry_bins_(source.entry_bins_.size()) {
  const auto new_bins = [&](size_t column) {
    std::vector<uint32_t> table(source.cuts().missing_bin(column) + 1);
    std::iota(table.begin(), table.end(), 0);
    if (cuts_->categorical(column)) return table;
    const auto thresholds = cuts_->thresholds(column);
    const auto lows = source.cuts().lows(column);
    for (uint32_t bin = 0, coarse = 0; bin < lows.size(); ++bin) {
      if (coarse < thresholds.size() && thresholds[coarse] <= lows[bin]) ++coarse;
      table[bin] = coarse;
    }
    table.back() = cuts_->missing_bin(column);
    return table;
  };
  for (Slot& slot : slots_) slot.width = slot.bundled() ? 1 : width_of(slot.columns[0]);
  allocate_codes(0);
  parallel_for(slots_.size(), [&](size_t index, size_t /*thread*/) {
    Slot& slot = slots_[index];
    const Slot& old = source.slots_[index];
    if (slot.bundled()) {
      std::copy_n(old.codes, n_rows_, slot.codes);
      for (size_t member = 0; member < slot.columns.size(); ++member) {
        const std::vector<uint32_t> table = new_bins(slot.columns[member]);
        for (uint8_t& bin : std::span(&slot.bins[member * Slot::kByteCodes], Slot::kByteCodes)) {
          bin = static_cast<uint8_t>(table[bin]);
        }
      }
      return;
    }
    const std::vector<uint32_t> table = new_bins(slot.columns[0]);
    with_width(old.width, [&]<class Old>(Old) {
      with_width(slot.width, [&]<class New>(New) {
        const auto* from = reinterpret_cast<const Old*>(old.codes);
        std::transform(from, from + n_rows_, reinterpret_cast<New*>(slot.codes),
                       [bins = table.data()](Old bin) { return static_cast<New>(bins[bin]); });
      });
    });
  });
  for (size_t column = 0; column < n_columns(); ++column) {
    StoredColumn& stored = columns_[column];
    if (!stored.sparse() && !slots_[stored.slot].bundled()) continue;
    const std::vector<uint32_t> table = new_bins(column);
    stored.common_bin = table[stored.common_bin];
    stored.n_entries = 0;
    for (size_t entry = 0; entry < source.columns_[column].n_entries; ++entry) {
      const size_t place = stored.first_entry + stored.n_entries;
      entry_rows_[place] = source.entry_rows(column)[entry];
      entry_bins_[place] = table[source.entry_bins(column)[entry]];
      stored.n_entries += entry_bins_[place] != stored.common_bin ? 1 : 0;
    }
  }
  for (Slot& slot : slots_) list_uncommon(slot);
}

void Dataset::list_uncommon(Slot& slot) const {
  slot.uncommon.clear();
  if (!slot.bundled()) return;
  for (size_t member = 0; member < slot.columns.size(); ++member) {
    for (size_t code = 0; code < slot.n_codes; ++code) {
      const uint8_t bin = slot.bins[member * Slot::kByteCodes + code];
      if (bin == columns_[slot.columns[member]].common_bin) continue;
      slot.uncommon.push_back({static_cast<uint16_t>(member), static_cast<uint8_t>(code), bin});
    }
  }
  slot.uncommon.push_back({UINT16_MAX, 0, 0});
}

size_t Dataset::width_of(size_t column) const {
  const uint32_t last_bin = cuts_->missing_bin(column);
  if (last_bin <= UINT8_MAX) return 1;
  return last_bin <= UINT16_MAX ? 2 : 4;
}

void Dataset::allocate_codes(size_t first_slot) {
  // Whole vectors may be read past the last row. An odd number of cache lines keeps the slots from
  // competing for the same places in the cache.
  const size_t padded_rows = (divide_up(n_rows_ + 16, 64) | 1) * 64;
  const auto slots = std::span(slots_).subspan(first_slot);
  size_t size = 0;
  for (const Slot& slot : slots) size += padded_rows * slot.width;
  uint8_t* next = storage_.emplace_back(size).data();
  for (Slot& slot : slots) {
    slot.codes = next;
    next += padded_rows * slot.width;
    std::fill(slot.codes + n_rows_ * slot.width, next, 0);
  }
}

uint32_t Dataset::bin(size_t row, size_t column) const {
  const auto only = static_cast<uint32_t>(row);
  uint32_t found = 0;
  gather(column, {&only, 1}, &found);
  return found;
}

void Dataset::gather(size_t column, std::span<const uint32_t> rows, uint32_t* bins) const {
  const StoredColumn& stored = columns_[column];
  if (stored.sparse()) {
    std::fill_n(bins, rows.size(), stored.common_bin);
    for_each_shared(rows, entry_rows(column),
                    [&](size_t index, size_t entry) { bins[index] = entry_bins(column)[entry]; });
    return;
  }
  const Slot& slot = slots_[stored.slot];
  if (slot.bundled()) {
    const uint8_t* table = &slot.bins[stored.member * Slot::kByteCodes];
    std::ranges::transform(rows, bins,
                           [=, at = slot.codes](uint32_t row) { return table[at[row]]; });
    return;
  }
  with_width(slot.width, [&]<class Code>(Code) {
    const auto* codes = reinterpret_cast<const Code*>(slot.codes);
    std::ranges::transform(rows, bins, [codes](uint32_t row) { return codes[row]; });
  });
}

const Planes& Dataset::planes() const {
  const std::scoped_lock lock(planes_mutex_);
  if (!planes_) planes_ = std::make_shared<const Planes>(*this);
  return *planes_;
}

}  // namespace hornbeam
