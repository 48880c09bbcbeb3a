// Rows grouped into queries. A "place" is a row's position once the rows are grouped.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "base/parallel.h"
#include "base/score_sort.h"
#include "objective/objective.h"

namespace hornbeam {

struct Query {
  size_t index;
  size_t first;  // its first place
  size_t size;
};

// Orders the rows of one query at a time.
class QuerySorter {
 public:
  // Room for a query's scores.
  double* scores(size_t n) { return scores_.reserve(n); }
  const double* scores() const { return scores_.data(); }

  // The indices of those scores, from the highest down. Ties keep their order.
  std::span<const uint32_t> sort(size_t n);

 private:
  Buffer<double> scores_;
  Buffer<Scored> items_;
  Buffer<uint32_t> order_;
};

// Without query ids, all the rows are one query. Empty queries are left out.
class Queries {
 public:
  explicit Queries(const Targets& targets);

  size_t size() const { return offsets_.size() - 1; }
  size_t longest() const { return longest_; }
  size_t row(size_t place) const { return rows_.empty() ? place : rows_[place]; }
  std::span<const double> weights() const { return weights_; }  // of queries; empty if all are 1

  // Calls visit(query, thread) in parallel.
  void each(Callback<Query, size_t> visit);

  // Inside `each`: sorts a query by values[row]. The sorter keeps them in the query's own order.
  std::span<const uint32_t> sort(Query query, std::span<const double> values, size_t thread);
  const double* sorted_values(size_t thread) const { return sorters_[thread].scores(); }

  // For each place, its label's position among the distinct labels of its query, from 0 up.
  Buffer<uint32_t> grades(std::span<const double> labels);

 private:
  std::span<const int64_t> rows_;
  std::vector<size_t> offsets_{0};
  std::vector<size_t> task_starts_{0};
  std::vector<double> weights_;
  size_t longest_ = 0;
  std::vector<QuerySorter> sorters_;
};

// 1 / log2(rank + 1), from rank 1.
std::vector<double> rank_discounts(size_t n);

// For each place, its gain over the best DCG of its query's first `top` ranks, or 0 if that is 0.
Buffer<double> relative_gains(Queries& queries, std::span<const double> labels, bool exponential,
                              size_t top);

}  // namespace hornbeam
