#include "grow/expander.h"

#include <algorithm>
#include <limits>

#include "base/parallel.h"
#include "base/phases.h"

namespace hornbeam {

Node& Expander::make_root(RowSet rows, Random random) {
  Node& root = workspaces_[0]->nodes.add();
  root.random = random;
  root.totals = workspaces_[0]->nodes.keep(context_.statistics.totals);
  root.rows = std::move(rows);
  if (!context_.options.monotone_constraints.empty()) {
    Sums bounds(2 * context_.rule.n_lanes);
    for (size_t at = 0; at < bounds.size(); ++at) {
      bounds[at] = (at % 2 == 0 ? -1 : 1) * std::numeric_limits<double>::infinity();
    }
    root.bounds = workspaces_[0]->nodes.keep(bounds).data();
  }
  if (context_.options.max_leaves != 1 && context_.may_split(root) &&
      rows_can_split(root, *workspaces_[0])) {
    search_.add_root(root);
    search_.run();
  }
  release_unneeded(root);
  return root;
}

double Expander::expansion_time(const Node& node) const {
  if (node.direct) return search_.direct_time(node.rows.size, context_.sampler.n_per_node());
  return search_.histogram_time(node.rows.size / 2, 2) +
         search_.direct_time(node.rows.size, context_.planes.loose_columns.size());
}

void Expander::make_children(Node& parent) {
  NodeStore& store = workspaces_[0]->nodes;
  const std::span<double> totals[] = {{parent.left_totals, parent.totals.size()},
                                      store.keep(parent.totals)};
  std::ranges::transform(totals[1], totals[0], totals[1].begin(), std::minus());
  for (size_t side = 0; side < 2; ++side) {
    Node& child = store.add();
    child.parent = &parent;
    child.depth = parent.depth + 1;
    child.random = parent.random.child(UINT64_MAX / 2 - side);
    child.totals = totals[side];
    if (parent.bounds) child.bounds = store.keep({parent.bounds, 2 * context_.rule.n_lanes}).data();
    parent.children[side] = &child;
  }
  if (context_.direction(parent.split.column) != 0) bound_children(parent);
}

// The mean of the two values separates everything below one child from everything below the other.
void Expander::bound_children(Node& parent) const {
  const bool newton = context_.options.criterion == Criterion::newton;
  for (size_t lane = 0; lane < (newton ? context_.rule.n_lanes : 1); ++lane) {
    const double left = context_.value(*parent.children[0], newton ? lane : 1);
    const double right = context_.value(*parent.children[1], newton ? lane : 1);
    const bool rising = left == right ? context_.direction(parent.split.column) > 0 : left < right;
    const double middle = (left + right) / 2;
    parent.children[rising ? 0 : 1]->bounds[2 * lane + 1] = middle;
    parent.children[rising ? 1 : 0]->bounds[2 * lane] = middle;
  }
}

bool Expander::rows_can_split(const Node& node, Workspace& workspace) const {
  if (context_.collective.distributed()) return true;
  const GrowOptions& options = context_.options;
  return node.rows.size >= std::max<size_t>(2, options.min_split_rows) &&
         !(options.split_until_pure && context_.is_pure(node, workspace.rows));
}

void Expander::partition(Node& parent, Workspace& workspace, uint8_t* open) const {
  const bool keeps = context_.options.keep_leaf_rows;
  if (open[0] == 0 && open[1] == 0 && !keeps) return;
  RowPartitioner& partitioner = context_.partitioner;
  RowTest test(context_.dataset, parent.split.rule());
  if (parent.direct)
    test.read_lists_from(workspace.direct.place(parent.split.column, parent.rows.size));
  parent.children[0]->rows =
      partitioner.take_left(parent.rows, test, workspace.row_bits, workspace.rows);
  parent.children[1]->rows = std::move(parent.rows);
  for (size_t side = 0; side < 2; ++side) {
    if (open[side] == 0 && !keeps) continue;
    partitioner.list_if_thin(parent.children[side]->rows, workspace.rows);
    open[side] = open[side] != 0 && rows_can_split(*parent.children[side], workspace) ? 1 : 0;
  }
}

void Expander::release_unneeded(Node& node) const {
  if (node.split.found() && !node.children[0] && node.depth + 1 < context_.options.max_depth)
    return;
  if (node.children[0] || !context_.options.keep_leaf_rows) node.rows = {};
  node.histogram.reset();
}

void Expander::expand(std::span<Node* const> batch, bool last, std::vector<Node*>& splittable) {
  open_.clear();
  double time = 0;
  for (Node* parent : batch) {
    make_children(*parent);
    for (const Node* child : parent->children) open_.push_back(!last && context_.may_split(*child));
    time += parent->rows.bits ? static_cast<double>(context_.partitioner.n_words())
                              : static_cast<double>(parent->rows.size);
  }
  // With few nodes, each shares out its own rows.
  const bool few = batch.size() < std::min(team_size(), context_.partitioner.n_stretches());
  share_tasks(batch.size(), few ? 0 : time, [&](size_t index, size_t thread) {
    const PhaseTimer timer(Phase::partition);
    partition(*batch[index], *workspaces_[thread], &open_[2 * index]);
  });
  for (size_t index = 0; index < batch.size(); ++index) {
    const bool left_open = open_[2 * index] != 0;
    const bool right_open = open_[2 * index + 1] != 0;
    if (left_open || right_open) search_.add_children(*batch[index], left_open, right_open);
    release_unneeded(*batch[index]);
  }
  search_.run();
  for (const Node* parent : batch) {
    for (Node* child : parent->children) {
      release_unneeded(*child);
      if (child->split.found()) splittable.push_back(child);
    }
  }
}

void Expander::expand_subtree(Node& top) {
  stack_ = {&top};
  for (size_t step = 1; !stack_.empty(); ++step) {
    if (step % 64 == 0) check_interrupt();
    Node* node = stack_.back();
    stack_.pop_back();
    const size_t n_waiting = stack_.size();
    expand({&node, 1}, false, stack_);
    // With the smaller child first, at most log2(rows) nodes wait with their histograms.
    if (stack_.size() == n_waiting + 2 && stack_[n_waiting]->rows.size < stack_.back()->rows.size) {
      std::swap(stack_[n_waiting], stack_.back());
    }
  }
}

}  // namespace hornbeam
