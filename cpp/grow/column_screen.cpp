#include "grow/column_screen.h"

#include <algorithm>
#include <numeric>

#include "simd/dispatch.h"

namespace hornbeam {
namespace {

// Vector additions for one column and channel, above which ordering the bins is quicker.
constexpr size_t kMostAdditions = 200;
constexpr size_t kCandidatesPerScan = 512;

}  // namespace

bool ColumnScreen::pays(size_t n_rows, size_t n_columns) const {
  const Statistics& statistics = context_.statistics;
  const size_t n_terms = n_rows * (statistics.n_values() + (statistics.counts_rows ? 1 : 0));
  const size_t n_vectors = divide_up(n_rows, kernels<ScreenKernels>().lanes);
  return n_columns > 2 && n_terms * n_vectors <= kMostAdditions * statistics.n_channels &&
         n_rows <= kCandidatesPerScan / 4;
}

void ColumnScreen::list_terms(const Node& node, const DirectSums& direct) {
  const Statistics& statistics = context_.statistics;
  const auto rows = direct.rows();
  const size_t n_values = statistics.n_values();
  Term* terms = terms_.reserve(rows.size() * (n_values + 1));
  // Each channel's start, until its terms have been placed.
  ends_.assign(node.channels.size() + 1, 0);
  if (statistics.classes.empty()) {
    std::fill_n(ends_.begin() + 1, n_values, rows.size());
  } else {
    for (size_t index = 0; index < rows.size(); ++index) ++ends_[direct.first_place(index) + 1];
  }
  std::partial_sum(ends_.begin(), ends_.end(), ends_.begin());
  for (size_t index = 0; index < rows.size(); ++index) {
    size_t* ends = &ends_[direct.first_place(index)];
    for (size_t value = 0; value < n_values; ++value) {
      terms[ends[value]++] = {index, direct.values()[index * n_values + value]};
    }
    if (statistics.counts_rows) terms[ends_[node.channels.size() - 1]++] = {index, 1};
  }
}

void ColumnScreen::add_blocks(uint32_t column, const DirectSums& direct) {
  const auto rows = direct.rows();
  const Dataset& dataset = context_.dataset;
  uint32_t* bins = &bins_[column_of_block_.size() * rows.size()];
  direct.gather(column, bins);
  column_of_block_.push_back(column);
  if (!dataset.column(column).has_missing) return;
  const uint32_t missing = dataset.cuts().missing_bin(column);
  if (std::find(bins, bins + rows.size(), missing) == bins + rows.size()) return;
  std::transform(bins, bins + rows.size(), bins + rows.size(),
                 [=](uint32_t bin) { return bin == missing ? 0 : bin + 1; });
  column_of_block_.push_back(column);
}

// Ascending columns need only be rotated, and perhaps reversed.
void ColumnScreen::sort_priorities() {
  std::ranges::rotate(priorities_, std::ranges::min_element(priorities_));
  if (std::ranges::is_sorted(priorities_)) return;
  std::reverse(priorities_.begin() + 1, priorities_.end());
  if (!std::ranges::is_sorted(priorities_)) std::ranges::sort(priorities_);
}

std::span<const uint32_t> ColumnScreen::shortlist(const Node& node, const DirectSums& direct,
                                                  std::span<const uint32_t> columns, double bar) {
  const auto rows = direct.rows();
  if (!pays(rows.size(), columns.size())) return columns;
  const Dataset& dataset = context_.dataset;
  shortlist_.clear();
  priorities_.clear();
  const TieOrder ties = context_.tie_order(node);
  for (const uint32_t column : columns) {
    if (dataset.column(column).sparse() || dataset.cuts().categorical(column) ||
        context_.direction(column) != 0) {
      shortlist_.push_back(column);
    } else {
      priorities_.push_back(ties.priority(column));
    }
  }
  if (priorities_.empty()) return columns;
  sort_priorities();
  if (rows.size() == 2) {  // there is one way to split them, so the first column that can wins
    uint32_t* bins = bins_.reserve(2);
    for (const uint32_t priority : priorities_) {
      const uint32_t column = ties.column(priority);
      direct.gather(column, bins);
      if (bins[0] == bins[1]) continue;
      shortlist_.push_back(column);
      break;
    }
    return shortlist_;
  }
  list_terms(node, direct);

  const size_t n_channels = context_.statistics.n_channels;
  const size_t stride = round_up(kCandidatesPerScan + 2 * rows.size(), 8) + 8;
  const auto* bins = reinterpret_cast<const int32_t*>(bins_.reserve(stride));
  double* keys = keys_.reserve(stride);
  double* sums = sums_.reserve(stride * n_channels);
  uint32_t winner = Split::kNoColumn;
  for (auto next = priorities_.begin(); next != priorities_.end();) {
    column_of_block_.clear();
    while (next != priorities_.end() &&
           column_of_block_.size() * rows.size() < kCandidatesPerScan) {
      add_blocks(ties.column(*next++), direct);
    }
    const size_t n_blocks = column_of_block_.size();
    kernels<ScreenKernels>().sum_below({bins, n_blocks, rows.size(), keys}, terms_.data(),
                                       ends_.data(), node.sums(), sums, stride);
    const ScanResult result = context_.scanner.scan(context_.rule, node.sums(),
                                                    {sums, stride, n_blocks * rows.size()}, bar);
    if (result.index != ScanResult::kNone && (winner == Split::kNoColumn || result.score > bar)) {
      winner = column_of_block_[result.index / rows.size()];
      bar = result.score;
    }
  }
  if (winner != Split::kNoColumn) shortlist_.push_back(winner);
  return shortlist_;
}

}  // namespace hornbeam
