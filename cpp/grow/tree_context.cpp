#include "grow/tree_context.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/error.h"
#include "simd/dispatch.h"

namespace hornbeam {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

GrowOptions checked(GrowOptions options, size_t n_columns) {
  const auto check_size = [&](const char* name, size_t size) {
    require(size == 0 || size == n_columns, name, " has ", size, " entries, but the data has ",
            n_columns, " columns.");
  };
  check_size("feature_weights", options.feature_weights.size());
  check_size("monotone_constraints", options.monotone_constraints.size());
  if (std::ranges::all_of(options.monotone_constraints, [](int8_t sign) { return sign == 0; })) {
    options.monotone_constraints.clear();
  }
  for (auto& group : options.interaction_constraints) {
    std::ranges::sort(group);
    require(group.empty() || group.back() < n_columns,
            "interaction_constraints names a column that the data doesn't have.");
  }
  if (options.max_depth == 0) options.max_depth = SIZE_MAX;
  return options;
}

}  // namespace

TreeContext::TreeContext(const Dataset& table, GrowOptions grow_options, const Collective& workers)
    : dataset(table),
      planes(table.planes()),
      options(checked(std::move(grow_options), table.n_columns())),
      collective(workers),
      scanner(kernels<ScanKernels>()),
      sampler(options, table.n_columns()),
      // Each plane turns a set of bits into a list anew.
      partitioner(table.n_rows(),
                  std::max<size_t>(4, 48 / std::max<size_t>(1, planes.planes.size()))) {
  require(collective.distributed() == table.cuts().source().distributed,
          "Distributed training needs bins that all the workers found together.");
  for (uint32_t column = 0; column < table.n_columns(); ++column) {
    if (planes.n_cells(column) > 0 &&
        (table.column(column).has_missing || direction(column) != 0)) {
      special_columns.push_back(column);
    }
    require(direction(column) == 0 || !table.cuts().categorical(column), "Column ", column,
            " is categorical, so it has no order for a monotone constraint.");
  }
}

void TreeContext::draw_columns(Random random) {
  const bool has_all = sampler.tree_columns().size() == dataset.n_columns();
  sampler.start_tree(random);
  if (!has_all) drawn = DrawnPlanes(dataset, planes, sampler.tree_columns());
}

void TreeContext::set_units() {
  // Beyond this a penalty forbids everything anyway, and its products would overflow.
  constexpr double kHuge = 1e100;
  const auto in_hessians = [&](double value) {
    return value > 0 ? std::min(kHuge, value / statistics.hessian_quantum) : 0;
  };
  const bool newton = options.criterion == Criterion::newton;
  value_unit = statistics.gradient_quantum / statistics.hessian_quantum;
  gain_unit = value_unit * statistics.gradient_quantum;
  const auto least_rows = static_cast<double>(options.min_leaf_rows);
  const double least_hessian =
      std::max(in_hessians(options.min_child_weight), statistics.counts_rows ? 1 : least_rows);
  rule = {.criterion = options.criterion,
          .n_lanes = statistics.n_lanes,
          .lambda = in_hessians(options.reg_lambda),
          .alpha = options.reg_alpha > 0
                       ? std::min(kHuge, options.reg_alpha / statistics.gradient_quantum)
                       : 0,
          .max_step = options.max_delta_step > 0 ? options.max_delta_step / value_unit : kInfinity,
          .clipped = options.reg_alpha > 0 || options.max_delta_step > 0 ||
                     !options.monotone_constraints.empty(),
          .least_weight =
              std::max(1., least_hessian) * static_cast<double>(newton ? statistics.n_lanes : 1),
          .least_rows = statistics.counts_rows ? least_rows : 0,
          .n_channels = statistics.n_channels};
  require(newton || statistics.n_lanes == 2 || options.monotone_constraints.empty(),
          "Monotone constraints need a numeric target or two classes.");
}

double TreeContext::value(const Node& node, size_t lane) const {
  const double weight = statistics.weight_of(node.totals.data());
  if (weight == 0) return 0;
  if (options.criterion != Criterion::newton) return node.totals[lane] / weight;
  const bool free = node.bounds == nullptr;
  return newton_step(rule, node.totals[2 * lane], node.totals[2 * lane + 1],
                     free ? -kInfinity : node.bounds[2 * lane],
                     free ? kInfinity : node.bounds[2 * lane + 1]);
}

double TreeContext::bar(const Node& node) const {
  const double size = options.criterion == Criterion::newton
                          ? std::abs(node.score)
                          : statistics.weight_of(node.totals.data());
  const double rounding = size * 0x1p-40 + 0x1p-500;
  const bool gamma_applies = options.min_split_gain > 0 && !options.prune_after_growth;
  const double least_gain = gamma_applies ? options.min_split_gain / gain_unit : 0;
  if (options.split_until_pure) return node.score + least_gain - rounding;
  return node.score + std::max(least_gain, rounding);
}

bool TreeContext::may_split(const Node& node) const {
  if (node.depth >= options.max_depth) return false;
  const bool newton = options.criterion == Criterion::newton;
  double weight = 0;
  double heaviest = 0;
  for (size_t lane = 0; lane < rule.n_lanes; ++lane) {
    const double own = node.totals[newton ? 2 * lane + 1 : lane];
    weight += own;
    heaviest = std::max(heaviest, own);
  }
  return weight >= 2 * rule.least_weight && (newton || heaviest < weight) &&
         (rule.least_rows == 0 || node.totals[rule.n_channels - 1] >= 2 * rule.least_rows);
}

bool TreeContext::is_pure(const Node& node, Buffer<uint32_t>& scratch) const {
  if (options.criterion != Criterion::newton) return false;  // may_split has seen to it
  Sums values(statistics.n_values());
  // Whole weights keep the ratios exact. Others are rounded along with the gradient.
  const bool exact = statistics.hessians_are_counts;
  RowReader reader(node.rows, dataset.n_rows(), {}, 64, scratch);
  for (auto rows = reader.next(); !rows.empty(); rows = reader.next()) {
    for (const uint32_t& row : rows) {
      statistics.unpack({&row, 1}, values.data());
      for (size_t channel = 0; channel < values.size(); channel += 2) {
        const double mean = node.totals[channel] / node.totals[channel + 1];
        const double tolerance = exact ? 0 : 1 + std::abs(mean);
        if (std::abs(values[channel] - mean * values[channel + 1]) > tolerance) return false;
      }
    }
  }
  return true;
}

}  // namespace hornbeam
