#include <complex>
#include <numbers>

#include "methods/fitting.hpp"
#include "methods/reference.hpp"

namespace andon::testing {
namespace {

/// One sensor's full windows in `rows`.
Rows windows_in(const Rows& rows, std::size_t j, std::size_t length) {
  return rows_of(rows.size() + 1 - length,
                 [&](std::size_t i) { return column(trailing(rows, i + length - 1, length), j); });
}

Rows healthy_windows(const Problem& p, std::size_t j, std::size_t length) {
  return over_stretches(p, [&](const Rows& stretch) { return windows_in(stretch, j, length); });
}

/// The root of the sum of each sensor's `term` and its squared excess over the healthy range.
Rows with_excess(const Problem& p, const std::function<double(std::size_t, std::size_t)>& term) {
  const Rows terms = cells_of(p.scored, [&](std::size_t i, std::size_t j) {
    return term(i, j) + square(excess(column(p.healthy, j), p.scored[i][j]));
  });
  return rows_of(terms.size(), [&](std::size_t i) { return evidence(std::sqrt(sum(terms[i])), terms[i]); });
}

Rows matrix_profile(const Problem& p) {
  const auto length = p["window"] > 0 ? static_cast<std::size_t>(p["window"]) : p.healthy.size() / 20;
  const auto normalised = [&](const Row& window) {
    const double spread = std::sqrt(square(deviation(window)) + 1e-4);
    return row_of(length, [&](std::size_t t) { return (window[t] - mean(window)) / spread; });
  };
  std::vector<Rows> healthy;
  for (std::size_t j = 0; j < p.cols(); ++j) {
    const Rows windows = healthy_windows(p, j, length);
    healthy.push_back(rows_of(windows.size(), [&](std::size_t i) { return normalised(windows[i]); }));
  }
  Rows result = with_excess(p, [&](std::size_t i, std::size_t j) {
    if (i + 1 < length) return 0.0;
    const Row query = normalised(column(trailing(p.scored, i, length), j));
    return std::ranges::min(row_of(healthy[j].size(), [&](std::size_t n) {
      return mean(row_of(length, [&](std::size_t t) { return square(query[t] - healthy[j][n][t]); }));
    }));
  });
  for (Row& row : result) row.resize(1);
  return result;
}

double saliency(Row window) {
  const std::size_t latest = window.size() - 1;
  const double slope =
      mean(row_of(5, [&](std::size_t i) { return (window[latest - 1] - window[latest - 2 - i]) / (i + 1); }));
  window.insert(window.end(), 5, window[latest - 5] + 5 * slope);
  const auto wave = [&](std::size_t k, std::size_t t) {
    return std::polar(1.0, 2 * std::numbers::pi * k * t / window.size());
  };
  std::vector<std::complex<double>> spectrum(window.size() / 2);
  for (std::size_t k = 0; k < spectrum.size(); ++k) {
    for (std::size_t t = 0; t < window.size(); ++t) spectrum[k] += window[t] / wave(k + 1, t);
  }
  const auto amplitude = [&](int k) {
    return std::abs(spectrum[std::clamp<std::ptrdiff_t>(k, 0, std::ssize(spectrum) - 1)]) + 0.01;
  };
  return std::abs(mean(row_of(spectrum.size(), [&](int k) {
    return (spectrum[k] * wave(k + 1, latest)).real() / std::cbrt(amplitude(k - 1) * amplitude(k) * amplitude(k + 1));
  })));
}

Rows spectral_residual(const Problem& p) {
  const auto length = p["window"] > 0 ? static_cast<std::size_t>(p["window"]) : p.healthy.size() / 8;
  const Row usual = row_of(p.cols(), [&](std::size_t j) {
    const Rows windows = healthy_windows(p, j, length);
    return mean(row_of(windows.size(), [&](std::size_t i) { return square(saliency(windows[i])); }));
  });
  return with_excess(p, [&](std::size_t i, std::size_t j) {
    return i + 1 < length ? 0 : square(saliency(column(trailing(p.scored, i, length), j))) / usual[j];
  });
}

/// No sensor of the plant has a cycle, so one counts only where the period is given.
Rows seasonal_residual(const Problem& p) {
  const auto period = static_cast<std::size_t>(p["period"]);
  const auto residuals = [&](const Rows& rows) {
    return cells_of(rows, [&](std::size_t i, std::size_t j) {
      Row earlier;
      for (std::size_t c = 1; period > 0 && c <= p["cycles"] && c * period <= i; ++c)
        earlier.push_back(rows[i - c * period][j]);
      return earlier.empty() ? NAN : rows[i][j] - percentile(earlier, 50);
    });
  };
  const Rows healthy = over_stretches(p, residuals);
  const Rows scored = residuals(p.scored);
  const Rows terms = cells_of(p.scored, [&](std::size_t i, std::size_t j) {
    const Row levels = column(p.healthy, j);
    const double variance = period > 0 ? mean(squares(column(healthy, j))) : square(deviation(levels));
    return square(excess(levels, p.scored[i][j])) / variance +
           (std::isnan(scored[i][j]) ? square((p.scored[i][j] - mean(levels)) / deviation(levels))
                                     : square(scored[i][j]) / variance);
  });
  return rows_of(terms.size(), [&](std::size_t i) { return evidence(std::sqrt(sum(terms[i])), terms[i]); });
}

Rows dynamic_pca(const Problem& p) {
  const auto lags = static_cast<std::size_t>(p["lags"]);
  const auto joined = [&](const Rows& rows) {
    return rows_of(rows.size() - lags, [&](std::size_t i) {
      return row_of((lags + 1) * p.cols(), [&](std::size_t k) { return rows[i + k / p.cols()][k % p.cols()]; });
    });
  };
  Rows padded = p.scored;
  padded.insert(padded.begin(), lags, p.scored[0]);
  const Rows wide = detector_references().at("pca").compute(
      {.healthy = over_stretches(p, joined), .scored = joined(padded), .settings = p.settings});
  return rows_of(wide.size(), [&](std::size_t i) {
    return evidence(wide[i][0], row_of(p.cols(), [&](std::size_t j) {
                      return sum(row_of(lags + 1, [&](std::size_t lag) { return wide[i][1 + lag * p.cols() + j]; }));
                    }));
  });
}

Rows row_stats(const Problem& p) {
  const auto statistics = [](const Rows& rows) {
    return rows_of(rows.size(), [&](std::size_t i) {
      return Row{mean(rows[i]), deviation(rows[i]), std::ranges::min(rows[i]), std::ranges::max(rows[i])};
    });
  };
  const Rows healthy = statistics(p.healthy);
  const Rows offsets = centred(statistics(p.scored), healthy);
  Rows result = p.scored;
  for (std::size_t i = 0; i < result.size(); ++i) {
    for (std::size_t k = 0; k < 4; ++k) result[i].push_back(offsets[i][k] / deviation(column(healthy, k)));
  }
  return result;
}

/// A sine of `period` rows from row `first` on, with a little noise.
Matrix cycles(std::size_t rows, double period, std::size_t first) {
  Random random(first);
  return matrix_of(rows, 1, [&](std::size_t i, auto) {
    return std::sin(2 * std::numbers::pi * (first + i) / period) + 0.02 * normal(random);
  });
}

TEST(SeasonalResidual, FindsThePeriodAndAReadingThatIsOnlyOutOfPhase) {
  for (const std::size_t period : {24, 360, 1440}) {
    const StagePtr stage = fitted(method_named("seasonal_residual"), {cycles(4 * period, period, 0)});
    EXPECT_NEAR(stage->start().values.size(), 3 * period, period / 200.0);
    Matrix rows = cycles(5 * period, period, period / 4);
    rows(4 * period, 0) = 0.5;
    const std::vector<double> scores = column_of(run(stage, rows), 0);
    EXPECT_EQ(std::ranges::max_element(scores) - scores.begin(), 4 * period);
  }
}

TEST(MatrixProfile, FindsAChangedShapeInsideTheHealthyRange) {
  const StagePtr stage = fitted(method_named("matrix_profile"), {cycles(1000, 40, 0)});
  Matrix rows = cycles(400, 40, 7);
  for (std::size_t i = 200; i < 220; ++i) rows(i, 0) = rows(199, 0);
  const std::vector<double> scores = column_of(run(stage, rows), 0);
  EXPECT_GT(scores[220], 5 * std::ranges::max(std::span(scores).first(200)));
}

TEST(MovingHbos, FindsASensorThatGoesDullOrNoisyWithinItsRangeAndRecovers) {
  Random random(1);
  const auto rows_with = [&](std::size_t count, double gain) {
    return matrix_of(count, 4, [&](std::size_t i, std::size_t j) {
      return std::clamp(normal(random) * (j == 2 && i >= 200 && i < 300 ? gain : 1), -2.5, 2.5);
    });
  };
  const StagePtr stage = fitted(method_named("moving_hbos"), {rows_with(4000, 1)});
  for (const double gain : {0.0, 0.2, 4.0}) {
    const Matrix out = run(stage, rows_with(600, gain));
    const std::vector<double> scores = column_of(out, 0);
    EXPECT_GT(scores[299], std::ranges::max(std::span(scores).first(200))) << gain;
    EXPECT_GT(scores[299], std::ranges::max(std::span(scores).last(200))) << gain;
    const auto blame = out.row(299).subspan(1);
    EXPECT_EQ(std::ranges::max_element(blame) - blame.begin(), 2) << gain;
  }
}

TEST(MovingHbos, IsQuietWhenItStartsAtAnyPhaseOrInAnyMode) {
  for (const double squareness : {1.0, 20.0}) {
    Random random(1);
    const Matrix rows = matrix_of(6000, 8, [&](std::size_t i, auto) {
      return std::tanh(squareness * std::sin(static_cast<double>(i) / 200)) + 0.1 * normal(random);
    });
    const StagePtr stage = fitted(method_named("moving_hbos"), {Matrix(rows.view().slice(0, 4000))});
    const std::vector<double> unbroken = column_of(run(stage, rows), 0);
    for (std::size_t first = 4000; first < 5900; first += 100) {
      const std::vector<double> afresh = column_of(run(stage, rows.view().slice(first, first + 100)), 0);
      EXPECT_LT(std::ranges::max(afresh), std::ranges::max(std::span(unbroken).subspan(first, 100)) + 2) << first;
    }
  }
}

TEST(MovingHbos, SoonForgetsOneChangeOfAConstant) {
  Matrix rows(200, 1);
  const StagePtr stage = fitted(method_named("moving_hbos"), {rows});
  rows(100, 0) = 20;
  const std::vector<double> scores = column_of(run(stage, rows), 0);
  EXPECT_GT(scores[100], 50);
  EXPECT_LT(scores[199], scores[99] + 1);
}

TEST(MovingHbos, CountsAllFlagsAsOneSensor) {
  const auto score_with = [](std::size_t flags) {
    const Matrix rows = matrix_of(500, flags, [](std::size_t i, auto) { return i % 100 == 50 ? 1 : 0; });
    const Matrix out = run(fitted(method_named("moving_hbos"), {rows}), rows);
    return out(250, 0);
  };
  EXPECT_NEAR(score_with(40) / score_with(2), 1, 0.15);
}

TEST(SpectralResidual, FindsASpikeInsideTheHealthyRange) {
  const StagePtr stage = fitted(method_named("spectral_residual"), {cycles(1000, 64, 0)});
  Matrix rows = cycles(400, 64, 0);
  rows(192, 0) += 0.8F;
  const std::vector<double> scores = column_of(run(stage, rows), 0);
  EXPECT_EQ(std::ranges::max_element(scores) - scores.begin(), 192);
}

}  // namespace

std::map<std::string, Reference> series_references() {
  return {{"matrix_profile", {matrix_profile, {{"window", 6}}}},
          {"spectral_residual", {spectral_residual, {{"window", 12}}}},
          {"seasonal_residual", {seasonal_residual, {{"period", 7}, {"cycles", 4}}}},
          {"dynamic_pca", {dynamic_pca, {{"lags", 1}, {"variance", 0.6}}}},
          {"row_stats", {row_stats}}};
}

}  // namespace andon::testing
