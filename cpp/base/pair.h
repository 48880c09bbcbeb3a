#pragma once

namespace hornbeam {

// The two numbers per row and output that a tree is grown from, before sample weights.
struct Pair {
  float gradient;
  float hessian;
};

// What is known of an array of pairs.
struct PairTraits {
  // The true values are the floats times these, so that targets of any scale fit a float.
  double gradient_unit = 1;
  double hessian_unit = 1;
  // Every hessian is exactly 1, which leaves more bits for the gradient.
  bool unit_hessian = false;
  // Gradients are bounded, and a row whose gradient is tiny has a tiny loss, as in classification.
  bool saturates = false;
};

}  // namespace hornbeam
