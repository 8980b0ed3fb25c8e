#include "agents/measure.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "agents/probes.hpp"
#include "core/text.hpp"
#include "engine/encoder.hpp"
#include "numeric/drift.hpp"
#include "numeric/linalg.hpp"
#include "numeric/statistics.hpp"

namespace andon {
namespace {

constexpr double kSerial = 0.6;  // autocorrelation from which rows without times are a series
constexpr double kSerialColumns =
    0.7;                            // the quantile of the columns that needs it, since many sensors are mostly noise
constexpr double kUnrelated = 0.1;  // and below which rows with ids are parts
constexpr std::size_t kSampleRows = 2048;
constexpr std::size_t kPeriodRows = 16384;
constexpr std::size_t kCorrelatedColumns = 256;
constexpr std::size_t kLeastStuckRows = 30;
constexpr std::ptrdiff_t kMostSensorsOfOneMachine = 12;

std::vector<double> thinned(std::span<const double> values) {
  std::vector<double> sample;
  for (std::size_t i = 0; i < values.size(); i += 1 + values.size() / kSampleRows) sample.push_back(values[i]);
  return sample;
}

template <class T>
std::size_t count_distinct(std::vector<T> values) {
  std::sort(values.begin(), values.end());
  return static_cast<std::size_t>(std::unique(values.begin(), values.end()) - values.begin());
}

/// The longest run of one value, if a sensor that changes this often would hardly hold still so long; else 0.
std::size_t stuck_rows(std::span<const double> values) {
  std::size_t longest = 0;
  std::size_t changes = 0;
  for (std::size_t i = 1, run = 1; i < values.size(); ++i) {
    run = values[i] == values[i - 1] ? run + 1 : 1;
    if (run == 1) ++changes;
    longest = std::max(longest, run);
  }
  const bool lively = 2 * changes > values.size() - longest && changes >= kLeastStuckRows;
  return lively && longest >= kLeastStuckRows ? longest : 0;
}

void remark(ColumnProfile& column, Grade grade, std::string text) {
  column.grade = std::max(column.grade, grade);
  column.remarks.push_back(std::move(text));
}

ColumnProfile profile_column(const ColumnSpec& spec, std::span<const double> with_gaps, const Profile& profile) {
  std::vector<double> values = readings(with_gaps);
  ColumnProfile column{.name = spec.name, .unit = spec.unit, .type = spec.type};
  column.gap_share = 1 - static_cast<double>(values.size()) / static_cast<double>(with_gaps.size());
  column.distinct = count_distinct(thinned(values));
  if (column.gap_share > 0.02) {
    remark(column, column.gap_share > 0.3 ? Grade::poor : Grade::fair,
           fmt::format("{:.0f}% of the readings are missing", 100 * column.gap_share));
  }
  if (!values.empty() && std::ranges::min(values) == std::ranges::max(values)) {
    remark(column, Grade::fair, !profile.detects() ? "never changes" : "never changes, so any real change will alarm");
  }
  if (spec.type == ColumnType::category) return column;

  if (profile.kind == Kind::series && spec.type == ColumnType::number) {
    column.autocorrelation = lag_one_autocorrelation(values);
    column.period = dominant_period(std::span(values).last(std::min(values.size(), kPeriodRows)));

    if (const std::size_t rows = stuck_rows(values); rows > 0) {
      column.stuck = true;
      remark(column, 10 * rows > values.size() ? Grade::poor : Grade::fair,
             "sticks at one value for " + counted(rows, "row"));
    }
  }
  const Moments spread = moments(values);
  column.mean = spread.mean;
  column.deviation = spread.deviation;
  column.least = quantile(values, 0);
  column.band_low = quantile(values, 0.005);
  column.median = quantile(values, 0.5);
  column.band_high = quantile(values, 0.995);
  column.most = quantile(values, 1);
  return column;
}

double duplicate_share(const Table& table) {
  std::vector<std::uint64_t> hashes(table.rows());
  for (const std::vector<double>& column : table.values) {
    for (std::size_t row = 0; row < hashes.size(); ++row) {
      hashes[row] = std::rotl((hashes[row] ^ std::bit_cast<std::uint64_t>(column[row])) * 0x9e3779b97f4a7c15U, 29);
    }
  }
  return 1 - static_cast<double>(count_distinct(hashes)) / static_cast<double>(hashes.size());
}

double mean_strongest_correlation(MatrixView standardised) {
  const std::size_t step = 1 + standardised.rows / kSampleRows;
  Matrix sample({standardised.data, standardised.rows / step, std::min(standardised.cols, kCorrelatedColumns),
                 standardised.stride * step});
  std::ranges::replace_if(sample.values(), [](float value) { return std::isnan(value); }, 0.0F);
  const Dense covariance = scatter_of(sample).covariance();
  double sum = 0;
  for (std::size_t i = 0; i < covariance.rows; ++i) {
    double strongest = 0;
    for (std::size_t j = 0; j < covariance.cols; ++j) {
      const double scale = covariance(i, i) * covariance(j, j);
      if (i != j && scale > 1e-12) strongest = std::max(strongest, std::abs(covariance(i, j)) / std::sqrt(scale));
    }
    sum += strongest;
  }
  return sum / static_cast<double>(covariance.rows);
}

/// The figures that compare the varying numbers with each other.
void relate_numbers(Profile& profile, const Table& healthy) {
  std::vector<std::size_t> numbers;
  for (std::size_t c = 0; c < profile.columns.size(); ++c) {
    if (profile.columns[c].type == ColumnType::number && profile.columns[c].deviation > 0) numbers.push_back(c);
  }
  if (numbers.empty()) return;
  Matrix standardised(healthy.rows(), numbers.size());
  std::vector<double> deviations;
  std::vector<double> autocorrelations;
  std::vector<double> periods;
  for (std::size_t j = 0; j < numbers.size(); ++j) {
    const ColumnProfile& column = profile.columns[numbers[j]];
    for (std::size_t i = 0; i < healthy.rows(); ++i) {
      standardised(i, j) = static_cast<float>((healthy.values[numbers[j]][i] - column.mean) / column.deviation);
    }
    deviations.push_back(column.deviation);
    autocorrelations.push_back(column.autocorrelation);
    if (column.period > 0) periods.push_back(static_cast<double>(column.period));
  }
  profile.scale_ratio = std::ranges::max(deviations) / std::ranges::min(deviations);
  profile.correlation = mean_strongest_correlation(standardised);
  if (profile.detects()) {
    for (const auto& [name, value] : probe(standardised, profile.kind)) profile.figures[name] = value;
  }
  if (profile.kind != Kind::series) return;

  profile.autocorrelation = quantile(autocorrelations, 0.5);
  std::ranges::sort(periods);
  if (3 * periods.size() >= numbers.size()) profile.period = static_cast<std::size_t>(periods[periods.size() / 2]);
  const std::vector<bool> wandering = wandering_columns(standardised);
  for (std::size_t j = 0; j < numbers.size(); ++j) {
    profile.columns[numbers[j]].wandering = wandering[j];
    if (wandering[j] && profile.detects())
      remark(profile.columns[numbers[j]], Grade::fair, "wanders, so a slow drift shows only once it is large");
  }
}

std::vector<std::string> traits_of(const Profile& profile) {
  const auto any = [&](auto test) { return std::ranges::any_of(profile.columns, test); };
  const auto sensors = std::ranges::count_if(profile.columns, [](const ColumnProfile& column) {
    return column.type != ColumnType::category && column.distinct > 2;
  });
  const std::pair<const char*, bool> tests[] = {
      {"univariate", profile.columns.size() == 1},
      {"few_sensors", profile.kind == Kind::series && sensors >= 2 && sensors <= kMostSensorsOfOneMachine},
      {"unsupervised", profile.kind == Kind::table && profile.task_type == kUnsupervised},
      {"wide", profile.columns.size() >= 50},
      {"few_rows", profile.rows < 200},
      {"large", profile.rows >= 50000},
      {"correlated", profile.correlation >= 0.6},
      {"periodic", profile.period > 0},
      {"wandering", any(&ColumnProfile::wandering)},
      {"stuck", any(&ColumnProfile::stuck)},
      {"gaps", profile.gap_share >= 0.01},
      {"categories", any([](const ColumnProfile& column) { return column.type == ColumnType::category; })},
      {"duplicates", profile.duplicate_share >= 0.1}};
  std::vector<std::string> traits;
  for (const auto& [trait, holds] : tests) {
    if (holds) traits.emplace_back(trait);
  }
  return traits;
}

/// Of each column of numbers that varies.
std::vector<double> autocorrelations_of(const Table& table, std::span<const std::size_t> rows) {
  std::vector<double> autocorrelations;
  for (std::size_t c = 0; c < table.values.size(); ++c) {
    if (table.schema.columns[c].type != ColumnType::number) continue;
    std::vector<double> values;
    for (const std::size_t row : rows.first(std::min(rows.size(), kPeriodRows))) values.push_back(table.values[c][row]);
    if (const double serial = lag_one_autocorrelation(readings(values)); serial != 0)
      autocorrelations.push_back(serial);
  }
  return autocorrelations;
}

}  // namespace

bool holds_separate_parts(const Table& table, std::span<const std::size_t> rows) {
  if (table.ids.empty()) return false;
  std::vector<std::string_view> ids;
  for (const std::size_t row : rows.first(std::min(rows.size(), kPeriodRows))) ids.emplace_back(table.ids[row]);
  std::vector<double> autocorrelations = autocorrelations_of(table, rows);
  const double noise = 2 / std::sqrt(static_cast<double>(ids.size()));
  return 2 * count_distinct(ids) > ids.size() && quantile(autocorrelations, 0.5) < kUnrelated + noise &&
         quantile(autocorrelations, 1) < kSerial;
}

Profile infer_kind(const Table& table, std::span<const std::size_t> rows, std::optional<Kind> chosen) {
  if (chosen) return {.kind = *chosen, .kind_reason = "chosen with --kind"};
  if (table.schema.time) {
    return {.kind = Kind::series, .kind_reason = fmt::format("'{}' is a time column", table.schema.time->name)};
  }
  std::vector<double> autocorrelations = autocorrelations_of(table, rows);
  if (const double serial = quantile(autocorrelations, kSerialColumns);
      serial > kSerial && quantile(autocorrelations, 0.5) > kSerial / 2) {
    return {.kind = Kind::series,
            .kind_reason = fmt::format("each row resembles the last (autocorrelation {:.2f})", serial)};
  }
  return {.kind = Kind::table, .kind_reason = "there is no time column, and the rows do not follow from each other"};
}

void measure_columns(Profile& profile, const Table& healthy, const Context& ctx) {
  profile.time_step = usual_time_step(healthy.times);
  profile.columns.resize(healthy.values.size());
  parallel_each(ctx, profile.columns.size(), [&](std::size_t c) {
    profile.columns[c] = profile_column(healthy.schema.columns[c],
                                        profiled_values(healthy, c, 0, healthy.rows(), profile.time_step), profile);
  });
  profile.gap_share = 0;
  for (const ColumnProfile& column : profile.columns) profile.gap_share += column.gap_share;
  profile.gap_share /= static_cast<double>(profile.columns.size());
  profile.duplicate_share = duplicate_share(healthy);
  relate_numbers(profile, healthy);
  profile.traits = traits_of(profile);
}

}  // namespace andon
