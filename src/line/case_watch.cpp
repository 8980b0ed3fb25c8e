#include "line/case_watch.hpp"

#include <fmt/core.h>

#include "baseline/baseline.hpp"
#include "report/run_json.hpp"
#include "tasks/detect/cases.hpp"

namespace andon::line {
namespace {

std::string key_of(const Case& notice) {
  return notice.kind == CaseKind::stop ? "stop" : fmt::format("conditions/{}", notice.number);
}

}  // namespace

void CaseWatch::tell(const Case& record, const char* state) {
  const Json line = line_json(cases_table({&record, 1}, model_, model_.schema), 0);
  Json body{{"type", "case"}, {"id", nullptr}, {"revision", record.revision}};
  body.update(line);
  // A receiver may count on the keys that every event has.
  const bool has_ended = record.is_closed || std::string_view(state) == "interrupted";
  const auto time_of = [&](const Moment& moment) {
    const std::string time = mark_of(moment, model_.schema).time;
    return time.empty() ? Json() : Json(time);
  };
  body.update({{"state", state},
               {"raised", utc_text(now())},
               {"start", time_of(record.onset)},
               {"end", has_ended ? time_of(record.last_seen) : Json()},
               {"start_row", record.onset.row_number},
               {"end_row", has_ended ? Json(record.last_seen.row_number) : Json()}});
  event_log_.tell(std::move(body), fmt::format("{} {} {}", record.number, record.opened.position, record.opened.time));
}

void CaseWatch::add(const JudgedRow& row) {
  for (const Case& record : row.news) {
    tell(record, record.is_closed ? "closed" : record.revision == 1 ? "open" : "updated");
    if (record.calls_out() || is_season(record, model_)) continue;
    if (record.is_closed) {
      event_log_.close(key_of(record), event_log_.last());
    } else {
      event_log_.raise(key_of(record), case_sentence(record, model_));
    }
  }
  if (!event_log_.open_events().empty() && !row.batch.is_resting(row.index))
    event_log_.close("stop", event_log_.last());
}

void CaseWatch::interrupt(std::span<const Case> open_cases) {
  for (Case record : open_cases) {
    ++record.revision;
    tell(record, "interrupted");
    if (!record.calls_out()) event_log_.close(key_of(record), event_log_.last());
  }
}

}  // namespace andon::line
