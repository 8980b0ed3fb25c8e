#include <fmt/core.h>
#include <pwd.h>
#include <unistd.h>

#include <iostream>

#include "commands.hpp"
#include "core/text.hpp"
#include "feedback_text.hpp"
#include "line/board.hpp"
#include "line/case_view.hpp"
#include "line/feedback.hpp"
#include "line/replay.hpp"
#include "tasks/task.hpp"

namespace andon::cli {
namespace {

constexpr std::size_t kListed = 50;

std::string user_name() {
  const passwd* user = ::getpwuid(::getuid());  // NOLINT(concurrency-mt-unsafe): no other thread runs yet
  return user != nullptr ? user->pw_name : fmt::format("user {}", ::getuid());
}

Json events_json(const line::StateStore& state_store, const FeedbackOptions& given, std::size_t most) {
  if (!given.subject.empty()) version_of(state_store, given.subject);
  Json events = Json::array();
  for (const line::StoredEvent& event :
       find_events(state_store, {.asset = given.subject, .only_notable = !given.all, .most = most}))
    events.push_back(event.shown());
  return {{"events", events}};
}

Json replay_json(const line::StateStore& state_store, const Options& options) {
  const FeedbackOptions& given = options.feedback;
  const bool is_asset = has_asset(state_store, given.subject) || !std::filesystem::is_regular_file(given.subject);
  const ModelPtr model =
      is_asset ? load_version(state_store, version_of(state_store, given.subject), options.run.neural, options.ctx)
               : load_model(given.subject, options.run.neural, options.ctx);
  const Schema& schema = line::series_detector(*model).schema;
  const Table table = !given.history.empty() ? read_table(given.history, schema, options.run.read, options.ctx).table
                      : is_asset             ? line::AssetHistory(state_store, given.subject, schema).history.table
                                             : Table();
  if (table.rows() == 0)
    throw Error(ErrorCode::bad_usage, "There are no kept rows to replay", "Name a file of the history");
  return line::replay_json(*model, table, options.ctx);
}

/// Gives null for an action that changes something.
Json listing_json(const line::StateStore& state_store, const Options& options) {
  const FeedbackOptions& given = options.feedback;
  const std::string& action = given.action;
  const std::size_t most = given.all ? SIZE_MAX / 2 : kListed;
  if (action == "events") return events_json(state_store, given, most);
  if (action == "cases") return cases_json(state_store, {.asset = given.subject, .status = given.status, .most = most});
  if (action == "case") return case_json(state_store, given.subject, options.json);
  if (action == "steps") return steps_json(state_store, given.subject, most);
  if (action == "sensors")
    return asset_chart_json(state_store, given.subject, options.json ? line::kChartedRows : 1, {.most = SIZE_MAX});
  if (action == "review") return line::review_json(state_store, given.review);
  if (action == "replay") return replay_json(state_store, options);
  if (action == "versions") return model_json(state_store, given.subject);
  if (action != "board") return nullptr;
  line::BoardQuery query = given.board;
  query.order = line::BoardQuery::Order::attention;
  query.most = most;
  return board_json(state_store, query);
}

Json answer_json(const line::FeedbackHandler& handler, const Options& options) {
  const FeedbackOptions& given = options.feedback;
  const std::string& action = given.action;
  const std::string& note = given.answer.note;
  if (action == "downtime") return handler.downtime(given.subject, line::Range::parse(given.range), note);
  if (action == "restore") return handler.restore(given.subject, given.number);
  if (action == "undo") return handler.undo(given.number, note);
  if (action == "area") {
    set_area(handler.state_store, given.subject, given.answer.name);
    return {{"text", trim(given.answer.name).empty() ? "It is in no area now." : "Its area is set."}};
  }
  if (action == "retrain") {
    line::Retraining retraining{.machine = options.run.machine};
    for (const std::string& range : given.healthy) retraining.healthy.push_back(line::Range::parse(range));
    for (const std::string& range : given.excluded) retraining.excluded.push_back(line::Range::parse(range));
    return handler.retrain(given.subject, retraining, note);
  }
  line::Answer answer = given.answer;
  answer.action = replaced(action, "-", "_");
  return handler.answer(given.subject, answer);
}

void print(const Json& json, const Options& options, Terminal& terminal) {
  terminal.clear();
  if (options.json) return fmt::print("{}\n", compact(json));
  for (const std::string& line : feedback_lines(options.feedback.action, json)) fmt::print("{}\n", printable(line));
}

/// A person at a terminal sees what an answer would silence before it takes effect. A script is not asked.
bool is_agreed(line::FeedbackHandler handler, Options& options, Terminal& terminal) {
  const FeedbackOptions& given = options.feedback;
  if (!given.may_silence || given.is_agreed || handler.is_preview || options.json || ::isatty(STDIN_FILENO) == 0 ||
      ::isatty(STDOUT_FILENO) == 0)
    return true;
  handler.is_preview = true;
  const Json preview = answer_json(handler, options);
  print(preview, options, terminal);
  if (preview["refused"] == true) return false;
  options.feedback.answer.extent = text_at(preview, "/extent");
  fmt::print("Go ahead? [y/N] ");
  std::fflush(stdout);
  std::string reply;
  return std::getline(std::cin, reply) && fold(reply).starts_with('y');
}

}  // namespace

void feedback_command(Options options, Terminal& terminal) {
  const FeedbackOptions& given = options.feedback;
  const line::StateStore state_store(options.state, options.ctx);
  if (const Json listing = listing_json(state_store, options); !listing.is_null())
    return print(listing, options, terminal);
  const line::FeedbackHandler handler{
      state_store,     options.run.neural, options.agents.experience(), options.ctx, given.by.value_or(user_name()),
      given.is_preview};
  if (is_agreed(handler, options, terminal)) print(answer_json(handler, options), options, terminal);
}

}  // namespace andon::cli
