// Turns AdaBoost's votes into probabilities.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace hornbeam {

// The factor t >= 0 for which softmax(t * votes) has the least log loss against labels that give
// the share `smoothing` to all classes evenly. votes[class][row] sum to 0 over each row's classes.
double fit_vote_scale(std::span<const double> votes, std::span<const int32_t> classes,
                      std::span<const double> weights, double smoothing);

}  // namespace hornbeam
