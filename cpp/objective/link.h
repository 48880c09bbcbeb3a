// From margins to predictions.
#pragma once

#include <cstddef>
#include <cstdint>

namespace hornbeam {

enum class Link : uint8_t {
  identity,
  logistic,
  exp,
  step,  // 1 for a positive margin, otherwise 0
  // These join the outputs of a row.
  softmax,
  argmax,   // one value a row: the index of its first largest margin
  sorted,   // ascending, so that quantiles and expectiles never cross
  chained,  // each output is the one before, plus 1e-6, plus the softplus of its margin
};

constexpr size_t linked_width(Link link, size_t n_outputs) {
  return link == Link::argmax ? 1 : n_outputs;
}

// In place on values[row][output], on this thread. The result is [row][linked_width], from the
// start of `values`, which needs no slack.
void apply_link(Link link, double* values, size_t n_rows, size_t n_outputs);

// In place, from one row's predictions back to margins, for the logistic, exp and chained links. A
// prediction on the edge of the link's range is moved in by 1e-6. Other links leave the values.
void invert_link(Link link, double* values, size_t n_outputs);

// The same bits as apply_link, on values[output * stride + row]. The result is in the first
// linked_width outputs.
void apply_link_by_output(Link link, double* values, size_t stride, size_t n_rows,
                          size_t n_outputs);

}  // namespace hornbeam
