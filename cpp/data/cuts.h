#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/collective.h"
#include "data/batches.h"
#include "data/sketch.h"

namespace hornbeam {

// Each column's bins: those of its values or categories in order, then one for missing values.
class Cuts {
 public:
  struct Source {
    bool distributed = false;  // other workers hold the same cuts, and will exchange histograms
    bool sparse = false;
  };

  explicit Cuts(Source source) : source_(source) {}

  void add_numeric(std::span<const Bucket> bins, bool has_missing);
  void add_categorical(size_t n_categories);

  size_t n_columns() const { return columns_.size(); }
  const Source& source() const { return source_; }
  bool categorical(size_t column) const { return columns_[column].categorical; }
  bool has_missing(size_t column) const { return columns_[column].has_missing; }
  // Whether each bin held a single value.
  bool exact(size_t column) const { return columns_[column].exact; }
  // Also the number of the column's other bins.
  uint32_t missing_bin(size_t column) const { return columns_[column].missing_bin; }
  uint32_t bin_of(size_t column, double value) const;

  // For numeric columns: the least and greatest value seen in each bin, and what lies between.
  std::span<const double> lows(size_t column) const { return part(lows_, column); }
  std::span<const double> highs(size_t column) const { return part(highs_, column); }
  std::span<const double> thresholds(size_t column) const {
    return part(thresholds_, column).first(missing_bin(column) - 1);
  }

 private:
  struct Column {
    size_t offset;
    uint32_t missing_bin;
    bool categorical;
    bool has_missing;
    bool exact;
  };

  std::span<const double> part(const std::vector<double>& values, size_t column) const {
    return std::span(values).subspan(columns_[column].offset, missing_bin(column));
  }

  Source source_;
  std::vector<Column> columns_;
  std::vector<double> lows_;
  std::vector<double> highs_;
  std::vector<double> thresholds_;
};

// Sketches every numeric column. With max_bin 0, each distinct value gets a bin. `n_categories`
// is empty, or has 0 for each numeric column.
Cuts find_cuts(const Batches& batches, size_t max_bin, std::span<const uint32_t> n_categories,
               const Collective& collective = Collective::local());

// A t with low < t <= high, midway between them, and a float whenever that separates them too.
double threshold_between(double low, double high);

inline uint32_t bin_of_category(double value, uint32_t n_categories) {
  if (!(value >= 0 && value < n_categories)) return n_categories;
  const auto code = static_cast<uint32_t>(value);
  return code == value ? code : n_categories;
}

}  // namespace hornbeam
