#include "infer/shap_kernels.h"

#include "simd/vector.h"

namespace hornbeam {
namespace {
using namespace HORNBEAM_ISA;

using Action = ShapStep::Action;
using Words = Vector<uint64_t>;

constexpr size_t kWidth = kLanes<double>;
constexpr size_t kManyVectors = kVectorBytes == 64 ? 8 : 4;  // as many as stay in registers

// Where a permute can choose among the cases, a case is kept in the form that it takes.
constexpr bool kPermutes = kWidth >= kTableSize;
constexpr int64_t case_lane(int64_t number) {
  return kWidth == kTableSize ? (2 * number) | (((2 * number) + 1) << 32) : number;
}

class Table {
 public:
  explicit Table(const double* entries) {
    if constexpr (kPermutes) {
      entries_[0] = load(entries);
    } else {
      for (size_t i = 0; i <= kGone; ++i) entries_[i] = broadcast(entries[i]);
    }
  }

  Doubles operator[](Longs cases) const {
    if constexpr (kWidth == kTableSize) {
      return as<Doubles>(permute(as<Floats>(entries_[0]), as<Ints>(cases)));
    } else if constexpr (kPermutes) {
      return permute(entries_[0], cases);
    } else {
      const auto either = [](Longs mask, Doubles no, Doubles yes) {
        return as<Doubles>((as<Longs>(yes) & mask) | (as<Longs>(no) & ~mask));
      };
      return either(-(cases >> 1), either(-cases, entries_[0], entries_[1]), entries_[kGone]);
    }
  }

 private:
  Doubles entries_[kGone + 1];
};

template <size_t kVectors, bool kPairs>
class Pass {
 public:
  explicit Pass(const ShapPass& pass) : pass_(pass) {}

  void run() const {
    for (size_t point = 0; point < pass_.n_points; ++point) {
      each([&](size_t at) { store(product(0, point) + at, broadcast(pass_.weights[point])); });
    }
    for (const ShapStep* step = pass_.steps; step < pass_.steps + pass_.n_steps; ++step) {
      // clang-format off
      switch (step->action) {
        case Action::two_leaves: leave<2>(*step); break;
        case Action::enter_one: enter<1>(*step); break;
        case Action::leave_one: leave<1>(*step); break;
        case Action::enter_two: enter<0>(*step); break;
        case Action::leave_two: leave<0>(*step); break;
      }
      // clang-format on
    }
  }

 private:
  static constexpr size_t kRows = kVectors * kWidth;
  static constexpr size_t kInnerStride = (kPairs ? 6 : 4) * kTableSize;

  // Calls visit(at) with the first row of each vector.
  template <class Visit>
  [[gnu::always_inline]] static void each(const Visit& visit) {
#pragma GCC unroll 8
    for (size_t at = 0; at < kRows; at += kWidth) visit(at);
  }

  double* product(size_t place, size_t point) const {
    return pass_.products + (((place * pass_.n_points) + point) * kRows);
  }
  int64_t* cases_at(size_t place) const { return pass_.cases + (place / 2 * kRows); }
  const double* tables_of(const ShapStep& step) const {
    return pass_.tables + (step.table * pass_.n_points * kTableSize);
  }

  // Writes 1 for each row that goes right at a set of more than one word.
  [[gnu::noinline]] static void test_long_set(const ShapPass& pass, const ShapStep& step,
                                              const uint64_t* keys, uint64_t* right) {
    const uint64_t* words = pass.sets + (step.operand / 64);
    const uint64_t mask = step.modifier;
    each([&](size_t at) {
      Words own{};
      for (size_t lane = 0; lane < kWidth; ++lane) own[lane] = words[(keys[at + lane] & mask) / 64];
      store(right + at, (own >> (load(keys + at) % 64)) & 1);
    });
    if (step.modifier == ShapStep::kNone) return;
    for (size_t row = 0; row < kRows; ++row) {
      if (right[row] != 0) right[row] = pass.goes_right(pass.walker, step.node, keys[row]);
    }
  }

  [[gnu::always_inline]] void decide(const ShapStep& step, Longs (&cases)[kVectors]) const {
    const uint64_t* keys = pass_.keys + (step.slot * kRows);
    const auto from_mask = [](Ints right) {
      return as<Longs>(right != 0 ? as<Ints>(broadcast(case_lane(1)))
                                  : as<Ints>(broadcast(case_lane(0))));
    };
    const auto from_bit = [](Words bit) {
      return case_lane(0) ^ (-as<Longs>(bit) & (case_lane(0) ^ case_lane(1)));
    };
    if (step.modifier <= 1) {
      const auto shift = broadcast(step.modifier);
      const auto limit = broadcast(step.operand);
      each([&](size_t at) {
        // Each key fills both halves of its lane.
        const Ints right = as<Vector<uint32_t>>(load(keys + at)) + shift > limit;
        cases[at / kWidth] = from_mask(right);
      });
    } else if (step.one_word) {
      const Words word = broadcast(pass_.sets[step.operand / 64]);
      each([&](size_t at) { cases[at / kWidth] = from_bit((word >> (load(keys + at) % 64)) & 1); });
    } else {
      uint64_t right[kRows];
      test_long_set(pass_, step, keys, right);
      each([&](size_t at) { cases[at / kWidth] = from_bit(load(right + at)); });
    }
    if (step.earlier == ShapStep::kNone) return;
    const int64_t* earlier = cases_at(step.earlier);
    const Longs on_path = broadcast(case_lane(step.earlier % 2));
    each([&](size_t at) {
      Longs& own = cases[at / kWidth];
      own = load(earlier + at) == on_path ? own : broadcast(case_lane(kGone));
    });
  }

  void note_arrival(const ShapStep& step) const {
    if (step.place >= 2) pass_.ancestors[(step.place / 2) - 1].side = step.place % 2;
    if (step.earlier != ShapStep::kNone) pass_.ancestors[step.earlier / 2].superseded = true;
  }

  // Passes the product of the factors so far to the children that are splits.
  template <size_t kLeaves>
  [[gnu::always_inline]] void enter(const ShapStep& step) const {
    Longs cases[kVectors];
    decide(step, cases);
    int64_t* saved = cases_at(step.place);
    each([&](size_t at) { store(saved + at, cases[at / kWidth]); });
    const double* tables = tables_of(step);
    if constexpr (kPairs) {
      note_arrival(step);
      pass_.ancestors[step.place / 2] = {tables + (4 * kTableSize), step.column, 0, false};
    }
    const size_t children = (step.place | 1) + 1;
    const double* own = product(step.place, 0);
    double* first = product(children, 0);
    double* second = product(children + (kLeaves == 0 ? 1 : step.inner_side), 0);
    for (size_t row = 0; row < pass_.n_points * kRows; row += kRows, tables += kInnerStride) {
      const Table first_factor(tables);
      const Table second_factor(tables + (2 * kTableSize));
      each([&](size_t at) {
        const Doubles above = load(own + row + at);
        if constexpr (kLeaves == 0)
          store(first + row + at, above * first_factor[cases[at / kWidth]]);
        store(second + row + at, above * second_factor[cases[at / kWidth]]);
      });
    }
  }

  // Credits the split's column, and replaces its product by the sum over the leaves below it.
  template <size_t kLeaves>
  [[gnu::always_inline]] void leave(const ShapStep& step) const {
    Longs cases[kVectors];
    if constexpr (kLeaves == 2) {
      decide(step, cases);
      if constexpr (kPairs) note_arrival(step);
    } else {
      const int64_t* saved = cases_at(step.place);
      each([&](size_t at) { cases[at / kWidth] = load(saved + at); });
    }
    const size_t children = (step.place | 1) + 1;
    double* own = product(step.place, 0);
    double* first = kLeaves == 0 ? product(children, 0) : own;
    const double* second = product(children + (kLeaves == 0 ? 1 : step.inner_side), 0);
    double* by_point = product(children, 0);  // the children's room is free once they are read
    double* credits = pass_.credits + (step.column * kRows);
    const double* tables = tables_of(step);
    Doubles total[kVectors];
    each([&](size_t at) { total[at / kWidth] = load(credits + at); });
    for (size_t row = 0; row < pass_.n_points * kRows; row += kRows) {
      const Table value(tables);
      const Table first_credit(tables + kTableSize);
      const Table second_credit(tables + (3 * kTableSize));
      each([&](size_t at) {
        const Longs own_case = cases[at / kWidth];
        Doubles sum = load(first + row + at);
        Doubles credit = sum * first_credit[own_case];
        if constexpr (kLeaves > 0) sum *= value[own_case];
        if constexpr (kLeaves < 2) {
          const Doubles below = load(second + row + at);
          credit += below * second_credit[own_case];
          sum += below;
        }
        store(own + row + at, sum);
        if constexpr (kPairs) store(by_point + row + at, credit);
        total[at / kWidth] += credit;
      });
      tables += kLeaves == 2 ? 2 * kTableSize : kInnerStride;
    }
    each([&](size_t at) { store(credits + at, total[at / kWidth]); });
    if constexpr (kPairs) credit_pairs(step, by_point);
  }

  // The split's credit at each point, times the slope of each other column on the path.
  [[gnu::noinline]] void credit_pairs(const ShapStep& step, const double* by_point) const {
    for (size_t depth = 0; depth < step.place / 2; ++depth) {
      const ShapAncestor& above = pass_.ancestors[depth];
      if (above.superseded) continue;
      const size_t high = max(above.column, step.column);
      double* pair =
          pass_.pairs + (((high * (high - 1) / 2) + min(above.column, step.column)) * kRows);
      const int64_t* saved = cases_at(2 * depth);
      const double* slopes = above.slopes + (above.side * kTableSize);
      Longs cases[kVectors];
      Doubles total[kVectors];
      each([&](size_t at) {
        cases[at / kWidth] = load(saved + at);
        total[at / kWidth] = load(pair + at);
      });
      for (size_t row = 0; row < pass_.n_points * kRows; row += kRows, slopes += kInnerStride) {
        const Table slope(slopes);
        each([&](size_t at) {
          total[at / kWidth] += load(by_point + row + at) * slope[cases[at / kWidth]];
        });
      }
      each([&](size_t at) { store(pair + at, total[at / kWidth]); });
    }
    if (step.earlier != ShapStep::kNone) pass_.ancestors[step.earlier / 2].superseded = false;
  }

  const ShapPass pass_;
};

template <bool kPairs>
void run_rows(const ShapPass& pass) {
  pass.n_rows == kWidth ? Pass<1, kPairs>(pass).run() : Pass<kManyVectors, kPairs>(pass).run();
}

void run(const ShapPass& pass) {
  pass.pairs == nullptr ? run_rows<false>(pass) : run_rows<true>(pass);
}

constexpr ShapKernels kTable{kWidth, kManyVectors * kWidth, run};

}  // namespace

template <>
const ShapKernels& kernels_for<ShapKernels, Isa::HORNBEAM_ISA>() {
  return kTable;
}

}  // namespace hornbeam
