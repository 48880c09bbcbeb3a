#include "infer/shap.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "infer/shap_row_kernels.h"
#include "simd/dispatch.h"

namespace hornbeam {
namespace {

constexpr size_t kNearTableBytes = size_t{2} << 20;  // these stay in a core's own cache
constexpr size_t kMostCachedBytes = size_t{64} << 20;
constexpr size_t kChunkBytes = size_t{1} << 19;
constexpr size_t kMostGroupBytes = size_t{16} << 20;
constexpr size_t kMostChunkRows = 1024;

std::span<const double> points_of_pass(const Quadrature& rule, size_t first_point) {
  return std::span(rule.points)
      .subspan(first_point, std::min(kPointsPerPass, rule.points.size() - first_point));
}

std::vector<std::vector<size_t>> trees_by_output(const ForestView& forest, TreeRange trees) {
  std::vector<std::vector<size_t>> lists(forest.n_outputs);
  for (size_t tree = trees.first; tree < trees.end; ++tree) {
    for (size_t k = 0; k < forest.leaf_size; ++k)
      lists[forest.tree_output[tree] + k].push_back(tree);
  }
  return lists;
}

}  // namespace

// Explains a chunk of rows at a time, as groups of as many as the kernel takes.
class Shap::Worker {
 public:
  static size_t n_sums(const Shap& shap) {
    const size_t n = shap.features_.size();
    return shap.pairs_ ? n * (n + 1) / 2 : n;
  }
  static size_t n_places(const Shap& shap) { return 2 * (shap.depth_ + 1); }

  // `cached` may be null. Groups of one row need no tables.
  Worker(const Shap& shap, const Tables* cached, size_t group_rows, size_t most_rows)
      : shap_(shap),
        cached_(cached),
        columns_(shap.packed_.columns),
        group_rows_(group_rows),
        keys_(columns_.size() * most_rows),
        sums_(n_sums(shap) * most_rows, 0),
        products_(n_places(shap) * kPointsPerPass * group_rows),
        cases_((shap.depth_ + 1) * group_rows),
        ancestors_(shap.depth_ + 1),
        levels_(group_rows == 1 ? shap.depth_ + 1 : 0) {}

  void load(const Matrix& matrix, size_t first_row, size_t n_rows) {
    if (const size_t filled = n_rows_ % group_rows_) {  // the spare lanes were never flushed
      std::fill_n(&sums_[(n_rows_ - filled) * n_sums(shap_)], group_rows_ * n_sums(shap_), 0);
    }
    n_rows_ = n_rows;
    std::vector<uint32_t> keys(columns_.size());
    for (size_t row = 0; row < round_up(n_rows, group_rows_); ++row) {
      if (row < n_rows) columns_.read_keys(matrix, first_row + row, keys.data());
      uint64_t* own = &keys_[position(row, keys.size())];
      for (size_t slot = 0; slot < keys.size(); ++slot) {
        own[slot * group_rows_] = keys[slot] * uint64_t{0x100000001};
      }
    }
  }

  void add(size_t tree, size_t component) {
    if (group_rows_ == 1) return add_by_row(tree, component);
    const Walker& walker = shap_.packed_.walker;
    const ShapTree& own = shap_.trees_[tree];
    const Quadrature& rule = shap_.rule_of(tree);
    for (size_t point = 0; point < own.n_points(); point += kPointsPerPass) {
      ShapPass pass{.steps = own.steps().data(),
                    .n_steps = own.steps().size(),
                    .tables = tables_of(tree, component, rule, point),
                    .weights = &rule.weights[point],
                    .n_points = points_of_pass(rule, point).size(),
                    .n_rows = group_rows_,
                    .keys = nullptr,
                    .sets = walker.sets(),
                    .goes_right = goes_right,
                    .walker = &walker,
                    .credits = nullptr,
                    .pairs = nullptr,
                    .products = products_.data(),
                    .cases = cases_.data(),
                    .ancestors = ancestors_.data()};
      for (size_t row = 0; row < n_rows_; row += group_rows_) {
        pass.keys = &keys_[row * columns_.size()];
        pass.credits = &sums_[row * n_sums(shap_)];
        if (shap_.pairs_) pass.pairs = pass.credits + (shap_.features_.size() * group_rows_);
        kernel_.run(pass);
      }
      check_interrupt();
    }
  }

  // Moves the sums of the ascending `columns` to `out`, and leaves zeros. A pair's two entries have
  // half of its credit each, and the diagonal has what is left.
  void flush(std::span<const uint32_t> columns, double* out, size_t row_step) {
    const std::span<const uint32_t> features = shap_.features_;
    const size_t width = shap_.packed_.forest.n_features + 1;
    const size_t diagonal = shap_.pairs_ ? width + 1 : 1;
    for (size_t row = 0; row < n_rows_; ++row, out += row_step) {
      double* sums = &sums_[position(row, n_sums(shap_))];
      const auto take = [&](size_t index) { return std::exchange(sums[index * group_rows_], 0); };
      for (const uint32_t column : columns) out[features[column] * diagonal] = take(column);
      for (size_t i = 1; shap_.pairs_ && i < columns.size(); ++i) {
        const size_t first_pair = features.size() + (size_t{columns[i]} * (columns[i] - 1) / 2);
        const size_t high = features[columns[i]];
        for (const uint32_t column : columns.first(i)) {
          const double half = take(first_pair + column) / 2;
          if (half == 0) continue;
          const size_t low = features[column];
          out[(high * width) + low] = out[(low * width) + high] = half;
          out[high * diagonal] -= half;
          out[low * diagonal] -= half;
        }
      }
    }
  }

 private:
  static bool goes_right(const void* walker, size_t node, uint32_t key) {
    return static_cast<const Walker*>(walker)->goes_right(node, key);
  }

  void add_by_row(size_t tree, size_t component) {
    const ForestView& forest = shap_.packed_.forest;
    const ShapTree& own = shap_.trees_[tree];
    const Quadrature& rule = shap_.rule_of(tree);
    for (size_t point = 0; point < own.n_points(); point += kPointsPerPass) {
      for (size_t row = 0; row < n_rows_; ++row) {
        row_kernel_.run({.steps = own.steps().data(),
                         .n_steps = own.steps().size(),
                         .splits = own.splits().data(),
                         .points = &rule.points[point],
                         .weights = &rule.weights[point],
                         .n_points = points_of_pass(rule, point).size(),
                         .values = &forest.value[component],
                         .leaf_size = forest.leaf_size,
                         .tree_weight = forest.tree_weight[tree],
                         .keys = &keys_[row * columns_.size()],
                         .goes_right = goes_right,
                         .walker = &shap_.packed_.walker,
                         .credits = &sums_[row * n_sums(shap_)],
                         .levels = levels_.data()});
      }
      check_interrupt();
    }
  }

  // Of a row's first entry, in an array that is [group][n_entries][row in the group].
  size_t position(size_t row, size_t n_entries) const {
    return (row / group_rows_ * group_rows_ * n_entries) + (row % group_rows_);
  }

  const double* tables_of(size_t tree, size_t component, const Quadrature& rule, size_t point) {
    const ShapTree& own = shap_.trees_[tree];
    if (cached_ != nullptr) {
      const size_t earlier = ((component * own.n_points()) + point) * own.doubles_per_point();
      return &cached_->entries[shap_.table_offsets_[tree] + earlier];
    }
    double* tables = tables_.reserve(kPointsPerPass * own.doubles_per_point());
    own.write_tables(shap_.packed_.forest, component, points_of_pass(rule, point), tables);
    return tables;
  }

  const Shap& shap_;
  const Tables* cached_;
  const UsedColumns& columns_;
  const ShapKernels& kernel_ = kernels<ShapKernels>();
  const ShapRowKernels& row_kernel_ = kernels<ShapRowKernels>();
  size_t group_rows_;
  size_t n_rows_ = 0;
  Buffer<uint64_t> keys_;
  Buffer<double> sums_;  // each column's credit, and then each pair's
  Buffer<double> products_;
  Buffer<int64_t> cases_;
  Buffer<ShapAncestor> ancestors_;
  std::vector<ShapLevel> levels_;
  Buffer<double> tables_;
};

Shap::Shap(const PackedForest& packed, bool pairs)
    : packed_(packed), pairs_(pairs), trees_(packed.forest.n_trees()) {
  const UsedColumns& columns = packed.columns;
  for (size_t slot = 0; slot < columns.size(); ++slot) features_.push_back(columns.feature(slot));
  std::ranges::sort(features_);
  features_.erase(std::ranges::unique(features_).begin(), features_.end());
  std::vector<uint32_t> column_of_slot(columns.size());
  for (size_t slot = 0; slot < columns.size(); ++slot) {
    column_of_slot[slot] = count_at_most<uint32_t>(features_, columns.feature(slot)) - 1;
  }

  parallel_for(trees_.size(), [&](size_t tree, size_t) {
    trees_[tree] = ShapTree(packed, tree, column_of_slot, pairs);
  });
  for (size_t tree = 0; tree < trees_.size(); ++tree) {
    rules_.try_emplace(trees_[tree].n_points(), trees_[tree].n_points());
    depth_ = std::max<size_t>(depth_, packed.walker.depth(tree));
    const size_t n_doubles = trees_[tree].n_points() * trees_[tree].doubles_per_point();
    table_offsets_.push_back(table_offsets_.back() + (packed.forest.leaf_size * n_doubles));
  }
  list_columns();
}

void Shap::list_columns() {
  const ForestView& forest = packed_.forest;
  std::vector<size_t> listed_for(features_.size(), forest.n_outputs);
  const auto all = trees_by_output(forest, {0, forest.n_trees()});
  for (size_t output = 0; output < forest.n_outputs; ++output) {
    std::vector<uint32_t>& columns = columns_of_output_.emplace_back();
    for (const size_t tree : all[output]) {
      for (const ShapStep& step : trees_[tree].steps()) {
        if (std::exchange(listed_for[step.column], output) != output)
          columns.push_back(step.column);
      }
    }
    std::ranges::sort(columns);
  }
}

Shap::Tables::Tables(const Shap& shap) : entries(shap.table_offsets_.back()) {
  const ForestView& forest = shap.packed_.forest;
  parallel_for(forest.n_trees(), [&](size_t tree, size_t) {
    const ShapTree& own = shap.trees_[tree];
    double* tables = &entries[shap.table_offsets_[tree]];
    for (size_t component = 0; component < forest.leaf_size; ++component) {
      for (size_t point = 0; point < own.n_points(); point += kPointsPerPass) {
        const auto points = points_of_pass(shap.rule_of(tree), point);
        own.write_tables(forest, component, points, tables);
        tables += points.size() * own.doubles_per_point();
      }
    }
  });
}

void Shap::explain(const Matrix& matrix, TreeRange trees, double* out) const {
  const ForestView& forest = packed_.forest;
  if (matrix.n_rows == 0) return;
  const auto trees_of_output = trees_by_output(forest, trees);

  const ShapKernels& kernel = kernels<ShapKernels>();
  const size_t row_bytes = (1 + packed_.columns.size() + Worker::n_sums(*this)) * sizeof(double);
  const size_t path_bytes = Worker::n_places(*this) * kPointsPerPass * sizeof(double);
  const size_t rows_each = divide_up(matrix.n_rows, team_size());
  const bool many = rows_each > kernel.many_rows * 3 / 8 &&
                    (row_bytes + path_bytes) * kernel.many_rows <= kMostGroupBytes;
  const size_t table_bytes = table_offsets_.back() * sizeof(double);
  const bool can_cache = table_bytes <= kMostCachedBytes;
  const bool by_row = !pairs_ && table_bytes > kNearTableBytes && rows_each <= (can_cache ? 1 : 3);
  const size_t group_rows = by_row ? 1 : (many ? kernel.many_rows : kernel.few_rows);
  const Tables* cached = can_cache && !by_row ? &tables_.get(*this) : nullptr;
  // Tables that aren't cached are written for each chunk, which had then better be large.
  const size_t chunk_bytes = can_cache ? kChunkBytes : 8 * kChunkBytes;
  const size_t most_rows = std::clamp(chunk_bytes / row_bytes, group_rows, kMostChunkRows);
  const size_t n_chunks = round_up(divide_up(matrix.n_rows, most_rows), team_size());
  const size_t chunk_rows = round_up(divide_up(matrix.n_rows, n_chunks), group_rows);

  const size_t width = forest.n_features + 1;
  const size_t output_step = pairs_ ? width * width : width;
  const size_t row_step = forest.n_outputs * output_step;
  std::vector<std::unique_ptr<Worker>> workers(team_size());
  parallel_ranges(matrix.n_rows, chunk_rows, [&](size_t first, size_t end, size_t thread) {
    if (!workers[thread])
      workers[thread] = std::make_unique<Worker>(*this, cached, group_rows, chunk_rows);
    Worker& worker = *workers[thread];
    worker.load(matrix, first, end - first);
    for (size_t output = 0; output < forest.n_outputs; ++output) {
      for (const size_t tree : trees_of_output[output]) {
        worker.add(tree, output - forest.tree_output[tree]);
      }
      worker.flush(columns_of_output_[output], out + (first * row_step) + (output * output_step),
                   row_step);
    }
  });
}

}  // namespace hornbeam
