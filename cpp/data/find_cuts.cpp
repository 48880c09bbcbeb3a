// Runs the columns' sketches over the batches, and merges them among the workers.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "base/error.h"
#include "data/column_reader.h"
#include "data/cuts.h"
#include "data/range_kernels.h"
#include "simd/dispatch.h"

namespace hornbeam {
namespace {

// What the first pass learns of a column. Only the weights of the last two matter.
struct Survey {
  Bucket nonzero;
  Bucket zero;
  Bucket missing;
};

void merge_among_workers(const Collective& collective, const std::vector<Bucket*>& buckets) {
  std::vector<int64_t> weights;
  std::vector<double> ends;
  for (const Bucket* bucket : buckets) {
    weights.push_back(bucket->weight);
    ends.insert(ends.end(), {-bucket->low, bucket->high});
  }
  collective.sum(weights);
  collective.max(ends);
  for (size_t index = 0; index < buckets.size(); ++index) {
    *buckets[index] = {-ends[2 * index], ends[2 * index + 1], weights[index]};
  }
}

void survey_piece(const ColumnPiece& piece, bool whole_weights, Survey& survey) {
  const size_t n_nonzero = kernels<RangeKernels>().widen_range(
      piece.values, piece.size, survey.nonzero.low, survey.nonzero.high);
  int64_t total = 0;
  int64_t zero = 0;
  int64_t missing = 0;
  if (piece.weights != nullptr) {
    for (size_t index = 0; index < piece.size; ++index) {
      total += piece.weights[index];
      zero += piece.values[index] == 0 ? piece.weights[index] : 0;
      missing += std::isnan(piece.values[index]) ? piece.weights[index] : 0;
    }
  } else if (n_nonzero < piece.size) {
    double n_zero = 0;
#pragma omp simd reduction(+ : n_zero)
    for (size_t index = 0; index < piece.size; ++index) n_zero += piece.values[index] == 0 ? 1 : 0;
    zero = static_cast<int64_t>(n_zero);
    missing = static_cast<int64_t>(piece.size - n_nonzero) - zero;
  }
  const bool copies = whole_weights && piece.weights != nullptr;
  survey.nonzero.weight += copies ? total - zero - missing : static_cast<int64_t>(n_nonzero);
  survey.zero.weight += zero;
  survey.missing.weight += missing;
}

std::vector<Survey> survey_columns(ColumnReader& reader, std::span<const uint32_t> columns,
                                   const Collective& collective) {
  std::vector<Survey> surveys(columns.size());
  reader.read(columns, [&](const ColumnPiece& piece) {
    survey_piece(piece, reader.whole_weights(), surveys[piece.index]);
  });
  if (collective.distributed()) {
    std::vector<Bucket*> buckets;
    for (Survey& survey : surveys) {
      buckets.insert(buckets.end(), {&survey.nonzero, &survey.zero, &survey.missing});
    }
    merge_among_workers(collective, buckets);
  }
  return surveys;
}

size_t drop_zero_and_missing(const ColumnPiece& piece) {
  size_t size = 0;
  for (size_t index = 0; index < piece.size; ++index) {
    const double value = piece.values[index];
    piece.values[size] = value;
    if (piece.weights != nullptr) piece.weights[size] = piece.weights[index];
    size += std::abs(value) > 0 ? 1 : 0;
  }
  return size;
}

using Bins = std::vector<std::vector<Bucket>>;

template <class Task>
void for_each_column(size_t n_columns, const Task& task) {
  parallel_ranges(n_columns, n_columns / 64 + 1, [&](size_t begin, size_t end, size_t /*thread*/) {
    for (size_t index = begin; index < end; ++index) task(index);
  });
}

Bins quantile_bins(ColumnReader& reader, std::span<const uint32_t> columns,
                   std::span<const Survey> surveys, size_t max_bin, const Collective& collective) {
  Bins bins(columns.size());
  std::vector<std::optional<QuantileSketch>> sketches(columns.size());
  std::vector<size_t> open(columns.size());
  std::iota(open.begin(), open.end(), 0);
  for (;;) {
    for_each_column(open.size(), [&](size_t place) {
      const size_t index = open[place];
      auto& sketch = sketches[index];
      if (sketch) {
        sketch->end_pass();
      } else {
        sketch.emplace(surveys[index].nonzero, surveys[index].zero.weight, max_bin);
      }
      if (sketch->needs_pass()) return;
      bins[index] = sketch->bins();
      sketch.reset();
    });
    std::erase_if(open, [&](size_t index) { return !sketches[index]; });
    if (open.empty()) return bins;

    std::vector<uint32_t> open_columns(open.size());
    std::ranges::transform(open, open_columns.begin(), [&](size_t at) { return columns[at]; });
    reader.read(open_columns, [&](const ColumnPiece& piece) {
      const size_t index = open[piece.index];
      const bool clean = surveys[index].zero.weight + surveys[index].missing.weight == 0;
      const size_t size = clean ? piece.size : drop_zero_and_missing(piece);
      sketches[index]->add(piece.values, piece.weights, size);
    });
    if (!collective.distributed()) continue;
    std::vector<Bucket*> counts;
    for (const size_t index : open) {
      for (Bucket& bucket : sketches[index]->counts()) counts.push_back(&bucket);
    }
    merge_among_workers(collective, counts);
  }
}

Bins exact_bins(ColumnReader& reader, std::span<const uint32_t> columns,
                std::span<const Survey> surveys) {
  std::vector<std::vector<double>> values(columns.size());
  reader.read(columns, [&](const ColumnPiece& piece) {
    auto& seen = values[piece.index];
    seen.insert(seen.end(), piece.values, piece.values + drop_zero_and_missing(piece));
  });
  Bins bins(columns.size());
  for_each_column(columns.size(), [&](size_t index) {
    std::vector<double> seen = std::move(values[index]);
    if (surveys[index].zero.weight > 0) seen.push_back(0);
    std::ranges::sort(seen);
    seen.erase(std::unique(seen.begin(), seen.end()), seen.end());
    bins[index].reserve(seen.size());
    for (const double value : seen) bins[index].push_back({value, value, 1});
  });
  return bins;
}

}  // namespace

Cuts find_cuts(const Batches& batches, size_t max_bin, std::span<const uint32_t> n_categories,
               const Collective& collective) {
  require(max_bin != 1 && max_bin <= UINT16_MAX, "max_bin must be between 2 and 65535.");
  require(max_bin > 0 || !collective.distributed(), "Exact splits can't be distributed.");
  max_bin = value_bins(max_bin);
  ColumnReader reader(batches, collective);
  require(n_categories.empty() || n_categories.size() == reader.n_columns(), "There are ",
          reader.n_columns(), " columns, but ", n_categories.size(), " column types.");
  std::vector<uint32_t> numeric;
  for (uint32_t column = 0; column < reader.n_columns(); ++column) {
    if (n_categories.empty() || n_categories[column] == 0) numeric.push_back(column);
  }
  const std::vector<Survey> surveys = survey_columns(reader, numeric, collective);

  Cuts cuts({.distributed = collective.distributed(), .sparse = reader.sparse()});
  const auto add_categorical_before = [&](size_t column) {
    while (cuts.n_columns() < column) cuts.add_categorical(n_categories[cuts.n_columns()]);
  };
  // Columns go through in waves, to bound the memory that their buckets take.
  const size_t most_buckets = reader.in_memory() ? team_size() << 17 : size_t{1} << 22;
  const size_t fewest_columns = reader.in_memory() ? team_size() : 1;
  for (size_t begin = 0, end = 0; begin < numeric.size(); begin = end) {
    size_t n_buckets = 0;
    while (end < numeric.size() && (n_buckets < most_buckets || end - begin < fewest_columns)) {
      const Bucket& nonzero = surveys[end++].nonzero;
      n_buckets += max_bin == 0 ? static_cast<size_t>(nonzero.weight) + 1
                                : QuantileSketch::first_pass_size(nonzero, max_bin);
    }
    const auto columns = std::span(numeric).subspan(begin, end - begin);
    const auto wave = std::span(surveys).subspan(begin, end - begin);
    const Bins bins = max_bin == 0 ? exact_bins(reader, columns, wave)
                                   : quantile_bins(reader, columns, wave, max_bin, collective);
    for (size_t index = 0; index < columns.size(); ++index) {
      add_categorical_before(columns[index]);
      cuts.add_numeric(bins[index], wave[index].missing.weight > 0);
    }
  }
  add_categorical_before(reader.n_columns());
  return cuts;
}

}  // namespace hornbeam
