#include "api/fleet/asset_summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>
#include <utility>

#include "report/verdict.hpp"
#include "report/words.hpp"

namespace andon::fleet {
namespace {

constexpr std::array<std::string_view, 7> kStatusNames{"ongoing", "found", "broken", "check",
                                                       "chance",  "clear", "done"};
constexpr std::size_t kStretches = 40;
constexpr double kStrayShare = 0.02;  // of healthy assets, which are not clear by themselves
constexpr double kUnlikelyCount = 0.1;

/// Says whether a healthy fleet may well have so many assets that are not clear.
bool is_chance_count(std::size_t count, std::size_t fleet_size) {
  const double mean = kStrayShare * static_cast<double>(fleet_size);
  double log_term = -mean;
  double fewer = 0;
  for (std::size_t k = 0; k < count; ++k) {
    fewer += std::exp(log_term);
    log_term += std::log(mean / static_cast<double>(k + 1));
  }
  return 1 - fewer > kUnlikelyCount;
}

}  // namespace

std::string_view name_of(Status status) { return kStatusNames.at(static_cast<std::size_t>(status)); }

bool needs_more_attention(const AssetSummary& one, const AssetSummary& other) {
  const auto key = [](const AssetSummary& own) {
    return std::tuple(own.status, -own.alarm_share(), -own.peak_score, std::string_view(own.asset));
  };
  return key(one) < key(other);
}

void allow_for_chance(std::span<AssetSummary> assets, std::size_t fleet_size) {
  std::vector<AssetSummary*> found;
  std::vector<AssetSummary*> weak;
  for (AssetSummary& own : assets) {
    if (own.status < Status::broken) found.push_back(&own);
    if (own.status == Status::check && own.all_checked) weak.push_back(&own);
  }
  // Benjamini and Hochberg's procedure: the more assets have a finding, the less each needs to show.
  std::ranges::sort(found, std::greater{}, &AssetSummary::margin);
  while (!found.empty() &&
         found.back()->margin < std::log10(static_cast<double>(fleet_size) / static_cast<double>(found.size()))) {
    weak.push_back(found.back());
    found.pop_back();
  }
  const bool by_chance = is_chance_count(weak.size(), fleet_size);
  for (AssetSummary* own : weak) {
    const Status status = by_chance && own->all_checked ? Status::chance : Status::check;
    if (std::exchange(own->status, status) == status) continue;
    own->summary = fmt::format("Among {}, chance can give alarms like these. Judged alone: {}",
                               counted(fleet_size, "asset"), own->summary);
  }
}

void to_json(Json& json, const AssetSummary& standing) {
  json = {{"asset", standing.asset},           {"status", name_of(standing.status)},
          {"summary", standing.summary},       {"rows", standing.rows},
          {"alarms", standing.alarms},         {"events", standing.events},
          {"peak_score", standing.peak_score}, {"cause", standing.cause},
          {"last_event", standing.last_event}, {"warnings", standing.warnings},
          {"course", standing.course},         {"planned_on", standing.planned_on},
          {"margin", standing.margin},         {"all_checked", standing.all_checked}};
}

void from_json(const Json& json, AssetSummary& standing) {
  const auto* const status = std::ranges::find(kStatusNames, json.at("status").get<std::string>());
  standing = {.asset = json.at("asset"), .summary = json.at("summary")};
  if (status == kStatusNames.end() || *status == name_of(Status::broken)) return;
  standing = {json.at("asset"),      static_cast<Status>(status - kStatusNames.begin()),
              json.at("summary"),    json.at("rows"),
              json.at("alarms"),     json.at("events"),
              json.at("peak_score"), json.at("cause"),
              json.at("last_event"), json.at("warnings"),
              json.at("course"),     json.at("planned_on")};
  // JSON writes an infinite margin as null.
  if (json.contains("margin") && json["margin"].is_number()) standing.margin = json["margin"];
  standing.all_checked = json.value("all_checked", false);
}

void Tally::take(const OutputTable& part) {
  const OutputColumn* scores = part.find("score");
  for (std::size_t i = 0; scores != nullptr && i < part.size; ++i)
    peak_ = std::fmax(peak_, static_cast<float>(scores->values[i]));
  const OutputColumn* alarms = scores != nullptr ? part.find("alarm") : nullptr;
  for (std::size_t i = 0; alarms != nullptr && i < part.size; ++i)
    alarms_.push_back(alarms->values[i] != 0 && !std::isnan(scores->values[i]));
}

AssetSummary Tally::summary(const ScoreResult& result, const Schema& inputs) const {
  const Verdict& verdict = result.verdict;
  const std::optional<Event>& last = verdict.last_strong_event;
  AssetSummary standing{.status = verdict.predicts ? Status::done : Status::clear,
                        .summary = result.summary,
                        .rows = verdict.rows,
                        .alarms = verdict.alarms,
                        .events = verdict.strong_events,
                        .peak_score = peak_,
                        .last_event = last ? report::when(last->end, inputs) : "",
                        .warnings = result.warnings.size(),
                        .margin = verdict.margin,
                        .all_checked = verdict.all_checked()};
  if (verdict.found) {
    standing.status =
        verdict.open_faults > 0 || (last && last->ending == EventEnding::open) ? Status::ongoing : Status::found;
    if (!verdict.leading.empty()) standing.cause = inputs.columns.at(verdict.leading.front().column).name;
  } else if (!verdict.is_clear()) {
    standing.status = Status::check;
    if (!verdict.unwatched.empty()) standing.cause = inputs.columns.at(verdict.unwatched.front()).name;
  }
  const std::size_t stretches = std::min(kStretches, alarms_.size());
  for (std::size_t s = 0; s < stretches; ++s) {
    const auto begin = alarms_.begin() + static_cast<std::ptrdiff_t>(s * alarms_.size() / stretches);
    const auto end = alarms_.begin() + static_cast<std::ptrdiff_t>((s + 1) * alarms_.size() / stretches);
    standing.course.push_back(
        static_cast<std::uint8_t>((100 * std::count(begin, end, true) + (end - begin) - 1) / (end - begin)));
  }
  return standing;
}

}  // namespace andon::fleet
