#include "objective/ranking/queries.h"

#include <algorithm>
#include <cfloat>
#include <numbers>

#include "base/error.h"
#include "objective/ranking/rank_kernels.h"
#include "simd/elementary.h"

namespace hornbeam {

std::span<const uint32_t> QuerySorter::sort(size_t n) {
  uint32_t* order = order_.reserve(n);
  if (n <= RankKernels::kShortQuery) {
    kernels<RankKernels>().sort_short(scores_.data(), n, order);
  } else {
    Scored* items = items_.reserve(2 * n);
    for (size_t i = 0; i < n; ++i) items[i] = {descending_key(scores_[i]), static_cast<int64_t>(i)};
    sort_scored({items, n}, items + n);
    for (size_t i = 0; i < n; ++i) order[i] = static_cast<uint32_t>(items[i].payload);
  }
  return {order, n};
}

Queries::Queries(const Targets& targets) : rows_(targets.query_rows) {
  constexpr size_t kTaskRows = 512;
  require(
      !targets.query_offsets.empty() || !targets.collective->distributed() || targets.n_rows == 0,
      "Ranking on several workers needs query ids, with each query on one worker.");
  const int64_t all_rows[] = {static_cast<int64_t>(targets.n_rows)};
  for (const size_t end : targets.query_offsets.empty() ? all_rows : targets.query_offsets) {
    const size_t first = offsets_.back();
    if (end == first) continue;
    offsets_.push_back(end);
    longest_ = std::max(longest_, end - first);
    if (end - offsets_[task_starts_.back()] >= kTaskRows || end == targets.n_rows) {
      task_starts_.push_back(size());
    }
    if (targets.weights.uniform()) continue;
    weights_.push_back(targets.weights[row(first)]);
    for (size_t place = first; place < end; ++place) {
      require(targets.weights[row(place)] == weights_.back(),
              "Ranking weighs whole queries, but rows ", row(first), " and ", row(place),
              " are in one query and have different weights. Give one weight for each query.");
    }
  }
}

void Queries::each(Callback<Query, size_t> visit) {
  sorters_.resize(std::max(sorters_.size(), team_size()));
  parallel_for(task_starts_.size() - 1, [&](size_t task, size_t thread) {
    for (size_t index = task_starts_[task]; index < task_starts_[task + 1]; ++index) {
      visit({index, offsets_[index], offsets_[index + 1] - offsets_[index]}, thread);
    }
  });
}

std::span<const uint32_t> Queries::sort(Query query, std::span<const double> values,
                                        size_t thread) {
  double* scores = sorters_[thread].scores(query.size);
  const auto finite = [](double value) { return std::min(DBL_MAX, std::max(-DBL_MAX, value)); };
  if (rows_.empty()) {
    std::ranges::transform(values.subspan(query.first, query.size), scores, finite);
  } else {
    for (size_t i = 0; i < query.size; ++i) scores[i] = finite(values[rows_[query.first + i]]);
  }
  return sorters_[thread].sort(query.size);
}

Buffer<uint32_t> Queries::grades(std::span<const double> labels) {
  Buffer<uint32_t> result(labels.size());
  each([&](Query query, size_t thread) {
    const std::span<const uint32_t> order = sort(query, labels, thread);
    const double* own = sorted_values(thread);
    uint32_t grade = 0;
    for (size_t rank = query.size; rank-- > 0;) {
      result[query.first + order[rank]] = grade;
      grade += rank > 0 && own[order[rank - 1]] != own[order[rank]] ? 1 : 0;
    }
  });
  return result;
}

std::vector<double> rank_discounts(size_t n) {
  std::vector<double> discounts(n);
  for (size_t rank = 0; rank < n; ++rank) discounts[rank] = static_cast<double>(rank + 2);
  apply(Elementary::log, discounts.data(), n, discounts.data());
  for (double& discount : discounts) discount = std::numbers::ln2 / discount;
  return discounts;
}

Buffer<double> relative_gains(Queries& queries, std::span<const double> labels, bool exponential,
                              size_t top) {
  const std::vector<double> discounts = rank_discounts(std::min(top, queries.longest()));
  Buffer<double> result(labels.size());
  queries.each([&](Query query, size_t thread) {
    const std::span<const uint32_t> order = queries.sort(query, labels, thread);
    const double* own = queries.sorted_values(thread);
    const double best = own[order[0]];
    const std::span<double> gains(&result[query.first], query.size);
    for (size_t i = 0; i < query.size; ++i) {
      // Only ratios matter, so very large labels are moved down to where 2^label is finite.
      const double exponent = best > 900 ? std::max(own[i] - best + 900, 0.0) : own[i];
      gains[i] = exponential ? exponent * std::numbers::ln2 : own[i];
    }
    if (exponential) apply(Elementary::expm1, gains.data(), query.size, gains.data());
    double ideal = 0;
    for (size_t rank = 0; rank < std::min(top, query.size); ++rank) {
      ideal += gains[order[rank]] * discounts[rank];
    }
    for (double& gain : gains) gain = ideal > 0 ? gain / ideal : 0;
  });
  return result;
}

}  // namespace hornbeam
