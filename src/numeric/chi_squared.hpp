#pragma once

namespace andon {

/// The chance that a chi-squared variable of `degrees` degrees of freedom is at most `value`.
double chi_squared_share(double degrees, double value);

/// Its inverse, for a share from 0 to 1 - 1e-9.
double chi_squared_quantile(double degrees, double share);

}  // namespace andon
