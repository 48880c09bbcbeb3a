#include "grow/direct_sums.h"

#include <algorithm>

#include "grow/direct_kernels.h"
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
StridedCodes DirectSums::place(uint32_t column, size_t n_rows) const {
  constexpr size_t kFarApart = 16;
  const StoredColumn& stored = context_.dataset.column(column);
  if (stored.sparse() || n_rows * kFarApart > context_.dataset.n_rows()) return {};
  return place_of_slot_[stored.slot];
}

void DirectSums::gather(uint32_t column, uint32_t* bins) const {
  const Dataset& dataset = context_.dataset;
  const StoredColumn& stored = dataset.column(column);
  const StridedCodes place = this->place(column, rows_.size());
  if (place.codes == nullptr) return dataset.gather(column, rows_, bins);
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
  by_class_ = !statistics.classes.empty();
  const size_t n_used = node.channels.size();
  cell_size_ = n_used <= 2 ? 2 : round_up(n_used, kernels<DirectKernels>().lanes);
  cleared_stride_ = 0;
  if (!by_class_) return;
  uint32_t* places = place_of_class_.reserve(statistics.n_channels);
  for (uint32_t place = 0; place < n_used; ++place) places[node.channels[place]] = place;
  std::ranges::transform(
      rows_, class_places_.reserve(rows_.size()),
      [=, classes = statistics.classes](uint32_t row) { return places[classes[row]]; });
}

void DirectSums::add_row(size_t index, double* cell) const {
  const Statistics& statistics = context_.statistics;
  const size_t n_values = statistics.n_values();
  if (statistics.counts_rows) cell[node_->channels.size() - 1] += 1;
  cell += first_place(index);
  for (size_t value = 0; value < n_values; ++value)
    cell[value] += values_[index * n_values + value];
}

// Values is 1 for a class's weight, 2 for one pair, and 0 for anything else.
template <size_t Values>
void DirectSums::add_rows(const uint32_t* bins) {
  const size_t cell_size = cell_size_;
  const double* __restrict values = values_.data();
  const uint32_t* places = class_places_.data();
  double* __restrict cells = cells_.data();
  uint8_t* flags = flags_.data();
  for (size_t index = 0, size = rows_.size(); index < size; ++index) {
    const size_t bin = bins[index];
    if constexpr (Values == 1) {
      cells[bin * cell_size + places[index]] += values[index];
    } else if constexpr (Values == 2) {
      cells[2 * bin] += values[2 * index];
      cells[2 * bin + 1] += values[2 * index + 1];
    } else {
      add_row(index, &cells_[bin * cell_size]);
    }
    flags[bin] = 0xff;
  }
}

// Lists the bins that it adds to. The common one gets what is left of the node's totals.
size_t DirectSums::add_sparse(uint32_t column, uint32_t* bins) {
  const Dataset& dataset = context_.dataset;
  const std::span<const uint32_t> channels = node_->channels;
  Sums listed(channels.size());
  size_t size = 0;
  for_each_shared(rows_, dataset.entry_rows(column), [&](size_t index, size_t entry) {
    const uint32_t bin = bins[size++] = dataset.entry_bins(column)[entry];
    add_row(index, &cells_[bin * cell_size_]);
    add_row(index, listed.data());
  });
  if (size < rows_.size()) {
    const uint32_t common = bins[size++] = dataset.column(column).common_bin;
    for (size_t place = 0; place < channels.size(); ++place) {
      cells_[common * cell_size_ + place] = node_->totals[channels[place]] - listed[place];
    }
  }
  for (size_t index = 0; index < size; ++index) flags_[bins[index]] = 0xff;
  return size;
}

// Turns the bins that were added to into an ascending list without repeats, and returns its size.
size_t DirectSums::list_occupied(size_t n_bins, size_t n_added) {
  // Sorting a row costs about as much as looking over this many flags.
  constexpr size_t kFlagsPerRow = 512;
  uint32_t* bins = bins_.data();
  if (n_added * kFlagsPerRow >= n_bins) {
    return kernels<RowKernels>().take_flags(flags_.data(), n_bins, bins);
  }
  std::sort(bins, bins + n_added);
  const auto size = static_cast<size_t>(std::unique(bins, bins + n_added) - bins);
  for (size_t index = 0; index < size; ++index) flags_[bins[index]] = 0;
  return size;
}

void DirectSums::accumulate_two(size_t n_occupied, double* sums, size_t stride) {
  const uint32_t* bins = bins_.data();
  double* cells = cells_.data();
  double* first = sums + node_->channels.front() * stride;
  double* second = sums + node_->channels.back() * stride;
  double running[2] = {};
  for (size_t index = 0; index < n_occupied; ++index) {
    double* cell = cells + size_t{2} * bins[index];
    running[0] += std::exchange(cell[0], 0);
    running[1] += std::exchange(cell[1], 0);
    second[index] = running[1];
    first[index] = running[0];
  }
}

ColumnSums DirectSums::of(uint32_t column) {
  const Dataset& dataset = context_.dataset;
  const Statistics& statistics = context_.statistics;
  const std::span<const uint32_t> channels = node_->channels;
  const size_t n_bins = dataset.n_bins(column);
  if (cells_.size() < n_bins * cell_size_) cells_ = Buffer<double>(n_bins * cell_size_, 0);
  if (flags_.size() < n_bins) flags_ = Buffer<uint8_t>(n_bins, 0);
  uint32_t* bins = bins_.reserve(rows_.size());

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
  size = list_occupied(n_bins, size);

  const size_t stride = std::max(cleared_stride_, round_up(std::min(n_bins, rows_.size()), 8));
  double* sums = sums_.reserve(stride * statistics.n_channels);
  if (channels.size() < statistics.n_channels && stride != std::exchange(cleared_stride_, stride)) {
    std::fill_n(sums, stride * statistics.n_channels, 0);
  }
  if (channels.size() <= 2) {
    accumulate_two(size, sums, stride);
  } else {
    kernels<DirectKernels>().accumulate(
        {cells_.data(), cell_size_, channels.data(), channels.size()}, bins, size, sums, stride);
  }
  return {.sums = sums, .stride = stride, .n_cuts = size - 1, .bins = bins};
}

}  // namespace hornbeam
