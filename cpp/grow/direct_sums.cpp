#include "grow/direct_sums.h"

#include <algorithm>

#include "simd/dispatch.h"

namespace hornbeam {

DirectSums::DirectSums(const TreeContext& context)
    : context_(context), place_of_slot_(context.dataset.slots().size()) {
  for (const Plane& plane : context.planes.planes) {
    for (size_t at = 0; at < plane.slots.size() && plane.width == 1; ++at) {
      place_of_slot_[plane.slots[at]] = {&plane.codes[at], plane.stride};
    }
  }
}

// Rows that are far apart each cost a cache line, and in a plane that line has other columns too.
void DirectSums::gather(uint32_t column, uint32_t* bins) const {
  constexpr size_t kFarApart = 16;
  const Dataset& dataset = context_.dataset;
  const StoredColumn& stored = dataset.column(column);
  const Place place = place_of_slot_[stored.slot];
  if (place.codes == nullptr || rows_.size() * kFarApart > dataset.n_rows()) {
    return dataset.gather(column, rows_, bins);
  }
  const Slot& slot = dataset.slots()[stored.slot];
  if (!slot.bundled()) {
    for (const uint32_t row : rows_) *bins++ = place.codes[row * place.stride];
    return;
  }
  const uint8_t* table = &slot.bins[stored.member * Slot::kByteCodes];
  for (const uint32_t row : rows_) *bins++ = table[place.codes[row * place.stride]];
}

void DirectSums::load(const Node& node) {
  const Statistics& statistics = context_.statistics;
  node_ = &node;
  rows_ =
      RowReader(node.rows, context_.dataset.n_rows(), {}, node.rows.size + 64, listed_rows_).next();
  statistics.unpack(rows_, values_.reserve(rows_.size() * statistics.n_values()));
  if (statistics.classes.empty()) return;
  std::ranges::transform(rows_, first_channels_.reserve(rows_.size()),
                         [classes = statistics.classes](uint32_t row) { return classes[row]; });
}

void DirectSums::add_row(size_t index, double* cell) const {
  const Statistics& statistics = context_.statistics;
  const size_t n_values = statistics.n_values();
  if (statistics.counts_rows) cell[statistics.n_channels - 1] += 1;
  cell += statistics.first_channel(rows_[index]);
  for (size_t value = 0; value < n_values; ++value)
    cell[value] += values_[index * n_values + value];
}

// Values is 1 for a class's weight, 2 for one pair, and 0 for anything else.
template <size_t Values>
void DirectSums::add_rows(const uint32_t* bins) {
  const size_t n_channels = context_.statistics.n_channels;
  const double* __restrict values = values_.data();
  const uint32_t* channels = first_channels_.data();
  double* __restrict cells = cells_.data();
  uint8_t* flags = flags_.data();
  for (size_t index = 0, size = rows_.size(); index < size; ++index) {
    const size_t bin = bins[index];
    if constexpr (Values == 1) {
      cells[bin * n_channels + channels[index]] += values[index];
    } else if constexpr (Values == 2) {
      cells[2 * bin] += values[2 * index];
      cells[2 * bin + 1] += values[2 * index + 1];
    } else {
      add_row(index, &cells_[bin * n_channels]);
    }
    flags[bin] = 0xff;
  }
}

// Lists the bins that it adds to. The common one gets what is left of the node's totals.
size_t DirectSums::add_sparse(uint32_t column, uint32_t* bins) {
  const Dataset& dataset = context_.dataset;
  const size_t n_channels = context_.statistics.n_channels;
  Sums listed(n_channels);
  size_t size = 0;
  for_each_shared(rows_, dataset.entry_rows(column), [&](size_t index, size_t entry) {
    const uint32_t bin = bins[size++] = dataset.entry_bins(column)[entry];
    add_row(index, &cells_[bin * n_channels]);
    add_row(index, listed.data());
  });
  if (size < rows_.size()) {
    const uint32_t common = bins[size++] = dataset.column(column).common_bin;
    std::copy_n((node_->totals - listed).data(), n_channels, &cells_[common * n_channels]);
  }
  for (size_t index = 0; index < size; ++index) flags_[bins[index]] = 0xff;
  return size;
}

// Several channels at once, so that their additions overlap.
template <size_t AtOnce>
void DirectSums::accumulate_bins(size_t first_channel, size_t n_occupied, double* sums) {
  const size_t n_channels = context_.statistics.n_channels;
  const uint32_t* bins = bins_.data();
  double* cells = cells_.data() + first_channel;
  sums += first_channel * n_occupied;
  double running[AtOnce] = {};
  for (size_t index = 0; index < n_occupied; ++index) {
    double* cell = cells + bins[index] * n_channels;
    for (size_t channel = 0; channel < AtOnce; ++channel) {
      running[channel] += std::exchange(cell[channel], 0);
    }
    for (size_t channel = 0; channel < AtOnce; ++channel) {
      sums[channel * n_occupied + index] = running[channel];
    }
  }
}

ColumnSums DirectSums::of(uint32_t column) {
  const Dataset& dataset = context_.dataset;
  const Statistics& statistics = context_.statistics;
  const size_t n_bins = dataset.n_bins(column);
  if (cells_.size() < n_bins * statistics.n_channels) {
    cells_ = Buffer<double>(n_bins * statistics.n_channels, 0);
  }
  if (flags_.size() < n_bins) flags_ = Buffer<uint8_t>(n_bins, 0);
  uint32_t* bins = bins_.reserve(rows_.size());
  double* sums = sums_.reserve(std::min(n_bins, rows_.size()) * statistics.n_channels);

  size_t size = rows_.size();
  if (dataset.column(column).sparse()) {
    size = add_sparse(column, bins);
  } else {
    gather(column, bins);
    if (statistics.counts_rows || statistics.n_values() > 2) {
      add_rows<0>(bins);
    } else {
      statistics.n_values() == 1 ? add_rows<1>(bins) : add_rows<2>(bins);
    }
  }

  // Sorting a row costs about as much as looking over this many flags.
  constexpr size_t kFlagsPerRow = 512;
  if (size * kFlagsPerRow < n_bins) {
    std::sort(bins, bins + size);
    size = static_cast<size_t>(std::unique(bins, bins + size) - bins);
    for (size_t index = 0; index < size; ++index) flags_[bins[index]] = 0;
  } else {
    size = kernels<RowKernels>().take_flags(flags_.data(), n_bins, bins);
  }
  for (size_t channel = 0; channel < statistics.n_channels; channel += 2) {
    if (channel + 1 == statistics.n_channels) {
      accumulate_bins<1>(channel, size, sums);
    } else if (statistics.classes.empty() ||
               node_->totals[channel] + node_->totals[channel + 1] > 0) {
      accumulate_bins<2>(channel, size, sums);
    } else {  // the scan skips classes that the node doesn't have, but others read their sums
      std::fill_n(sums + channel * size, 2 * size, 0);
    }
  }
  return {.sums = sums, .stride = size, .n_cuts = size - 1, .bins = bins};
}

}  // namespace hornbeam
