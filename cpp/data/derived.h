// Columns that a model computes from the user's before its trees see them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "data/matrix.h"

namespace hornbeam {

// Numbers the distinct levels of some columns in the order in which they are added. A level is a
// 64-bit hash of the columns' values, rounded to float32 so that both float types agree.
class LevelIndex {
 public:
  // The level's number, which is new if the level is.
  uint32_t add(uint64_t level);
  // The level's number, or the count of levels if it is unknown.
  uint32_t find(uint64_t level) const;
  const std::vector<uint64_t>& levels() const { return levels_; }

 private:
  struct Slot {
    uint64_t level = 0;  // 0 marks an empty slot; no hash is 0
    uint32_t number = 0;
  };

  size_t place_of(uint64_t level) const;

  std::vector<Slot> slots_{16};
  std::vector<uint64_t> levels_;
};

// Writes each row's level in `columns` to `numbers`.
LevelIndex number_levels(const Matrix& matrix, std::span<const uint32_t> columns, int32_t* numbers);

enum class DerivedKind : uint8_t {
  lookup,  // the row of `table` for the sources' level, or zeros if it is unknown
  sum,     // first + constant * second
  ratio,   // first / second, and missing where that is 0 / 0
  // Parts of the time that is first + constant seconds after 1970 began, in UTC.
  time_of_day,
  weekday,
  day_of_month,
  day_of_year,
};

struct Derivation {
  DerivedKind kind = DerivedKind::lookup;
  std::vector<uint32_t> sources;
  double constant = 0;
  size_t width = 1;  // the columns that it adds
  LevelIndex index;
  std::vector<float> table;  // [level][width]
};

class Deriver {
 public:
  explicit Deriver(size_t n_inputs) : n_inputs_(n_inputs) {}

  // Checks the step, which may have come from a file.
  void add(Derivation step);
  size_t width() const { return width_; }

  // `out` is [derived column][row].
  void derive(const Matrix& matrix, float* out) const;

 private:
  size_t n_inputs_;
  size_t width_ = 0;
  std::vector<Derivation> steps_;
};

// Whether the matrix is dense, with NaN as its only missing value. All of the above need that.
bool is_plain(const Matrix& matrix);

// Any matrix as a plain one, whose values are kept in `storage`.
Matrix plain_copy(const Matrix& matrix, std::vector<double>& storage);

// A plain matrix's columns, followed by `width` more from `derived`, which is [column][row].
Matrix with_columns(const Matrix& matrix, const float* derived, size_t width);

}  // namespace hornbeam
