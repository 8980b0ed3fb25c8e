#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "report/findings.hpp"
#include "report/sections.hpp"
#include "report/verdict.hpp"
#include "report/words.hpp"

namespace andon::report {
namespace {

/// Why a verdict that would otherwise be green is not.
std::string unchecked_headline(const Verdict& verdict, Kind kind) {
  const std::string item(item_of(kind));
  if (verdict.unjudged > 0)
    return verdict.rows == verdict.unjudged ? "No " + item + " could be judged"
                                            : "Some " + item + "s could not be judged";
  return verdict.unwatched.empty() ? "Andon cannot tell whether all is well" : "A sensor needs checking";
}

Signal signal_for(const RunResult& result, std::size_t faults) {
  const Verdict& verdict = result.verdict;
  const std::string items = std::string(item_of(result.profile.kind)) + 's';
  if (!verdict.found && faults > 0) return {"fair", "Nothing certain, but an event stands out"};
  if (verdict.inconclusive()) return {"fair", "Nothing certain, but many " + items + " alarmed"};
  if (!verdict.found) return {"good", "Nothing found"};
  if (result.profile.kind != Kind::series) return {"poor", "Unusual " + items + " found"};
  if (faults == 0) return {"fair", "More alarms than chance explains"};
  const std::vector<Share>& leading = strongest(result.events, 1).front()->leading;
  if (leading.empty()) return {"poor", "Fault found"};
  return {"poor", "Fault found, showing in " + shortened(result.scored.schema.columns[leading.front().column].name)};
}

}  // namespace

Html alarm_tiles(const RunResult& result) {
  const Verdict& verdict = result.verdict;
  const std::size_t faults = std::ranges::count_if(result.events, &Event::beyond_chance);
  const std::string item(item_of(result.profile.kind));
  Html tiles = tile(grouped(verdict.rows), item + "s scored");
  if (result.profile.kind == Kind::series) {
    tiles += tile(grouped(faults), faults == 1 ? "event beyond chance" : "events beyond chance");
  }
  tiles += tile(grouped(verdict.alarms), item + (verdict.alarms == 1 ? " alarmed" : "s alarmed"));
  const double expected = verdict.expected_alarms;
  tiles += tile(expected < 10 ? figure(expected, expected) : grouped(std::llround(expected)),
                "expected by chance, at " + percent(result.false_alarm_rate));
  if (verdict.unjudged > 0) tiles += tile(grouped(verdict.unjudged), "not judged");
  return tiles;
}

Html verdict_section(const RunResult& result) {
  if (result.forecast) return verdict_section(result, *result.forecast);
  if (result.images) return verdict_section(result, *result.images);
  return verdict_frame(result, signal_for(result, std::ranges::count_if(result.events, &Event::beyond_chance)),
                       alarm_tiles(result));
}

Html verdict_frame(const RunResult& result, const Signal& signal, const Html& tiles) {
  const bool unearned = std::string_view(signal.tone) == "good" && !result.verdict.all_checked();
  return verdict_frame(unearned ? Signal{"fair", unchecked_headline(result.verdict, result.profile.kind)} : signal,
                       summary(result), result.task, result.warnings.size(), tiles);
}

}  // namespace andon::report
