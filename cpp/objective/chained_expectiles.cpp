#include "objective/chained_expectiles.h"

#include <algorithm>

#include "base/exact_sum.h"
#include "objective/block_linker.h"
#include "objective/pointwise.h"

namespace hornbeam {
namespace {

// A margin moves its own expectile and all the higher ones, each by the slope of its softplus.
class ChainedExpectiles final : public PointwiseObjective {
 public:
  ChainedExpectiles(const Targets& targets, const LossOptions& options)
      : PointwiseObjective("expectile", targets, options),
        expectiles_(Link::chained, options.n_outputs) {}

  std::vector<double> intercept() const override {
    std::vector<double> margins = PointwiseObjective::intercept();
    invert_link(Link::chained, margins.data(), margins.size());
    return margins;
  }

  PairTraits derivatives(std::span<const double> margins, size_t /*round*/,
                         std::span<Pair> pairs) override {
    const size_t n_rows = margins.size() / n_outputs();
    expectiles_.prepare();
    parallel_ranges(n_rows, kSumBlock, [&](size_t begin, size_t end, size_t thread) {
      const auto [values, stride] = expectiles_(margins, begin, end, thread);
      const size_t count = end - begin;
      Pair higher[kSumBlock] = {};
      double slopes[kSumBlock];
      for (size_t output = n_outputs(); output-- > 0;) {
        Pair* own = &pairs[output * n_rows + begin];
        fill(context(output), output, values + output * stride, begin, end, own);
        if (output > 0) {
          std::copy_n(&margins[output * n_rows + begin], count, slopes);
          apply_link(Link::logistic, slopes, count, 1);
        }
        for (size_t i = 0; i < count; ++i) {
          higher[i] = {higher[i].gradient + own[i].gradient, higher[i].hessian + own[i].hessian};
          const float slope = output > 0 ? static_cast<float>(slopes[i]) : 1;
          own[i] = {slope * higher[i].gradient, slope * slope * higher[i].hessian};
        }
      }
    });
    return traits();
  }

 private:
  BlockLinker expectiles_;
};

}  // namespace

std::unique_ptr<Objective> make_chained_expectiles(const Targets& targets,
                                                   const LossOptions& options) {
  return std::make_unique<ChainedExpectiles>(targets, options);
}

}  // namespace hornbeam
