// The order in which nodes are split, and which threads split them. Neither changes the tree,
// except that a limit on the leaves has an order of its own.
#include "grow/grower.h"

#include <algorithm>
#include <atomic>
#include <deque>

#include "base/parallel.h"
#include "base/phases.h"
#include "grow/expander.h"
#include "grow/finished_tree.h"
#include "grow/router.h"

namespace hornbeam {
namespace {

constexpr size_t kHistogramBytes = size_t{64} << 20;

}  // namespace

class Grower::Schedule {
 public:
  Schedule(const Dataset& dataset, const GrowOptions& options, const Collective& collective)
      : context(dataset, options, collective) {}
  Schedule(const Schedule&) = delete;
  Schedule& operator=(const Schedule&) = delete;
  ~Schedule() { forget_tree(); }

  Tree grow(const TrainingRows& rows, Random random, Statistics* prepared) {
    forget_tree();
    if (workspaces_.size() < team_size() || interrupted_) add_workspaces();
    interrupted_ = true;
    RowSet bag = start_tree(rows, prepared);
    context.draw_columns(random.child(0));
    Node& root = expanders_[0].make_root(std::move(bag), random.child(1));
    if (root.split.found()) {
      context.options.max_leaves > 0 ? grow_to_limit(root) : grow_freely(root);
    }
    interrupted_ = false;
    return finished_tree(context, root, saw_missing, numbered_);
  }

  void find_bag_leaves(std::span<uint32_t> leaf_of_row) {
    for (uint32_t index = 0; index < numbered_.size(); ++index) {
      const RowSet& rows = numbered_[index]->rows;
      if (rows.size == 0) continue;
      RowReader reader(rows, leaf_of_row.size(), {}, rows.size + 64, workspaces_[0].rows);
      for (const uint32_t row : reader.next()) leaf_of_row[row] = index;
    }
  }

  TreeContext context;
  std::vector<bool> saw_missing;

 private:
  void forget_tree() {
    if (interrupted_) expanders_.clear();
    for (Workspace& workspace : workspaces_) workspace.nodes.clear();
  }

  void add_workspaces() {
    expanders_.clear();
    workspaces_.clear();
    by_thread_.clear();
    for (size_t thread = 0; thread < team_size(); ++thread) {
      by_thread_.push_back(&workspaces_.emplace_back(context));
      by_thread_.back()->row_bits.set_size(context.partitioner.n_words());
    }
    for (size_t thread = 0; thread < team_size(); ++thread) {
      expanders_.emplace_back(context, std::span(by_thread_).subspan(thread));
    }
  }

  RowSet start_tree(const TrainingRows& rows, Statistics* prepared) {
    const PhaseTimer timer(Phase::gradients);
    RowSet bag = context.partitioner.start_tree(rows, workspaces_[0].row_bits);
    if (prepared != nullptr) {
      std::swap(context.statistics, *prepared);
    } else {
      context.statistics.prepare(rows, context.options, bag.bits.get(), bag.size,
                                 context.collective);
    }
    context.set_units();
    const size_t size = context.statistics.n_channels * histogram_stride(context.planes);
    for (Workspace& workspace : workspaces_) workspace.histograms.set_size(size);
    most_histograms_ = std::max<size_t>(4, kHistogramBytes / (size * sizeof(double)));
    return bag;
  }

  size_t batch_size() const {
    // Workers have to agree, and one exchange serves a whole batch.
    if (context.collective.distributed()) return most_histograms_ / 2;
    return std::clamp<size_t>(most_histograms_ / 16, 1, 4 * team_size());
  }

  // Large nodes are split a batch at a time by all threads. Below them, each thread takes whole
  // subtrees, and waits for nobody.
  void grow_freely(Node& root) {
    const bool distributed = context.collective.distributed();
    if (team_size() == 1 && !distributed) return expanders_[0].expand_subtree(root);
    constexpr double kLongestUnshared = 60e3;  // nanoseconds for one split
    const size_t n_rows = root.rows.size;
    const auto is_small = [&](const Node* node) {
      if (distributed || node->rows.size * team_size() > n_rows * 6 / 5) return false;
      return (node->direct && node->rows.size * team_size() * 4 < n_rows) ||
             expanders_[0].expansion_time(*node) < kLongestUnshared;
    };
    std::vector<Node*> waiting = {&root};
    std::vector<Node*> subtrees;
    std::vector<Node*> batch;
    while (!waiting.empty()) {
      check_interrupt();
      batch.clear();
      for (; !waiting.empty() && batch.size() < batch_size(); waiting.pop_back()) {
        Node* node = waiting.back();
        const bool last_level = node->depth + 1 == context.options.max_depth;
        (!last_level && is_small(node) ? subtrees : batch).push_back(node);
      }
      expanders_[0].expand(batch, false, waiting);
      if (!distributed) std::ranges::stable_sort(waiting, std::greater(), rows_of);
      if (!waiting.empty() && subtrees.size() < most_histograms_ / 2) continue;
      std::ranges::sort(subtrees, std::greater(), rows_of);
      std::atomic<size_t> next = 0;  // the largest first, whichever thread is free
      parallel_for(subtrees.size(), [&](size_t /*task*/, size_t thread) {
        expanders_[thread].expand_subtree(*subtrees[next++]);
      });
      subtrees.clear();
    }
  }

  // By gain, or else level by level. Earlier nodes win ties.
  void grow_to_limit(Node& root) {
    struct Entry {
      double gain;
      size_t age;
      Node* node;
      bool operator<(const Entry& other) const {
        return gain != other.gain ? gain < other.gain : age > other.age;
      }
    };
    const bool best_first = context.options.best_first;
    std::vector<Entry> heap;
    std::vector<Node*> found = {&root};
    std::vector<Node*> batch;
    size_t n_found = 0;
    size_t n_histograms = 0;
    for (size_t room = context.options.max_leaves - 1; room > 0;) {
      check_interrupt();
      for (Node* node : found) {
        if (n_histograms >= most_histograms_) node->histogram.reset();
        n_histograms += node->histogram ? 1 : 0;
        heap.push_back({best_first ? node->gain() : 0, n_found++, node});
        std::push_heap(heap.begin(), heap.end());
      }
      if (heap.empty()) return;
      batch.clear();
      for (; room > 0 && !heap.empty() && batch.size() < (best_first ? 1 : batch_size()); --room) {
        std::pop_heap(heap.begin(), heap.end());
        batch.push_back(heap.back().node);
        heap.pop_back();
        n_histograms -= batch.back()->histogram ? 1 : 0;
      }
      found.clear();
      expanders_[0].expand(batch, room == 0, found);
    }
  }

  static size_t rows_of(const Node* node) { return node->rows.size; }

  std::deque<Workspace> workspaces_;
  std::vector<Workspace*> by_thread_;
  std::deque<Expander> expanders_;
  std::vector<Node*> numbered_;
  size_t most_histograms_ = 0;
  bool interrupted_ = false;  // an exception may have left scratch memory dirty
};

Grower::Grower(const Dataset& dataset, const GrowOptions& options, const Collective& collective)
    : schedule_(std::make_unique<Schedule>(dataset, options, collective)) {}

Grower::~Grower() = default;

Tree Grower::grow(const TrainingRows& rows, Random random, Statistics* prepared) {
  return schedule_->grow(rows, random, prepared);
}

void Grower::find_leaves(const Tree& tree, std::span<uint32_t> leaf_of_row) {
  Router(schedule_->context.dataset, tree).find_leaves(leaf_of_row);
}

void Grower::find_bag_leaves(std::span<uint32_t> leaf_of_row) {
  schedule_->find_bag_leaves(leaf_of_row);
}

const std::vector<bool>& Grower::saw_missing() const { return schedule_->saw_missing; }

}  // namespace hornbeam
