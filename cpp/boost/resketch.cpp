#include "boost/resketch.h"

#include <algorithm>
#include <vector>

#include "base/parallel.h"
#include "base/phases.h"

namespace hornbeam {
namespace {

std::vector<uint32_t> integer_hessians(const TrainingRows& rows, const Collective& collective) {
  const size_t n_rows = rows.pairs.size() / rows.n_outputs;
  std::vector<float> hessians(n_rows);
  float largest = 0;
  for (size_t row = 0; row < n_rows; ++row) {
    float sum = 0;
    for (size_t at = row; at < rows.pairs.size(); at += n_rows) sum += rows.pairs[at].hessian;
    hessians[row] = static_cast<float>(sum * rows.weights[row] / rows.weights.largest);
    largest = std::max(largest, hessians[row]);
  }
  double top[] = {largest};
  collective.max(top);
  std::vector<uint32_t> integers(n_rows);
  std::ranges::transform(hessians, integers.begin(), [scale = 0x1p24 / top[0]](float hessian) {
    const double scaled = hessian * scale;
    return scaled < 0x1p25 ? static_cast<uint32_t>(scaled) : 0;  // 0 for NaN too
  });
  return integers;
}

void weigh_bins(const Dataset& dataset, size_t column, std::span<const uint32_t> hessians,
                int64_t total, int64_t* weights) {
  const StoredColumn& stored = dataset.column(column);
  if (stored.sparse()) {
    weights[stored.common_bin] = total;
    for (size_t entry = 0; entry < stored.n_entries; ++entry) {
      const uint32_t hessian = hessians[dataset.entry_rows(column)[entry]];
      weights[dataset.entry_bins(column)[entry]] += hessian;
      weights[stored.common_bin] -= hessian;
    }
    return;
  }
  const Slot& slot = dataset.slots()[stored.slot];
  with_width(slot.width, [&]<class Code>(Code) {
    const auto* codes = reinterpret_cast<const Code*>(slot.codes);
    if (!slot.bundled()) {
      for (size_t row = 0; row < hessians.size(); ++row) weights[codes[row]] += hessians[row];
      return;
    }
    const uint8_t* bins = &slot.bins[stored.member * Slot::kByteCodes];
    for (size_t row = 0; row < hessians.size(); ++row) weights[bins[codes[row]]] += hessians[row];
  });
}

}  // namespace

std::unique_ptr<Dataset> resketch(const Dataset& fine, const TrainingRows& rows, size_t max_bin,
                                  const Collective& collective) {
  const PhaseTimer timer(Phase::sketch);
  const Cuts& cuts = fine.cuts();
  const std::vector<uint32_t> hessians = integer_hessians(rows, collective);
  int64_t total = 0;
  for (const uint32_t hessian : hessians) total += hessian;

  std::vector<size_t> offsets = {0};
  for (size_t column = 0; column < cuts.n_columns(); ++column) {
    const bool too_many = !cuts.categorical(column) && cuts.missing_bin(column) >= max_bin;
    offsets.push_back(offsets.back() + (too_many ? cuts.missing_bin(column) + 1 : 0));
  }
  std::vector<int64_t> weights(offsets.back());
  parallel_for(cuts.n_columns(), [&](size_t column, size_t /*thread*/) {
    if (offsets[column] == offsets[column + 1]) return;
    weigh_bins(fine, column, hessians, total, &weights[offsets[column]]);
  });
  collective.sum(weights);

  auto coarse = std::make_shared<Cuts>(cuts.source());
  std::vector<Bucket> bins;
  for (size_t column = 0; column < cuts.n_columns(); ++column) {
    if (cuts.categorical(column)) {
      coarse->add_categorical(cuts.missing_bin(column));
      continue;
    }
    const bool weighed = offsets[column] < offsets[column + 1];
    bins.clear();
    for (size_t bin = 0; bin < cuts.missing_bin(column); ++bin) {
      bins.push_back({cuts.lows(column)[bin], cuts.highs(column)[bin],
                      1 + (weighed ? weights[offsets[column] + bin] : 0)});
    }
    coarse->add_numeric(join_into_bins(bins, max_bin), cuts.has_missing(column));
  }
  return std::make_unique<Dataset>(fine, std::move(coarse));
}

}  // namespace hornbeam
