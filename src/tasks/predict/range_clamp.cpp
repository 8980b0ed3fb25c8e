#include "tasks/predict/range_clamp.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "data/cells/words.hpp"
#include "tasks/predict/units.hpp"

namespace andon {
namespace {

constexpr double kMoreGapsThanLearnt = 0.2;  // of the rows, beyond the share learnt with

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

void ClampCounter::pass(const RangeClamp& range_clamp, std::span<float> row) {
  bool any = false;
  for (std::size_t j = 0; j < row.size(); ++j) {
    if (std::isnan(row[j])) ++gaps_[j];
    if (range_clamp.hold(j, row[j])) held_[j] = any = true;
  }
  ++rows_;
  if (any) ++held_rows_;
}

void ClampCounter::finish(const Schema& schema, Verdict& verdict, const Context& ctx) const {
  const std::vector<std::uint32_t> levels = encoder_.levels();
  std::vector<std::string> strange;
  std::vector<std::string> held;
  std::vector<std::string> patchy;
  for (std::size_t j = 0; j < held_.size(); ++j) {
    const std::string& name = schema.columns[encoder_.column(j)].name;
    // New lots and serial numbers are to be expected.
    const bool names_units =
        levels[j] >= kLeastUnits || encoder_.statistics(j).passing_levels || data::named_like_id(name);
    if (held_[j]) held.push_back(name);
    if (held_[j] && !names_units) strange.push_back(name);
    if (static_cast<double>(gaps_[j]) >
        (encoder_.statistics(j).gap_share + kMoreGapsThanLearnt) * static_cast<double>(rows_)) {
      patchy.push_back(name);
      if (!names_units) verdict.unwatched.push_back(encoder_.column(j));
    }
  }
  if (!strange.empty()) {
    verdict.doubts.push_back(fmt::format(
        "Some values of {} are unlike any that were learnt from, so the predictions for those rows cannot be trusted.",
        quoted_list(strange, 3)));
  }
  if (!held.empty()) {
    ctx.warn(
        fmt::format("{} had a new category or a value far outside the range learnt from, in {}. Predictions for such "
                    "rows are less sure.",
                    counted(held_rows_, "row"), quoted_list(held)));
  }
  if (!patchy.empty()) {
    ctx.warn(
        fmt::format("Far more readings of {} are missing or new than in the rows learnt from. The gaps were filled, so "
                    "the predictions are less sure.",
                    quoted_list(patchy)));
  }
}

}  // namespace andon
