#include "infer/quadrature.h"

#include <cmath>
#include <numbers>
#include <utility>

namespace hornbeam {
namespace {

// Legendre's polynomial of degree n at x, and its slope.
std::pair<double, double> legendre(size_t n, double x) {
  double previous = 1;
  double value = x;
  for (size_t degree = 2; degree <= n; ++degree) {
    const auto k = static_cast<double>(degree);
    previous = std::exchange(value, ((((2 * k) - 1) * x * value) - ((k - 1) * previous)) / k);
  }
  return {value, static_cast<double>(n) * ((x * value) - previous) / ((x * x) - 1)};
}

}  // namespace

Quadrature::Quadrature(size_t n_points) {
  for (size_t i = 0; i < n_points; ++i) {
    const double turn = (static_cast<double>(i) + 0.75) / (static_cast<double>(n_points) + 0.5);
    // Rounding the first guess keeps the system's cosine out of the result's last bits.
    double root = std::ldexp(std::round(std::ldexp(std::cos(std::numbers::pi * turn), 32)), -32);
    for (int step = 0; step < 6; ++step) {
      const auto [value, slope] = legendre(n_points, root);
      root -= value / slope;
    }
    const double slope = legendre(n_points, root).second;
    points.push_back((1 - root) / 2);
    weights.push_back(1 / ((1 - (root * root)) * slope * slope));
  }
}

}  // namespace hornbeam
