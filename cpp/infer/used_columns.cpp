#include "infer/used_columns.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "base/error.h"
#include "infer/block_kernels.h"
#include "simd/dispatch.h"

namespace hornbeam {
namespace {

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr int32_t kMostCodes = 1 << 24;  // float32 holds every smaller code

// Rank r is the r-th float after the least normal one.
constexpr auto kBitsOfRankZero = std::bit_cast<uint32_t>(std::numeric_limits<float>::min());

float round_to_float(double value, Narrowing narrowing) {
  const auto nearest = static_cast<float>(value);
  const auto bits = std::bit_cast<int32_t>(nearest);
  const int32_t too_high = static_cast<int32_t>(nearest > value) & (narrowing == Narrowing::down);
  return std::bit_cast<float>(bits - (-too_high & ((bits >> 31) | 1)));
}

}  // namespace

void SlotIndex::remove(const SlotIndex& others) {
  for (size_t word = 0; word < members_.size(); ++word) members_[word] &= ~others.members_[word];
}

void SlotIndex::assign_slots(std::vector<uint32_t>& features) {
  first_slots_.resize(members_.size());
  for (size_t word = 0; word < members_.size(); ++word) {
    first_slots_[word] = static_cast<uint32_t>(features.size());
    for (uint64_t bits = members_[word]; bits != 0; bits &= bits - 1) {
      features.push_back(static_cast<uint32_t>((word * 64) + std::countr_zero(bits)));
    }
  }
}

UsedColumns::UsedColumns(const ForestView& forest)
    : narrowing_(forest.float32_inputs ? Narrowing::nearest : Narrowing::down),
      absent_is_missing_(forest.absent_is_missing),
      numbers_(forest.n_features),
      categories_(forest.n_features),
      fine_numbers_(forest.n_features) {
  for (size_t node = 0; node < forest.n_nodes(); ++node) {
    if (forest.is_leaf(node)) continue;
    const double threshold = forest.threshold[node];
    const bool fits = forest.float32_inputs || static_cast<float>(threshold) == threshold;
    SlotIndex& numbers = fits ? numbers_ : fine_numbers_;
    SlotIndex& kind = (forest.flags[node] & kCategorical) != 0 ? categories_ : numbers;
    kind.insert(static_cast<size_t>(forest.feature[node]));
  }
  numbers_.remove(fine_numbers_);
  numbers_.assign_slots(features_);
  first_category_ = size();
  categories_.assign_slots(features_);
  first_fine_ = size();
  fine_numbers_.assign_slots(features_);
  if (first_category_ < size()) gather_limits(forest);

  for (size_t slot = 0; slot < size(); ++slot) {
    zero_keys_.push_back(key(slot, narrow(slot, 0)));
    missing_keys_.push_back(key(slot, kNan));
  }
}

void UsedColumns::gather_limits(const ForestView& forest) {
  unlisted_codes_.resize(first_fine_ - first_category_);
  fine_columns_.resize(size() - first_fine_);
  for (size_t node = 0; node < forest.n_nodes(); ++node) {
    if (forest.is_leaf(node)) continue;
    const size_t slot = slot_of(forest, node);
    if (slot >= first_fine_) {
      fine_columns_[slot - first_fine_].thresholds.push_back(forest.threshold[node]);
    } else if (is_categorical(slot) && !forest.codes_going_right(node).empty()) {
      const int32_t largest = forest.codes_going_right(node).back();
      require(largest < kMostCodes, "The model has the category code ", largest,
              ", but codes must be below ", kMostCodes, ".");
      float& unlisted = unlisted_codes_[slot - first_category_];
      unlisted = std::max(unlisted, static_cast<float>(largest + 1));
    }
  }
  for (auto& [thresholds, ranker] : fine_columns_) {
    std::ranges::sort(thresholds);
    thresholds.erase(std::ranges::unique(thresholds).begin(), thresholds.end());
    ranker = Ranker(thresholds);
  }
}

float UsedColumns::narrow(size_t slot, double value) const {
  if (slot < first_fine_ || std::isnan(value)) return round_to_float(value, narrowing_);
  const std::vector<double>& thresholds = fine_columns_[slot - first_fine_].thresholds;
  return std::bit_cast<float>(kBitsOfRankZero + count_at_most<double>(thresholds, value));
}

void UsedColumns::read_floats(const Matrix& dense, size_t first_row, size_t n_rows,
                              size_t first_slot, size_t end_slot, float* tile, size_t stride,
                              double* scratch) const {
  const std::span<const uint32_t> features = features_;
  size_t slot = first_slot;
  for (const size_t end_of_kind : {first_category_, first_fine_}) {
    const size_t end = std::clamp(end_of_kind, slot, end_slot);
    read_tile(dense, first_row, n_rows, features.subspan(slot, end - slot),
              tile + ((slot - first_slot) * stride), stride, narrowing_);
    slot = end;
  }
  for (; slot < end_slot; ++slot) {
    read_tile(dense, first_row, n_rows, features.subspan(slot, 1), scratch, stride);
    float* column = tile + ((slot - first_slot) * stride);
    fine_columns_[slot - first_fine_].ranker.rank(scratch, n_rows,
                                                  std::bit_cast<uint32_t>(kNan) - kBitsOfRankZero,
                                                  reinterpret_cast<uint32_t*>(column));
    for (size_t row = 0; row < n_rows; ++row) {
      uint32_t rank = 0;
      std::memcpy(&rank, column + row, sizeof rank);
      column[row] = std::bit_cast<float>(kBitsOfRankZero + rank);
    }
  }
}

void UsedColumns::write_keys(size_t slot, const float* values, size_t n, uint32_t* keys) const {
  const auto& kernel = kernels<BlockKernels>();
  if (is_categorical(slot)) return kernel.code_keys(values, n, unlisted_code(slot), keys);
  kernel.number_keys(values, n, keys);
}

double UsedColumns::absent_value(const Matrix& sparse) const {
  return absent_is_missing_ || sparse.missing == 0 ? kNan : 0;
}

template <class Value>
void UsedColumns::read_array_keys(const Matrix& array, size_t row, uint32_t* keys) const {
  const Strided values{array.values.data + (static_cast<ptrdiff_t>(row) * array.values.stride),
                       array.column_stride};
  const auto missing = static_cast<Value>(array.missing);
  const Narrowing narrowing = narrowing_;
  for (size_t slot = 0; slot < first_category_; ++slot) {
    const Value value = values.at<Value>(features_[slot]);
    const float narrowed = sizeof(Value) == sizeof(float) ? static_cast<float>(value)
                                                          : round_to_float(value, narrowing);
    keys[slot] = number_key(narrowed) | (value == missing ? kMissingNumberKey : 0);
  }
}

void UsedColumns::read_keys(const Matrix& matrix, size_t row, uint32_t* keys) const {
  if (matrix.sparse()) {
    std::ranges::copy(absent_value(matrix) == 0 ? zero_keys_ : missing_keys_, keys);
    for_each_entry(matrix, row, [&](size_t slot, size_t entry) {
      keys[slot] = key(slot, narrow(slot, matrix.read(matrix.values, entry)));
    });
    return;
  }
  size_t slot = 0;
  if (matrix.layout == Matrix::Layout::array && matrix.values.type == ValueType::f32) {
    read_array_keys<float>(matrix, row, keys);
    slot = first_category_;
  } else if (matrix.layout == Matrix::Layout::array && matrix.values.type == ValueType::f64) {
    read_array_keys<double>(matrix, row, keys);
    slot = first_category_;
  }
  for (; slot < size(); ++slot) {
    keys[slot] = key(slot, narrow(slot, matrix.read(matrix.column(features_[slot]), row)));
  }
}

}  // namespace hornbeam
