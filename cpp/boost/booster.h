// XGBoost-style boosting: each round fits trees to the derivatives of the loss.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "boost/dropout.h"
#include "boost/options.h"
#include "grow/grower.h"
#include "grow/shared_roots.h"
#include "model/forest.h"
#include "objective/objective.h"

namespace hornbeam {

// Rows and the model's output for them, as [output][row]. Both are borrowed.
struct ScoredRows {
  const Dataset* dataset;
  std::span<double> margins;
};

// After an exception the forest holds whole rounds, but the margins may not match it.
class Booster {
 public:
  // `objective` may be null.
  Booster(ScoredRows training, Forest forest, BoostOptions options, Objective* objective,
          const Collective& collective = Collective::local(), RowNumbers row_numbers = {});

  // Keeps these margins up to date too.
  void watch(ScoredRows rows);
  void set_options(BoostOptions options);

  void advance();
  // A round from finite, already weighted derivatives, taken at margins_for_round().
  void advance_with(std::span<const double> gradients, std::span<const double> hessians);
  // The training margins without the trees that the next round drops.
  std::span<const double> margins_for_round();

  const Forest& forest() const { return forest_; }

 private:
  // What one thread needs to grow trees.
  struct Lane {
    std::unique_ptr<Grower> grower;
    Buffer<Pair> pairs;
    Buffer<uint64_t> bag;
  };

  void check(ScoredRows rows) const;
  Random round_random() const;
  Dropout dropout() const;
  void add_trees(ScoredRows rows, std::span<const size_t> trees, double factor) const;
  void grow_round(PairTraits traits, const Weights& weights);
  TrainingRows draw_rows(TrainingRows rows, size_t index, Buffer<uint64_t>& bag) const;
  bool shares_roots(const Weights& weights) const;
  Tree grow_tree(TrainingRows rows, size_t index, Lane& lane, std::vector<bool>& saw_missing);
  const Dataset& binned() const { return resketched_ ? *resketched_ : *training_.dataset; }
  void add_to_training(Tree& tree, size_t output, double weight, const TrainingRows& rows,
                       const std::vector<bool>& saw_missing) const;
  size_t n_rows() const { return training_.dataset->n_rows(); }

  ScoredRows training_;
  std::vector<ScoredRows> watched_;
  Forest forest_;
  BoostOptions options_;
  Objective* objective_;
  const Collective& collective_;
  RowNumbers row_numbers_;
  Buffer<Pair> pairs_;
  // The margins without some trees, as of some round.
  Buffer<double> thinned_margins_;
  std::vector<size_t> thinned_trees_;
  size_t thinned_round_ = 0;
  std::unique_ptr<Dataset> resketched_;
  std::vector<Lane> lanes_;
  // By tree of the round, if they share their roots.
  std::vector<TrainingRows> drawn_rows_;
  std::vector<Buffer<uint64_t>> bags_;
  SharedRoots roots_;
};

}  // namespace hornbeam
