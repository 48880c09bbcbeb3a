// Finds the best splits of a batch of nodes, spreading the work over the current team.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "grow/workspace.h"

namespace hornbeam {

class NodeSearch {
 public:
  // `workspaces` starts with the calling thread's.
  NodeSearch(const TreeContext& context, std::span<Workspace* const> workspaces)
      : context_(context), workspaces_(workspaces) {}

  // Each node is searched if it is `open`, and its rows are known if either is.
  void add_root(Node& root);
  void add_children(Node& parent, bool left_open, bool right_open);
  // Sets the split of every open node that has one.
  void run();

  // Rough times in nanoseconds.
  double histogram_time(size_t n_rows, size_t n_searched) const;
  double direct_time(size_t n_rows, size_t n_columns) const;

 private:
  static constexpr size_t kNone = SIZE_MAX;

  struct Search {
    Node* node;
    ColumnChoice choice;
    std::vector<uint8_t> allowed;  // by column, if the sampler restricts a histogram's search
    std::span<const uint32_t> direct_columns;
    std::vector<uint32_t> loose_columns;
    std::vector<uint32_t> channels;
    std::vector<BestSplit> best;  // by thread
  };

  // One histogram is built from rows. Its sibling's may be the parent's less that one.
  struct Build {
    Node* built;
    Node* derived;
    size_t searches[2];
    size_t n_parts;
    size_t first_partial;
  };

  struct Task {
    size_t build;  // or kNone, for a direct search
    size_t search;
    size_t plane;
    RowPart part;  // of the rows to fill from; otherwise of the columns
  };

  void list_channels(Search& search) const;
  size_t open(Node& node, bool direct);
  void add_build(Node& built, bool built_open, Node* derived);
  double plan();
  void fill(const Task& task, size_t thread);
  void merge(const Build& build, ColumnRun run, size_t thread);
  void scan(const Build& build, ColumnRun run, size_t thread);
  void search_directly(Search& search, std::span<const uint32_t> columns, size_t thread);
  void exchange();
  void finish(Search& search);

  const TreeContext& context_;
  std::span<Workspace* const> workspaces_;
  std::deque<Search> searches_;  // kept for their memory; the first n_searches_ are in use
  size_t n_searches_ = 0;
  std::vector<Build> builds_;
  std::vector<Pool<double>::Loan> partials_;
  std::vector<Task> tasks_;
  std::vector<Task> later_tasks_;
};

// Calls task(index, thread) on the team, unless `time` is too short to be worth sharing.
void share_tasks(size_t n_tasks, double time, Callback<size_t, size_t> task);

}  // namespace hornbeam
