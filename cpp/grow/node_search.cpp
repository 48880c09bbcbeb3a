#include "grow/node_search.h"

#include <algorithm>
#include <cmath>

#include "base/parallel.h"
#include "base/phases.h"

namespace hornbeam {
namespace {

constexpr double kShortestShared = 5000;  // nanoseconds

}  // namespace

void share_tasks(size_t n_tasks, double time, Callback<size_t, size_t> task) {
  if (time >= kShortestShared) return parallel_for(n_tasks, task);
  for (size_t index = 0; index < n_tasks; ++index) task(index, 0);
}

double NodeSearch::histogram_time(size_t n_rows, size_t n_searched) const {
  const DrawnPlanes& planes = context_.drawn;
  const Statistics& statistics = context_.statistics;
  const auto updates =
      static_cast<double>(n_rows * statistics.words.size()) * planes.updates_per_row;
  const auto cells = static_cast<double>(planes.n_cells * statistics.n_channels);
  return 0.3 * updates + cells * (0.08 + 0.1 * static_cast<double>(n_searched)) +
         3 * static_cast<double>(context_.dataset.n_columns());
}

double NodeSearch::direct_time(size_t n_rows, size_t n_columns) const {
  const Statistics& statistics = context_.statistics;
  const auto n_all = static_cast<double>(context_.dataset.n_columns());
  const auto rows = static_cast<double>(n_rows) * context_.planes.stored_share;
  const double occupied =
      std::min(rows, static_cast<double>(context_.planes.n_cells()) / n_all + 1);
  return static_cast<double>(n_columns) *
         (40 + rows * (0.8 + 0.2 * static_cast<double>(statistics.n_values())) +
          occupied * 0.5 * static_cast<double>(statistics.n_channels));
}

void NodeSearch::list_channels(Search& search) const {
  const std::span<const double> totals = search.node->totals;
  const bool all = context_.statistics.classes.empty();
  search.channels.resize(totals.size());
  size_t size = 0;
  for (uint32_t channel = 0; channel < totals.size(); ++channel) {
    search.channels[size] = channel;
    size += static_cast<size_t>(all | (totals[channel] > 0));
  }
  search.node->channels = {search.channels.data(), size};
}

size_t NodeSearch::open(Node& node, bool direct) {
  if (n_searches_ == searches_.size()) searches_.emplace_back();
  Search& search = searches_[n_searches_];
  search.node = &node;
  node.direct = direct;
  list_channels(search);
  node.score = context_.scanner.score(context_.rule, node.sums());
  search.best.resize(team_size());
  for (Split& split : search.best) {
    split.score = context_.bar(node);
    split.priority = UINT64_MAX;
    split.column = Split::kNoColumn;
  }

  const ColumnSampler& sampler = context_.sampler;
  if (!sampler.restricts()) {
    search.direct_columns = direct ? sampler.tree_columns() : context_.planes.loose_columns;
    return n_searches_++;
  }
  sampler.choose(node, search.choice);
  search.direct_columns = search.choice.chosen();
  if (direct) return n_searches_++;
  search.allowed.assign(context_.dataset.n_columns(), 0);
  for (const uint32_t column : search.choice.chosen()) search.allowed[column] = 1;
  search.loose_columns = context_.planes.loose_columns;
  std::erase_if(search.loose_columns, [&](uint32_t column) { return search.allowed[column] == 0; });
  search.direct_columns = search.loose_columns;
  return n_searches_++;
}

void NodeSearch::add_build(Node& built, bool built_open, Node* derived) {
  built.histogram = workspaces_[0]->histograms.borrow();
  builds_.push_back({.built = &built,
                     .derived = derived,
                     .searches = {built_open ? open(built, false) : kNone,
                                  derived ? open(*derived, false) : kNone},
                     .n_parts = 1,
                     .first_partial = 0});
}

void NodeSearch::add_root(Node& root) {
  // A histogram at the root lets every level below build only half of its rows.
  const size_t n_rows = root.rows.size;
  const size_t n_built = context_.options.max_depth == 1 ? n_rows : n_rows / 2;
  if (!context_.collective.distributed() &&
      (context_.drawn.planes.empty() ||
       direct_time(n_rows, context_.sampler.n_per_node()) < histogram_time(n_built, 1))) {
    open(root, true);
  } else {
    add_build(root, true, nullptr);
  }
}

void NodeSearch::add_children(Node& parent, bool left_open, bool right_open) {
  const bool distributed = context_.collective.distributed();
  const auto size = [&](const Node* node) {
    return distributed ? context_.statistics.weight_of(node->totals.data())
                       : static_cast<double>(node->rows.size);
  };
  const size_t smaller = size(parent.children[1]) < size(parent.children[0]) ? 1 : 0;
  Node* nodes[] = {parent.children[smaller], parent.children[1 - smaller]};
  const bool is_open[] = {smaller == 0 ? left_open : right_open,
                          smaller == 0 ? right_open : left_open};
  const bool subtract = parent.histogram && is_open[1];

  double directly = 0;
  double by_histogram = subtract ? histogram_time(nodes[0]->rows.size, is_open[0] ? 2 : 1) : 0;
  const size_t n_columns = context_.sampler.n_per_node() *
                           (context_.dataset.n_columns() - context_.planes.loose_columns.size()) /
                           context_.dataset.n_columns();
  for (size_t index = 0; index < 2; ++index) {
    if (!is_open[index]) continue;
    directly += direct_time(nodes[index]->rows.size, n_columns);
    if (!subtract) by_histogram += histogram_time(nodes[index]->rows.size, 1);
  }
  if (context_.options.shuffle_ties) by_histogram *= 2.5;  // it is then scanned column by column
  const bool direct = !distributed && (parent.direct || directly < by_histogram);
  if (subtract && !direct) {
    nodes[1]->histogram = std::move(parent.histogram);
    return add_build(*nodes[0], is_open[0], nodes[1]);
  }
  parent.histogram.reset();
  for (size_t index = 0; index < 2; ++index) {
    if (is_open[index] && direct) open(*nodes[index], true);
    if (is_open[index] && !direct) add_build(*nodes[index], true, nullptr);
  }
}

// Cuts the work into tasks, enough to keep every thread busy to the end, and returns its time.
double NodeSearch::plan() {
  const size_t n_planes = context_.drawn.planes.size();
  const auto build_time = [&](const Build& build) {
    return histogram_time(build.built->rows.size, 2);
  };
  const auto search_time = [&](const Search& search) {
    return direct_time(search.node->rows.size, search.direct_columns.size());
  };
  const size_t n_threads = team_size();
  double time = 0;
  if (n_threads > 1) {
    for (const Build& build : builds_) time += build_time(build);
    for (size_t index = 0; index < n_searches_; ++index) time += search_time(searches_[index]);
    std::ranges::sort(builds_, std::greater(),
                      [](const Build& build) { return build.built->rows.size; });
  }
  // Every part of the rows costs a histogram of its own to drain and merge.
  const double overhead = histogram_time(0, 2) / static_cast<double>(std::max<size_t>(1, n_planes));
  const double per_thread = time / static_cast<double>(n_threads);
  const double task_time =
      std::max(4 * overhead, per_thread / std::clamp(per_thread / (40 * overhead + 5e4), 1., 8.));
  const auto n_parts = [&](double own) {
    if (time < kShortestShared) return size_t{1};
    return std::max<size_t>(1, static_cast<size_t>(own / task_time + 0.6));
  };

  tasks_.clear();
  later_tasks_.clear();
  for (size_t index = 0; index < builds_.size() && n_planes > 0; ++index) {
    Build& build = builds_[index];
    build.n_parts = n_parts(build_time(build) / static_cast<double>(n_planes));
    build.first_partial = partials_.size();
    for (size_t part = 0; part < build.n_parts; ++part) {
      if (part > 0) partials_.push_back(workspaces_[part % n_threads]->histograms.borrow());
      for (size_t plane = 0; plane < n_planes; ++plane) {
        tasks_.push_back({index, kNone, plane, {part, build.n_parts}});
      }
    }
    if (build.n_parts == 1 && !context_.collective.distributed()) continue;
    // The more parts there are to merge, the more threads share the columns.
    for (size_t plane = 0; plane < n_planes; ++plane) {
      const size_t count =
          std::min(divide_up(build.n_parts, 2), context_.drawn.planes[plane].width());
      for (size_t part = 0; part < count; ++part) {
        later_tasks_.push_back({index, kNone, plane, {part, count}});
      }
    }
  }
  // Neighbouring tasks tend to run on one thread, which then keeps its planes or rows in its cache.
  const auto place = [&](const Task& task) {
    const double rows =
        (static_cast<double>(task.part.index) + 0.5) / static_cast<double>(task.part.n_parts);
    return n_planes >= n_threads ? static_cast<double>(task.plane) + rows : rows;
  };
  if (n_threads > 1) {
    std::ranges::stable_sort(tasks_, {}, place);
    std::ranges::stable_sort(later_tasks_, {}, place);
  }
  for (size_t index = 0; index < n_searches_; ++index) {
    const Search& search = searches_[index];
    const size_t count = std::min(search.direct_columns.size(), n_parts(search_time(search)));
    for (size_t part = 0; part < count; ++part) tasks_.push_back({kNone, index, 0, {part, count}});
  }
  return time;
}

void NodeSearch::run() {
  const double time = plan();
  share_tasks(tasks_.size(), time, [&](size_t task, size_t thread) { fill(tasks_[task], thread); });
  const auto run_later = [&](const auto& step) {
    share_tasks(later_tasks_.size(), time, [&](size_t index, size_t thread) {
      const Task& task = later_tasks_[index];
      context_.drawn.planes[task.plane].for_each_run(
          task.part.index, task.part.n_parts,
          [&](ColumnRun run) { step(builds_[task.build], run, thread); });
    });
  };
  const bool distributed = context_.collective.distributed();
  run_later([&](const Build& build, ColumnRun run, size_t thread) {
    merge(build, run, thread);
    if (!distributed) scan(build, run, thread);
  });
  if (distributed && !builds_.empty()) {
    exchange();
    run_later([&](const Build& build, ColumnRun run, size_t thread) { scan(build, run, thread); });
  }
  for (size_t index = 0; index < n_searches_; ++index) finish(searches_[index]);
  n_searches_ = 0;
  builds_.clear();
  partials_.clear();
}

void NodeSearch::fill(const Task& task, size_t thread) {
  if (task.build == kNone) {
    Search& search = searches_[task.search];
    const size_t size = search.direct_columns.size();
    const size_t begin = size * task.part.index / task.part.n_parts;
    const size_t end = size * (task.part.index + 1) / task.part.n_parts;
    workspaces_[thread]->direct.load(*search.node);
    return search_directly(search, search.direct_columns.subspan(begin, end - begin), thread);
  }
  const Build& build = builds_[task.build];
  const DrawnPlane& plane = context_.drawn.planes[task.plane];
  const auto& histogram = task.part.index == 0
                              ? build.built->histogram
                              : partials_[build.first_partial + task.part.index - 1];
  {
    const PhaseTimer timer(Phase::histograms);
    workspaces_[thread]->builder.build(plane, build.built->rows, task.part, histogram.get());
  }
  if (build.n_parts > 1 || context_.collective.distributed()) return;
  for (const ColumnRun run : plane.runs) scan(build, run, thread);
}

void NodeSearch::merge(const Build& build, ColumnRun run, size_t thread) {
  const PhaseTimer timer(Phase::histograms);
  for (size_t part = 1; part < build.n_parts; ++part) {
    workspaces_[thread]->builder.add(run, build.built->histogram.get(),
                                     partials_[build.first_partial + part - 1].get(), 1);
  }
}

void NodeSearch::exchange() {
  // By column, since each worker bundles its columns and lays out its planes in its own way.
  const std::span<const uint32_t> columns = context_.sampler.tree_columns();
  const std::vector<ColumnRun> runs = runs_of({columns.begin(), columns.end()});
  std::vector<std::span<double>> arrays;
  for (const Build& build : builds_) {
    for (size_t channel = 0; channel < context_.statistics.n_channels; ++channel) {
      double* sums = &build.built->histogram[channel * histogram_stride(context_.planes)];
      for (const ColumnRun run : runs) {
        arrays.emplace_back(sums + context_.planes.first_cell[run.begin],
                            context_.planes.n_cells(run));
      }
    }
  }
  sum_among_workers(context_.collective, arrays);
}

void NodeSearch::scan(const Build& build, ColumnRun run, size_t thread) {
  const PhaseTimer timer(Phase::splits);
  Workspace& workspace = *workspaces_[thread];
  if (build.derived != nullptr) {
    workspace.builder.add(run, build.derived->histogram.get(), build.built->histogram.get(), -1);
  }
  const bool all = !context_.sampler.restricts();
  for (const size_t index : build.searches) {
    if (index == kNone) continue;
    Search& search = searches_[index];
    SplitSearch splits(context_, *search.node, search.best[thread], workspace.categories);
    if (all && !context_.options.shuffle_ties) {
      splits.consider(run);
      continue;
    }
    for (uint32_t column = run.begin; column < run.end; ++column) {
      if (all || search.allowed[column] != 0) splits.consider(column, splits.in_histogram(column));
    }
  }
}

void NodeSearch::search_directly(Search& search, std::span<const uint32_t> columns, size_t thread) {
  const PhaseTimer timer(Phase::splits);
  Workspace& workspace = *workspaces_[thread];
  SplitSearch splits(context_, *search.node, search.best[thread], workspace.categories);
  const double bar = search.best[thread].score;
  for (const uint32_t column :
       workspace.screen.shortlist(*search.node, workspace.direct, columns, bar)) {
    if (search.node->rows.size > 4096) check_interrupt();
    splits.consider(column, workspace.direct.of(column));
  }
}

void NodeSearch::finish(Search& search) {
  BestSplit& best = search.best[0];
  for (BestSplit& other : std::span(search.best).subspan(1)) {
    if (other.found() && best.beaten_by(other.score, other.priority)) std::swap(best, other);
  }
  if (!best.found() && context_.options.split_until_pure && context_.sampler.restricts()) {
    workspaces_[0]->direct.load(*search.node);
    while (!best.found() && search.choice.n_chosen < search.choice.columns.size()) {
      search_directly(search, context_.sampler.choose_another(*search.node, search.choice), 0);
    }
  }
  if (!best.found()) return;
  std::ranges::sort(best.categories_right);
  search.node->split = static_cast<const Split&>(best);
  search.node->left_totals = workspaces_[0]->nodes.keep(best.left).data();
}

}  // namespace hornbeam
