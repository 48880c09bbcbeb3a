#include "objective/ranking/lambdamart.h"

#include <algorithm>
#include <numbers>
#include <optional>

#include "base/exact_sum.h"
#include "base/random.h"
#include "objective/ranking/pair_list.h"
#include "objective/ranking/position_bias.h"
#include "objective/ranking/queries.h"
#include "simd/elementary.h"

namespace hornbeam {
namespace {

// One thread's scratch.
struct Workspace {
  RankArrays ranked;
  PairList pairs;
  Buffer<uint32_t> rank_of_index;
  PositionBias::Losses losses;
};

class LambdaMart final : public Objective {
 public:
  LambdaMart(SwapCost cost, const Targets& targets, const LossOptions& options)
      : cost_(cost),
        kernels_(kernels<RankKernels>().pairs_for(cost, options.unbiased)),
        targets_(targets),
        options_(options),
        queries_(targets),
        relevance_(targets.n_rows) {
    if (cost == SwapCost::ndcg) {
      const size_t top = options.sample_pairs ? SIZE_MAX : options.pairs_per_row;
      std::ranges::copy(relative_gains(queries_, targets.labels, options.exponential_gain, top),
                        relevance_.begin());
      for (const double discount : rank_discounts(queries_.longest())) {
        discounts_.push_back(static_cast<float>(discount));
      }
    } else {
      std::ranges::copy(queries_.grades(targets.labels), relevance_.begin());
    }
    if (options.sample_pairs) sort_by_label();
    if (options.unbiased) track_positions();
    rescale_weights();
  }

  size_t n_outputs() const override { return 1; }
  std::vector<double> intercept() const override { return {0}; }
  const Weights& weights() const override { return targets_.weights; }

  PairTraits derivatives(std::span<const double> margins, size_t round,
                         std::span<Pair> pairs) override {
    constexpr uint64_t kPairDraws = 0x70616972;  // keeps these draws apart from the booster's
    const Random random = Random(options_.seed).child(kPairDraws).child(round);
    workspaces_.resize(std::max(workspaces_.size(), team_size()));
    for (Workspace& work : workspaces_) {
      if (bias_) work.losses = bias_->no_losses();
    }
    queries_.each([&](Query query, size_t thread) {
      Workspace& work = workspaces_[thread];
      const std::span<const uint32_t> order = queries_.sort(query, margins, thread);
      const double* scores = queries_.sorted_values(thread);
      arrange(query, order, scores, work.ranked);
      if (bias_) bias_->set_factors(order, work.ranked);
      const bool divide_by_gap =
          options_.normalize_scores && scores[order[0]] != scores[order.back()];
      const RankSums sums = work.ranked.sums();
      if (options_.sample_pairs) {
        work.pairs.start({&kernels_, divide_by_gap, options_.unbiased, work.ranked.rows(), sums},
                         query.size);
        draw_pairs(query, order, random, work);
        work.pairs.flush();
      } else {
        sum_top_pairs(query.size, divide_by_gap, work.ranked);
      }
      if (bias_) bias_->add_losses(order, sums, work.losses);
      const auto factor = static_cast<float>(normalizer(sums.size, query.size));
      for (size_t rank = 0; rank < query.size; ++rank) {
        pairs[queries_.row(query.first + order[rank])] = {sums.gradient[rank] * factor,
                                                          sums.hessian[rank] * factor};
      }
    });
    if (bias_) update_bias(*bias_);
    return {.saturates = true};
  }

 private:
  // Weights have a mean of 1 over the queries.
  void rescale_weights() {
    const Collective& collective = *targets_.collective;
    const double total = total_weight(queries_.size(), queries_.weights(), collective);
    const double factor = total_weight(queries_.size(), {}, collective) / total;
    if (factor == 1) return;
    row_weights_.resize(targets_.n_rows);
    for (size_t row = 0; row < targets_.n_rows; ++row) {
      row_weights_[row] = targets_.weights[row] * factor;
    }
    targets_.weights = Weights(row_weights_, collective);
  }

  void sort_by_label() {
    by_label_ = Buffer<uint32_t>(targets_.n_rows);
    queries_.each([&](Query query, size_t thread) {
      std::ranges::copy(queries_.sort(query, targets_.labels, thread), &by_label_[query.first]);
    });
  }

  void track_positions() {
    double longest[] = {static_cast<double>(queries_.longest())};
    targets_.collective->max(longest);
    const size_t limit = options_.sample_pairs ? 32 : options_.pairs_per_row;
    bias_.emplace(std::min(limit, static_cast<size_t>(longest[0])), options_.bias_norm);
  }

  void arrange(Query query, std::span<const uint32_t> order, const double* scores,
               RankArrays& ranked) const {
    ranked.reserve(query.size);
    const float* relevance = &relevance_[query.first];
    const double best = scores[order[0]];
    const auto score = [&](size_t rank) { return static_cast<float>(scores[order[rank]] - best); };
    if (cost_ != SwapCost::average_precision) {
      for (size_t rank = 0; rank < query.size; ++rank) {
        const float discount = cost_ == SwapCost::ndcg ? discounts_[rank] : 0;
        ranked.set(rank, score(rank), relevance[order[rank]], discount, 0);
      }
      return;
    }
    const auto n_relevant = std::count(relevance, relevance + query.size, 1);
    const double share = 1 / static_cast<double>(std::max<ptrdiff_t>(n_relevant, 1));
    double hits = 0;
    double passed = 0;
    for (size_t rank = 0; rank < query.size; ++rank) {
      const double discount = share / static_cast<double>(rank + 1);
      hits += relevance[order[rank]];
      passed += relevance[order[rank]] * discount;
      ranked.set(rank, score(rank), relevance[order[rank]], static_cast<float>(discount),
                 static_cast<float>(hits * discount - passed));
    }
  }

  void sum_top_pairs(size_t n, bool divide_by_gap, RankArrays& ranked) const {
    constexpr size_t kRowsPerCall = 256;
    for (size_t begin = 0; begin < n; begin += kRowsPerCall) {
      if (begin > 0) check_interrupt();
      const TopPairs pairs{n, options_.pairs_per_row, begin, std::min(n, begin + kRowsPerCall),
                           ranked.scratch()};
      kernels_.top(divide_by_gap, ranked.rows(), pairs, ranked.sums());
    }
  }

  // Each row draws its partners from the rows of its query that have another label.
  void draw_pairs(Query query, std::span<const uint32_t> order, Random random,
                  Workspace& work) const {
    uint32_t* rank_of = work.rank_of_index.reserve(query.size);
    for (size_t rank = 0; rank < query.size; ++rank) rank_of[order[rank]] = rank;
    const uint32_t* by_label = &by_label_[query.first];
    const auto row = [&](size_t i) { return queries_.row(query.first + by_label[i]); };
    for (size_t begin = 0, end = 0; begin < query.size; begin = end) {
      while (end < query.size && targets_.labels[row(end)] == targets_.labels[row(begin)]) ++end;
      const auto n_others = static_cast<uint32_t>(query.size - (end - begin));
      for (size_t i = begin; i < end && n_others > 0; ++i) {
        const uint64_t first_draw = targets_.row_numbers[row(i)] * options_.pairs_per_row;
        for (size_t draw = 0; draw < options_.pairs_per_row; ++draw) {
          const size_t other = random.below(n_others, first_draw + draw);
          const size_t partner = other < begin ? other : other + (end - begin);
          work.pairs.add(rank_of[by_label[i]], rank_of[by_label[partner]]);
        }
      }
    }
  }

  double normalizer(const float* sizes, size_t n) const {
    if (!options_.normalize_queries) return 1;
    if (options_.sample_pairs) return 1 / static_cast<double>(options_.pairs_per_row);
    double total = 0;
    for (size_t rank = 0; rank < n; ++rank) total += sizes[rank];
    return total > 0 ? apply(Elementary::log1p, total) / (std::numbers::ln2 * total) : 1;
  }

  void update_bias(PositionBias& bias) const {
    PositionBias::Losses losses = bias.no_losses();
    for (const Workspace& work : workspaces_) {
      for (size_t cell = 0; cell < losses.size(); ++cell) losses[cell].add(work.losses[cell]);
    }
    ExactSum::merge(losses, *targets_.collective);
    bias.update(losses);
  }

  SwapCost cost_;
  const PairKernels& kernels_;
  Targets targets_;
  LossOptions options_;
  Queries queries_;
  Buffer<float> relevance_;    // for each place; see RankedRows
  Buffer<uint32_t> by_label_;  // each query's indices, from the highest label down
  std::vector<float> discounts_;
  std::vector<double> row_weights_;
  std::optional<PositionBias> bias_;
  std::vector<Workspace> workspaces_;
};

}  // namespace

std::unique_ptr<Objective> make_lambdamart_with(SwapCost cost, const Targets& targets,
                                                const LossOptions& options) {
  return std::make_unique<LambdaMart>(cost, targets, options);
}

}  // namespace hornbeam
