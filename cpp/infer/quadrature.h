#pragma once

#include <cstddef>
#include <vector>

namespace hornbeam {

// Gauss-Legendre's rule on [0, 1], which is exact for polynomials of degree below 2 * n_points.
struct Quadrature {
  explicit Quadrature(size_t n_points);

  std::vector<double> points;
  std::vector<double> weights;
};

}  // namespace hornbeam
