#include "infer/crown_plan.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <utility>

#include "base/parallel.h"
#include "infer/crown_kernels.h"
#include "simd/dispatch.h"

namespace hornbeam {
namespace {

// Costs are rough cycles for 64 rows.
constexpr double kWalkedStep = 130;
constexpr double kStartingWalks = 200;
constexpr double kWideSet = 10;

constexpr size_t kMostLevels = 200;  // each may start a tier, and tiers are counted in a byte
constexpr size_t kSetTableBudget = size_t{1} << 27;

struct Candidate {
  uint32_t node;
  double share;  // of the rows, by a guess
};

struct ScoredPlan {
  CrownPlan levels;
  double saving = 0;
  bool whole = true;
};

class Planner {
 public:
  explicit Planner(const PackedForest& packed)
      : packed_(packed), forest_(packed.forest), last_seen_(packed.columns.size()) {}

  CrownPlan plan(size_t tree) {
    ScoredPlan best = grow(tree, false);
    if (!best.whole) {
      ScoredPlan all = grow(tree, true);
      if (all.whole && all.saving + kStartingWalks > best.saving) best = std::move(all);
    }
    return std::move(best.levels);
  }

 private:
  double level_cost(size_t n_splits, size_t n_columns) const {
    const size_t size = std::bit_ceil(n_splits);
    const auto lookup = [&](size_t entries) {
      return (2 * divide_up(entries, kernel_.lookup_bytes)) - 1;
    };
    const size_t operations = 12 + (2 * lookup(size)) + lookup(2 * size) + (2 * n_columns);
    return static_cast<double>(operations * 64 / kernel_.vector_bytes) / 3;
  }

  size_t n_keys(size_t node) const {
    const uint32_t slot = packed_.walker.node(node).slot;
    return packed_.columns.is_categorical(slot) ? packed_.columns.n_code_keys(slot) : 0;
  }

  // Keeps the busiest splits that save the most, or else all of them. Returns the saving.
  double keep_best(std::vector<Candidate>& splits, bool keep_all) {
    if (!keep_all) std::ranges::sort(splits, std::greater{}, &Candidate::share);
    ++clock_;
    size_t n_columns = 0;
    size_t n_kept = 0;
    double walking = 0;
    double best = 0;
    for (size_t i = 0; i < std::min(splits.size(), kWidestLevel); ++i) {
      const auto [node, share] = splits[i];
      n_columns += std::exchange(last_seen_[packed_.walker.node(node).slot], clock_) != clock_;
      walking += (share * kWalkedStep) - (n_keys(node) > kMostByteKeys ? kWideSet : 0);
      const double saving = walking - level_cost(i + 1, n_columns);
      if (keep_all || saving > best) {
        best = saving;
        n_kept = i + 1;
      }
    }
    splits.resize(n_kept);
    return best;
  }

  ScoredPlan grow(size_t tree, bool keep_all) {
    ScoredPlan plan;
    std::vector<Candidate> splits;
    const auto offer = [&](uint32_t node, double share) {
      if (forest_.is_leaf(node)) return;
      if (n_keys(node) > std::max(kMostByteKeys, kSetTableBudget / forest_.set_offsets.size())) {
        plan.whole = false;
      } else {
        splits.push_back({node, share});
      }
    };
    offer(static_cast<uint32_t>(forest_.tree_offsets[tree]), 1);
    while (!splits.empty() && plan.levels.size() < kMostLevels && (plan.whole || !keep_all)) {
      const size_t offered = splits.size();
      plan.saving += keep_best(splits, keep_all);
      plan.whole &= splits.size() == offered;
      if (splits.empty()) break;
      plan.levels.emplace_back();
      for (const auto [node, share] : std::exchange(splits, {})) {
        plan.levels.back().push_back(node);
        // Covers may be hessians, which follow the rows only loosely.
        const uint32_t left = packed_.walker.node(node).left;
        const double to_left = 0.03 + (0.94 * left_share(forest_, left));
        offer(left, share * to_left);
        offer(left + 1, share * (1 - to_left));
      }
      std::ranges::sort(plan.levels.back());
    }
    plan.whole &= splits.empty();
    return plan;
  }

  const PackedForest& packed_;
  const ForestView& forest_;
  const CrownKernels& kernel_ = kernels<CrownKernels>();
  std::vector<size_t> last_seen_;  // [slot]: the clock when a level last used it
  size_t clock_ = 0;
};

}  // namespace

std::vector<CrownPlan> plan_crowns(const PackedForest& packed) {
  std::vector<CrownPlan> plans(packed.forest.n_trees());
  if (kernels<CrownKernels>().lookup_bytes == 0) return plans;
  std::vector<Planner> planners(team_size(), Planner(packed));
  parallel_for(plans.size(),
               [&](size_t tree, size_t thread) { plans[tree] = planners[thread].plan(tree); });
  return plans;
}

}  // namespace hornbeam
