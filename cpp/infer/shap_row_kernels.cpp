#include "infer/shap_row_kernels.h"

#include "infer/shap_terms.h"
#include "simd/vector.h"

namespace hornbeam {
namespace {
using namespace HORNBEAM_ISA;

using Action = ShapStep::Action;

constexpr size_t kWidth = kLanes<double>;

class RowPass {
 public:
  explicit RowPass(const ShapRowPass& pass) : pass_(pass) {
    for (size_t point = 0; point < kPointsPerPass; ++point) {
      const bool used = point < pass.n_points;
      points_[point] = used ? pass.points[point] : 0.5;
      pass.levels[0].products[0][point] = used ? pass.weights[point] : 0;
    }
  }

  void run() const {
    const ShapSplit* split = pass_.splits;
    for (const ShapStep* step = pass_.steps; step < pass_.steps + pass_.n_steps; ++step) {
      const Action action = step->action;
      if (action != Action::leave_one && action != Action::leave_two) enter(*step, *split++);
      if (action != Action::enter_one && action != Action::enter_two) leave(*step);
    }
  }

 private:
  ShapLevel& level_of(size_t place) const { return pass_.levels[(place / 2) + 1]; }
  double* product(size_t place) const { return pass_.levels[place / 2].products[place % 2]; }

  size_t case_at(const ShapStep& step) const {
    const auto key = static_cast<uint32_t>(pass_.keys[step.slot]);
    const bool right = step.modifier <= 1 ? key + step.modifier > step.operand
                                          : pass_.goes_right(pass_.walker, step.node, key);
    const bool is_first = step.earlier == ShapStep::kNone;
    const size_t earlier_case = level_of(is_first ? step.place : step.earlier).own_case;
    return (is_first | (earlier_case == step.earlier % 2)) ? static_cast<size_t>(right) : kGone;
  }

  // A leaf gets the product 0, and an inner child the value 0, so that no shape needs a branch.
  void enter(const ShapStep& step, const ShapSplit& split) const {
    ShapLevel& level = level_of(step.place);
    const size_t own_case = level.own_case = case_at(step);
    double value[2];
    double is_inner[2];
    for (size_t side = 0; side < 2; ++side) {
      const bool inner = (step.action == Action::enter_two) |
                         ((step.action == Action::enter_one) & (step.inner_side == side));
      is_inner[side] = static_cast<double>(inner);
      value[side] = (1 - is_inner[side]) * pass_.tree_weight *
                    pass_.values[(split.left + side) * pass_.leaf_size];
    }
    for (size_t at = 0; at < pass_.n_points; at += kWidth) {
      const auto left = child_terms<0>(split, load(points_ + at));
      const auto right = child_terms<1>(split, load(points_ + at));
      const Doubles above = load(product(step.place) + at);
      const Doubles from_left = value[0] * left.factor[own_case];
      const Doubles from_right = value[1] * right.factor[own_case];
      store(level.products[0] + at, above * left.factor[own_case] * is_inner[0]);
      store(level.products[1] + at, above * right.factor[own_case] * is_inner[1]);
      store(level.credits[0] + at, left.credit[own_case]);
      store(level.credits[1] + at, right.credit[own_case]);
      store(level.leaves_value + at, from_left + from_right);
      store(level.leaves_credit + at,
            (from_left * left.credit[own_case]) + (from_right * right.credit[own_case]));
    }
  }

  void leave(const ShapStep& step) const {
    const ShapLevel& level = level_of(step.place);
    double* own = product(step.place);
    double credits[kPointsPerPass];
    for (size_t at = 0; at < pass_.n_points; at += kWidth) {
      const Doubles above = load(own + at);
      const Doubles left = load(level.products[0] + at);
      const Doubles right = load(level.products[1] + at);
      store(credits + at, (above * load(level.leaves_credit + at)) +
                              (left * load(level.credits[0] + at)) +
                              (right * load(level.credits[1] + at)));
      store(own + at, (above * load(level.leaves_value + at)) + left + right);
    }
    double total = pass_.credits[step.column];
    for (size_t point = 0; point < pass_.n_points; ++point) total += credits[point];
    pass_.credits[step.column] = total;
  }

  const ShapRowPass pass_;
  double points_[kPointsPerPass];
};

void run(const ShapRowPass& pass) { RowPass(pass).run(); }

constexpr ShapRowKernels kTable{run};

}  // namespace

template <>
const ShapRowKernels& kernels_for<ShapRowKernels, Isa::HORNBEAM_ISA>() {
  return kTable;
}

}  // namespace hornbeam
