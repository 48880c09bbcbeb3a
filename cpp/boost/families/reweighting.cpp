#include "boost/families/reweighting.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/exact_sum.h"
#include "simd/dispatch.h"
#include "simd/elementary.h"

namespace hornbeam {

Reweighter::Reweighter(size_t n_rows, std::span<const double> sample_weights,
                       const AdaBoostOptions& options)
    : options_(options),
      n_rows_(n_rows),
      sample_weights_(sample_weights),
      total_weight_(total_weight(n_rows, sample_weights)),
      // As in scikit-learn, no row's share of the weight falls below the precision of a double.
      least_factor_(std::numeric_limits<double>::epsilon() *
                    (sample_weights_.whole ? total_weight_ : static_cast<double>(n_rows))),
      factors_(1, n_rows),
      losses_(1, n_rows) {
  std::ranges::fill(factors_[0], 1);
}

Verdict Reweighter::judge(Callback<size_t, size_t, double*> fill, double noise) {
  const double error = mean_loss(fill, noise);
  const auto n_choices = static_cast<double>(std::max<size_t>(options_.n_classes, 2));
  if (error >= 1 - 1 / n_choices) return Verdict::too_weak;
  const double odds = (1 - error) / error * (n_choices - 1);
  learner_errors.push_back(error);
  learner_weights.push_back(error == 0 ? 1 : options_.learning_rate * portable_log(odds));
  return error == 0 ? Verdict::perfect : reweight(error, learner_weights.back());
}

double Reweighter::mean_loss(Callback<size_t, size_t, double*> fill, double noise) {
  const auto& kernel = kernels<ReweightingKernels>();
  double* losses = losses_[0].data();
  const bool regresses = options_.n_classes == 0;
  double largest = 1;
  if (regresses) {
    largest = largest_over_rows(n_rows_, [&](size_t begin, size_t end) {
      fill(begin, end, losses);
      return kernel.largest(losses + begin, end - begin);
    });
    if (largest <= noise) return 0;
  }
  const auto add = [&](size_t begin, size_t end, ExactSum* sum, size_t) {
    if (!regresses) fill(begin, end, losses);
    double terms[kSumBlock];
    kernel.weigh_errors(options_.shape, 1 / largest, &factors_[0][begin], end - begin,
                        losses + begin, terms);
    sum->add({terms, end - begin}, weights_between(sample_weights_.values, begin, end));
  };
  return sum_blocks(n_rows_, 1, Collective::local(), add)[0] / total_weight_;
}

// Scaling the right rows down is the same as scaling the wrong ones up, and can't overflow.
Verdict Reweighter::reweight(double error, double learner_weight) {
  const auto& kernel = kernels<ReweightingKernels>();
  double* factors = factors_[0].data();
  const double* losses = losses_[0].data();
  double discount = 1;  // what is still to be applied to the rows without loss
  double mean = 0;
  if (options_.n_classes == 0) {
    const auto add = [&](size_t begin, size_t end, ExactSum* sum, size_t) {
      kernel.discount(learner_weight, losses + begin, end - begin, factors + begin);
      sum->add({factors + begin, end - begin}, weights_between(sample_weights_.values, begin, end));
    };
    mean = sum_blocks(n_rows_, 1, Collective::local(), add)[0] / total_weight_;
  } else {
    discount = portable_exp(-learner_weight);
    mean = error + (1 - error) * discount;
  }
  if (!std::isfinite(mean / discount) || !std::isfinite(1 / mean)) return Verdict::overflow;
  for_rows(n_rows_, [&](size_t begin, size_t end, size_t) {
    kernel.rescale(discount / mean, 1 / mean, least_factor_, losses + begin, end - begin,
                   factors + begin);
  });
  return Verdict::useful;
}

void Reweighter::write_weights(std::span<double> weights) const {
  const double scale = 1 / total_weight_;
  const double* factors = factors_[0].data();
  for_rows(n_rows_, [&](size_t begin, size_t end, size_t) {
    for (size_t row = begin; row < end; ++row) {
      weights[row] = factors[row] * (sample_weights_[row] * scale);
    }
  });
}

}  // namespace hornbeam
