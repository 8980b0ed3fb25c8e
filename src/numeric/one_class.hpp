#pragma once

#include <vector>

#include "core/context.hpp"
#include "numeric/matrix.hpp"

namespace andon {

/// The dual of the one-class SVM (Schölkopf et al., 2001): weights from 0 to 1 that sum to nu * rows and make w' K w
/// least, where K is the Gaussian kernel. Memory is linear in the rows, which should come in random order.
std::vector<float> one_class_weights(MatrixView rows, double nu, double gamma, const Context& ctx);

}  // namespace andon
