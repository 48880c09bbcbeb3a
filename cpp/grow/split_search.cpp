#include "grow/split_search.h"

#include <algorithm>

#include "grow/histogram.h"

namespace hornbeam {

ColumnSums SplitSearch::in_histogram(uint32_t column) const {
  return {.sums = &node_.histogram[context_.planes.first_cell[column]],
          .stride = histogram_stride(context_.planes),
          .n_cuts = context_.dataset.n_bins(column) - size_t{1}};
}

Sums SplitSearch::missing_sums(uint32_t column, const ColumnSums& sums) const {
  if (sums.bin(sums.n_cuts) != context_.dataset.cuts().missing_bin(column) ||
      weight_up_to(sums, sums.n_cuts - 1) == weight_up_to(sums, sums.n_cuts)) {
    return {};
  }
  Sums missing(node_.totals.size());
  for (size_t channel = 0; channel < missing.size(); ++channel) {
    missing[channel] = sum_in_bin(sums, channel, sums.n_cuts);
  }
  return missing;
}

bool SplitSearch::accept(uint32_t column, const Candidates& candidates, ScanResult result) {
  if (result.index == ScanResult::kNone || !best_.beaten_by(result.score, priority(column))) {
    return false;
  }
  best_.score = result.score;
  best_.priority = priority(column);
  best_.column = column;
  best_.categories_right.clear();
  if (best_.left.size() != node_.totals.size()) best_.left = Sums(node_.totals.size());
  for (size_t channel = 0; channel < best_.left.size(); ++channel) {
    best_.left[channel] = candidates.sums[channel * candidates.stride + result.index] +
                          (candidates.extra ? candidates.extra[channel] : 0);
  }
  return true;
}

void SplitSearch::send_missing_to_heavier_side() {
  const Statistics& statistics = context_.statistics;
  best_.missing_left =
      2 * statistics.weight_of(best_.left.data()) > statistics.weight_of(sums_.totals);
}

void SplitSearch::accept_cut(uint32_t column, const ColumnSums& sums, const Sums& missing,
                             bool missing_left, ScanResult result) {
  const Candidates candidates{sums.sums, sums.stride, 0, missing_left ? missing.data() : nullptr};
  if (!accept(column, candidates, result)) return;
  const double left_weight = weight_up_to(sums, result.index);
  size_t next = result.index + 1;
  while (next < sums.n_cuts && weight_up_to(sums, next) == left_weight) ++next;
  best_.n_left = left_weight == 0 ? 0 : sums.bin(result.index) + 1;
  best_.first_right = sums.bin(next);
  best_.missing_left = missing_left;
  best_.saw_missing = !missing.empty();
  if (missing.empty()) return send_missing_to_heavier_side();
  // No threshold has every value to its left, since infinity is a value too.
  if (next == sums.n_cuts) {
    swap_sides();
    best_.n_left = 0;
    best_.missing_left = true;
  }
}

void SplitSearch::consider_missing_left(uint32_t column, const ColumnSums& sums,
                                        const Sums& missing) {
  if (missing.empty()) return;
  const int direction = context_.direction(column);
  accept_cut(column, sums, missing, true,
             scan({sums.sums, sums.stride, sums.n_cuts - 1, missing.data(), direction}));
  if (direction == 0) return;
  // Missing values have no order, so they may be split off to either side.
  const size_t last = sums.n_cuts - 1;
  ScanResult alone = scan({sums.sums + last, sums.stride, 1, nullptr, -direction});
  if (alone.index != ScanResult::kNone) alone.index = last;
  accept_cut(column, sums, missing, false, alone);
}

void SplitSearch::consider(uint32_t column, const ColumnSums& sums) {
  if (sums.n_cuts == 0) return;
  if (context_.dataset.cuts().categorical(column)) return consider_categories(column, sums);
  const Sums missing = missing_sums(column, sums);
  accept_cut(column, sums, missing, false,
             scan({sums.sums, sums.stride, sums.n_cuts, nullptr, context_.direction(column)}));
  consider_missing_left(column, sums, missing);
}

void SplitSearch::consider_numeric_run(ColumnRun run) {
  const std::vector<size_t>& first_cell = context_.planes.first_cell;
  const size_t first = first_cell[run.begin];
  ScanResult result = scan(
      {&node_.histogram[first], histogram_stride(context_.planes), first_cell[run.end] - first});
  if (result.index == ScanResult::kNone) return;
  const size_t* after =
      std::upper_bound(&first_cell[run.begin], &first_cell[run.end], first + result.index);
  const auto column = static_cast<uint32_t>(after - first_cell.data() - 1);
  result.index -= first_cell[column] - first;
  const ColumnSums sums = in_histogram(column);
  accept_cut(column, sums, missing_sums(column, sums), false, result);
}

void SplitSearch::consider(ColumnRun run) {
  const auto& special = context_.special_columns;
  uint32_t begin = run.begin;
  const auto first = std::ranges::lower_bound(special, run.begin);
  const std::span own(first, std::lower_bound(first, special.end(), run.end));
  const auto scanned_alone = [&](uint32_t column) {
    return context_.dataset.cuts().categorical(column) || context_.direction(column) != 0;
  };
  for (const uint32_t column : own) {
    if (!scanned_alone(column)) continue;
    if (begin < column) consider_numeric_run({begin, column});
    begin = column + 1;
  }
  if (begin < run.end) consider_numeric_run({begin, run.end});
  for (const uint32_t column : own) {
    const ColumnSums sums = in_histogram(column);
    if (scanned_alone(column)) {
      consider(column, sums);
    } else {
      consider_missing_left(column, sums, missing_sums(column, sums));
    }
  }
}

}  // namespace hornbeam
