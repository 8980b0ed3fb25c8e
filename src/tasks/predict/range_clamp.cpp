#include "tasks/predict/range_clamp.hpp"

#include <fmt/core.h>

#include <utility>

#include "core/text.hpp"
#include "data/cells/words.hpp"
#include "tasks/predict/folds.hpp"

namespace andon {
namespace {

constexpr std::size_t kLeastRowsForShare = 5;

}  // namespace

RangeClamp::RangeClamp(const Training& encoded) : levels_(encoded.levels) {
  for (std::size_t j = 0; j < encoded.rows.cols(); ++j) {
    std::vector<double> values = column_of(encoded.rows, j);
    if (values.empty()) values = {0};
    const auto [least, most] = std::ranges::minmax(values);
    const double room = encoded.is_category(j) ? 0 : most - least;
    lows_.push_back(static_cast<float>(least - room));
    highs_.push_back(static_cast<float>(most + room));
  }
}

RangeClamp::RangeClamp(const Reader& in, const Encoder& encoder)
    : lows_(in.array<float>("lows", encoder.size())),
      highs_(in.array<float>("highs", encoder.size())),
      levels_(encoder.levels()) {
  Reader::require(std::ranges::equal(lows_, highs_, std::less_equal{}), "highs");
}

void RangeClamp::save(Writer out) const {
  out.array("lows", lows_);
  out.array("highs", highs_);
}

bool RangeClamp::hold(std::size_t input, float& value) const {
  if (std::isnan(value) || (value >= lows_[input] && value <= highs_[input])) return false;
  value = levels_[input] > 0 ? NAN : std::clamp(value, lows_[input], highs_[input]);
  return true;
}

bool ClampCounter::has_failed(std::size_t input) const {
  const Encoder::InputStatistics& learnt = encoder_.statistics(input);
  const SensorState& sensor = sensors_[input];
  const bool died = sensor.gaps > std::max(kLongestBlink, 2 * learnt.longest_gap);
  return sensor.keeps_dropping_out() || (is_series_ && (died || learnt.is_stuck(sensor.stillness.run)));
}

void ClampCounter::pass(const RangeClamp& range_clamp, std::span<float> row) {
  bool any = false;
  for (std::size_t j = 0; j < row.size(); ++j) {
    sensors_[j].add(row[j], encoder_.statistics(j));
    counts_[j].gaps += std::isnan(row[j]) ? 1 : 0;
    counts_[j].failed |= has_failed(j);
    if (range_clamp.hold(j, row[j])) counts_[j].held = any = true;
  }
  ++rows_;
  if (any) ++held_rows_;
}

void ClampCounter::finish(const Schema& schema, Verdict& verdict, const Context& ctx) {
  const std::vector<std::uint32_t> levels = encoder_.levels();
  std::vector<std::string> strange;
  std::vector<std::string> held;
  std::vector<std::string> patchy;
  for (std::size_t j = 0; j < counts_.size(); ++j) {
    const std::string& name = schema.columns[encoder_.column(j)].name;
    // New lots and serial numbers are to be expected.
    const bool names_units =
        levels[j] >= kLeastUnits || encoder_.statistics(j).passing_levels || data::named_like_id(name);
    if (counts_[j].held) held.push_back(name);
    if (counts_[j].held && !names_units) strange.push_back(name);
    const double most_gaps = (encoder_.statistics(j).gap_share + kMoreGaps) * static_cast<double>(rows_);
    const bool is_patchy = rows_ >= kLeastRowsForShare && static_cast<double>(counts_[j].gaps) > most_gaps;
    if (is_patchy) patchy.push_back(name);
    if ((is_patchy || counts_[j].failed) && !names_units) verdict.unwatched.push_back(encoder_.column(j));
  }
  const std::size_t held_rows = std::exchange(held_rows_, 0);
  rows_ = 0;
  std::ranges::fill(counts_, Counts());
  if (!strange.empty()) {
    verdict.doubts.push_back(fmt::format(
        "Some values of {} are unlike any that were learnt from, so the predictions for those rows cannot be trusted.",
        quoted_list(strange, 3)));
  }
  if (!held.empty()) {
    ctx.warn(
        fmt::format("{} had a new category or a value far outside the range learnt from, in {}. Predictions for such "
                    "rows are less sure.",
                    counted(held_rows, "row"), quoted_list(held)));
  }
  if (!patchy.empty()) {
    ctx.warn(
        fmt::format("Far more readings of {} are missing or new than in the rows learnt from. The gaps were filled, so "
                    "the predictions are less sure.",
                    quoted_list(patchy)));
  }
}

}  // namespace andon
