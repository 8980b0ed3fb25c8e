// Cheap trials on the healthy rows, which need no labels: landmarks for the judge (Pfahringer et al., 2000). Each
// learns from the first two thirds of the rows, and is measured on the last third.
#pragma once

#include "agents/profile.hpp"
#include "numeric/matrix.hpp"

namespace andon {

/// `standardised` has the varying numbers, and may have gaps. Too few rows give no figures.
/// - coupling: the mean share of a column's variance that the other columns explain.
/// - drift, of a series: log10 of how far those relations have shifted, in their variances.
/// - surprise, of a series: log10 of the median share of a column's variance that its last rows do not explain.
Figures probe(MatrixView standardised, Kind kind);

}  // namespace andon
