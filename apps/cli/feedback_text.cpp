#include "feedback_text.hpp"

#include <fmt/core.h>

#include <cmath>
#include <map>
#include <ranges>

#include "core/text.hpp"
#include "line/case_view.hpp"
#include "report/words.hpp"

namespace andon::cli {
namespace {

using Lines = std::vector<std::string>;

std::string named(const Json& record) {
  const std::string name = text_at(record, "/name");
  return (name.empty() ? "" : name + ": ") + text_at(record, "/text");
}

Lines or_else(Lines lines, const char* none) { return lines.empty() ? Lines{none} : std::move(lines); }

Lines event_lines(const Json& json) {
  Lines lines;
  for (const Json& event : json["events"]) {
    const std::string answer = text_at(event, "/answer");
    lines.push_back(fmt::format(
        "{}  {}  {:19}  {:6}  {:11}  {}", text_at(event, "/id"), text_at(event, "/asset"),
        event["start"].is_null() ? "row " + compact(event["start_row"]) : text_at(event, "/start"),
        event["state"] == "closed" ? "closed" : "open", answer.empty() ? "unanswered" : answer, named(event)));
  }
  return or_else(lines, "There are no events. --all also lists brief alarms.");
}

Lines case_lines(const Json& json) {
  Lines lines;
  for (const Json& own : json["cases"]) {
    const char* course = own["state"] == "closed" ? "over" : own["state"] == "interrupted" ? "lost" : "going on";
    lines.push_back(fmt::format("{}  {}  {:19}  {:8}  {:12}  {}", text_at(own, "/id"), text_at(own, "/asset"),
                                line::moment_text(own, "opened"), course, text_at(own, "/status"), named(own)));
  }
  return or_else(lines, "There are no cases.");
}

Lines summary_lines(const Json& json) {
  Lines lines;
  const std::string summary = json["summary"];
  for (const auto& part : std::views::split(summary, '\n')) lines.emplace_back(part.begin(), part.end());
  return lines;
}

Lines step_lines(const Json& json) {
  Lines lines;
  for (const Json& step : json["steps"]) {
    const std::string note = text_at(step, "/note");
    lines.push_back(fmt::format("{:>4}  {}  {}  {}  {}{}{}", count_at(step, "/step"), text_at(step, "/at"),
                                text_at(step, "/asset"), step["by"].is_null() ? "Andon" : text_at(step, "/by"),
                                text_at(step, "/text"), note.empty() ? "" : " Note: " + note,
                                step["undone_by"].is_null() ? "" : " (undone)"));
  }
  return or_else(lines, "No step is recorded yet.");
}

Lines version_lines(const Json& json) {
  Lines lines;
  for (const Json& version : json["versions"]) {
    const char* standing = version["promoted"] == true ? "" : "refused";
    std::string origin = text_at(version, "/origin");
    if (!origin.ends_with('.')) origin += '.';
    lines.push_back(fmt::format("{:>3}  {:7}  {}  {} {}", count_at(version, "/version"),
                                version["version"] == json["version"] ? "in use" : standing,
                                text_at(version, "/created"), origin, text_at(version, "/reason")));
  }
  return lines;
}

Lines board_lines(const Json& json) {
  Lines lines;
  for (const Json& asset : json["assets"]) {
    const std::string area = text_at(asset, "/area");
    lines.push_back(fmt::format("{:5}  {}{}: {}", text_at(asset, "/light"), text_at(asset, "/name"),
                                area.empty() ? "" : " (" + area + ')', text_at(asset, "/condition")));
    for (const Json& own : asset["cases"])
      lines.push_back(fmt::format("       {}  {}  {}", text_at(own, "/id"), text_at(own, "/status"), named(own)));
  }
  if (const std::size_t more = count_at(json, "/matching") - json["assets"].size(); more > 0)
    lines.push_back(fmt::format("--all lists {} more.", more));
  return or_else(lines, "No asset matches.");
}

Lines sensor_lines(const Json& json) {
  Lines lines;
  for (const Json& column : list_at(json, "/chart/columns")) {
    const double band = column["band"].back();
    const double expected = column["expected"].back();
    const std::string unit = text_at(column, "/unit");
    const auto reading = [&](double value) {
      return report::with_unit(report::figure(value, band > 0 ? band : 0), unit);
    };
    lines.push_back(
        fmt::format("{}: {}{}", text_at(column, "/name"), reading(column["actual"].back()),
                    std::isnan(expected) ? "" : fmt::format(", expected {} ± {}", reading(expected), reading(band))));
  }
  if (!lines.empty()) lines.insert(lines.begin(), "From " + json["chart"]["label"].back().get<std::string>());
  return or_else(lines, "No readings are kept. Only the watch of a series keeps them.");
}

std::string tally_text(const Json& tally) {
  const Json& share = tally["real_share"];
  const Json& wait = tally["median_seconds_to_acknowledge"];
  return fmt::format("{}: {} real, {} no fault, {} open{}{}{}", counted(tally["cases"], "case"),
                     compact(tally["faults"]), compact(tally["no_faults"]), compact(tally["open"]),
                     share.is_null() ? "" : fmt::format("; {} of the closed ones were real", report::percent(share)),
                     wait.is_null() ? "" : "; acknowledged after a median of " + report::duration(wait),
                     tally["silenced"] == 0 ? "" : fmt::format("; {} more silenced", compact(tally["silenced"])));
}

Lines review_lines(const Json& json) {
  Lines lines{"In all, " + tally_text(json)};
  for (const Json& asset : json["assets"]) {
    lines.push_back(fmt::format("{}, {}", text_at(asset, "/asset"), tally_text(asset)));
    Lines months;
    for (const auto& [month, count] : asset["months"].items()) months.push_back(month + ": " + compact(count));
    if (!months.empty()) lines.push_back("  " + report::joined(months, ", "));
  }
  if (!json["worst_sensors"].empty()) lines.emplace_back("The worst offenders:");
  for (const Json& own : json["worst_sensors"])
    lines.push_back(fmt::format("  {} of {}, {}", text_at(own, "/sensor"), text_at(own, "/asset"), tally_text(own)));
  return lines;
}

Lines replay_lines(const Json& json) {
  const Json& roles = json["machine"];
  const auto or_none = [](const std::string& text) { return text.empty() ? "none" : text; };
  Lines lines{
      fmt::format("Context: {}. Running: {}. Mode: {}.", or_none(report::joined(roles["context"].get<Lines>(), ", ")),
                  or_none(text_at(roles, "/running")), or_none(text_at(roles, "/mode"))),
      text_at(json, "/text")};
  for (const Json& own : json["cases"]) {
    const Json& opened = own["opened"];
    lines.push_back(fmt::format("{:19}  {:10}  {}", opened.is_string() ? opened.get<std::string>() : compact(opened),
                                text_at(own, "/kind"), text_at(own, "/text")));
  }
  return lines;
}

Lines answer_lines(const Json& json) {
  const bool is_preview = json.value("preview", false);
  Lines lines{(is_preview ? "Nothing is stored yet. " : "") + text_at(json, "/text")};
  for (const Json& sentence : list_at(json, "/silences")) lines.push_back("  " + sentence.get<std::string>());
  if (const std::size_t count = count_at(json, "/silenced_count"); count > 0)
    lines.push_back(
        fmt::format("It would have kept {} quiet:", count == 1 ? "this one" : fmt::format("these {}", count)));
  for (const Json& own : list_at(json, "/silenced")) {
    lines.push_back(fmt::format("  {}  {}  {}  {}", text_at(own, "/id"), text_at(own, "/start"),
                                text_at(own, "/status"), text_at(own, "/text")));
  }
  if (json.contains("step")) lines.push_back(fmt::format("That was step {}.", compact(json["step"])));
  return lines;
}

}  // namespace

std::vector<std::string> feedback_lines(const std::string& action, const Json& json) {
  static const std::map<std::string, Lines (*)(const Json&)> listings{
      {"events", event_lines},     {"cases", case_lines},      {"case", summary_lines}, {"steps", step_lines},
      {"versions", version_lines}, {"restore", version_lines}, {"board", board_lines},  {"sensors", sensor_lines},
      {"review", review_lines},    {"replay", replay_lines}};
  return listings.contains(action) ? listings.at(action)(json) : answer_lines(json);
}

}  // namespace andon::cli
