// The command line, parsed.
#pragma once

#include "api/collect.hpp"
#include "api/options.hpp"
#include "line/board.hpp"
#include "line/feedback.hpp"
#include "line/review.hpp"
#include "line/watch.hpp"
#include "serve/server.hpp"
#include "tasks/inspect/request.hpp"

namespace CLI {
class App;
}  // namespace CLI

namespace andon::cli {

/// Parsing has already answered the last two of these.
enum class Command {
  run,
  score,
  export_run,
  inspect,
  methods,
  fetch,
  doctor,
  judge_collect,
  judge_train,
  judge_eval,
  judge_rate,
  watch,
  serve,
  backup,
  restore,
  mcp,
  feedback,
  help,
  mistaken
};

struct FeedbackOptions {
  std::string action;   // the subcommand's name
  std::string subject;  // the id of a case or an event, or an asset
  line::Answer answer;
  std::optional<std::string> by;
  std::string range;
  std::vector<std::string> healthy;
  std::vector<std::string> excluded;
  std::string history;     // a file to replay
  std::string status;      // of the cases to list
  std::size_t number = 0;  // of a version or a step
  line::BoardQuery board;
  line::ReviewQuery review;
  bool all = false;
  bool may_silence = false;
  bool is_preview = false;
  bool is_agreed = false;
};

struct Options : api::Request {
  Command command = Command::mistaken;
  Context ctx;
  std::string model;
  std::string exported_run;
  std::string language = "python";  // of `andon export`
  std::string method;
  std::vector<std::string> backbones;
  bool fail_on_alarm = false;
  bool json = false;

  // Of `andon inspect`.
  inspection::Request inspection;
  std::string text_model;
  std::string embedding_model;
  bool as_in_paper = false;

  // Of `andon run` and `andon score`, whose DATA is several files, or an asset of `config`.
  std::vector<std::string> inputs;
  bool joins_folder = false;
  std::string period;

  // On the line.
  std::string config;
  std::string state;
  line::WatchRequest watch;
  serve::ServeOptions server;
  FeedbackOptions feedback;
  std::string folder;  // of `andon mcp`, or a backup

  // Of `andon judge`.
  Collection collection;
  std::string sets;
  std::vector<std::string> experience;
  std::vector<std::string> groups;
  std::vector<std::string> plan_texts;
  std::optional<std::size_t> width;
  std::optional<std::size_t> candidates;
};

/// Adds every command and option, which parsing then leaves in `options`.
void declare_commands(CLI::App& app, Options& options);

Options parse_options(int argc, char** argv);

}  // namespace andon::cli
