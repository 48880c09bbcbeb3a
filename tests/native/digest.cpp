// Trains, predicts and explains, and prints a hash of every bit of the results. The output is the
// same for every compiler, CPU and instruction set; .ci/portability compares them.
#include <bit>
#include <cinttypes>
#include <cstdio>
#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "base/error.h"
#include "base/parallel.h"
#include "base/random.h"
#include "boost/booster.h"
#include "data/cuts.h"
#include "data/dataset.h"
#include "infer/predictor.h"
#include "infer/shap.h"
#include "objective/registry.h"

namespace hornbeam {
namespace {

constexpr size_t kRows = 5003;  // leaves a tail at every vector width
constexpr size_t kColumns = 12;
constexpr size_t kRounds = 10;
constexpr size_t kExplainedRows = 101;
constexpr uint32_t kCategories = 40;

struct Case {
  const char* objective;
  const char* metric;
  Link link = Link::identity;
  size_t n_classes = 0;  // 0 for a positive real target
  size_t max_bin = 256;
  bool weighted = false;
  void (*adjust)(BoostOptions&) = [](BoostOptions&) {};
};

constexpr Case kCases[] = {
    {"logistic", "logloss", Link::logistic, 2},
    {"logistic", "error", Link::logistic, 2, 16, true, [](BoostOptions& o) { o.subsample = 0.7; }},
    {"squared", "rmse", Link::identity, 0, 1024, false, [](BoostOptions& o) { o.max_depth = 12; }},
    {"absolute", "mae", Link::identity, 0, 0, true, [](BoostOptions& o) { o.rate_drop = 0.2; }},
    {"poisson", "rmse", Link::exp, 0, 256, false, [](BoostOptions& o) { o.max_leaves = 20; }},
    {"softmax", "mlogloss", Link::softmax, 3, 256, false,
     [](BoostOptions& o) { o.colsample_bynode = 0.5; }},
    {"softmax", "merror", Link::softmax, 4, 256, false,
     [](BoostOptions& o) { o.vector_leaves = true; }},
};

// Column 0 holds categories, 1 and 2 have two values, and 3 is often missing.
std::vector<float> make_features() {
  std::vector<float> values(kRows * kColumns);
  const Random random(1);
  for (size_t index = 0; index < values.size(); ++index) {
    const size_t column = index % kColumns;
    values[index] = static_cast<float>(random.uniform(index));
    if (column < 3) values[index] = random.below(column == 0 ? kCategories : 2, index);
    if (column == 3 && index % 5 == 0) values[index] = std::numeric_limits<float>::quiet_NaN();
  }
  return values;
}

std::vector<double> make_labels(std::span<const float> features, size_t n_classes) {
  std::vector<double> labels(kRows);
  for (size_t row = 0; row < kRows; ++row) {
    const float* x = &features[row * kColumns];
    const double value = (static_cast<int>(x[0]) % 3 * 0.2) + (x[1] * x[4]) + (x[5] * x[6]) +
                         (x[3] > 0.5 ? 0.3 : 0) + (0.1 * Random(2).uniform(row));
    labels[row] = n_classes == 0 ? value : static_cast<size_t>(value) % n_classes;
  }
  return labels;
}

Matrix matrix_of(std::span<const float> features, size_t n_rows) {
  Matrix matrix;
  matrix.n_rows = n_rows;
  matrix.n_columns = kColumns;
  matrix.values = {std::as_bytes(features).data(), kColumns * sizeof(float), ValueType::f32};
  matrix.column_stride = sizeof(float);
  return matrix;
}

uint64_t digest_of(std::span<const double> values) {
  Random state;
  for (const double value : values) state = state.child(std::bit_cast<uint64_t>(value));
  return state.bits(0);
}

void print_predictions(const Forest& forest, std::span<const float> features, Link link) {
  const Predictor predictor(forest.view());
  const TreeRange trees{0, forest.n_trees()};
  // Each of these sizes takes a path of its own.
  for (const size_t n_rows : {size_t{1}, kExplainedRows, kRows}) {
    std::vector<double> predictions(n_rows * forest.n_outputs);
    predictor.predict(matrix_of(features, n_rows), trees, predictor.intercepts(), {.link = link},
                      predictions.data());
    std::printf(" %016" PRIx64, digest_of(predictions));
  }
  std::vector<double> shares(kExplainedRows * forest.n_outputs * (kColumns + 1));
  Shap(predictor.packed(), false)
      .explain(matrix_of(features, kExplainedRows), trees, shares.data());
  std::printf(" shap %016" PRIx64 "\n", digest_of(shares));
}

void run(const Case& test, std::span<const float> features) {
  const std::vector<double> labels = make_labels(features, test.n_classes);
  std::vector<double> weights(test.weighted ? kRows : 0);
  for (size_t row = 0; row < weights.size(); ++row) weights[row] = 2 * Random(3).uniform(row);
  std::vector<uint32_t> n_categories(kColumns);
  n_categories[0] = kCategories;

  const Matrix matrix = matrix_of(features, kRows);
  const Batches batches = one_batch(matrix, weights);
  const Dataset dataset(batches,
                        std::make_shared<Cuts>(find_cuts(batches, test.max_bin, n_categories)));
  Targets targets;
  targets.n_rows = kRows;
  targets.labels = labels;
  targets.weights = Weights(weights);
  LossOptions loss;
  loss.link = test.link;
  loss.n_outputs = test.n_classes > 2 ? test.n_classes : 1;
  const auto objective = make_objective(test.objective, targets, loss);
  const auto metric = make_metric(test.metric, targets, loss);

  BoostOptions options;
  test.adjust(options);
  Forest empty(kColumns, loss.n_outputs, options.vector_leaves ? loss.n_outputs : 1);
  empty.intercept = objective->intercept();
  std::vector<double> margins;
  for (const double start : empty.intercept) margins.insert(margins.end(), kRows, start);
  const double before = metric->evaluate(margins);
  Booster booster({&dataset, margins}, empty, options, objective.get());
  for (size_t round = 0; round < kRounds; ++round) booster.advance();
  const double after = metric->evaluate(margins);
  require(after < before / 2, test.objective, " did not learn: ", before, " became ", after);

  std::printf("%-8s %-8s %.17g margins %016" PRIx64 " predictions", test.objective, test.metric,
              after, digest_of(margins));
  print_predictions(booster.forest(), features, test.link);
}

}  // namespace
}  // namespace hornbeam

// NOLINTNEXTLINE(bugprone-exception-escape): an uncaught exception prints itself and fails the run
int main() {
  const std::vector<float> features = hornbeam::make_features();
  for (const auto& test : hornbeam::kCases) {
    hornbeam::with_team(2, [&] { hornbeam::run(test, features); });
  }
}
