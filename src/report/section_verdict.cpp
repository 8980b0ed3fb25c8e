#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "report/findings.hpp"
#include "report/sections.hpp"
#include "report/verdict.hpp"
#include "report/words.hpp"

namespace andon::report {
namespace {

/// Says why a verdict that would otherwise be green is not.
std::string unchecked_headline(const Verdict& verdict, Kind kind) {
  const std::string item(item_of(kind));
  if (verdict.unjudged > 0)
    return verdict.rows == verdict.unjudged ? "No " + item + " could be judged"
                                            : "Some " + item + "s could not be judged";
  if (verdict.all_checked()) return "No fault found, but the machine stopped or ran unusually";
  return verdict.unwatched.empty() ? "Andon cannot tell whether all is well" : "A sensor needs checking";
}

}  // namespace

Html alarm_tiles(const Verdict& verdict, Kind kind, double false_alarm_rate) {
  const std::string item(item_of(kind));
  Html tiles;
  if (kind == Kind::series || has_curves(kind))
    tiles += tile(grouped(verdict.calls), verdict.calls == 1 ? "case to look into" : "cases to look into");
  if (verdict.notices > 0) tiles += tile(grouped(verdict.notices), verdict.notices == 1 ? "notice" : "notices");
  tiles += tile(grouped(verdict.rows), item + "s scored");
  tiles += tile(grouped(verdict.alarms), item + (verdict.alarms == 1 ? " alarmed" : "s alarmed"));
  const double expected = verdict.expected_alarms;
  tiles += tile(expected < 10 ? figure(expected, expected) : grouped(std::llround(expected)),
                "expected by chance, at " + percent(false_alarm_rate));
  if (verdict.unjudged > 0) tiles += tile(grouped(verdict.unjudged), "not judged");
  return tiles;
}

Signal earned(const Signal& signal, const Verdict& verdict, Kind kind) {
  const bool unearned = std::string_view(signal.tone) == "good" && (!verdict.all_checked() || verdict.is_unfamiliar);
  return unearned ? Signal{"fair", unchecked_headline(verdict, kind)} : signal;
}

Html verdict_frame(const RunResult& result, const Signal& signal, const Html& tiles) {
  return verdict_frame(earned(signal, result.verdict, result.profile.kind), result.summary(), result.task,
                       result.warnings.size(), tiles);
}

}  // namespace andon::report
