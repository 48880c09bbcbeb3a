#include "objective/pointwise_kernels.h"

#include "objective/losses/absolute.h"
#include "objective/losses/aft.h"
#include "objective/losses/expectile.h"
#include "objective/losses/hinge.h"
#include "objective/losses/logistic.h"
#include "objective/losses/quantile.h"
#include "objective/losses/squared.h"
#include "objective/losses/squared_log.h"
#include "objective/losses/tweedie.h"
#include "simd/dispatch.h"

namespace hornbeam {
namespace HORNBEAM_ISA {
namespace {

// Calls step(rows, out) on whole vectors of rows. The last few are first copied to a whole vector.
template <size_t Lanes, class Out, class Step>
[[gnu::always_inline]] inline void in_whole_vectors(const RowRange& rows, Out* out,
                                                    const Step& step) {
  const size_t n_whole = rows.n_rows / Lanes * Lanes;
  const size_t n_left = rows.n_rows - n_whole;
  step(RowRange{rows.margins, rows.labels, rows.upper_labels, n_whole}, out);
  if (n_left == 0) return;
  double inputs[3][Lanes] = {};
  Out results[Lanes];
  __builtin_memcpy(inputs[0], rows.margins + n_whole, n_left * sizeof(double));
  __builtin_memcpy(inputs[1], rows.labels + n_whole, n_left * sizeof(double));
  __builtin_memcpy(inputs[2], rows.upper_labels + n_whole, n_left * sizeof(double));
  step(RowRange{inputs[0], inputs[1], inputs[2], Lanes}, results);
  __builtin_memcpy(out + n_whole, results, n_left * sizeof(Out));
}

template <class Loss>
[[gnu::flatten, gnu::noinline]] void whole_derivatives(const Loss loss, const RowRange rows,
                                                       Pair* pairs) {
  constexpr size_t kStep = kLanes<float>;
  for (size_t row = 0; row < rows.n_rows; row += kStep) {
    const Rows vector{load_halves(rows.margins + row, kStep), load_halves(rows.labels + row, kStep),
                      load_halves(rows.upper_labels + row, kStep)};
    store_pairs(pairs + row, loss.derivatives(vector), kStep);
  }
}

using ValueFunction = Doubles (*)(const LossContext&, Predictions);

template <ValueFunction Value>
[[gnu::flatten, gnu::noinline]] void whole_values(const LossContext context, const RowRange rows,
                                                  double* out) {
  for (size_t row = 0; row < rows.n_rows; row += kLanes<double>) {
    store(out + row, Value(context, {load(rows.margins + row), load(rows.labels + row),
                                     load(rows.upper_labels + row)}));
  }
}

template <class Loss>
void derivatives(const LossContext& context, const RowRange& rows, Pair* pairs) {
  const Loss loss(context);
  in_whole_vectors<kLanes<float>>(
      rows, pairs, [&](const RowRange& whole, Pair* out) { whole_derivatives(loss, whole, out); });
}

template <ValueFunction Value>
void values(const LossContext& context, const RowRange& rows, double* out) {
  in_whole_vectors<kLanes<double>>(rows, out, [&](const RowRange& whole, double* results) {
    whole_values<Value>(context, whole, results);
  });
}

template <class Loss>
constexpr PointwiseLoss loss(const char* name) {
  double reach = 0;
  if constexpr (Loss::kStart == Start::log_half) reach = Loss::kReach;
  return {name,
          Loss::kStart,
          requires { Loss::kAnneals; },
          requires { Loss::kReadsSkew; },
          reach,
          [](const LossContext& context) { return Loss(context).traits(); },
          derivatives<Loss>};
}

template <ValueFunction Value>
constexpr PointwiseMetric metric(const char* name, Link link = Link::identity, bool root = false) {
  return {name, link, root, values<Value>};
}

// In float32 precision, which is enough for a scale and quicker to sum.
Doubles root_residual(const LossContext& context, Predictions rows) {
  const Doubles root = sqrt(abs(rows.value - rows.label) * (1 / context.residual_unit));
  return as<Doubles>(as<Longs>(root) & -(int64_t{1} << 29));
}

constexpr PointwiseLoss kLosses[] = {
    loss<SquaredError>("squared"),
    loss<SquaredLogError>("squared_log"),
    loss<SquaredLogErrorOfLog>("squared_log of log"),
    loss<Logistic>("logistic"),
    loss<RawLogistic>("raw_logistic"),
    loss<Hinge>("hinge"),
    loss<AbsoluteError>("absolute"),
    loss<PseudoHuber>("pseudo_huber"),
    loss<Quantile>("quantile"),
    loss<Expectile>("expectile"),
    loss<Poisson>("poisson"),
    loss<Gamma>("gamma"),
    loss<Tweedie>("tweedie"),
    loss<AcceleratedFailure<NormalNoise>>("aft normal"),
    loss<AcceleratedFailure<LogisticNoise>>("aft logistic"),
    loss<AcceleratedFailure<ExtremeNoise>>("aft extreme"),

};

constexpr PointwiseMetric kMetrics[] = {
    metric<squared_error>("rmse", Link::identity, true),
    metric<squared_log_error>("rmsle", Link::identity, true),
    metric<absolute_error>("mae"),
    metric<relative_error>("mape"),
    metric<pseudo_huber_error>("mphe"),
    metric<pinball_loss>("quantile"),
    metric<expectile_loss>("expectile"),
    metric<log_loss>("logloss"),
    metric<log_loss_of_logit>("logloss", Link::logistic),
    metric<binary_error>("error"),
    metric<binary_error_of_logit>("error", Link::logistic),
    metric<of_mean<poisson_loss>>("poisson-nloglik"),
    metric<poisson_loss>("poisson-nloglik", Link::exp),
    metric<poisson_constant>("poisson-nloglik constant"),
    metric<of_mean<gamma_loss>>("gamma-nloglik"),
    metric<gamma_loss>("gamma-nloglik", Link::exp),
    metric<of_mean<gamma_deviance>>("gamma-deviance"),
    metric<gamma_deviance>("gamma-deviance", Link::exp),
    metric<of_mean<tweedie_loss>>("tweedie-nloglik"),
    metric<tweedie_loss>("tweedie-nloglik", Link::exp),
    metric<aft_loss<NormalNoise>>("aft-nloglik normal", Link::exp),
    metric<aft_loss<LogisticNoise>>("aft-nloglik logistic", Link::exp),
    metric<aft_loss<ExtremeNoise>>("aft-nloglik extreme", Link::exp),
    metric<within_interval>("interval-regression-accuracy"),

};

constexpr PointwiseKernels kTable{kLosses, sizeof kLosses / sizeof kLosses[0], kMetrics,
                                  sizeof kMetrics / sizeof kMetrics[0], values<root_residual>};

}  // namespace
}  // namespace HORNBEAM_ISA

template <>
const PointwiseKernels& kernels_for<PointwiseKernels, Isa::HORNBEAM_ISA>() {
  return HORNBEAM_ISA::kTable;
}

}  // namespace hornbeam
