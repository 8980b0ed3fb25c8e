#include <fmt/core.h>
#include <malloc.h>

#include <atomic>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <ctime>

#include "api/export.hpp"
#include "api/fleet/fleet.hpp"
#include "api/run.hpp"
#include "commands.hpp"
#include "data/dated_files.hpp"
#include "data/image_set.hpp"
#include "data/joined_files.hpp"
#include "methods/catalogue.hpp"
#include "options.hpp"
#include "plant/history.hpp"
#include "report/earlier_outputs.hpp"
#include "report/run_json.hpp"
#include "report/save.hpp"
#include "report/words.hpp"
#include "terminal.hpp"

namespace andon::cli {
namespace {

// SIGINT, SIGTERM and SIGHUP: the first asks the work to stop, and a second kills at once.

/// `timeout` signals its child and then the whole group, which is still one request.
constexpr std::int64_t kEchoMilliseconds = 100;

std::atomic<int> first_signal;
std::atomic<std::int64_t> first_arrival;

void die_by(int signal) {
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void on_signal(int signal) {
  timespec clock{};
  ::clock_gettime(CLOCK_MONOTONIC, &clock);
  const std::int64_t now = clock.tv_sec * 1000 + clock.tv_nsec / 1'000'000;
  std::int64_t first = 0;
  if (first_arrival.compare_exchange_strong(first, now)) {
    first_signal = signal;
  } else if (now - first > kEchoMilliseconds) {
    die_by(signal);
  }
}

/// Leaves alone a signal that the parent ignores, as nohup does.
void catch_stop_signals() {
  struct sigaction catching = {};  // without SA_RESTART, so that a call blocked on a pipe returns
  catching.sa_handler = on_signal;
  for (const int signal : {SIGHUP, SIGINT, SIGTERM}) {
    struct sigaction earlier = {};
    ::sigaction(signal, nullptr, &earlier);
    if (earlier.sa_handler != SIG_IGN) ::sigaction(signal, &catching, nullptr);
  }
}

bool stop_requested() { return first_signal != 0; }

/// Dies by the signal that came, if any, so that a calling script stops too.
void die_if_stopped() {
  std::fflush(stdout);
  if (stop_requested()) die_by(first_signal);
}

enum ExitCode { kDone = 0, kFailure = 1, kBadInput = 2, kAlarms = 3 };

int finish(const Options& options, bool clear, const std::string& words, const std::string& pointer) {
  fmt::print("{}\n{}\n", printable(words), printable(pointer));
  return options.fail_on_alarm && !clear ? kAlarms : kDone;
}

int finish(const Options& options, const fleet::Result& result, const std::filesystem::path& out) {
  return finish(options, result.is_clear(), summary(result), "Report: " + (out / "report.html").string());
}

/// Gives the request the one name under which its DATA, and any test, can be read.
void open_inputs(plant::HistoryInputs& inputs, Options& options, bool joins_folder) {
  RunRequest& run = options.run;
  if (!options.config.empty() && options.inputs.size() > 1)
    throw Error(ErrorCode::bad_usage, "With --config, DATA is the name of one asset", "");
  run.data = options.config.empty()
                 ? inputs.of_files(options.inputs, joins_folder)
                 : inputs.of_asset(plant::read_config(options.config), options.inputs[0], options.period);
  std::error_code ignored;
  if (run.test)
    run.test =
        inputs.of_files({*run.test}, run.read.store_of(run.data) || !std::filesystem::is_directory(run.data, ignored));
  if (!fleet::is_folder_of_assets(run)) return;
  const auto days = dated_files(run.data);
  if ((days.size() == 1 && days.begin()->second.size() > 1) ||
      follow_one_another(table_files(run.data), run.read.encoding))
    options.ctx.warn(
        "The folder's files look like one machine's history, but each is taken as a machine of its own, in a fleet. "
        "Add "
        "--join to read them as one history.");
}

int run_command(Options& options, Terminal& terminal) {
  plant::HistoryInputs inputs(options.run.read, options.ctx);
  options.run.data = options.inputs[0];
  if (!options.config.empty() || task_for(options.run).kind != Kind::waveform) {
    open_inputs(inputs, options, options.joins_folder);
  } else if (options.inputs.size() > 1) {
    throw Error(ErrorCode::bad_usage, "Recordings are not joined", "Give their folder as DATA");
  } else if (options.joins_folder) {
    options.run.kind = Kind::waveform;
  }
  RunRequest request = prepared(options, options.ctx);
  if (options.group_by || fleet::is_folder_of_assets(request)) {
    const std::filesystem::path out = options.out.empty() ? kDefaultFleetFolder : options.out;
    const fleet::Result result = fleet::run(request, options.group_by, out, options.ctx);
    terminal.clear();
    return finish(options, result, out);
  }

  const std::filesystem::path out = options.out.empty() ? kDefaultRunFolder : options.out;
  OutputFolder folder(out);
  const RunResult result = api::run(std::move(request), &folder, options.ctx);
  save_run(result, folder, options.ctx);
  terminal.clear();
  return finish(options, result.verdict.is_clear(), result.summary(), "Report: " + (out / "report.html").string());
}

int score_command(Options& options, Terminal& terminal) {
  if (options.out.empty()) options.out = "andon-scores";
  const std::filesystem::path out = options.out;
  std::error_code ignored;
  plant::HistoryInputs inputs(options.run.read, options.ctx);
  const bool is_fleet = std::filesystem::is_directory(options.model, ignored);
  const ModelPtr model = is_fleet ? nullptr : api::load_requested(options.model, options, options.ctx);
  open_inputs(inputs, options, is_fleet ? options.joins_folder : !comes_in_files(model->kind()));
  if (is_fleet) {
    const fleet::Result result = fleet::score(options.model, options, options.ctx);
    terminal.clear();
    return finish(options, result, out);
  }
  OutputFolder folder(out);
  require_apart_from_scores(options.model, folder);
  const ScoreResult result = api::score_into(folder, *model, options.run, options.ctx);
  terminal.clear();
  const std::string table = model->outputs().tables.front().name;
  const int code = finish(options, result.verdict.is_clear(), result.summary,
                          report::capitalised(table) + ": " + (out / (table + ".csv")).string());
  fmt::print("Report: {}\n", printable((out / "report.html").string()));
  return code;
}

void export_command(const Options& options) {
  const auto language = options.language == "cpp" ? api::Language::cpp : api::Language::python;
  fmt::print("{}\n", printable(export_run(options.exported_run, language,
                                          options.out.empty() ? "andon-export" : options.out, options.ctx)));
}

int methods_command(const Options& options) {
  const std::span<const Method> methods =
      options.method.empty() ? every_method() : std::span(&method_named(options.method), 1);
  if (options.json) {
    fmt::print("{}", methods_json(methods));
  } else {
    fmt::print("{}", options.method.empty() ? method_list(methods) : method_page(methods[0]));
  }
  return kDone;
}

int fetch_command(const Options& options, Terminal& terminal) {
  const std::string lines = fetch_weights(options.backbones, options.out, options.ctx);
  terminal.clear();
  fmt::print("{}", lines);
  return kDone;
}

int dispatch(int argc, char** argv) {
  Options options = parse_options(argc, argv);
  Terminal terminal;
  terminal.attach(options.ctx);
  options.ctx.cancelled = stop_requested;
  switch (options.command) {
    case Command::run:
      return run_command(options, terminal);
    case Command::score:
      return score_command(options, terminal);
    case Command::export_run:
      export_command(options);
      break;
    case Command::inspect:
      return inspect_command(options, terminal) > 0 && options.fail_on_alarm ? kAlarms : kDone;
    case Command::watch:
      return watch_command(options) ? kDone : kFailure;
    case Command::serve:
      serve_command(options);
      break;
    case Command::backup:
    case Command::restore:
      backup_command(options, terminal);
      break;
    case Command::mcp:
      mcp_command(options);
      break;
    case Command::feedback:
      feedback_command(options, terminal);
      break;
    case Command::methods:
      return methods_command(options);
    case Command::fetch:
      return fetch_command(options, terminal);
    case Command::doctor:
      return doctor_command(options, terminal) ? kDone : kFailure;
    case Command::judge_collect:
      collect_command(options, terminal);
      break;
    case Command::judge_train:
      train_command(options, terminal);
      break;
    case Command::judge_eval:
      eval_command(options, terminal);
      break;
    case Command::judge_rate:
      rate_command(options, terminal);
      break;
    case Command::help:
      break;
    case Command::mistaken:
      return kBadInput;
  }
  return kDone;
}

int fail(const char* message, ExitCode code) noexcept try {
  if (!stop_requested()) fmt::print(stderr, "error: {}\n", printable(message));
  return code;
} catch (...) {
  return kFailure;
}

/// A run frees and allocates many matrices of a few megabytes, and fresh pages for each would take a tenth of its time.
void reuse_freed_memory() {
#ifdef M_MMAP_THRESHOLD
  mallopt(M_MMAP_THRESHOLD, 8 << 20);
  mallopt(M_TRIM_THRESHOLD, 32 << 20);
#endif
}

int exit_code_of(int argc, char** argv) {
  try {
    return dispatch(argc, argv);
  } catch (const Error& error) {
    return fail(error.what(), error.code() == ErrorCode::cancelled ? kFailure : kBadInput);
  } catch (const std::bad_alloc&) {
    return fail("Out of memory. Fit on a part of the file, and pass the whole to `andon score`.", kFailure);
  } catch (const std::exception& error) {
    return fail(error.what(), kFailure);
  }
}

}  // namespace
}  // namespace andon::cli

int main(int argc, char** argv) {
  using namespace andon::cli;
  std::signal(SIGXFSZ, SIG_IGN);  // so that a write past a quota fails with a message
  reuse_freed_memory();
  catch_stop_signals();
  const int code = exit_code_of(argc, argv);
  die_if_stopped();
  return code;
}
