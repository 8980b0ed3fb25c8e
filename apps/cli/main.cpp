#include <fmt/core.h>

#include <csignal>

#include "core/file.hpp"
#include "dmaic/image_run.hpp"
#include "dmaic/run.hpp"
#include "doctor.hpp"
#include "feedback_command.hpp"
#include "fetch.hpp"
#include "inspect_command.hpp"
#include "judge_commands.hpp"
#include "line_commands.hpp"
#include "methods/catalogue.hpp"
#include "methods_text.hpp"
#include "options.hpp"
#include "pipeline/any_model.hpp"
#include "report/forecast_files.hpp"
#include "report/image_files.hpp"
#include "report/labelled_files.hpp"
#include "report/run_json.hpp"
#include "report/save.hpp"
#include "report/score_file.hpp"
#include "report/verdict.hpp"
#include "stop_signals.hpp"
#include "terminal.hpp"

namespace andon::cli {
namespace {

enum ExitCode { kDone = 0, kFailure = 1, kBadInput = 2, kAlarms = 3 };

constexpr std::size_t kMostPlanBytes = std::size_t{64} << 20U;  // a whole run.json may be given

std::vector<Plan> read_plans(const std::string& path, Role last, bool images) {
  const std::string text = read_file(path, kMostPlanBytes, ErrorCode::bad_plan);
  try {
    std::vector<Plan> plans = parse_plans(text);
    for (const Plan& plan : plans) {
      const Method* method = find_method(plan.detector.method);
      const Kind most_allowing = method != nullptr && method->graph_only ? Kind::graph : Kind::series;
      validated(plan, images ? Kind::image : most_allowing, last);
    }
    return plans;
  } catch (const Error& error) {
    throw error.in(path);
  }
}

int finish(const Options& options, const Verdict& verdict, const std::string& words, const std::string& pointer) {
  fmt::print("{}\n{}\n", printable(words), printable(pointer));
  return options.fail_on_alarm && verdict.alarms + verdict.unjudged > 0 ? kAlarms : kDone;
}

int run_command(Options& options, Terminal& terminal) {
  RunRequest& request = options.request;
  const bool images = is_image_run(request);
  Role last = request.read.targets.empty() ? Role::detector : Role::predictor;
  if (request.forecast) last = Role::forecaster;
  if (!options.plan.empty()) request.plans = read_plans(options.plan, last, images);
  request = staffed_request(options);

  const std::filesystem::path out = options.out.empty() ? "andon-run" : options.out;
  OutputFolder folder(out);
  require_apart_from_run(request.data, folder);
  if (request.test) require_apart_from_run(*request.test, folder);
  if (request.read.edges) require_apart_from_run(*request.read.edges, folder);
  if (images) request.heat_maps = heat_maps_into(folder);
  request.models = engage_models(options.models, request.neural.offline, options.ctx);
  const RunResult result = run(request, options.ctx);
  save_run(result, folder, options.ctx);
  terminal.clear();
  return finish(options, result.verdict, summary(result), "Report: " + (out / "report.html").string());
}

template <class Loaded>
int score_with(Loaded& model, const Options& options, Terminal& terminal) {
  std::pair written("Scores: ", "scores.csv");
  if constexpr (std::is_same_v<Loaded, LabelledModel>) written = {"Predictions: ", "predictions.csv"};
  if constexpr (std::is_same_v<Loaded, ForecastModel>) {
    written = {"Forecast: ", "forecast.csv"};
  } else {
    model.false_alarm_rate = options.false_alarm_rate.value_or(model.false_alarm_rate);
    require_valid_rate(model.false_alarm_rate);
  }

  const std::filesystem::path out = options.out.empty() ? "andon-scores" : options.out;
  OutputFolder folder(out);
  require_apart_from_scores(options.model, folder);
  require_apart_from_scores(options.request.data, folder);
  if (options.request.read.edges) require_apart_from_scores(*options.request.read.edges, folder);
  const ScoreResult result = score_file(model, options.request.data, options.request.read, folder, options.ctx);
  terminal.clear();
  return finish(options, result.verdict, result.summary, written.first + (out / written.second).string());
}

int score_command(const Options& options, Terminal& terminal) {
  AnyModel loaded = load_any_model(options.model, options.request.neural, options.ctx);
  return std::visit([&](auto& model) { return score_with(model, options, terminal); }, loaded);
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
    case Command::inspect:
      return inspect_command(options, terminal) > 0 && options.fail_on_alarm ? kAlarms : kDone;
    case Command::watch:
      return watch_command(options) ? kDone : kFailure;
    case Command::serve:
      serve_command(options);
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
  catch_stop_signals();
  const int code = exit_code_of(argc, argv);
  die_if_stopped();
  return code;
}
