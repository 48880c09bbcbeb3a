// The ROC and precision-recall curves of sorted scores.
//
// Each item's payload is a weight in fixed point: positive for a positive label, and negated for a
// negative one. So a curve is the same for any order of the rows.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/collective.h"
#include "base/score_sort.h"

namespace hornbeam {

// The weight above a threshold.
struct CurvePoint {
  int64_t positive = 0;
  int64_t negative = 0;

  void add(int64_t payload) {
    const int64_t if_negative = payload & (payload >> 63);
    positive += payload - if_negative;
    negative -= if_negative;
  }
};

// Calls step(before, after, key) for each distinct score, from the highest down.
template <class Step>
void walk_curve(std::span<const Scored> items, CurvePoint before, const Step& step) {
  CurvePoint after = before;
  for (size_t i = 0; i < items.size(); ++i) {
    after.add(items[i].payload);
    if (i + 1 < items.size() && items[i + 1].key == items[i].key) continue;
    step(before, after, items[i].key);
    before = after;
  }
}

// It borrows the items and uses the current team. An area is NaN unless both labels have weight.
// Each worker has the items of one range of scores, and the ranges are in the workers' order.
class Curve {
 public:
  explicit Curve(std::span<const Scored> items, const Collective& collective = Collective::local());

  // The weight above this worker's items.
  CurvePoint start() const { return starts_.front(); }

  double positive() const { return static_cast<double>(total_.positive); }
  double negative() const { return static_cast<double>(total_.negative); }
  double roc_area() const;
  double precision_area() const;

 private:
  const Collective& collective_;
  std::vector<std::span<const Scored>> pieces_;  // one for each task, cut between distinct scores
  std::vector<CurvePoint> starts_;
  CurvePoint total_;
};

}  // namespace hornbeam
