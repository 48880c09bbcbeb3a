#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "base/parallel.h"
#include "objective/link.h"

namespace hornbeam {

// Applies a link to blocks of rows, in a scratch buffer for each thread.
class BlockLinker {
 public:
  // Output k of the block's first row is at values[k * stride].
  struct Block {
    const double* values;
    size_t stride;
  };

  BlockLinker(Link link, size_t n_outputs) : link_(link), n_outputs_(n_outputs) {}

  // Before each parallel loop.
  void prepare() { scratch_.resize(std::max(scratch_.size(), team_size())); }

  Block operator()(std::span<const double> margins, size_t begin, size_t end, size_t thread) {
    const size_t n_rows = margins.size() / n_outputs_;
    if (link_ == Link::identity) return {&margins[begin], n_rows};
    const size_t count = end - begin;
    const size_t stride = round_up(count, 8) | 8;  // no multiple of a cache way's size
    double* values = scratch_[thread].reserve(stride * n_outputs_);
    for (size_t output = 0; output < n_outputs_; ++output) {
      std::copy_n(&margins[output * n_rows + begin], count, values + output * stride);
    }
    apply_link_by_output(link_, values, stride, count, n_outputs_);
    return {values, stride};
  }

 private:
  Link link_;
  size_t n_outputs_;
  std::vector<Buffer<double>> scratch_;
};

}  // namespace hornbeam
