#include "model/validation.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <vector>

#include "base/error.h"

namespace hornbeam {
namespace {

constexpr const char* kInvalid = "The model is damaged: ";
constexpr size_t kMaxIndex = std::numeric_limits<int32_t>::max();

void check_length(const char* name, size_t found, size_t expected) {
  require(found == expected, kInvalid, name, " has ", found, " entries, not ", expected, ".");
}

void check_offsets(const char* name, Borrowed<int64_t> offsets, size_t total) {
  require(!offsets.empty() && offsets.front() == 0 && std::ranges::is_sorted(offsets) &&
              static_cast<size_t>(offsets.back()) == total,
          kInvalid, name, " must ascend from 0 to ", total, ".");
}

void check_finite(const char* name, Borrowed<double> values) {
  require(std::ranges::all_of(values, [](double value) { return std::isfinite(value); }), kInvalid,
          name, " holds a number that is not finite.");
}

void check_sizes(const ForestView& forest) {
  require(forest.n_features <= kMaxIndex, kInvalid, "it claims ", forest.n_features, " columns.");
  require(forest.leaf_size >= 1 && forest.leaf_size <= forest.n_outputs, kInvalid, "it has ",
          forest.leaf_size, " values in a leaf, and ", forest.n_outputs, " outputs.");
  require(forest.combine == Combine::sum || forest.n_outputs == 1, kInvalid,
          "a weighted median has one output, not ", forest.n_outputs, ".");
  const size_t n_nodes = forest.n_nodes();
  check_length("intercept", forest.intercept.size(), forest.n_outputs);
  check_length("tree_weight", forest.tree_weight.size(), forest.n_trees());
  check_length("tree_offsets", forest.tree_offsets.size(), forest.n_trees() + 1);
  check_length("feature", forest.feature.size(), n_nodes);
  check_length("threshold", forest.threshold.size(), n_nodes);
  check_length("flags", forest.flags.size(), n_nodes);
  check_length("gain", forest.gain.size(), n_nodes);
  check_length("cover", forest.cover.size(), n_nodes);
  check_length("value", forest.value.size(), n_nodes * forest.leaf_size);
  check_offsets("round_offsets", forest.round_offsets, forest.n_trees());
  check_offsets("tree_offsets", forest.tree_offsets, n_nodes);
  check_offsets("set_offsets", forest.set_offsets, forest.set_codes.size());
}

void check_sets(const ForestView& forest) {
  for (size_t set = 0; set + 1 < forest.set_offsets.size(); ++set) {
    const Borrowed<int32_t> codes(forest.set_codes.data() + forest.set_offsets[set],
                                  forest.set_codes.data() + forest.set_offsets[set + 1]);
    const bool ascends = std::ranges::adjacent_find(codes, std::greater_equal{}) == codes.end();
    require(ascends && (codes.empty() || codes.front() >= 0), kInvalid, "category set ", set,
            " must ascend and hold no negative code.");
  }
}

// Checks the trees one after another, sharing its scratch space between them.
class TreeChecker {
 public:
  explicit TreeChecker(const ForestView& forest)
      : forest_(forest), set_is_used_(forest.set_offsets.size() - 1) {}

  void check(size_t tree) {
    tree_ = tree;
    root_ = static_cast<size_t>(forest_.tree_offsets[tree]);
    const size_t n_nodes = static_cast<size_t>(forest_.tree_offsets[tree + 1]) - root_;
    const int32_t output = forest_.tree_output[tree];
    require(n_nodes >= 1 && n_nodes <= kMaxIndex, kInvalid, "tree ", tree, " has ", n_nodes,
            " nodes.");
    require(output >= 0 && static_cast<size_t>(output) + forest_.leaf_size <= forest_.n_outputs,
            kInvalid, "tree ", tree, " adds to output ", output, " of ", forest_.n_outputs, ".");

    has_parent_.assign(n_nodes, 0);
    has_parent_[0] = 1;
    for (node_ = 0; node_ < n_nodes; ++node_) {
      const uint8_t flags = forest_.flags[root_ + node_];
      expect(has_parent_[node_] != 0, "has no parent");
      expect(flags <= (kMissingLeft | kCategorical), "has unknown flags");
      if (forest_.is_leaf(root_ + node_)) {
        expect((flags & kCategorical) == 0, "is a leaf with a category set");
      } else {
        check_children();
        check_condition();
      }
    }
  }

 private:
  void expect(bool condition, const char* fault) const {
    if (!condition) [[unlikely]] {
      reject(fault);
    }
  }

  [[noreturn, gnu::noinline]] void reject(const char* fault) const {
    fail(kInvalid, "node ", node_, " of tree ", tree_, " ", fault, ".");
  }

  // Children that always follow their parent can form no cycle.
  void check_children() {
    const auto left = static_cast<size_t>(forest_.left[root_ + node_]);
    expect(left > node_ && left < has_parent_.size() - 1, "has a child out of range");
    expect((has_parent_[left] | has_parent_[left + 1]) == 0, "shares a child with another node");
    has_parent_[left] = has_parent_[left + 1] = 1;
  }

  void check_condition() {
    const size_t node = root_ + node_;
    const double threshold = forest_.threshold[node];
    expect(static_cast<size_t>(forest_.feature[node]) < forest_.n_features,
           "splits on a column out of range");
    expect(!std::isnan(threshold), "has NaN for a threshold");
    if ((forest_.flags[node] & kCategorical) == 0) return;

    expect(threshold >= 0 && threshold < static_cast<double>(set_is_used_.size()) &&
               threshold == std::floor(threshold),
           "has a category set out of range");
    // With shared sets, work per node and code would no longer be linear in the model's size.
    uint8_t& used = set_is_used_[static_cast<size_t>(threshold)];
    expect(used == 0, "shares its category set with another node");
    used = 1;
  }

  const ForestView& forest_;
  std::vector<uint8_t> set_is_used_;
  std::vector<uint8_t> has_parent_;
  size_t tree_ = 0;
  size_t root_ = 0;
  size_t node_ = 0;
};

}  // namespace

void validate(const ForestView& forest) {
  check_sizes(forest);
  check_finite("intercept", forest.intercept);
  check_finite("tree_weight", forest.tree_weight);
  check_finite("value", forest.value);
  check_finite("cover", forest.cover);
  check_sets(forest);
  TreeChecker checker(forest);
  for (size_t tree = 0; tree < forest.n_trees(); ++tree) checker.check(tree);
}

}  // namespace hornbeam
