#include "objective/ranking/query_metrics.h"

#include <algorithm>
#include <cmath>

#include "base/exact_sum.h"
#include "objective/metrics/curve.h"
#include "objective/ranking/queries.h"

namespace hornbeam {
namespace {

// A query, and the order of its scores.
struct Ranking : Query {
  std::span<const uint32_t> order;
  const double* scores;
  size_t top;  // the ranks that count

  size_t place(size_t rank) const { return first + order[rank]; }
  double score(size_t rank) const { return scores[order[rank]]; }
};

class QueryMean : public Metric {
 public:
  QueryMean(const Targets& targets, const LossOptions& options)
      : queries_(targets),
        labels_(targets.labels),
        top_(options.top > 0 ? options.top : SIZE_MAX),
        empty_score_(options.empty_query_score),
        collective_(*targets.collective),
        scores_(queries_.size()),
        counted_(queries_.size()) {}

  double evaluate(std::span<const double> margins) final {
    queries_.each([&](Query query, size_t thread) {
      const std::span<const uint32_t> order = queries_.sort(query, margins, thread);
      const double value =
          score({query, order, queries_.sorted_values(thread), std::min(top_, query.size)});
      scores_[query.index] = std::isnan(value) ? 0 : value;
      counted_[query.index] = std::isnan(value) ? 0 : 1;
    });
    const double sum = exact_sum(scores_, queries_.weights(), collective_);
    return std::min(sum / exact_sum(counted_, queries_.weights(), collective_), 1.0);
  }

 protected:
  // NaN leaves the query out.
  virtual double score(const Ranking& ranking) const = 0;

  double label(size_t place) const { return labels_[queries_.row(place)]; }

  Queries queries_;
  std::span<const double> labels_;
  size_t top_;
  double empty_score_;

 private:
  const Collective& collective_;
  std::vector<double> scores_;
  std::vector<double> counted_;
};

class Ndcg final : public QueryMean {
 public:
  Ndcg(const Targets& targets, const LossOptions& options)
      : QueryMean(targets, options),
        gains_(relative_gains(queries_, labels_, options.exponential_gain, top_)),
        discounts_(rank_discounts(std::min(top_, queries_.longest()))) {}

 private:
  double score(const Ranking& ranking) const override {
    double sum = 0;
    for (size_t rank = 0; rank < ranking.top; ++rank) {
      sum += gains_[ranking.place(rank)] * discounts_[rank];
    }
    if (sum > 0) return sum;
    const std::span<const double> gains(&gains_[ranking.first], ranking.size);
    return std::ranges::any_of(gains, [](double gain) { return gain > 0; }) ? 0 : empty_score_;
  }

  Buffer<double> gains_;
  std::vector<double> discounts_;
};

class AveragePrecision final : public QueryMean {
 public:
  AveragePrecision(const Targets& targets, const LossOptions& options)
      : QueryMean(targets, options), n_relevant_(queries_.size()) {
    queries_.each([&](Query query, size_t /*thread*/) {
      for (size_t i = 0; i < query.size; ++i) n_relevant_[query.index] += label(query.first + i);
    });
  }

 private:
  double score(const Ranking& ranking) const override {
    double hits = 0;
    double sum = 0;
    for (size_t rank = 0; rank < ranking.top; ++rank) {
      const double relevant = label(ranking.place(rank));
      hits += relevant;
      sum += relevant * hits / static_cast<double>(rank + 1);
    }
    const double possible = std::min(n_relevant_[ranking.index], static_cast<double>(ranking.top));
    return possible > 0 ? sum / possible : empty_score_;
  }

  std::vector<double> n_relevant_;
};

class Precision final : public QueryMean {
 public:
  using QueryMean::QueryMean;

 private:
  double score(const Ranking& ranking) const override {
    double hits = 0;
    for (size_t rank = 0; rank < ranking.top; ++rank) hits += label(ranking.place(rank));
    return hits / static_cast<double>(ranking.top);
  }
};

// Counts of grades, in a Fenwick tree.
class GradeCounts {
 public:
  explicit GradeCounts(size_t n_grades) : tree_(n_grades + 1) {}

  void add(size_t grade) {
    for (size_t node = grade + 1; node < tree_.size(); node += node & -node) ++tree_[node];
  }
  size_t below(size_t grade) const {
    size_t count = 0;
    for (size_t node = grade; node > 0; node &= node - 1) count += tree_[node];
    return count;
  }

 private:
  std::vector<uint32_t> tree_;
};

class Concordance final : public QueryMean {
 public:
  Concordance(const Targets& targets, const LossOptions& options)
      : QueryMean(targets, options), grades_(queries_.grades(labels_)) {}

 private:
  double score(const Ranking& ranking) const override {
    const size_t n_grades = std::ranges::max(std::span(&grades_[ranking.first], ranking.size)) + 1;
    GradeCounts passed(n_grades);  // the rows with lower scores
    size_t twice_in_order = 0;
    for (size_t end = ranking.size, begin = end; end > 0; end = begin) {
      while (begin > 0 && ranking.score(begin - 1) == ranking.score(end - 1)) --begin;
      const auto each_tied = [&](const auto& visit) {
        for (size_t rank = begin; rank < end; ++rank) visit(grades_[ranking.place(rank)]);
      };
      // Counting before and after the tied rows join counts their own pairs once, not twice.
      each_tied([&](size_t grade) { twice_in_order += passed.below(grade); });
      each_tied([&](size_t grade) { passed.add(grade); });
      each_tied([&](size_t grade) { twice_in_order += passed.below(grade); });
    }
    size_t n_pairs = 0;
    for (size_t grade = 1; grade < n_grades; ++grade) {
      n_pairs += passed.below(grade) * (passed.below(grade + 1) - passed.below(grade));
    }
    return static_cast<double>(twice_in_order) / static_cast<double>(2 * n_pairs);
  }

  Buffer<uint32_t> grades_;
};

class PrecisionArea final : public QueryMean {
 public:
  using QueryMean::QueryMean;

 private:
  double score(const Ranking& ranking) const override {
    constexpr int64_t kUnit = int64_t{1} << 29;
    std::vector<Scored> items;
    items.reserve(2 * ranking.size);
    for (size_t rank = 0; rank < ranking.size; ++rank) {
      const uint64_t key = descending_key(ranking.score(rank));
      const auto positive = static_cast<int64_t>(label(ranking.place(rank)) * kUnit);
      items.push_back({key, positive > 0 ? positive : -kUnit});
      if (positive % kUnit != 0) items.push_back({key, positive - kUnit});
    }
    return Curve(items).precision_area();
  }
};

}  // namespace

std::unique_ptr<Metric> make_ndcg(const Targets& targets, const LossOptions& options) {
  return std::make_unique<Ndcg>(targets, options);
}

std::unique_ptr<Metric> make_average_precision(const Targets& targets, const LossOptions& options) {
  return std::make_unique<AveragePrecision>(targets, options);
}

std::unique_ptr<Metric> make_precision(const Targets& targets, const LossOptions& options) {
  return std::make_unique<Precision>(targets, options);
}

std::unique_ptr<Metric> make_concordance(const Targets& targets, const LossOptions& options) {
  return std::make_unique<Concordance>(targets, options);
}

std::unique_ptr<Metric> make_query_precision_area(const Targets& targets,
                                                  const LossOptions& options) {
  return std::make_unique<PrecisionArea>(targets, options);
}

}  // namespace hornbeam
