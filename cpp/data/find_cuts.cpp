// Runs the columns' sketches over the batches, and merges them among the workers.
#include <algorithm>
#include <cmath>
#include <memory>

#include "base/error.h"
#include "base/score_sort.h"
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

std::vector<uint32_t> pick(std::span<const uint32_t> columns, std::span<const size_t> places) {
  std::vector<uint32_t> picked(places.size());
  std::ranges::transform(places, picked.begin(), [&](size_t place) { return columns[place]; });
  return picked;
}

template <class Task>
void for_each_column(size_t n_columns, const Task& task) {
  parallel_ranges(n_columns, n_columns / 64 + 1, [&](size_t begin, size_t end, size_t /*thread*/) {
    for (size_t index = begin; index < end; ++index) task(index);
  });
}

// For the columns at the places in `open`.
void find_quantile_bins(ColumnReader& reader, std::span<const uint32_t> columns,
                        std::span<const Survey> surveys, std::vector<size_t> open, size_t max_bin,
                        const Collective& collective, Bins& bins) {
  std::vector<std::unique_ptr<QuantileSketch>> sketches(columns.size());
  for (;;) {
    for_each_column(open.size(), [&](size_t place) {
      const size_t index = open[place];
      auto& sketch = sketches[index];
      if (sketch) {
        sketch->end_pass();
      } else {
        sketch = std::make_unique<QuantileSketch>(surveys[index].nonzero,
                                                  surveys[index].zero.weight, max_bin);
      }
      if (sketch->needs_pass()) return;
      bins[index] = sketch->bins();
      sketch.reset();
    });
    std::erase_if(open, [&](size_t index) { return !sketches[index]; });
    if (open.empty()) return;

    reader.read(pick(columns, open), [&](const ColumnPiece& piece) {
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

void sort_values(std::vector<Bucket>& buckets) {
  if (buckets.size() < 256) {
    std::ranges::sort(buckets, {}, &Bucket::low);
    return;
  }
  Buffer<Scored> keys(2 * buckets.size());
  for (size_t at = 0; at < buckets.size(); ++at) keys[at] = {sort_key(buckets[at].low), 0};
  sort_scored({keys.data(), buckets.size()}, &keys[buckets.size()]);
  for (size_t at = 0; at < buckets.size(); ++at) buckets[at].low = value_of_key(keys[at].key);
}

// A bin for each value, for the columns at the places in `chosen`.
void find_exact_bins(ColumnReader& reader, std::span<const uint32_t> columns,
                     std::span<const Survey> surveys, std::span<const size_t> chosen, Bins& bins) {
  if (chosen.empty()) return;
  reader.read(pick(columns, chosen), [&](const ColumnPiece& piece) {
    auto& seen = bins[chosen[piece.index]];
    seen.reserve(
        static_cast<size_t>(std::min<int64_t>(surveys[chosen[piece.index]].nonzero.weight, 1024)) +
        1);
    for (const double value : std::span(piece.values, drop_zero_and_missing(piece)))
      seen.push_back({.low = value});
  });
  for_each_column(chosen.size(), [&](size_t place) {
    auto& seen = bins[chosen[place]];
    if (surveys[chosen[place]].zero.weight > 0) seen.push_back({.low = 0});
    sort_values(seen);
    seen.erase(std::ranges::unique(seen, {}, &Bucket::low).begin(), seen.end());
    for (Bucket& bucket : seen) bucket.high = bucket.low;
  });
}

}  // namespace

Cuts find_cuts(const Batches& batches, size_t max_bin, std::span<const uint32_t> n_categories,
               const Collective& collective) {
  require(max_bin != 1 && max_bin <= UINT16_MAX, "max_bin must be between 2 and 65535.");
  require(max_bin > 0 || !collective.distributed(), "Exact splits can't be distributed.");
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
    std::vector<size_t> exact;
    std::vector<size_t> sketched;
    for (size_t index = 0; index < wave.size(); ++index) {
      // The sketch would give so few values a bin each too, but more slowly.
      const bool few =
          reader.in_memory() && static_cast<size_t>(wave[index].nonzero.weight) + 1 < max_bin;
      (max_bin == 0 || few ? exact : sketched).push_back(index);
    }
    Bins bins(columns.size());
    find_exact_bins(reader, columns, wave, exact, bins);
    find_quantile_bins(reader, columns, wave, std::move(sketched), max_bin, collective, bins);
    for (size_t index = 0; index < columns.size(); ++index) {
      add_categorical_before(columns[index]);
      cuts.add_numeric(bins[index], wave[index].missing.weight > 0);
    }
  }
  add_categorical_before(reader.n_columns());
  return cuts;
}

}  // namespace hornbeam
