// The columns that a forest splits on, and how their values become floats and keys.
//
// Each gets a slot: numbers first, then categories, then fine numbers. A fine column has thresholds
// that float32 can't hold, such as timestamps, so its values are replaced by their rank among them.
// From there on, comparing floats gives exactly the forest's answers.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "data/matrix.h"
#include "data/ranker.h"
#include "infer/keys.h"
#include "model/forest.h"

namespace hornbeam {

// Features in ascending order with consecutive slots, in a bit and a half for each feature.
class SlotIndex {
 public:
  explicit SlotIndex(size_t n_features) : members_((n_features / 64) + 1) {}

  void insert(size_t feature) { members_[feature / 64] |= uint64_t{1} << (feature % 64); }
  void remove(const SlotIndex& others);
  // Appends the members to `features`. Their positions there are their slots.
  void assign_slots(std::vector<uint32_t>& features);

  bool contains(size_t feature) const {
    return ((members_[feature / 64] >> (feature % 64)) & 1) != 0;
  }
  uint32_t slot(size_t feature) const {
    const uint64_t earlier = members_[feature / 64] & ((uint64_t{1} << (feature % 64)) - 1);
    return first_slots_[feature / 64] + static_cast<uint32_t>(std::popcount(earlier));
  }

 private:
  std::vector<uint64_t> members_;
  std::vector<uint32_t> first_slots_;
};

class UsedColumns {
 public:
  explicit UsedColumns(const ForestView& forest);

  size_t size() const { return features_.size(); }
  uint32_t feature(size_t slot) const { return features_[slot]; }
  bool is_categorical(size_t slot) const { return slot >= first_category_ && slot < first_fine_; }
  // For a categorical slot: one more than the largest code in its sets.
  float unlisted_code(size_t slot) const { return unlisted_codes_[slot - first_category_]; }
  size_t n_code_keys(size_t slot) const { return key(slot, unlisted_code(slot)) + size_t{1}; }

  uint32_t slot_of(const ForestView& forest, size_t node) const {
    const auto feature = static_cast<size_t>(forest.feature[node]);
    if ((forest.flags[node] & kCategorical) != 0) return categories_.slot(feature);
    return numbers_.contains(feature) ? numbers_.slot(feature) : fine_numbers_.slot(feature);
  }

  // What a numeric slot's floats are compared with, in place of `threshold`.
  float narrow_threshold(size_t slot, double threshold) const {
    return slot < first_fine_ ? round_up_to_float(threshold) : narrow(slot, threshold);
  }
  float narrow(size_t slot, double value) const;
  uint32_t key(size_t slot, float value) const {
    return is_categorical(slot) ? code_key(value, unlisted_code(slot)) : number_key(value);
  }

  // Like read_tile, for the slots in [first_slot, end_slot). `scratch` has room for `stride`.
  void read_floats(const Matrix& dense, size_t first_row, size_t n_rows, size_t first_slot,
                   size_t end_slot, float* tile, size_t stride, double* scratch) const;

  // The keys of a slot's floats. Both have room for n rounded up to 16.
  void write_keys(size_t slot, const float* values, size_t n, uint32_t* keys) const;

  // The key of every slot, for one row of any matrix.
  void read_keys(const Matrix& matrix, size_t row, uint32_t* keys) const;

  // What an absent entry of a sparse matrix stands for.
  double absent_value(const Matrix& sparse) const;

  // Calls visit(slot, entry) for a sparse row's entries in used columns.
  template <class Visit>
  void for_each_entry(const Matrix& sparse, size_t row, const Visit& visit) const {
    const auto end = static_cast<size_t>(sparse.row_offsets[row + 1]);
    const bool only_numbers = first_category_ == size();
    for (auto entry = static_cast<size_t>(sparse.row_offsets[row]); entry < end; ++entry) {
      const auto feature = static_cast<size_t>(sparse.entry_columns[entry]);
      if (numbers_.contains(feature)) visit(numbers_.slot(feature), entry);
      if (only_numbers) continue;
      if (categories_.contains(feature)) visit(categories_.slot(feature), entry);
      if (fine_numbers_.contains(feature)) visit(fine_numbers_.slot(feature), entry);
    }
  }

 private:
  struct FineColumn {
    std::vector<double> thresholds;
    Ranker ranker;
  };

  void gather_limits(const ForestView& forest);
  template <class Value>
  void read_array_keys(const Matrix& array, size_t row, uint32_t* keys) const;

  Narrowing narrowing_;
  bool absent_is_missing_;
  SlotIndex numbers_;
  SlotIndex categories_;
  SlotIndex fine_numbers_;
  std::vector<uint32_t> features_;
  size_t first_category_ = 0;
  size_t first_fine_ = 0;
  std::vector<float> unlisted_codes_;
  std::vector<FineColumn> fine_columns_;
  std::vector<uint32_t> zero_keys_;
  std::vector<uint32_t> missing_keys_;
};

}  // namespace hornbeam
