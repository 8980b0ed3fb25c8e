#include "line/event_log.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <cmath>

#include "core/hash.hpp"
#include "core/text.hpp"
#include "data/time.hpp"
#include "engine/findings.hpp"
#include "report/run_json.hpp"

namespace andon::line {
namespace {

constexpr std::size_t kRecentScores = 240;
constexpr std::size_t kLoggedInFull = 20;  // malformed messages; then one in every few seconds
constexpr double kLogSeconds = 5;
constexpr double kFewSkipped = 4;
constexpr std::size_t kSkipMemory = 1000;  // items

void append_text(std::string& line, std::string_view text) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (std::ranges::all_of(text, is_plain)) {
    line.append(1, '"').append(text).append(1, '"');
  } else {
    line += compact(text);
  }
}

}  // namespace

Json time_json(const Mark& mark) { return mark.time.empty() ? Json() : Json(mark.time); }

Mark mark_of(const Moment& moment, const Schema& schema) {
  return {moment.position, moment.row_number,
          schema.time && !std::isnan(moment.time) ? format_time(moment.time, schema.time->clock) : ""};
}

std::size_t EventLog::score(std::string_view id, float score, bool alarm, std::string_view cause, const Mark& mark) {
  if (prints_scores_) {
    lines += R"({"type":"score","id":)";
    append_text(lines, id);
    lines += R"(,"score":)";
    if (std::isnan(score)) {
      lines += "null";
    } else {
      fmt::format_to(std::back_inserter(lines), FMT_COMPILE("{}"), score);
    }
    lines += alarm ? R"(,"alarm":1,"cause":)" : R"(,"alarm":0,"cause":)";
    append_text(lines, cause);
    if (!mark.time.empty()) append_text(lines += R"(,"time":)", mark.time);
    append_text(lines += R"(,"asset":)", asset_);
    lines += "}\n";
  }
  return count(score, alarm, mark);
}

void EventLog::expected_values(const JudgedRow& row, const Schema& schema) {
  const Expectations& expectations = row.batch.expectations;
  if (!prints_expected_values || expectations.empty() || row.batch.is_resting(row.index)) return;
  Json sensors = Json::array();
  for (std::size_t j = 0; j < schema.columns.size(); ++j) {
    if (const double expected = expectations.expected_at(row.index, j); !std::isnan(expected))
      sensors.push_back({schema.columns[j].name, row.readings[j], expected, expectations.bands(row.index, j)});
  }
  lines += compact({{"type", "expected"},
                    {"asset", asset_},
                    {"time", time_json(mark_of(row.moment, schema))},
                    {"sensors", sensors}}) +
           '\n';
}

void EventLog::print(const OutputTable& table) {
  for (std::size_t i = 0; i < table.size && prints_scores_; ++i) {
    Json line{{"type", table.name.substr(0, table.name.find_last_not_of('s') + 1)}};
    line.update(line_json(table, i));
    line["asset"] = asset_;
    if (arrival) line["arrived"] = *arrival;
    lines += compact(line) + '\n';
  }
}

std::size_t EventLog::count(float score, bool alarm, const Mark& mark) {
  last_ = mark;
  recent_.resize(kRecentScores, NAN);
  recent_[tally.rows % kRecentScores] = score;
  tally.alarms += alarm ? 1 : 0;
  skipped_ = std::max(0.0, skipped_ - 1.0 / kSkipMemory);
  if (++scored_since_skip_ == kSkipMemory && find(std::string(kSkipped)) != nullptr) {
    close(std::string(kSkipped), mark);
    skipped_ = 0;
  }
  return tally.rows++;
}

void EventLog::note_skipped(std::size_t count, const std::string& cause, bool is_gap) {
  const std::string key(kSkipped);
  // A dismissal is of the readings so far, and must not keep the board green over later ones.
  if (const StoredEvent* open = find(key); open != nullptr && is_dismissed && is_dismissed(open->id())) {
    close(key, last_);
    skipped_ = 0;
  }
  skipped_ += static_cast<double>(count);
  scored_since_skip_ = 0;
  StoredEvent* event = find(key);
  if (event != nullptr) {
    event->body["skipped"] = event->body["skipped"].get<std::size_t>() + count;
  } else if (is_gap || skipped_ > kFewSkipped) {
    event = &open(key, last_, std::to_string(tally.events));
    event->body["text"] = fmt::format("Some readings {}, so a fault in them would not show. {}",
                                      is_gap ? "were not judged" : "are being skipped", cause);
    event->body["skipped"] = static_cast<std::size_t>(std::ceil(skipped_));
    announce(*event);
  }
}

void EventLog::late(std::size_t count) {
  if (count == 0) return;
  if (tally.late == 0) ctx_.warn("A row came after later ones, and was skipped. --lateness waits for such rows.");
  tally.late += count;
  note_skipped(count, "They come after later ones, and --lateness waits for such rows.");
}

void EventLog::missing(std::size_t count, const std::string& cause) {
  ctx_.warn(cause);
  note_skipped(count, cause);
}

void EventLog::gap(std::size_t count, const std::string& cause) {
  if (may_log()) ctx_.warn(cause);
  note_skipped(count, cause, true);
}

bool EventLog::may_log() {
  if (++logged_ > kLoggedInFull && now() - last_logged_ < kLogSeconds) return false;
  last_logged_ = now();
  return true;
}

void EventLog::malformed(const std::string& where, const std::string& cause, std::size_t lost) {
  tally.malformed += std::max<std::size_t>(lost, 1);
  if (lost > 0) note_skipped(lost, fmt::format("{} cannot be read: {}", where, cause));
  if (may_log()) ctx_.warn(fmt::format("{} was skipped ({} so far): {}", where, tally.malformed, cause));
}

StoredEvent& EventLog::open(const std::string& key, const Mark& start, std::string_view salt) {
  const std::string id = id_of(fmt::format("{}\n{}\n{}\n{}", key, start.position, start.time, salt));
  ++tally.events;
  return open_[key] = {{{"type", "event"},
                        {"id", id},
                        {"revision", 0},
                        {"state", "open"},
                        {"asset", asset_},
                        {"kind", key.substr(0, key.find('/'))},
                        {"text", ""},
                        {"raised", utc_text(now())},
                        {"start", time_json(start)},
                        {"end", nullptr},
                        {"start_row", start.row},
                        {"end_row", nullptr}},
                       start.position,
                       start.position};
}

void EventLog::raise(const std::string& key, std::string_view text, std::string_view salt) {
  if (open_.contains(key)) return;
  StoredEvent& event = open(key, last_, salt);
  event.body["text"] = text;
  announce(event);
}

StoredEvent* EventLog::find(const std::string& key) {
  const auto found = open_.find(key);
  return found == open_.end() ? nullptr : &found->second;
}

void EventLog::announce(StoredEvent& event) {
  Json& body = event.body;
  if (body["revision"] != 0 && event.is_open()) body["state"] = "updated";
  body["revision"] = body["revision"].get<int>() + 1;
  if (version > 0) body["version"] = version;
  if (prints_events_) lines += compact(body) + '\n';
  announced.push_back(event);
}

std::string EventLog::id_of(std::string_view identity) const {
  return sha256(fmt::format("{}\n{}", asset_, identity)).substr(0, 16);
}

void EventLog::tell(Json body) {
  if (prints_events_) lines += compact(body) + '\n';
  announced.push_back({std::move(body)});
}

void EventLog::close(const std::string& key, const Mark& end) {
  StoredEvent* event = find(key);
  if (event == nullptr) return;
  event->body.update({{"state", "closed"}, {"end", time_json(end)}, {"end_row", end.row}});
  event->last = std::max(event->first, end.position);
  announce(*event);
  open_.erase(key);
}

void EventLog::close_all() {
  while (!open_.empty()) close(std::string(open_.begin()->first), last_);
}

Json EventLog::status() const {
  Json recent = Json::array();
  for (std::size_t position = tally.rows - std::min(tally.rows, recent_.size()); position < tally.rows; ++position)
    recent.push_back(std::round(100.0 * recent_[position % kRecentScores]) / 100);
  return {{"rows", tally.rows},
          {"alarms", tally.alarms},
          {"events_raised", tally.events},
          {"malformed", tally.malformed},
          {"late", tally.late},
          {"repeated", tally.repeated},
          {"last_time", time_json(last_)},
          {"recent_scores", recent}};
}

void EventLog::save(Writer out) const {
  out.array("tally", std::array<std::uint64_t, 8>{tally.rows, tally.alarms, tally.events, tally.malformed, tally.late,
                                                  tally.repeated, last_.position, last_.row});
  out.text("last_time", last_.time);
  out.array("recent", recent_);
  out.number("skipped", skipped_);
  out.count("scored_since_skip", scored_since_skip_);
  for (const auto& [key, event] : open_) {
    Writer saved = out.append("open");
    saved.text("key", key);
    saved.text("body", compact(event.body));
    saved.count("first", event.first);
    saved.count("last", event.last);
    saved.array("evidence", event.evidence);
  }
}

void EventLog::load(const Reader& in) {
  const auto counts = in.array<std::uint64_t>("tally", 8);
  tally = {counts[0], counts[1], counts[2], counts[3], counts[4], counts[5]};
  last_ = {counts[6], counts[7], in.text("last_time")};
  if (in.has("skipped")) {
    skipped_ = in.number("skipped");
    scored_since_skip_ = in.count("scored_since_skip");
  }
  recent_ = in.array<float>("recent");
  if (!recent_.empty()) recent_.resize(kRecentScores);
  for (const Reader& saved : in.list("open")) {
    const std::vector<char> evidence = saved.array<char>("evidence");
    open_[saved.text("key")] = {
        Json::parse(saved.text("body")), saved.count("first"), saved.count("last"), {evidence.begin(), evidence.end()}};
  }
}

}  // namespace andon::line
