#include "grow/shared_roots.h"

#include <algorithm>
#include <bit>

#include "base/parallel.h"
#include "base/phases.h"
#include "grow/histogram.h"
#include "grow/root_kernels.h"
#include "simd/dispatch.h"

namespace hornbeam {
namespace {

constexpr size_t kMostRootSlots = 16;  // in one task, whose sums should stay in the cache

size_t count_rows(std::span<const uint64_t> bag, size_t n_rows) {
  size_t count = 0;
  for (size_t word = 0; word < bag.size(); ++word) {
    count += std::popcount(bag[word] << (64 - std::min<size_t>(64, n_rows - 64 * word)));
  }
  return count;
}

}  // namespace

bool SharedRoots::pay(const Dataset& dataset, size_t n_trees, double share) {
  constexpr size_t kFewestRows = 4096;
  constexpr size_t kMostCells = size_t{3} << 20;
  constexpr double kTreesPerPass = 1.6;  // what a pass costs, in trees that are summed alone
  const Planes& planes = dataset.planes();
  const size_t n_passes = divide_up(n_trees, kernels<RootKernels>().n_lanes);
  return share * static_cast<double>(n_trees) > kTreesPerPass * static_cast<double>(n_passes) &&
         dataset.n_rows() >= kFewestRows && n_trees * planes.n_cells() <= kMostCells &&
         std::ranges::all_of(planes.planes, [](const Plane& plane) { return plane.width == 1; });
}

void SharedRoots::prepare(const Dataset& dataset, const GrowOptions& options,
                          std::span<const TrainingRows> trees) {
  const size_t n_rows = dataset.n_rows();
  const size_t n_words = divide_up(n_rows, 64);
  if (every_row_.size() < n_words) every_row_ = Buffer<uint64_t>(n_words, UINT64_MAX);
  statistics_.resize(trees.size());
  histograms_.resize(trees.size());
  parallel_for(trees.size(), [&](size_t tree, size_t /*thread*/) {
    const PhaseTimer timer(Phase::gradients);
    const std::span<const uint64_t> bag =
        trees[tree].bag.empty() ? std::span(every_row_.data(), n_words) : trees[tree].bag;
    statistics_[tree].prepare(trees[tree], options, bag.data(), count_rows(bag, n_rows),
                              Collective::local());
  });

  // The others build their own roots.
  std::vector<size_t> packed;
  const size_t size = 2 * histogram_stride(dataset.planes());
  for (size_t tree = 0; tree < trees.size(); ++tree) {
    Statistics& own = statistics_[tree];
    if (own.words.size() > 1 || (own.flush_after > 0 && !own.copies.empty())) continue;
    if (histograms_[tree].size() != size) histograms_[tree] = Buffer<double>(size, 0);
    own.root_histogram = histograms_[tree].data();
    packed.push_back(tree);
  }
  const std::span<const Slot> slots = dataset.slots();
  const size_t n_groups = divide_up(packed.size(), kernels<RootKernels>().n_lanes);
  const size_t n_parts = round_up(divide_up(slots.size(), kMostRootSlots),
                                  n_groups % team_size() == 0 ? 1 : team_size());
  scratch_.resize(team_size());
  const auto part_of = [](auto all, size_t index, size_t count) {
    const size_t first = all.size() * index / count;
    return all.subspan(first, all.size() * (index + 1) / count - first);
  };
  parallel_for(n_groups * n_parts, [&](size_t task, size_t thread) {
    const PhaseTimer timer(Phase::histograms);
    fill(dataset, part_of(std::span(packed), task / n_parts, n_groups),
         part_of(slots, task % n_parts, n_parts), scratch_[thread]);
  });
}

void SharedRoots::fill(const Dataset& dataset, std::span<const size_t> trees,
                       std::span<const Slot> slots, Scratch& scratch) {
  const auto& kernel = kernels<RootKernels>();
  const Slot* used[kMostRootSlots];
  const uint8_t* codes[kMostRootSlots];
  uint32_t n_codes[kMostRootSlots];
  RootBlock block{};
  block.codes = codes;
  block.n_codes = n_codes;
  for (const Slot& slot : slots) {
    if (!dataset.planes().holds(slot)) continue;
    used[block.n_slots] = &slot;
    codes[block.n_slots] = slot.codes;
    n_codes[block.n_slots++] =
        slot.bundled() ? static_cast<uint32_t>(slot.n_codes) : dataset.n_bins(slot.columns[0]);
  }
  if (block.n_slots == 0) return;
  size_t block_rows = RootBlock::kMostRows;
  for (size_t lane = 0; lane < kernel.n_lanes; ++lane) {
    const Statistics& own = statistics_[trees[lane % trees.size()]];
    block.words[lane] = own.words[0].values;
    block.shifts[lane] = own.words[0].shift;
    if (own.flush_after > 0) block_rows = std::min(block_rows, own.flush_after);
  }

  const size_t slot_size = RootBlock::kCodes * 2 * kernel.n_lanes;
  if (scratch.block.empty()) {
    scratch.block = Buffer<int64_t>(kernel.scratch_size(), 0);
    scratch.sums = Buffer<int64_t>(kMostRootSlots * slot_size, 0);
  }
  for (size_t at = 0; at < block.n_slots; ++at) {
    std::fill_n(&scratch.sums[at * slot_size], n_codes[at] * 2 * kernel.n_lanes, 0);
  }
  for (; block.first_row < dataset.n_rows(); block.first_row += block_rows) {
    check_interrupt();
    block.n_rows = std::min(block_rows, dataset.n_rows() - block.first_row);
    kernel.add_block(block, scratch.block.data(), scratch.sums.data());
  }

  const size_t stride = histogram_stride(dataset.planes());
  int64_t bins[Planes::kByteSlotSpacing] = {};
  for (size_t at = 0; at < block.n_slots; ++at) {
    for (size_t lane = 0; lane < trees.size(); ++lane) {
      for (size_t channel = 0; channel < 2; ++channel) {
        const int64_t* sums = &scratch.sums[at * slot_size + channel * kernel.n_lanes + lane];
        for (size_t code = 0; code < n_codes[at]; ++code)
          bins[code] = sums[code * 2 * kernel.n_lanes];
        drain_slot(dataset, dataset.planes(), *used[at], bins,
                   {histograms_[trees[lane]].data() + channel * stride, stride, 0, false});
      }
    }
  }
}

}  // namespace hornbeam
