#include <fmt/core.h>

#include <csignal>

#include "commands.hpp"
#include "core/environment.hpp"
#include "core/text.hpp"
#include "line/feedback.hpp"
#include "serve/mcp.hpp"

namespace andon::cli {
namespace {

void tell(const std::string& news) { fmt::print(stderr, "{}\n", printable(news)); }

/// Any thread may warn, and there is no line of progress.
Context logging(const Options& options) {
  return {.threads = options.ctx.threads,
          .on_warning = [](const std::string& text) { tell("warning: " + text); },
          .cancelled = options.ctx.cancelled};
}

std::string tally_in_words(const line::Tally& tally) {
  std::string text = fmt::format("Scored {}, with {} and {}.", counted(tally.rows, "item"),
                                 counted(tally.alarms, "alarm"), counted(tally.events, "event"));
  if (tally.malformed + tally.late + tally.repeated == 0) return text;
  return text +
         fmt::format(" Skipped: {} malformed, {} late, {} repeated.", tally.malformed, tally.late, tally.repeated);
}

constexpr std::size_t kListedEvents = 50;

line::Range range_in(const std::string& text) {
  const std::size_t dots = text.find("..");
  if (dots == std::string::npos)
    throw Error(ErrorCode::bad_usage, fmt::format("'{}' is no range", text),
                "Give FROM..TO, such as \"2024-03-13 06:00..2024-03-13 08:00\"");
  return {text.substr(0, dots), text.substr(dots + 2)};
}

Json events_json(const line::StateStore& state_store, const FeedbackOptions& given) {
  if (!given.subject.empty()) version_of(state_store, given.subject);
  Json events = Json::array();
  for (const line::StoredEvent& event : find_events(
           state_store,
           {.asset = given.subject, .only_notable = !given.all, .most = given.all ? SIZE_MAX / 2 : kListedEvents}))
    events.push_back(event.shown());
  return {{"events", events}};
}

Json feedback_json(const Options& options) {
  const FeedbackOptions& given = options.feedback;
  const line::StateStore state_store(options.state, options.ctx);
  const line::FeedbackHandler handler{state_store, options.run.neural, options.agents.experience(), options.ctx};
  if (given.action == "events") return events_json(state_store, given);
  if (given.action == "fault") return handler.answer(given.subject, line::kFault, given.name, given.note);
  if (given.action == "false-alarm") return handler.answer(given.subject, line::kFalseAlarm, "", given.note);
  if (given.action == "downtime") return handler.downtime(given.subject, range_in(given.range), given.note);
  if (given.action == "retrain")
    return handler.retrain(given.subject, given.range.empty() ? std::nullopt : std::optional(range_in(given.range)));
  if (given.action == "restore") restore(state_store, given.subject, given.version);
  return model_json(state_store, given.subject);
}

std::vector<std::string> feedback_lines(const Json& json) {
  if (json.contains("text")) return {json["text"].get<std::string>()};
  std::vector<std::string> lines;
  for (const Json& event : list_at(json, "/events")) {
    const std::string answer = text_at(event, "/answer");
    const std::string name = text_at(event, "/name");
    lines.push_back(
        fmt::format("{}  {}  {:19}  {:6}  {:11}  {}{}", text_at(event, "/id"), text_at(event, "/asset"),
                    event["start"].is_null() ? "row " + compact(event["start_row"]) : text_at(event, "/start"),
                    event["state"] == "closed" ? "closed" : "open", answer.empty() ? "unanswered" : answer,
                    name.empty() ? "" : name + ": ", text_at(event, "/text")));
  }
  for (const Json& version : list_at(json, "/versions")) {
    const char* standing = version["promoted"] == true ? "" : "refused";
    lines.push_back(fmt::format("{:>3}  {:7}  {}  {}. {}", count_at(version, "/version"),
                                version["version"] == json["version"] ? "in use" : standing,
                                text_at(version, "/created"), text_at(version, "/origin"),
                                text_at(version, "/reason")));
  }
  if (lines.empty()) lines.emplace_back("There are no events. --all also lists brief alarms.");
  return lines;
}

}  // namespace

bool watch_command(const Options& options) {
  line::WatchRequest request = options.watch;
  request.state = options.state;
  request.read = options.run.read;
  request.false_alarm_rate = options.run.false_alarm_rate;
  request.neural = options.run.neural;
  request.on_news = tell;
  request.print = [](std::string_view lines) {
    if (std::fwrite(lines.data(), 1, lines.size(), stdout) != lines.size() || std::fflush(stdout) != 0)
      throw Error(ErrorCode::bad_output, "Standard output cannot be written", "");
  };
  const line::Watched watched = watch(request, logging(options));
  tell(tally_in_words(watched.tally));
  if (watched.tally.rows == 0 && watched.tally.malformed > 0)
    throw Error(ErrorCode::bad_data, "Nothing in the source could be read", "The first warning says why");
  if (watched.undelivered > 0)
    tell(fmt::format("{} not yet delivered. The same command sends them.", counted(watched.undelivered, "message")));
  return watched.undelivered == 0;
}

void serve_command(const Options& options) {
  std::signal(SIGPIPE, SIG_IGN);
  serve::ServeOptions server = options.server;
  server.state = options.state;
  server.token = key_in("ANDON_TOKEN");
  const auto announce = [](const std::string& url) {
    fmt::print("The console is at {}\n", url);
    std::fflush(stdout);
  };
  serve::serve(server, options, announce, logging(options));
}

void mcp_command(Options options) {
  if (auto& weights = options.run.neural.weights) weights = std::filesystem::absolute(*weights);
  serve::serve_mcp({serve::Confinement(options.folder), options, inspection_request(options)}, logging(options));
}

void feedback_command(const Options& options, Terminal& terminal) {
  const Json json = feedback_json(options);
  terminal.clear();
  if (options.json) return fmt::print("{}\n", compact(json));
  for (const std::string& line : feedback_lines(json)) fmt::print("{}\n", printable(line));
}

}  // namespace andon::cli
