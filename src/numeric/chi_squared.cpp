#include "numeric/chi_squared.hpp"

#include <algorithm>
#include <cmath>

namespace andon {
namespace {

/// A value that is exceeded with a chance below 1e-17 (Laurent and Massart, 2000).
double far_tail(double degrees) { return degrees + 2 * std::sqrt(40 * degrees) + 80; }

}  // namespace

// The power series of the incomplete gamma function.
double chi_squared_share(double degrees, double value) {
  if (value <= 0) return 0;
  if (value >= far_tail(degrees)) return 1;
  const double a = degrees / 2;
  const double x = value / 2;
  double sum = 1;
  double term = 1;
  for (int n = 1; term > 1e-17 * sum; ++n) sum += term *= x / (a + n);
  return std::min(1.0, sum * std::exp(a * std::log(x) - x - std::lgamma(a + 1)));
}

double chi_squared_quantile(double degrees, double share) {
  double low = 0;
  double high = far_tail(degrees);
  for (int halving = 0; halving < 60; ++halving) {
    const double middle = (low + high) / 2;
    (chi_squared_share(degrees, middle) < share ? low : high) = middle;
  }
  return high;
}

}  // namespace andon
