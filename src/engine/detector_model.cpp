#include "engine/detector_model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "baseline/baseline.hpp"
#include "core/text.hpp"
#include "methods/graph/surroundings.hpp"

namespace andon {
namespace {

constexpr std::size_t kBridgedSilence = 10;  // rows of a series without any reading that are still judged
/// A smoothed score outlasts its cause, and so must the side that the cause was on.
constexpr double kLeaningMemory = 0.9;

constexpr float kLeastBlamedShift = 0.3F;  // of the largest

constexpr std::string_view kDowntimeCause = "downtime";
constexpr std::string_view kUnjudgedCause = "no readings";

std::uint32_t downtime_cause(const Schema& schema) {
  return static_cast<std::uint32_t>(std::ranges::find(schema.columns, kDowntimeCause, &ColumnSpec::name) -
                                    schema.columns.begin());
}

/// Adds a member's blame, weighted so steeply by its score that those which fired decide.
void add_blame(std::span<float> blame, float score, std::span<float> shares) {
  const float largest = std::ranges::max(blame);
  if (!(largest > 0)) return;
  // Squared, because each healthy column's noise would otherwise take a part.
  float total = 0;
  for (float& part : blame) total += part = (part / largest) * (part / largest);
  const float bounded = std::clamp(score, 0.01F, 1e6F);
  const float square = bounded * bounded;
  const float weight = square * square / total;
  for (std::size_t j = 0; j < blame.size(); ++j) shares[j] += weight * blame[j];
}

void note_sides(const DetectorModel& model, std::span<const float> row, ModelState& state,
                std::span<std::uint8_t> below) {
  const double memory = model.kind == Kind::series ? kLeaningMemory : 0;
  for (std::size_t j = 0; j < row.size(); ++j) {
    const double value = std::isnan(row[j]) ? 0 : row[j];
    state.leanings[j] = memory * state.leanings[j] + value * std::abs(value);
    below[model.encoder.column(j)] = state.leanings[j] < 0 ? 1 : 0;
  }
}

std::size_t count_lasting(const DetectorModel& model, bool alarm, ModelState& state) {
  if (model.kind != Kind::series) return alarm ? 1 : 0;
  state.lull = alarm ? 0 : state.lull + 1;
  if (state.lull >= model.lull_rows()) state.lasted = 0;
  return state.lasted += alarm ? 1 : 0;
}

/// Lets a reading that is unusual for its time raise the row's score, and take the blame.
void weigh_calendar(const DetectorModel& model, const Table& table, std::size_t table_row, std::size_t row,
                    ScoredRows& scored_rows) {
  const std::optional<Calendar::Mistimed> mistimed = model.calendar.judge(table, table_row);
  // Where context explains the sensors, they are unusual for the time only because that context is.
  if (!mistimed || model.baseline->roles.has_context() || !(mistimed->score > scored_rows.scores.score[row])) return;
  scored_rows.scores.score[row] = mistimed->score;
  scored_rows.scores.cause[row] = static_cast<std::uint32_t>(mistimed->column);
  std::ranges::fill(scored_rows.shares.row(row), 0);
  scored_rows.shares(row, mistimed->column) = 1;
  scored_rows.below[row * scored_rows.shares.cols() + mistimed->column] = mistimed->is_below ? 1 : 0;
}

/// A shift of a half lies at or beyond the history's extreme, and adds nothing. One of 1 alarms by itself at the usual
/// rate.
float score_of_shift(float shift) {
  return shift < 1 ? 8 * std::pow(std::max(0.0F, shift - 0.5F), 2.0F) : 2 + 2 * std::log(shift);
}

/// Adds the row's largest shift from an expected value to its score. The larger part takes the blame.
void weigh_shifts(std::size_t row, ScoredRows& scored_rows) {
  const std::span<const float> shifts = scored_rows.expectations.alarm_shifts.row(row);
  const auto largest = std::ranges::max_element(shifts, {}, [](float shift) { return std::abs(shift); });
  const float score = score_of_shift(std::abs(*largest));
  const float of_plans = scored_rows.scores.score[row];
  scored_rows.scores.score[row] += score;
  if (!(score > of_plans)) return;
  scored_rows.scores.cause[row] = static_cast<std::uint32_t>(largest - shifts.begin());
  const std::span<float> shares = scored_rows.shares.row(row);
  float total = 0;
  for (std::size_t j = 0; j < shifts.size(); ++j) {
    const float square = shifts[j] / *largest * (shifts[j] / *largest);
    total += shares[j] = square < kLeastBlamedShift * kLeastBlamedShift ? 0 : square * square;
    scored_rows.below[row * shifts.size() + j] = shifts[j] < 0 ? 1 : 0;
  }
  for (float& share : shares) share /= total;
}

/// Lets the expected values and the lessons have their say on the plans' score, and sets the alarm.
void conclude_row(const DetectorModel& model, std::size_t row, ModelState& state, ScoredRows& scored_rows) {
  const auto threshold = static_cast<float>(threshold_for(model.false_alarm_rate));
  Scores& scores = scored_rows.scores;
  scored_rows.of_plans[row] = scores.score[row];
  if (!scored_rows.expectations.empty()) weigh_shifts(row, scored_rows);
  const float score = scored_rows.untaught[row] = scores.score[row];
  const std::size_t lasted = scored_rows.lasted[row] = count_lasting(model, score >= threshold, state);
  if (!model.lessons.dismissals.empty() && score > threshold / 2)
    scores.score[row] = std::max(threshold / 2, score / model.lessons.damping_of(scored_rows.pattern(row), lasted));
  scores.alarm[row] = scores.score[row] < threshold ? 0 : 1;
}

void subtract_offsets(const Encoder& encoder, std::span<const double> offsets, Matrix& encoded) {
  for (std::size_t input = 0; input < encoded.cols(); ++input) {
    const auto offset =
        static_cast<float>(std::clamp(offsets[encoder.column(input)] / encoder.unit(input), -1e30, 1e30));
    for (std::size_t i = 0; i < encoded.rows() && offset != 0; ++i) encoded(i, input) -= offset;
  }
}

/// The plans forget the earlier rows, and the baseline does not.
void start_plans_afresh(const DetectorModel& model, ModelState& state) {
  BaselineState baseline = std::move(state.baseline);
  state = model.start();
  state.baseline = std::move(baseline);
}

void score_unbroken(const DetectorModel& model, MatrixView encoded, MatrixView convolved, std::size_t first,
                    ModelState& state, ScoredRows& scored_rows, const Context& ctx) {
  std::vector<float> sums(encoded.rows);
  Matrix shares(encoded.rows, encoded.cols);
  for (std::size_t m = 0; m < model.members.size(); ++m) {
    Evidence evidence = model.members[m].score(encoded, convolved, state.members[m], ctx);
    parallel_blocks(ctx, encoded.rows, 1024, [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) {
        for (std::size_t j = 0; j < encoded.cols && model.kind != Kind::series; ++j) {
          if (std::isnan(encoded(i, j))) evidence.blame(i, j) = 0;
        }
        sums[i] += scored_rows.members(first + i, m) = evidence.score[i];
        add_blame(evidence.blame.row(i), evidence.score[i], shares.row(i));
      }
    });
  }

  Scores& scores = scored_rows.scores;
  for (std::size_t i = 0; i < encoded.rows; ++i) {
    state.silent_rows = model.encoder.has_reading(encoded.row(i)) ? 0 : state.silent_rows + 1;
    const bool judged = state.silent_rows <= (model.kind == Kind::series ? kBridgedSilence : 0);
    const float score = judged ? model.calibration(sums[i] / static_cast<float>(model.members.size())) : NAN;
    const auto parts = shares.row(i);
    scores.score[first + i] = score;
    scores.cause[first + i] = model.encoder.column(std::ranges::max_element(parts) - parts.begin());
    note_sides(model, encoded.row(i), state,
               std::span(scored_rows.below).subspan((first + i) * scored_rows.shares.cols()));
    const float total = std::accumulate(parts.begin(), parts.end(), 0.0F);
    for (std::size_t j = 0; j < parts.size() && total > 0; ++j) {
      scored_rows.shares(first + i, model.encoder.column(j)) = parts[j] / total;
    }
  }
}

void score_unpaused(const DetectorModel& model, MatrixView encoded, MatrixView convolved, std::size_t first,
                    ModelState& state, ScoredRows& scored_rows, const Context& ctx) {
  // The plans forget a fault once its sensor is back, so that their smoothing does not keep the alarm up. Without
  // context, a return to the median says too little: it lowered the AUROC on servers' data.
  const auto starts_afresh = [&](std::span<const float> before, std::size_t row) {
    const std::vector<std::uint8_t>& has_recovered = scored_rows.expectations.has_recovered;
    return (!has_recovered.empty() && has_recovered[first + row] != 0 && model.baseline->explains()) ||
           model.switches.matches(before, encoded.row(row));
  };
  for (std::size_t begin = 0, end = 0; begin < encoded.rows; begin = end) {
    if (starts_afresh(state.last_row, begin)) state.members = model.start().members;
    for (++end; end < encoded.rows && !starts_afresh(encoded.row(end - 1), end);) ++end;
    score_unbroken(model, encoded.slice(begin, end), convolved.slice(begin, end), first + begin, state, scored_rows,
                   ctx);
    std::ranges::copy(encoded.row(end - 1), state.last_row.begin());
  }
}

}  // namespace

std::vector<std::string> cause_names(const Schema& schema) {
  std::vector<std::string> names(schema.columns.size());
  std::ranges::transform(schema.columns, names.begin(), &ColumnSpec::name);
  if (downtime_cause(schema) == names.size()) names.emplace_back(kDowntimeCause);
  names.emplace_back(kUnjudgedCause);
  return names;
}

std::string_view cause_name(const Scores& scores, std::size_t row, const Schema& schema) {
  if (!scores.judged(row)) return kUnjudgedCause;
  return scores.cause[row] < schema.columns.size() ? schema.columns[scores.cause[row]].name : kDowntimeCause;
}

void require_valid_rate(double rate) {
  if (rate >= 1e-9 && rate <= 0.5) return;
  throw Error(ErrorCode::bad_usage, fmt::format("The false-alarm rate is {}", rate),
              "Give a share from 1e-9 to 0.5, such as 0.01 for 1%");
}

ScoredRows::ScoredRows(std::size_t rows, std::size_t columns, std::size_t member_count)
    : scores{std::vector<float>(rows), std::vector<std::uint8_t>(rows), std::vector<std::uint32_t>(rows)},
      shares(rows, columns),
      members(rows, member_count),
      below(rows * columns),
      untaught(rows),
      lasted(rows),
      of_plans(rows) {}

void ScoredRows::copy_row(std::size_t row, const ScoredRows& from, std::size_t from_row) {
  scores.score[row] = from.scores.score[from_row];
  scores.alarm[row] = from.scores.alarm[from_row];
  scores.cause[row] = from.scores.cause[from_row];
  std::ranges::copy(from.shares.row(from_row), shares.row(row).begin());
  std::ranges::copy(from.members.row(from_row), members.row(row).begin());
  std::ranges::copy(std::span(from.below).subspan(from_row * shares.cols(), shares.cols()),
                    &below[row * shares.cols()]);
  untaught[row] = from.untaught[from_row];
  lasted[row] = from.lasted[from_row];
  of_plans[row] = from.of_plans[from_row];
}

Pattern ScoredRows::pattern(std::size_t row) const {
  const std::size_t columns = shares.cols();
  Pattern signed_shares(2 * columns);
  for (std::size_t j = 0; j < columns; ++j) signed_shares[below[row * columns + j] * columns + j] = shares(row, j);
  return normalised(std::move(signed_shares));
}

ModelState DetectorModel::start() const {
  ModelState state{.encoder = encoder.start(),
                   .last_row = std::vector<float>(encoder.size(), NAN),
                   .leanings = std::vector<double>(encoder.size())};
  for (const Member& member : members) state.members.push_back(member.start());
  if (baseline) state.baseline = baseline->start();
  return state;
}

ScoredRows DetectorModel::score(const Table& table, std::size_t begin, std::size_t end, ModelState& state,
                                const Context& ctx) const {
  ScoredRows scored_rows(end - begin, schema.columns.size(), members.size());
  const std::vector<double> offsets = lessons.column_offsets(schema.columns.size());
  if (baseline) {
    std::vector<std::uint8_t> downtime(end - begin);
    for (std::size_t row = begin; row < end; ++row) downtime[row - begin] = is_downtime(table, row) ? 1 : 0;
    scored_rows.expectations = baseline->expect(table, begin, downtime, state.baseline, offsets);
  }
  const Expectations& expectations = scored_rows.expectations;
  const auto rests = [&](std::size_t row) {
    return baseline ? expectations.is_resting[row - begin] != 0 : is_downtime(table, row);
  };
  const bool timed = !table.times.empty();
  for (std::size_t first = begin, last = begin; first < end; first = last) {
    if (rests(last++)) {  // only a sensor that runs away scores, and the rows after it start afresh
      if (state.encoder.seen > 0) start_plans_afresh(*this, state);
      scored_rows.scores.cause[first - begin] = downtime_cause(schema);
      conclude_row(*this, first - begin, state, scored_rows);
      continue;
    }
    if (timed && is_pause(state.last_time, table.times[first])) start_plans_afresh(*this, state);
    while (last < end && !(timed && is_pause(table.times[last - 1], table.times[last])) && !rests(last)) ++last;
    Matrix encoded = encoder.for_scoring(schema, table, first, last, state.encoder);
    if (!offsets.empty()) subtract_offsets(encoder, offsets, encoded);
    if (baseline)
      substitute_residuals(*this, expectations.residuals.view().slice(first - begin, last - begin), encoded);
    Matrix convolved;
    if (table.surroundings && std::ranges::any_of(members, &Member::convolves))
      convolved = table.surroundings->convolved(std::span(table.row_numbers).subspan(first, last - first), ctx);
    score_unpaused(*this, encoded, convolved, first - begin, state, scored_rows, ctx);
    for (std::size_t row = first; row < last; ++row) {
      weigh_calendar(*this, table, row, row - begin, scored_rows);
      conclude_row(*this, row - begin, state, scored_rows);
    }
    if (timed) state.last_time = table.times[last - 1];
  }
  return scored_rows;
}

void substitute_residuals(const DetectorModel& model, MatrixView residuals, Matrix& encoded) {
  if (!model.baseline->explains()) return;
  for (std::size_t input = 0; input < encoded.cols(); ++input) {
    const std::size_t column = model.encoder.column(input);
    const bool is_context = model.baseline->roles.is_input(column);
    for (std::size_t i = 0; i < encoded.rows(); ++i) {
      const float value = is_context ? 0 : residuals(i, column);
      if (!std::isnan(value) && !std::isnan(encoded(i, input))) encoded(i, input) = value;
    }
  }
}

std::size_t DetectorModel::lull_rows() const {
  return static_cast<std::size_t>(std::clamp(correlation_rows, 10.0, 100.0));
}

std::size_t DetectorModel::batch_rows() const {
  return std::clamp<std::size_t>((1U << 18U) / schema.columns.size(), 768, 8192);
}

void DetectorModel::check_rate(const Context& ctx) const {
  warn_of_rough_rate(false_alarm_rate, independent_rows, ctx);
}

void ModelState::save(Writer out) const {
  std::vector<double> clocks = encoder.clocks();
  clocks.insert(clocks.begin(), last_time);
  out.array("clocks", clocks);
  out.array("last_row", last_row);
  out.array("leanings", leanings);
  out.count("seen", encoder.seen);
  out.count("silent_rows", silent_rows);
  out.count("lasted", lasted);
  out.count("lull", lull);
  baseline.save(out.child("baseline"));
  for (const std::vector<State>& member : members) {
    for (const State& stage : member) {
      Writer saved = out.append("stages");
      saved.count("seen", stage.seen);
      saved.array("values", stage.values);
    }
  }
}

ModelState DetectorModel::load_state(const Reader& in) const {
  ModelState state = start();
  const auto clocks = in.array<double>("clocks", 1 + 2 * encoder.size());
  state.last_time = clocks[0];
  state.last_row = in.array<float>("last_row", encoder.size());
  state.leanings = in.array<double>("leanings", encoder.size());
  state.encoder.set_clocks(std::span(clocks).subspan(1));
  state.encoder.seen = in.count("seen");
  state.silent_rows = in.count("silent_rows");
  if (in.has("lasted")) {
    state.lasted = in.count("lasted");
    state.lull = in.count("lull");
  }
  if (in.has("baseline")) state.baseline.load(in.child("baseline"));
  const std::vector<Reader> saved = in.list("stages");
  std::size_t next = 0;
  for (std::vector<State>& member : state.members) {
    for (State& stage : member) {
      Reader::require(next < saved.size(), "stages");
      stage = {saved[next].count("seen"), saved[next].array<float>("values", stage.values.size())};
      ++next;
    }
  }
  return state;
}

}  // namespace andon
