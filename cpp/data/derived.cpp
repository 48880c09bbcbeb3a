#include "data/derived.h"

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <cmath>
#include <limits>

#include "base/error.h"
#include "base/parallel.h"
#include "base/random.h"

namespace hornbeam {
namespace {

constexpr size_t kDerivedRows = 512;
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

template <class T>
using Block = std::array<T, kDerivedRows>;

struct Rows {
  size_t first;
  size_t size;
};

void read_block(const Matrix& matrix, uint32_t column, Rows rows, Block<double>& out) {
  const Strided source = matrix.column(column);
  with_type(source.type, [&]<class T>(T) {
    for (size_t row = 0; row < rows.size; ++row) {
      out[row] = static_cast<double>(source.at<T>(rows.first + row));
    }
  });
}

// Saved models hold these hashes, so they must never change.
void hash_block(const Matrix& matrix, std::span<const uint32_t> columns, Rows rows,
                Block<uint64_t>& levels) {
  constexpr Random kHash;
  Block<double> values;
  std::fill_n(levels.begin(), rows.size, 0);
  for (const uint32_t column : columns) {
    read_block(matrix, column, rows, values);
    for (size_t row = 0; row < rows.size; ++row) {
      const float value = static_cast<float>(values[row]) + 0.F;  // -0 becomes 0
      const uint32_t bits = std::isnan(value) ? UINT32_MAX : std::bit_cast<uint32_t>(value);
      levels[row] = kHash.bits(levels[row] ^ bits);
    }
  }
  for (size_t row = 0; row < rows.size; ++row) levels[row] |= 1;
}

double calendar_part(DerivedKind kind, double seconds) {
  namespace chrono = std::chrono;
  constexpr double kDay = 86400;
  constexpr double kMostDays = 1e7;  // within the years that std::chrono can name
  const double whole_days = std::floor(seconds / kDay);
  if (!(std::abs(whole_days) < kMostDays)) return kNaN;
  if (kind == DerivedKind::time_of_day) return (seconds - whole_days * kDay) / 3600;
  const chrono::sys_days day{chrono::days{static_cast<int>(whole_days)}};
  if (kind == DerivedKind::weekday) return chrono::weekday{day}.iso_encoding();
  const chrono::year_month_day date{day};
  if (kind == DerivedKind::day_of_month) return static_cast<unsigned>(date.day());
  return static_cast<double>((day - chrono::sys_days{date.year() / 1 / 1}).count() + 1);
}

// `out` is the block's place in the step's first column.
void look_up(const Derivation& step, const Matrix& matrix, Rows rows, float* out) {
  Block<uint64_t> places;
  hash_block(matrix, step.sources, rows, places);
  for (size_t row = 0; row < rows.size; ++row) {
    places[row] = step.index.find(places[row]) * step.width;
  }
  for (size_t column = 0; column < step.width; ++column, out += matrix.n_rows) {
    for (size_t row = 0; row < rows.size; ++row) out[row] = step.table[places[row] + column];
  }
}

void compute(const Derivation& step, const Matrix& matrix, Rows rows, float* out) {
  Block<double> first;
  Block<double> second;
  read_block(matrix, step.sources[0], rows, first);
  if (step.sources.size() > 1) read_block(matrix, step.sources[1], rows, second);
  const auto fill = [&](const auto& formula) {
    for (size_t row = 0; row < rows.size; ++row) out[row] = static_cast<float>(formula(row));
  };
  if (step.kind == DerivedKind::sum) {
    fill([&](size_t row) { return first[row] + step.constant * second[row]; });
  } else if (step.kind == DerivedKind::ratio) {
    fill([&](size_t row) { return first[row] / (second[row] + 0.); });  // -0 becomes 0
  } else {
    fill([&](size_t row) { return calendar_part(step.kind, first[row] + step.constant); });
  }
}

void check_sources(std::span<const uint32_t> sources, size_t n_columns) {
  require(!sources.empty() && std::ranges::max(sources) < n_columns,
          "A derived column's sources are not among the model's columns.");
}

}  // namespace

size_t LevelIndex::place_of(uint64_t level) const {
  const size_t mask = slots_.size() - 1;
  size_t place = (level >> 1) & mask;
  while (slots_[place].level != level && slots_[place].level != 0) place = (place + 1) & mask;
  return place;
}

uint32_t LevelIndex::find(uint64_t level) const {
  const Slot& slot = slots_[place_of(level)];
  return slot.level == 0 ? static_cast<uint32_t>(levels_.size()) : slot.number;
}

uint32_t LevelIndex::add(uint64_t level) {
  Slot& slot = slots_[place_of(level)];
  if (slot.level != 0) return slot.number;
  const auto number = static_cast<uint32_t>(levels_.size());
  slot = {level, number};
  levels_.push_back(level);
  if (3 * levels_.size() > slots_.size()) {
    slots_.assign(2 * slots_.size(), {});
    for (uint32_t kept = 0; kept <= number; ++kept) {
      slots_[place_of(levels_[kept])] = {levels_[kept], kept};
    }
  }
  return number;
}

LevelIndex number_levels(const Matrix& matrix, std::span<const uint32_t> columns,
                         int32_t* numbers) {
  require(is_plain(matrix), "Levels are numbered in dense tables only.");
  check_sources(columns, matrix.n_columns);
  LevelIndex index;
  Block<uint64_t> levels;
  for (size_t first = 0; first < matrix.n_rows; first += kDerivedRows) {
    check_interrupt();
    const Rows rows{first, std::min(kDerivedRows, matrix.n_rows - first)};
    hash_block(matrix, columns, rows, levels);
    for (size_t row = 0; row < rows.size; ++row) {
      numbers[first + row] = static_cast<int32_t>(index.add(levels[row]));
    }
  }
  return index;
}

void Deriver::add(Derivation step) {
  check_sources(step.sources, n_inputs_);
  if (step.kind == DerivedKind::lookup) {
    require(step.width > 0 && !step.table.empty() &&
                step.table.size() == step.index.levels().size() * step.width,
            "A derived column's table does not match its levels.");
    step.table.resize(step.table.size() + step.width);  // zeros, for unknown levels
  } else {
    const bool of_two = step.kind == DerivedKind::sum || step.kind == DerivedKind::ratio;
    require(step.sources.size() == (of_two ? 2 : 1) && step.width == 1,
            "A derived column has the wrong number of sources.");
  }
  width_ += step.width;
  steps_.push_back(std::move(step));
}

void Deriver::derive(const Matrix& matrix, float* out) const {
  require(is_plain(matrix) && matrix.n_columns == n_inputs_, "The model has ", n_inputs_,
          " columns, but the data has ", matrix.n_columns, ".");
  // A step takes many blocks in a row, while its table is in the cache.
  parallel_ranges(matrix.n_rows, 8 * kDerivedRows,
                  [&](size_t begin, size_t end, size_t /*thread*/) {
                    float* column = out;
                    for (const Derivation& step : steps_) {
                      for (size_t first = begin; first < end; first += kDerivedRows) {
                        const Rows rows{first, std::min(kDerivedRows, end - first)};
                        (step.kind == DerivedKind::lookup ? look_up : compute)(step, matrix, rows,
                                                                               column + first);
                      }
                      column += step.width * matrix.n_rows;
                    }
                  });
}

bool is_plain(const Matrix& matrix) { return !matrix.sparse() && std::isnan(matrix.missing); }

Matrix with_columns(const Matrix& matrix, const float* derived, size_t width) {
  Matrix wide;
  wide.layout = Matrix::Layout::columns;
  wide.n_rows = matrix.n_rows;
  wide.n_columns = matrix.n_columns + width;
  wide.columns.reserve(wide.n_columns);
  for (size_t column = 0; column < matrix.n_columns; ++column) {
    wide.columns.push_back(matrix.column(column));
  }
  for (size_t column = 0; column < width; ++column) {
    const float* values = derived + column * matrix.n_rows;
    wide.columns.push_back(
        {reinterpret_cast<const std::byte*>(values), sizeof(float), ValueType::f32});
  }
  return wide;
}

Matrix plain_copy(const Matrix& matrix, std::vector<double>& storage) {
  const bool sparse = matrix.sparse();
  storage.assign(matrix.n_rows * matrix.n_columns, matrix.missing == 0 ? kNaN : 0);
  for (size_t row = 0; row < matrix.n_rows; ++row) {
    double* values = &storage[row * matrix.n_columns];
    for (size_t column = 0; column < matrix.n_columns && !sparse; ++column) {
      values[column] = matrix.read(matrix.column(column), row);
    }
    if (!sparse) continue;
    for (int64_t entry = matrix.row_offsets[row]; entry < matrix.row_offsets[row + 1]; ++entry) {
      const auto place = static_cast<size_t>(entry);
      values[matrix.entry_columns[place]] = matrix.read(matrix.values, place);
    }
  }
  Matrix dense;
  dense.n_rows = matrix.n_rows;
  dense.n_columns = matrix.n_columns;
  dense.values = {reinterpret_cast<const std::byte*>(storage.data()),
                  static_cast<ptrdiff_t>(matrix.n_columns * sizeof(double)), ValueType::f64};
  dense.column_stride = sizeof(double);
  return dense;
}

}  // namespace hornbeam
