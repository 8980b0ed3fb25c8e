#include "line/review.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/text.hpp"
#include "data/time.hpp"
#include "line/steps.hpp"
#include "numeric/statistics.hpp"

namespace andon::line {
namespace {

constexpr std::size_t kWorstSensors = 10;

struct CaseTally {
  std::size_t cases = 0;
  std::size_t faults = 0;
  std::size_t no_faults = 0;
  std::size_t silenced = 0;
  std::vector<double> waits;  // for the first answer, in seconds
  std::map<std::string, std::size_t> months;

  void add(const std::string& status, const std::string& month, double wait) {
    if (status == kSilenced) {
      ++silenced;
      return;
    }
    ++cases;
    ++months[month];
    faults += status == kFault ? 1 : 0;
    no_faults += status == kNoFault ? 1 : 0;
    if (wait >= 0) waits.push_back(wait);
  }

  Json json() {
    const std::size_t closed = faults + no_faults;
    return {{"cases", cases},
            {"faults", faults},
            {"no_faults", no_faults},
            {"open", cases - closed},
            {"silenced", silenced},
            {"real_share", closed == 0 ? Json() : Json(static_cast<double>(faults) / static_cast<double>(closed))},
            {"unacknowledged", cases - waits.size()},
            {"median_seconds_to_acknowledge", waits.empty() ? Json() : Json(std::round(quantile(waits, 0.5)))},
            {"months", months}};
  }
};

double bound_of(const std::string& text, bool is_end) {
  if (trim(text).empty()) return is_end ? 1e18 : -1e18;
  if (const std::optional<double> time = parse_time_bound(text, {.time = TimeSpec()}, is_end)) return *time;
  throw Error(ErrorCode::bad_usage,
              fmt::format("'{}' cannot be read as the period's '{}'", shortened(text), is_end ? "to" : "from"),
              "Give a date such as 2024-03-13");
}

/// The worst offender is the one with the most cases that were not shown to be faults.
template <class Key>
std::vector<std::pair<Key, CaseTally>> worst_first(std::map<Key, CaseTally> tallies) {
  std::vector<std::pair<Key, CaseTally>> ranked(std::move_iterator(tallies.begin()), std::move_iterator(tallies.end()));
  std::ranges::stable_sort(ranked, std::greater{}, [](const auto& entry) {
    return std::pair(entry.second.cases - entry.second.faults, entry.second.cases);
  });
  return ranked;
}

}  // namespace

Json review_json(const StateStore& state_store, const ReviewQuery& query) {
  const double from = bound_of(query.from, false);
  const double to = bound_of(query.to, true);
  if (to < from) throw Error(ErrorCode::bad_usage, "The period's 'to' lies before its 'from'", "Swap them");
  CaseTally all;
  std::map<std::string, CaseTally> assets;
  std::map<std::pair<std::string, std::string>, CaseTally> sensors;
  for (const Database::Row& row : state_store.db().run(
           "SELECT asset, sensor, status, strftime('%Y-%m', date, 'unixepoch'), iif(acknowledged > 0, max(0,"
           " acknowledged - raised), -1) FROM cases JOIN standings ON name = asset WHERE date BETWEEN ?1 AND ?2"
           " AND kind IN ('fault', 'sensor') AND ?3 IN ('', area)",
           {fmt::format("{}", from), fmt::format("{}", to), query.area})) {
    for (CaseTally* tally : {&all, &assets[row[0]], &sensors[{row[0], row[1]}]})
      tally->add(row[2], row[3], std::stod(row[4]));
  }
  Json review = all.json();
  review.update({{"assets", Json::array()}, {"worst_sensors", Json::array()}});
  for (auto& [name, tally] : worst_first(std::move(assets)))
    review["assets"].emplace_back(Json{{"asset", name}}).update(tally.json());
  for (auto& [names, tally] : worst_first(std::move(sensors))) {
    if (review["worst_sensors"].size() == kWorstSensors || tally.cases == tally.faults) break;
    review["worst_sensors"].emplace_back(Json{{"asset", names.first}, {"sensor", names.second}}).update(tally.json());
  }
  return review;
}

}  // namespace andon::line
