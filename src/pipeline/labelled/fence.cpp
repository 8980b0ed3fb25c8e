#include "pipeline/labelled/fence.hpp"

#include <fmt/core.h>

#include "core/text.hpp"

namespace andon {
namespace {

constexpr double kMoreGapsThanLearnt = 0.2;  // of the rows, beyond the share learnt with

}  // namespace

Fence::Fence(const Training& encoded) : levels_(encoded.levels) {
  for (std::size_t j = 0; j < encoded.rows.cols(); ++j) {
    std::vector<double> values = column_of(encoded.rows, j);
    if (values.empty()) values = {0};
    const auto [least, most] = std::ranges::minmax(values);
    const double room = encoded.is_category(j) ? 0 : most - least;
    lows_.push_back(static_cast<float>(least - room));
    highs_.push_back(static_cast<float>(most + room));
  }
}

Fence::Fence(const Reader& in, const Encoder& encoder)
    : lows_(in.array<float>("lows", encoder.size())),
      highs_(in.array<float>("highs", encoder.size())),
      levels_(encoder.levels()) {
  Reader::require(std::ranges::equal(lows_, highs_, std::less_equal{}), "highs");
}

void Fence::save(Writer out) const {
  out.array("lows", lows_);
  out.array("highs", highs_);
}

bool Fence::hold(std::size_t input, float& value) const {
  if (std::isnan(value) || (value >= lows_[input] && value <= highs_[input])) return false;
  value = levels_[input] > 0 ? NAN : std::clamp(value, lows_[input], highs_[input]);
  return true;
}

void FenceWatch::pass(const Fence& fence, std::span<float> row) {
  bool any = false;
  for (std::size_t j = 0; j < row.size(); ++j) {
    if (std::isnan(row[j])) ++gaps_[j];
    if (fence.hold(j, row[j])) held_[j] = any = true;
  }
  ++rows_;
  if (any) ++held_rows_;
}

void FenceWatch::warn(const Schema& schema, const Context& ctx) const {
  std::vector<std::string> held;
  std::vector<std::string> patchy;
  for (std::size_t j = 0; j < held_.size(); ++j) {
    const std::string& name = schema.columns[encoder_.column(j)].name;
    if (held_[j]) held.push_back(name);
    if (static_cast<double>(gaps_[j]) >
        (encoder_.habits(j).gap_share + kMoreGapsThanLearnt) * static_cast<double>(rows_)) {
      patchy.push_back(name);
    }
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
