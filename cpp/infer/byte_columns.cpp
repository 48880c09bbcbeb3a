#include "infer/byte_columns.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "base/parallel.h"
#include "infer/crown_kernels.h"
#include "infer/crown_plan.h"

namespace hornbeam {
namespace {

constexpr size_t kThresholdsPerByte = kMissingByte - 1;

float threshold_of(const PackedForest& packed, size_t node) {
  return packed.columns.narrow_threshold(packed.walker.node(node).slot,
                                         packed.forest.threshold[node]);
}

}  // namespace

ByteColumns::ByteColumns(const PackedForest& packed, std::span<const uint8_t> chosen)
    : thresholds_(packed.columns.size()), firsts_{0} {
  gather_thresholds(packed, chosen);
  for (size_t slot = 0; slot < thresholds_.size(); ++slot) {
    const std::span<const float> all = thresholds_[slot];
    const bool codes = packed.columns.is_categorical(slot);
    const size_t step = codes ? kMostByteKeys : kThresholdsPerByte;
    for (size_t first = 0; first < all.size(); first += step) {
      const auto run = all.subspan(first, std::min(step, all.size() - first));
      columns_.push_back({run, Ranker(std::vector<double>(run.begin(), run.end())),
                          static_cast<uint8_t>(codes ? kMissingCodeKey : kMissingByte)});
    }
    firsts_.push_back(static_cast<uint32_t>(size()));
  }
}

void ByteColumns::gather_thresholds(const PackedForest& packed, std::span<const uint8_t> chosen) {
  const UsedColumns& columns = packed.columns;
  // Most thresholds come many times. Remembering recent ones leaves little to sort.
  const size_t n_recent = std::min<size_t>(std::bit_ceil(chosen.size()), 1 << 16);
  std::vector<uint64_t> recent(n_recent, ~uint64_t{0});
  for (size_t node = 0; node < chosen.size(); ++node) {
    if (chosen[node] == 0) continue;
    const uint32_t slot = packed.walker.node(node).slot;
    std::vector<float>& own = thresholds_[slot];
    if (!columns.is_categorical(slot)) {
      const float threshold = threshold_of(packed, node);
      const uint64_t both = (uint64_t{slot} << 32) | std::bit_cast<uint32_t>(threshold);
      uint64_t& seen = recent[((both * 0x9e3779b97f4a7c15) >> 48) & (n_recent - 1)];
      if (std::exchange(seen, both) != both) own.push_back(threshold);
    } else if (own.empty() && columns.n_code_keys(slot) <= kMostByteKeys) {
      own.resize(columns.n_code_keys(slot) - 1);
      std::iota(own.begin(), own.end(), 0.0F);  // a code's rank among these is its key
    }
  }
  parallel_for(thresholds_.size(), [&](size_t slot, size_t) {
    std::vector<float>& own = thresholds_[slot];
    std::ranges::sort(own);
    own.erase(std::ranges::unique(own).begin(), own.end());
    own.shrink_to_fit();
  });
}

ByteSplit ByteColumns::number_test(const PackedForest& packed, size_t node) const {
  const uint32_t slot = packed.walker.node(node).slot;
  const size_t index = count_at_most<float>(thresholds_[slot], threshold_of(packed, node)) - 1;
  const auto shift = static_cast<uint8_t>(packed.forest.flags[node] & kMissingLeft);
  return {static_cast<uint32_t>(first(slot) + (index / kThresholdsPerByte)), shift, 255,
          static_cast<uint8_t>((index % kThresholdsPerByte) + shift)};
}

}  // namespace hornbeam
