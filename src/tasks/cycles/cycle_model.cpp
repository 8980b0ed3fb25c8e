#include "tasks/cycles/cycle_model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/text.hpp"
#include "engine/model_file.hpp"
#include "numeric/statistics.hpp"
#include "report/words.hpp"

namespace andon {
namespace {

constexpr double kLeastDuration = 0.9;  // of the shortest good cycle's
constexpr double kMostDrawnPoints = 400;
constexpr double kBeyondBand = 0.005;   // of the good cycles, on each side
constexpr double kRareShare = 0.01;     // of the good cycles, which do not set how short one may be
constexpr float kBrokenRuleMargin = 3;  // over the threshold, for what no good cycle has done

std::string amount(double value, double scale, const std::string& unit) {
  return report::with_unit(report::figure(value, scale), unit);
}

/// Says how the cycle falls short of every good one, if it does.
std::string shortfall(const CycleModel& model, const Cycle& cycle, const Curves& curves) {
  const Alignment& alignment = model.alignment;
  if (cycle.goes_on) return "its trigger still holds where the readings end";
  if (const std::size_t last = last_phase_of(curves); alignment.step_column && last < model.good.earliest_last_phase)
    return "it stops in step " + step_name(model.schema.columns[*alignment.step_column], alignment.steps[last]);
  if (duration_of(curves) >= kLeastDuration * model.good.shortest) return "";
  for (std::size_t p = 0; p < alignment.steps.size(); ++p) {
    if (curves.edges[p] == curves.edges[p + 1])
      return "it lacks step " + step_name(model.schema.columns[alignment.step_column.value()], alignment.steps[p]);
  }
  const std::string unit = model.unit_of({.channel = alignment.sensors.size()});
  return fmt::format("it lasts only {}, where {} is usual", amount(duration_of(curves), model.good.usual / 10, unit),
                     amount(model.good.usual, model.good.usual / 10, unit));
}

}  // namespace

double duration_of(const Curves& curves) {
  return std::accumulate(curves.durations.begin(), curves.durations.end(), 0.0);
}

std::size_t last_phase_of(const Curves& curves) {
  return static_cast<std::size_t>(std::ranges::lower_bound(curves.edges, curves.edges.back()) - curves.edges.begin()) -
         1;
}

bool GoodCycles::moves(std::size_t sensor) const {
  return std::ranges::max(low.row(sensor)) > std::ranges::min(high.row(sensor));
}

std::vector<float> GoodCycles::drawn(const Curves& curves, std::size_t sensor) const {
  std::vector<float> values;
  for (std::size_t p = 0; p < points.size(); ++p) {
    const auto curve = curves.values.row(sensor).first(curves.edges[p + 1]).subspan(curves.edges[p]);
    std::ranges::copy(curve.empty() ? std::vector<float>(points[p], NAN) : part_means(curve, points[p]),
                      std::back_inserter(values));
  }
  return values;
}

GoodCycles describe_good(std::span<const Curves> cycles, const std::vector<bool>& is_kept) {
  std::vector<const Curves*> kept;
  for (std::size_t i = 0; i < cycles.size(); ++i) {
    if (is_kept[i]) kept.push_back(&cycles[i]);
  }
  const auto quantile_of = [&](double share, const auto& get) {
    std::vector<double> values(kept.size());
    std::ranges::transform(kept, values.begin(),
                           [&](const Curves* curves) { return static_cast<double>(get(*curves)); });
    return quantile(values, share);
  };
  const auto rows = [](const Curves& curves) { return curves.values.cols(); };
  GoodCycles good{.shortest = quantile_of(kRareShare, duration_of),
                  .usual = quantile_of(0.5, duration_of),
                  .most_rows = static_cast<std::size_t>(quantile_of(1, rows)),
                  .earliest_last_phase = static_cast<std::size_t>(quantile_of(kRareShare, last_phase_of))};
  const double thinning = std::min(1.0, kMostDrawnPoints / quantile_of(0.5, rows));
  for (std::size_t p = 0; p < kept[0]->durations.size(); ++p) {
    const double usual = quantile_of(0.5, [p](const Curves& curves) { return curves.edges[p + 1] - curves.edges[p]; });
    good.points.push_back(std::max<std::size_t>(static_cast<std::size_t>(thinning * usual), 2));
  }
  good.low = good.high =
      Matrix(kept[0]->values.rows(), std::accumulate(good.points.begin(), good.points.end(), std::size_t{0}));
  for (std::size_t c = 0; c < good.low.rows(); ++c) {
    Matrix all(kept.size(), good.low.cols());
    for (std::size_t i = 0; i < kept.size(); ++i) std::ranges::copy(good.drawn(*kept[i], c), all.row(i).begin());
    for (std::size_t k = 0; k < all.cols(); ++k) {
      std::vector<double> values = column_of(all, k);
      if (values.empty()) values = {k > 0 ? good.low(c, k - 1) : 0};
      good.low(c, k) = static_cast<float>(quantile(values, kBeyondBand));
      good.high(c, k) = static_cast<float>(quantile(values, 1 - kBeyondBand));
    }
  }
  return good;
}

bool CycleModel::is_busy(const Cycle& outside) const {
  constexpr double kBusySweep = 0.5;  // of a sensor's range in a cycle
  for (std::size_t c = 0; c < alignment.sensors.size(); ++c) {
    const CycleSensor& sensor = alignment.sensors[c];
    if (!good.moves(c)) continue;
    const std::vector<double> values = readings(outside.values[sensor.column]);
    if (values.empty() ? outside.rows() >= good.most_rows
                       : std::ranges::max(values) - std::ranges::min(values) > kBusySweep * sensor.range)
      return true;
  }
  return false;
}

bool CycleModel::ends_as_usual(const Curves& curves) const {
  constexpr double kMargin = 0.05;  // of a sensor's range
  for (std::size_t c = 0; c < curves.values.rows(); ++c) {
    const double last = good.drawn(curves, c).back();
    const double margin = kMargin * alignment.sensors[c].range;
    const bool is_inside = last >= good.low.row(c).back() - margin && last <= good.high.row(c).back() + margin;
    if (good.moves(c) && !is_inside) return false;
  }
  return curves.values.rows() > 0;
}

std::string CycleModel::name_of(const Feature& feature) const {
  const bool is_duration = feature.channel == alignment.sensors.size();
  const bool is_part = feature.to - feature.from < 1;
  std::string name(feature.what);
  if (!is_duration)
    name += fmt::format(" of '{}'", shortened(schema.columns[alignment.sensors[feature.channel].column].name));
  if (alignment.step_column) {
    const std::string step = step_name(schema.columns[*alignment.step_column], alignment.steps[feature.phase]);
    if (is_part)
      return fmt::format("{} from {:.0f}% to {:.0f}% of step {}", name, 100 * feature.from, 100 * feature.to, step);
    return fmt::format("{} {} step {}", name, is_duration ? "of" : "in", step);
  }
  if (!is_part && alignment.phases() == 1) return name;
  const auto percent = [&](float share) {
    return 100 * (static_cast<double>(feature.phase) + share) / static_cast<double>(alignment.phases());
  };
  return fmt::format("{} from {:.0f}% to {:.0f}% of the cycle", name, percent(feature.from), percent(feature.to));
}

std::string CycleModel::unit_of(const Feature& feature) const {
  if (feature.channel < alignment.sensors.size())
    return std::string(report::unit_of(schema.columns[alignment.sensors[feature.channel].column]));
  if (alignment.timing == Alignment::Timing::column)
    return std::string(report::unit_of(schema.columns[alignment.clock_column]));
  return alignment.timing == Alignment::Timing::dates ? "s" : "rows";
}

JudgedCycle CycleModel::judge(const Cycle& cycle, const CurveDetector& own, const Context& ctx) const {
  JudgedCycle judged{.item = {.row = cycle.first_row, .id = cycle.id}};
  JudgedItem& item = judged.item;
  if (const std::optional<std::size_t> column = alignment.missing_sensor(cycle); column || !alignment.is_timed(cycle)) {
    item.cause = "no readings";
    item.detail = column ? fmt::format("'{}' has too few readings", shortened(schema.columns[*column].name))
                         : "its rows have no times";
    return judged;
  }
  judged.curves = alignment.curves_of(cycle);
  const std::string lack = shortfall(*this, cycle, judged.curves);
  if (!lack.empty() && cycle.may_be_cut) {
    item.cause = "unfinished";
    item.detail = "it is unfinished at the edge of the input: " + lack;
    return judged;
  }

  item.features = own.measure(judged.curves);
  const auto [score, cause] = own.score(item.features, ctx);
  const std::string unit = unit_of(cause.feature);
  const double scale = std::max<double>(cause.spread, std::abs(cause.value - cause.usual) / 10);
  judged.feature = cause.feature;
  if (cause.feature.channel < alignment.sensors.size()) item.column = alignment.sensors[cause.feature.channel].column;
  item.score = score;
  item.cause = item.column ? schema.columns[*item.column].name : "duration";
  constexpr float kPlainDeviations = 3;
  item.detail = std::abs(cause.deviations()) >= kPlainDeviations
                    ? fmt::format("the {} is {}, where {} is usual", name_of(cause.feature),
                                  amount(cause.value, scale, unit), amount(cause.usual, scale, unit))
                    : fmt::format("the {} is {}, which does not go with the rest of the cycle", name_of(cause.feature),
                                  amount(cause.value, scale, unit));

  const std::optional<std::size_t> stray = good.has_stray_steps ? std::nullopt : alignment.stray_step(cycle);
  if (lack.empty() && !stray) {
    if (const auto stuck = score < threshold_for(false_alarm_rate) ? alignment.stuck_sensor(cycle) : std::nullopt)
      item = {item.row, item.id, NAN, "stuck",
              fmt::format("'{}' is stuck at one reading", shortened(schema.columns[*stuck].name))};
    return judged;
  }
  item.score = std::max(score, static_cast<float>(threshold_for(false_alarm_rate)) + kBrokenRuleMargin);
  item.is_diagnosed = true;
  item.features.clear();
  item.column.reset();
  judged.feature.reset();
  item.cause = lack.empty() ? "steps out of order" : "unfinished";
  item.detail =
      lack.empty() ? fmt::format("its row {} has a step that good cycles do not have there", stray.value() + 1) : lack;
  return judged;
}

std::string serialise(const CycleModel& model) {
  Writer out = model_archive(Kind::cycle);
  model.schema.save(out.child("schema"));
  model.cutting.save(out.child("cutting"));
  model.alignment.save(out.child("alignment"));
  Writer good = out.child("good");
  good.number("shortest", model.good.shortest);
  good.number("usual", model.good.usual);
  good.count("most_rows", model.good.most_rows);
  good.count("earliest_last_phase", model.good.earliest_last_phase);
  good.count("has_stray_steps", model.good.has_stray_steps ? 1 : 0);
  good.count("busy_stretches", model.good.busy_stretches);
  good.array("points", model.good.points);
  model.good.low.save(good, "low");
  model.good.high.save(good, "high");
  model.detector.save(out.child("detector"));
  out.number("false_alarm_rate", model.false_alarm_rate);
  return sealed(out);
}

CycleModel cycle_model_in(const Reader& in) {
  constexpr std::size_t kMostCount = std::size_t{1} << 32U;
  CycleModel model{.schema = Schema::load(in.child("schema")),
                   .detector = CurveDetector::load(in.child("detector"), Kind::cycle),
                   .false_alarm_rate = in.number("false_alarm_rate")};
  require_valid_rate(model.false_alarm_rate);
  Reader::require(!model.schema.columns.empty(), "schema");
  model.cutting = Cutting::load(in.child("cutting"), model.schema);
  const Alignment& alignment = model.alignment = Alignment::load(in.child("alignment"), model.schema);
  const Reader saved = in.child("good");
  GoodCycles& good = model.good = {saved.number("shortest"),
                                   saved.number("usual"),
                                   saved.count("most_rows", kMostCount),
                                   saved.count("earliest_last_phase"),
                                   saved.count("has_stray_steps") == 1,
                                   saved.count("busy_stretches", kMostCount),
                                   saved.array<std::uint64_t>("points", alignment.phases())};
  Reader::require(std::ranges::all_of(good.points, [&](std::size_t count) { return count >= 2 && count < kMostCount; }),
                  "points");
  const std::size_t points = std::accumulate(good.points.begin(), good.points.end(), std::size_t{0});
  good.low = Matrix::load(saved, "low", points);
  good.high = Matrix::load(saved, "high", points);
  const std::size_t sensors = alignment.sensors.size();
  Reader::require(good.low.rows() == sensors && good.high.rows() == sensors &&
                      model.detector.shape.channels == sensors && model.detector.shape.phases == alignment.phases(),
                  "detector");
  return model;
}

}  // namespace andon
