#include <fmt/core.h>
#include <CLI/CLI.hpp>

#include <csignal>

#include "core/file.hpp"
#include "core/version.hpp"
#include "dmaic/image_run.hpp"
#include "dmaic/memory.hpp"
#include "dmaic/run.hpp"
#include "fetch.hpp"
#include "methods/catalogue.hpp"
#include "methods_text.hpp"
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

struct Options {
  RunRequest request;
  Context ctx;
  std::string out;
  std::string model;
  std::string plan;
  std::string kind;
  std::string judge = "sop";
  std::string method;
  std::vector<std::string> backbones;
  std::optional<double> false_alarm_rate;
  bool no_sop = false;
  bool no_memory = false;
  bool fail_on_alarm = false;
  bool json = false;
};

void add_shared_options(CLI::App& command, Options& options, const std::string& out, const std::string& rate) {
  command.add_option("--out", options.out, "Folder for the results [" + out + "]")->type_name("DIR");
  command
      .add_option("--false-alarm-rate", options.false_alarm_rate, "Share of healthy rows that may alarm [" + rate + "]")
      ->type_name("P");
  command.add_option("--edges", options.request.read.edges, "The edge list of a graph; DATA is then its node table")
      ->type_name("FILE");
  command.add_option("--encoding", options.request.read.encoding, "Text encoding, such as utf-16 or cp1252 [utf-8]")
      ->type_name("NAME");
  command.add_option("--threads", options.ctx.threads, "Threads to use [all cores]")
      ->check(CLI::Range(1, 1024).description(""))
      ->type_name("N");
  command.add_flag("--fail-on-alarm", options.fail_on_alarm, "Exit with 3 if any row alarms");
  NeuralOptions& neural = options.request.neural;
  command.add_flag("--offline", neural.offline, "Forbid any use of the network");
  command.add_option("--weights", neural.weights, "Images: take weights from this folder; see `andon fetch`")
      ->envname("ANDON_WEIGHTS")
      ->type_name("DIR");
  command.add_option("--device", neural.device, "Images: cpu, cuda or cuda:N [cpu]")->type_name("NAME");
}

void add_run_options(CLI::App& run, Options& options) {
  RunRequest& request = options.request;
  run.add_option("DATA", request.data, "CSV, TSV, .dat, JSON Lines, xlsx, or a folder of images; - is standard input")
      ->required()
      ->type_name("");
  run.add_option("--test", request.test, "Score this file or folder; DATA is then the healthy history")
      ->type_name("PATH");
  run.add_option("--healthy", request.healthy, "The first N rows, or that time range, are healthy; the rest are scored")
      ->type_name("N|FROM..TO");
  run.add_option("--task", request.task, "A sentence on the equipment and the faults to find");
  run.add_option("--label", request.read.label, "Column with the truth, used for metrics only")->type_name("COL");
  run.add_option("--target", request.read.targets, "Learn to predict these columns, from the rows that have them")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("COL,...");
  run.add_option("--forecast", request.forecast, "Forecast this many steps, of the --target columns or of all")
      ->check(CLI::Range(std::size_t{1}, kMostHorizon).description(""))
      ->type_name("STEPS");
  add_shared_options(run, options, "andon-run", "0.01");

  run.option_defaults()->group("What was inferred");
  run.add_option("--kind", options.kind, "Independent rows, rows in time order, an edge list, or images")
      ->transform(CLI::IsMember({"table", "series", "graph", "image"}, CLI::ignore_case))
      ->type_name("");
  run.add_option("--time", request.read.time, "The time column")->type_name("COL");
  run.add_option("--id", request.read.id, "The column that names each row")->type_name("COL");
  run.add_option("--ignore", request.read.ignore, "Columns to leave out")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("COL,...");

  run.option_defaults()->group("Planning");
  auto* plan = run.add_option("--plan", options.plan, "Run this plan, or the plans of a run.json")->type_name("FILE");
  run.add_option("--method", request.method, "Run this detector, predictor or forecaster; see `andon methods`")
      ->excludes(plan)
      ->type_name("NAME");
  run.add_option("--top", request.top, "Most plans to average [3; 1 for a graph; 1 or 2 for images]")
      ->check(CLI::Range(1, 10).description(""))
      ->type_name("N");
  run.add_option("--judge", options.judge, "Rank the plans by the SOP and their cost, or not at all [sop]")
      ->transform(CLI::IsMember({"sop", "none"}, CLI::ignore_case))
      ->type_name("");
  run.add_flag("--no-sop", options.no_sop, "Skip the knowledge cards");
  run.add_flag("--no-memory", options.no_memory, "Neither read nor write the memory of earlier runs");
  run.add_option("--budget", request.budget_seconds, "Limit on the plans' estimated cost [60, and more for much data]")
      ->type_name("SECONDS");
  run.add_option("--seed", options.ctx.seed, "Seed of all sampling [0]")
      ->check(CLI::Validator([](const std::string& text) { return text.starts_with('-') ? "it is negative" : ""; }, ""))
      ->type_name("N");
}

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
  for (const Kind kind : kKinds) {
    if (options.kind == name_of(kind)) request.kind = kind;
  }
  const bool images = is_image_run(request);
  Role last = request.read.targets.empty() ? Role::detector : Role::predictor;
  if (request.forecast) last = Role::forecaster;
  if (!options.plan.empty()) request.plans = read_plans(options.plan, last, images);
  if (options.judge == "none") request.agents.judge = no_judge();
  if (options.no_sop) request.agents.consultant = nullptr;
  if (!options.no_memory) request.memory = default_memory_path();
  request.false_alarm_rate = options.false_alarm_rate.value_or(request.false_alarm_rate);

  const std::filesystem::path out = options.out.empty() ? "andon-run" : options.out;
  OutputFolder folder(out);
  require_apart_from_run(request.data, folder);
  if (request.test) require_apart_from_run(*request.test, folder);
  if (request.read.edges) require_apart_from_run(*request.read.edges, folder);
  if (images) request.heat_maps = heat_maps_into(folder);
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
  Options options;
  CLI::App app("Finds faults in plant data: what went wrong, when, and which sensor shows it.", "andon");
  app.set_version_flag("--version", fmt::format("andon {}", version()));
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(34);
  app.failure_message([](const CLI::App* /*app*/, const CLI::Error& error) {
    return fmt::format("error: {}. --help lists the options.\n", printable(error.what()));
  });

  CLI::App& run = *app.add_subcommand("run", "Learn what is healthy, score the rest, and write a report and a model");
  add_run_options(run, options);
  CLI::App& score = *app.add_subcommand("score", "Score new data with a saved model");
  score.add_option("MODEL", options.model, "The model.andon of a run")->required()->type_name("");
  score.add_option("DATA", options.request.data, "The file or folder to score; - is standard input")
      ->required()
      ->type_name("");
  add_shared_options(score, options, "andon-scores", "as fitted");
  CLI::App& methods = *app.add_subcommand("methods", "List the catalogue, or describe one method");
  methods.add_option("NAME", options.method, "A method's name or alias")->type_name("");
  methods.add_flag("--json", options.json, "Print JSON");
  CLI::App& fetch =
      *app.add_subcommand("fetch", "Download the weights for images ahead, as for a plant without a network");
  fetch.add_option("NAME", options.backbones, "Backbones, as `andon methods` names them [dinov2_small]")->type_name("");
  fetch.add_option("--out", options.out, "Also copy them to this folder, for --weights")->type_name("DIR");

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kDone : kBadInput;
  }
  Terminal terminal;
  terminal.attach(options.ctx);
  options.ctx.cancelled = stop_requested;
  if (run) return run_command(options, terminal);
  if (score) return score_command(options, terminal);
  if (methods) return methods_command(options);
  if (fetch) return fetch_command(options, terminal);
  fmt::print(stderr, "{}", app.help());
  return kBadInput;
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
