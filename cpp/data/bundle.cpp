#include "data/bundle.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/parallel.h"

namespace hornbeam {
namespace {

constexpr size_t kCodes = Slot::kByteCodes;
constexpr size_t kMostBins = Slot::kMostMemberBins;
constexpr size_t kOpenBundles = 3;

// Every node takes a bundle's histogram apart again, which pays only if nodes have enough rows.
size_t code_limit(size_t n_rows) { return std::min(kCodes, n_rows / 128); }

uint8_t commonest_bin(const uint8_t* bins, size_t n_rows) {
  std::array<uint32_t, kMostBins> counts{};
  for (size_t row = 0; row < n_rows; row += n_rows / 509 + 1) ++counts[bins[row]];
  return static_cast<uint8_t>(std::ranges::max_element(counts) - counts.begin());
}

// Visits the rows outside the common bin, passing over the others eight at a time.
template <class Visit>
void for_each_uncommon(const uint8_t* bins, size_t begin, size_t end, uint8_t common,
                       const Visit& visit) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  size_t row = begin;
  for (; row + 8 <= end; row += 8) {
    uint64_t word = 0;
    std::memcpy(&word, bins + row, sizeof word);
    if (word == common * kOnes) continue;
    for (size_t offset = 0; offset < 8; ++offset) visit(row + offset);
  }
  for (; row < end; ++row) visit(row);
}

class BundleBuilder {
 public:
  BundleBuilder(const Slot& first, uint8_t common, size_t n_rows)
      : bundle_{first, {common}}, n_rows_(n_rows) {
    Slot& slot = bundle_.slot;
    slot.bins.resize(kCodes);
    std::array<std::array<uint32_t, kMostBins>, 4> counts{};
    for (size_t row = 0; row < n_rows; ++row) ++counts[row % 4][slot.codes[row]];
    for (uint8_t bin = 0; bin < kMostBins; ++bin) {
      for (const auto& part : counts) rows_with_code_[bin] += part[bin];
      if (rows_with_code_[bin] == 0) continue;
      slot.bins[bin] = bin;
      slot.n_codes = bin + 1;
    }
  }

  bool try_add(const Slot& other, uint8_t common) {
    const uint8_t* bins = other.codes;
    uint8_t* codes = bundle_.slot.codes;
    std::vector<uint32_t> joint(bundle_.slot.n_codes * kMostBins);
    // Most attempts that fail do so within the first rows.
    for (size_t begin = 0, end = 2048; begin < n_rows_; begin = end, end *= 8) {
      for_each_uncommon(
          bins, begin, std::min(end, n_rows_), common,
          [=, at = joint.data()](size_t row) { ++at[codes[row] * kMostBins + bins[row]]; });
      if (codes_needed(joint, common, end >= n_rows_) > code_limit(n_rows_)) return false;
    }
    const std::vector<uint8_t> recoded = assign_codes(joint, common);
    for_each_uncommon(bins, 0, n_rows_, common, [=, table = recoded.data()](size_t row) {
      codes[row] = table[codes[row] * kMostBins + bins[row]];
    });
    bundle_.slot.columns.push_back(other.columns[0]);
    bundle_.common_bins.push_back(common);
    return true;
  }

  Bundle& bundle() { return bundle_; }

 private:
  // Once all rows are counted, also fills in the common bin's counts.
  size_t codes_needed(std::vector<uint32_t>& joint, uint8_t common, bool complete) {
    size_t needed = 0;
    for (size_t code = 0; code < bundle_.slot.n_codes; ++code) {
      const std::span counts(&joint[code * kMostBins], kMostBins);
      if (complete) {
        counts[common] = 0;
        uint32_t others = 0;
        for (const uint32_t count : counts) others += count;
        counts[common] = rows_with_code_[code] - others;
      }
      needed += std::max<size_t>(1, kMostBins - std::ranges::count(counts, 0U));
    }
    return needed;
  }

  // Rows in the common bin keep their code, so that they need not be visited.
  std::vector<uint8_t> assign_codes(const std::vector<uint32_t>& joint, uint8_t common) {
    Slot& slot = bundle_.slot;
    const size_t n_members = slot.columns.size();
    slot.bins.resize((n_members + 1) * kCodes);
    std::vector<uint8_t> recoded(joint.size());
    for (size_t old = 0; old < joint.size() / kMostBins; ++old) {
      bool reused = false;
      for (size_t step = 0; step < kMostBins; ++step) {
        const size_t bin = (common + step) % kMostBins;
        if (joint[old * kMostBins + bin] == 0) continue;
        const size_t code = std::exchange(reused, true) ? slot.n_codes++ : old;
        for (size_t member = 0; member < n_members; ++member) {
          slot.bins[member * kCodes + code] = slot.bins[member * kCodes + old];
        }
        slot.bins[n_members * kCodes + code] = static_cast<uint8_t>(bin);
        rows_with_code_[code] = joint[old * kMostBins + bin];
        recoded[old * kMostBins + bin] = static_cast<uint8_t>(code);
      }
    }
    return recoded;
  }

  Bundle bundle_;
  size_t n_rows_;
  std::array<uint32_t, kCodes> rows_with_code_{};
};

std::vector<Bundle> bundle_in_order(std::span<const Slot> slots, size_t n_rows) {
  std::vector<BundleBuilder> builders;
  for (const Slot& slot : slots) {
    check_interrupt();
    const uint8_t common = commonest_bin(slot.codes, n_rows);
    const auto open = std::span(builders).last(std::min(builders.size(), kOpenBundles));
    const auto accepts = [&](BundleBuilder& builder) { return builder.try_add(slot, common); };
    if (std::none_of(open.rbegin(), open.rend(), accepts))
      builders.emplace_back(slot, common, n_rows);
  }
  std::vector<Bundle> bundles;
  bundles.reserve(builders.size());
  for (BundleBuilder& builder : builders) bundles.push_back(std::move(builder.bundle()));
  return bundles;
}

}  // namespace

bool worth_bundling(size_t n_value_bins, size_t n_rows) {
  return n_value_bins < kMostBins && 2 * n_value_bins <= code_limit(n_rows);
}

std::vector<Bundle> make_bundles(std::span<const Slot> slots, size_t n_rows) {
  constexpr size_t kColumnsPerTask = 256;
  std::vector<std::vector<Bundle>> parts(divide_up(slots.size(), kColumnsPerTask));
  parallel_ranges(slots.size(), kColumnsPerTask, [&](size_t begin, size_t end, size_t /*thread*/) {
    parts[begin / kColumnsPerTask] = bundle_in_order(slots.subspan(begin, end - begin), n_rows);
  });
  std::vector<Bundle> bundles;
  for (auto& part : parts) std::ranges::move(part, std::back_inserter(bundles));
  return bundles;
}

}  // namespace hornbeam
