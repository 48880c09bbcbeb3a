#include "boost/families/resampling.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "base/buffer.h"
#include "base/parallel.h"

namespace hornbeam {
namespace {

constexpr size_t kBlockRows = 1024;
constexpr size_t kDrawsPerTask = 16384;

// Inverts a cumulative distribution in constant expected time, by starting the search from a guide
// table with as many cells as there are items.
class Lottery {
 public:
  void set_chances(std::span<const double> chances) {
    const size_t n = chances.size();
    ends_.resize(n);
    std::partial_sum(chances.begin(), chances.end(), ends_.begin());
    const double total = ends_.back();
    guide_.assign(n + 2, 0);
    for (double& end : ends_) {
      end = end / total * static_cast<double>(n);
      ++guide_[static_cast<size_t>(static_cast<int64_t>(end)) + 1];
    }
    std::partial_sum(guide_.begin(), guide_.end(), guide_.begin());
  }

  size_t draw(double uniform) const {
    const double position = uniform * static_cast<double>(ends_.size());
    size_t item = guide_[static_cast<size_t>(static_cast<int64_t>(position))];
    // Two steps nearly always suffice, and these have no branch to mispredict.
    item += ends_[item] <= position ? 1 : 0;
    item += ends_[item] <= position ? 1 : 0;
    while (ends_[item] <= position) ++item;
    return item;
  }

 private:
  std::vector<double> ends_;  // cumulative; the last is exactly the number of items
  std::vector<uint32_t> guide_;
};

std::span<const double> block_of(std::span<const double> values, size_t block) {
  const size_t begin = block * kBlockRows;
  return values.subspan(begin, std::min(kBlockRows, values.size() - begin));
}

std::vector<size_t> draws_per_block(std::span<const double> chances, size_t n_draws,
                                    Random random) {
  const size_t n_blocks = divide_up(chances.size(), kBlockRows);
  if (n_blocks == 1) return {n_draws};
  std::vector<double> totals(n_blocks);
  parallel_ranges(n_blocks, 16, [&](size_t begin, size_t end, size_t) {
    for (size_t block = begin; block < end; ++block) {
      const auto values = block_of(chances, block);
      totals[block] = std::accumulate(values.begin(), values.end(), 0.0);
    }
  });
  Lottery lottery;
  lottery.set_chances(totals);
  const size_t stride = round_up(n_blocks, 8) + 8;  // threads share no cache line
  std::vector<size_t> tallies(stride * team_size());
  parallel_ranges(n_draws, kDrawsPerTask, [&](size_t begin, size_t end, size_t thread) {
    size_t* tally = &tallies[thread * stride];
    for (size_t draw = begin; draw < end; ++draw) ++tally[lottery.draw(random.uniform(draw))];
  });
  for (size_t at = stride; at < tallies.size(); ++at) tallies[at % stride] += tallies[at];
  tallies.resize(n_blocks);
  return tallies;
}

}  // namespace

void draw_subsample(size_t n_eligible, size_t n_drawn, Random random, std::span<uint64_t> bag) {
  // Each digit of the rate ORs or ANDs in a random word, which draws 64 rows at once. The count is
  // then put right at random places, so every subset of that size stays equally likely.
  constexpr int kDigits = 10;
  const double rate = static_cast<double>(n_drawn) / static_cast<double>(n_eligible);
  const auto digits = static_cast<uint64_t>(std::lround(std::ldexp(rate, kDigits)));
  const size_t n_words = divide_up(n_eligible, 64);
  std::ranges::fill(bag, 0);
  size_t count = 0;
  for (size_t index = 0; index < n_words; ++index) {
    uint64_t word = 0;
    for (int digit = 0; digit < kDigits; ++digit) {
      const uint64_t bits = random.bits(index * kDigits + static_cast<size_t>(digit));
      word = ((digits >> digit) & 1) != 0 ? word | bits : word & bits;
    }
    if ((digits >> kDigits) != 0) word = ~uint64_t{0};
    if (index + 1 == n_words) word &= ~uint64_t{0} >> (n_words * 64 - n_eligible);
    bag[index] = word;
    count += static_cast<size_t>(std::popcount(word));
  }
  for (size_t draw = n_words * kDigits; count != n_drawn; ++draw) {
    const size_t row = random.below(static_cast<uint32_t>(n_eligible), draw);
    if (holds(bag, row) != (count > n_drawn)) continue;
    bag[row / 64] ^= uint64_t{1} << (row % 64);
    count = count > n_drawn ? count - 1 : count + 1;
  }
}

void draw_bootstrap(std::span<const double> chances, size_t n_draws, Random random,
                    std::span<double> counts) {
  std::ranges::fill(counts, 0);
  if (chances.empty()) {
    const auto n_rows = static_cast<uint32_t>(counts.size());
    for (size_t draw = 0; draw < n_draws; ++draw) {
      if (draw % (kDrawsPerTask * 64) == 0) check_interrupt();
      ++counts[random.below(n_rows, draw)];
    }
    return;
  }
  // Drawing a block first and then a row of it keeps every search in cache.
  const std::vector<size_t> shares = draws_per_block(chances, n_draws, random.child(0));
  parallel_ranges(shares.size(), 4, [&](size_t begin, size_t end, size_t) {
    Lottery lottery;
    for (size_t block = begin; block < end; ++block) {
      if (shares[block] == 0) continue;
      lottery.set_chances(block_of(chances, block));
      const Random draws = random.child(block + 1);
      double* tally = &counts[block * kBlockRows];
      for (size_t draw = 0; draw < shares[block]; ++draw)
        ++tally[lottery.draw(draws.uniform(draw))];
    }
  });
}

}  // namespace hornbeam
