#include "options.hpp"

#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include "agents/judge/utility_mlp.hpp"
#include "core/parsing.hpp"
#include "core/text.hpp"
#include "core/version.hpp"
#include "terminal.hpp"

namespace andon::cli {
namespace {

CLI::Validator within(std::size_t least, std::size_t most) { return CLI::Range(least, most).description(""); }

CLI::Validator not_empty() {
  return {[](const std::string& text) { return text.empty() ? "it is empty" : ""; }, ""};
}

CLI::Option* add_list(CLI::App& command, const char* name, std::vector<std::string>& list, const char* help) {
  return command.add_option(name, list, help)->delimiter(',')->allow_extra_args(false);
}

/// Gives a value from the command line the type that its option has.
Json typed(const api::Option& option, const std::string& text) {
  using Type = api::Option::Type;
  const bool may_be_empty = option.name == "task" || option.name == "out" || !option.choices.empty();
  if (text.empty() && !may_be_empty) throw CLI::ValidationError(option.flag(), "it is empty");
  if (std::uint64_t count = 0; option.type == Type::count)
    return !text.starts_with('-') && CLI::detail::lexical_cast(text, count) ? Json(count) : Json(-1);
  if (option.type != Type::number && option.type != Type::params) return text;
  if (double number = 0; CLI::detail::lexical_cast(text, number)) return number;
  throw CLI::ConversionError(text, option.flag());
}

CLI::Option* add_option(CLI::App& command, Options& options, const api::Option& option,
                        const std::string& own_help = "") {
  using Type = api::Option::Type;
  const std::string flag = option.name == "data" ? "DATA" : option.flag();
  const std::string help = own_help.empty() ? std::string(option.help) : own_help;
  const auto set_one = [&options, &option](const std::string& text) { option.set(options, typed(option, text)); };
  const auto set_many = [&options, &option](const std::vector<std::string>& items) {
    Json given = option.type == Type::params ? Json::object() : Json(items);
    for (const std::string& item : std::span(items).first(option.type == Type::params ? items.size() : 0))
      given[item.substr(0, item.find('='))] = typed(option, item.substr(item.find('=') + 1));
    option.set(options, given);
  };
  CLI::Option* added = nullptr;
  if (option.type == Type::flag) {
    added = command.add_flag_callback(flag, [&options, &option] { option.set(options, true); }, help);
  } else if (option.type == Type::rows) {
    const auto set_ranges = [&option, set_many](const std::vector<std::string>& ranges) {
      if (std::ranges::count(ranges, "") > 0) throw CLI::ValidationError(option.flag(), "it is empty");
      set_many(ranges);
    };
    added = command.add_option_function<std::vector<std::string>>(flag, set_ranges, help)->allow_extra_args(false);
  } else if (option.type == Type::columns || option.type == Type::params) {
    added = command.add_option_function<std::vector<std::string>>(flag, set_many, help)
                ->delimiter(',')
                ->allow_extra_args(false);
  } else {
    added = command.add_option_function<std::string>(flag, set_one, help);
  }
  const std::string value =
      option.value.empty() ? replaced(std::string(option.choices), " ", "|") : std::string(option.value);
  return added->type_name(option.name == "data" ? "" : value)->group(std::string(option.group));
}

/// Adds the options of api/options.inc that have these names.
void add_options(CLI::App& command, Options& options, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) add_option(command, options, api::option_named(name))->group("Options");
}

void add_out(CLI::App& command, Options& options, const std::string& usual) {
  add_option(command, options, api::option_named("out"), "Folder for the results [" + usual + "]");
}

void add_machine_options(CLI::App& command, Options& options) {
  add_options(command, options, {"threads", "offline", "weights"});
}

void add_alarm_exit(CLI::App& command, Options& options) {
  command.add_flag("--fail-on-alarm", options.fail_on_alarm,
                   "Exit with 3 if a fault was found, or something could not be judged");
}

CLI::Option* add_config(CLI::App& command, Options& options, const char* help) {
  return command.add_option("--config", options.config, help)->check(not_empty())->type_name("FILE");
}

/// Adds every option of api/options.inc that the command has.
void add_all_options(CLI::App& command, Options& options, api::Command which, const std::string& usual_out) {
  for (const api::Option& option : api::options()) {
    if (option.name == "out") {
      add_out(command, options, usual_out);
    } else if (option.name == "data") {
      command
          .add_option("DATA", options.inputs,
                      std::string(option.help) + ". Parquet too, and several files are one history")
          ->required()
          ->check(not_empty())
          ->type_name("");
    } else if ((option.commands & which) != 0) {
      add_option(command, options, option);
    }
  }
  CLI::Option* config =
      add_config(command, options, "DATA is an asset of this plant, whose source gives its history")->group("Reading");
  command.add_option("--period", options.period, "Of that history [all; of OPC UA, the last 90 days]")
      ->needs(config)
      ->type_name("FROM..TO")
      ->group("Reading");
  command.add_flag("--join", options.joins_folder, "A folder's tables are one history, and no fleet")->group("Reading");
  add_alarm_exit(command, options);
}

void add_state(CLI::App& command, Options& options) {
  command.add_option("--state", options.state, "Folder of assets, versions and events [~/.local/share/andon/line]")
      ->envname("ANDON_STATE")
      ->type_name("DIR");
}

void add_doctor_options(CLI::App& doctor, Options& options) {
  add_config(doctor, options, "Also check this plant's file, and each of its connections");
  add_options(doctor, options, {"llm_config", "llm_url", "llm_model"});
  doctor.add_flag("--search", options.models.search, "Also try arXiv and OpenAlex");
  add_state(doctor, options);
  add_machine_options(doctor, options);
}

void add_score_options(CLI::App& score, Options& options) {
  score.add_option("MODEL", options.model, "The model.andon of a run, or a fleet's folder")->required()->type_name("");
  add_all_options(score, options, api::kScore, "andon-scores");
}

void add_export_options(CLI::App& command, Options& options) {
  command.add_option("RUN", options.exported_run, "A run's folder, or its run.json")->required()->type_name("");
  command.add_option("--language", options.language, "Of the program [python]")
      ->transform(CLI::IsMember({"python", "cpp"}, CLI::ignore_case,
                                [](const std::string& name) { return name == "c++" ? "cpp" : name; })
                      .description(""))
      ->type_name("python|cpp");
  command.add_option("--out", options.out, "Folder for the program [andon-export]")->type_name("DIR");
}

void add_agent_options(CLI::App& inspect, Options& options) {
  inspection::Settings& settings = options.inspection.settings;
  inspect.option_defaults()->group("The agent");
  inspect
      .add_option_function<std::string>(
          "--mode", [&options](const std::string& mode) { options.as_in_paper = mode == "paper"; },
          "`paper` turns off all that Andon adds to the paper [full]")
      ->transform(CLI::IsMember({"full", "paper"}, CLI::ignore_case).description(""))
      ->type_name("full|paper");
  const std::vector<std::string> features(inspection::kFeatureNames.begin(), inspection::kFeatureNames.end());
  const auto leave_out = [&settings, features](const std::vector<std::string>& names) {
    for (const std::string& name : names)
      settings.without.insert(static_cast<inspection::Feature>(std::ranges::find(features, name) - features.begin()));
  };
  inspect
      .add_option_function<std::vector<std::string>>("--without", leave_out,
                                                     fmt::format("Any of {}", fmt::join(features, ", ")))
      ->delimiter(',')
      ->allow_extra_args(false)
      ->transform(CLI::IsMember(features, CLI::ignore_case,
                                [](std::string name) {
                                  std::ranges::replace(name, '_', '-');
                                  return name;
                                })
                      .description(""))
      ->type_name("PART,...");
  const auto add_count = [&](const char* name, std::size_t& count, const char* help, std::size_t least,
                             std::size_t most) {
    inspect.add_option(name, count, fmt::format("{} [{}]", help, count))->check(within(least, most))->type_name("N");
  };
  add_count("--top-k", settings.top_k, "Candidates matched to each caption, on either side", 1, 50);
  add_count("--confirmations", settings.confirmations, "Normal verdicts in a row that pass a part", 1, 20);
  add_count("--max-calls", settings.most_calls, "Calls of Planner, Reasoner and Reflector, per image", 2, 100);
  add_count("--max-tools", settings.most_tools, "Uses of tools, per image", 0, 50);
  add_count("--concurrency", options.inspection.concurrency, "Calls at a time", 1, 64);
}

void add_inspect_options(CLI::App& inspect, Options& options) {
  inspection::Request& request = options.inspection;
  const auto add_text = [&](const char* name, std::string& text, const char* help, const char* type) {
    return inspect.add_option(name, text, help)->check(not_empty())->type_name(type);
  };
  inspect.add_option("IMAGES", request.images, "Images, and folders of them")->required()->type_name("");
  add_text("--class", request.settings.part, R"(What the part is, such as "juice bottle")", "NAME")->required();
  add_text("--normal", request.normal, "Images of good parts; best four or more", "DIR");
  add_text("--task", request.settings.task, "A sentence on what counts as a defect", "TEXT");
  add_text("--rules", request.rules, "Sentences that a good part meets, one to a line", "FILE");
  add_text("--examples", request.examples, "Earlier images to look up, in folders named for what they show", "DIR");
  add_text("--candidates", request.candidates, "Phrases for good and bad parts; written first if it is not there",
           "FILE");
  add_out(inspect, options, "andon-inspection");
  add_options(inspect, options,
              {"false_alarm_rate", "bad", "escape_rate", "mask", "least_defect", "threads", "offline", "weights",
               "device", "seed"});
  add_alarm_exit(inspect, options);
  inspect.add_flag("--no-memory", options.agents.no_memory,
                   "Neither use nor keep this part's candidates and calibration");

  inspect.option_defaults()->group("Models");
  add_text("--llm", options.models.name, "The endpoint of a vision model", "NAME");
  for (const char* name : {"llm_config", "llm_url", "llm_model", "llm_tokens"})
    add_option(inspect, options, api::option_named(name))->group("Models");
  add_text("--llm-text", options.text_model, "The endpoint for calls without an image [the same]", "NAME");
  add_text("--llm-embeddings", options.embedding_model, "The endpoint for embeddings [Andon's own encoder]", "NAME");
  add_text("--prompts", request.prompts, "Its files replace the prompts of the same names", "DIR");
  add_agent_options(inspect, options);
}

CLI::Validator seconds() { return CLI::Range(0.0, 1e9).description(""); }

void add_watch_options(CLI::App& watch, Options& options) {
  line::WatchRequest& request = options.watch;
  watch.add_option("MODEL", request.model, "The model.andon of a run, or an asset's name")->required()->type_name("");
  watch
      .add_option("SOURCE", request.source,
                  "A growing file, mqtt://HOST/TOPIC, or a folder of daily files or of images [standard input]")
      ->type_name("");
  watch.add_option("--asset", request.asset, "Its name on the board [from the source and the model]")
      ->check(not_empty())
      ->type_name("NAME");
  watch.add_option("--area", request.area, "Its group on the board [as it was]")->type_name("NAME");
  watch.add_option("--to", request.to, "Send to mqtt://HOST/TOPIC or a webhook, instead of printing")
      ->check(not_empty())
      ->type_name("URL");
  CLI::Option* events = watch.add_flag("--events-only", request.events_only, "Leave out the scores");
  watch.add_flag("--post-scores", request.post_scores, "A webhook gets the scores too")->excludes(events);
  watch.add_flag("--once", request.once, "Stop at the end of the file or folder");
  watch.add_flag("--afresh", request.afresh, "Score the source from its start again");
  watch.add_option("--lateness", request.lateness, "Wait this long for rows that are out of order [0]")
      ->check(seconds())
      ->type_name("SECONDS");
  watch
      .add_option("--silence", request.silence,
                  "Raise an event after this long without readings; 0 for never [ten steps, at least 60]")
      ->check(seconds())
      ->type_name("SECONDS");
  watch.add_option("--batch", request.batch, "The most rows scored at once [those that have come]")
      ->check(within(1, 65536))
      ->type_name("N");
  add_options(watch, options,
              {"false_alarm_rate", "encoding", "date_order", "decimal", "threads", "offline", "weights", "device"});
  add_state(watch, options);
}

void add_serve_options(CLI::App& serve, Options& options) {
  serve::ServeOptions& server = options.server;
  add_config(serve, options, "Also run the sources, watches and receivers of this plant's file");
  serve
      .add_option("--host", server.settings.host,
                  "The address to listen on; any but loopback needs a token [127.0.0.1]")
      ->check(not_empty())
      ->type_name("ADDRESS");
  serve.add_option("--port", server.settings.port, "0 takes a free one [8470]")
      ->check(CLI::Range(0, 65535).description(""))
      ->type_name("N");
  add_list(serve, "--allow-host", server.settings.allowed_hosts, "Further names that browsers call this server by")
      ->type_name("NAME,...");
  CLI::Option* certificate =
      serve.add_option("--certificate", server.settings.certificate, "Serve TLS with this PEM file")
          ->check(not_empty())
          ->type_name("FILE");
  certificate->needs(
      serve.add_option("--private-key", server.settings.private_key, "The certificate's key, as a PEM file")
          ->needs(certificate)
          ->type_name("FILE"));
  serve.add_option("--max-upload", server.upload_megabytes, "The largest upload [2048]")
      ->check(within(1, 1'000'000))
      ->type_name("MB");
  serve.add_flag("--no-memory", options.agents.no_memory, "Neither use nor add to memory and experience");
  add_state(serve, options);
  add_machine_options(serve, options);
}

void add_backup_options(CLI::App& command, Options& options, const char* help) {
  command.add_option("BACKUP", options.folder, help)->required()->check(not_empty())->type_name("");
  add_state(command, options);
}

void add_mcp_options(CLI::App& mcp, Options& options) {
  mcp.add_option("FOLDER", options.folder, "The tools read and write only inside it")->required()->type_name("");
  mcp.add_option("--llm", options.models.name, "The endpoint of a vision model, for inspect")
      ->check(not_empty())
      ->type_name("NAME");
  add_options(mcp, options, {"llm_config", "llm_url", "llm_model"});
  mcp.add_flag("--no-memory", options.agents.no_memory, "Neither use nor add to memory and experience");
  mcp.add_option("--state", options.state, "Also let the tools read the cases in this state folder [none]")
      ->type_name("DIR");
  add_machine_options(mcp, options);
}

/// `subject` names its first argument, if it has one.
CLI::App& add_feedback_command(CLI::App& feedback, Options& options, const char* name, const char* help,
                               const char* subject) {
  CLI::App& command = *feedback.add_subcommand(name, help)->callback([&options, name, &feedback] {
    options.command = Command::feedback;
    options.feedback.action = name;
    options.feedback.may_silence = feedback.get_subcommand(name)->get_option_no_throw("--yes") != nullptr;
  });
  if (subject != nullptr) command.add_option(subject, options.feedback.subject)->required()->type_name("");
  command.add_flag("--json", options.json, "Print JSON");
  add_state(command, options);
  add_machine_options(command, options);
  return command;
}

void add_feedback_listings(CLI::App& feedback, Options& options) {
  FeedbackOptions& given = options.feedback;
  const auto add = [&](const char* name, const char* help, const char* subject = nullptr) -> CLI::App& {
    return *add_feedback_command(feedback, options, name, help, subject).group("Looking");
  };
  const auto add_list_of = [&](const char* name, const char* help, const char* all) -> CLI::App& {
    CLI::App& command = add(name, help, "ASSET");
    command.get_option("ASSET")->required(false);
    command.add_flag("--all", given.all, all);
    return command;
  };
  CLI::App& board = add("board", "List the assets, those that need the most attention first");
  board.add_option("--search", given.board.search, "Words of a name, an area or a condition")->type_name("TEXT");
  board.add_option("--area", given.board.area, "Only this area")->type_name("NAME");
  board.add_option("--light", given.board.light, "Only this light")
      ->check(CLI::IsMember({"red", "amber", "green", "off"}).description(""))
      ->type_name("red|amber|green|off");
  board.add_flag("--all", given.all, "Not only the first 50");
  add_list_of("cases", "List the latest cases, of one asset or of all", "Not only the latest 50")
      .add_option("--status", given.status, "new, acknowledged, shelved, fault, no_fault or silenced")
      ->check(CLI::IsMember({"new", "acknowledged", "shelved", "fault", "no_fault", "silenced"}).description(""))
      ->type_name("NAME");
  add("case", "Print a case's summary for a work order; with --json also its charts", "CASE");
  add_list_of("events", "List the latest events, of one asset or of all", "Also the brief alarms that chance explains");
  add("sensors", "Print the latest readings beside their expected values", "ASSET");
  add_list_of("steps", "List who answered what, and when", "Not only the latest 50");
  add("versions", "List an asset's models", "ASSET");
  CLI::App& review = add("review", "Sum up a period's cases, and name the worst offenders");
  review.add_option("--from", given.review.from, "Its first day [the first case]")->type_name("DATE");
  review.add_option("--to", given.review.to, "Its last day [the last case]")->type_name("DATE");
  review.add_option("--area", given.review.area, "Only this area")->type_name("NAME");
  CLI::App& replay = add("replay", "Show a model's roles, and the cases that it would have raised", "MODEL");
  replay.get_option("MODEL")->description("The model.andon of a run, or an asset's name");
  replay.add_option("HISTORY", given.history, "A file [the asset's kept rows]")->type_name("");
  add_options(replay, options, {"encoding", "date_order", "decimal"});
}

void add_feedback_answers(CLI::App& feedback, Options& options) {
  FeedbackOptions& given = options.feedback;
  const auto add = [&](const char* name, const char* help, const char* subject) -> CLI::App& {
    CLI::App& command = *add_feedback_command(feedback, options, name, help, subject).group("Answering");
    command.add_option("--by", given.by, "Who answers [your login name]")->type_name("NAME");
    return command;
  };
  CLI::App& acknowledge = add("acknowledge", "Say that someone is looking into a case", "CASE");
  CLI::App& shelve = add("shelve", "Put a case off until a date, or until it gets worse", "CASE");
  shelve.add_option("--until", given.answer.until, "A date or a time")->required()->type_name("DATE");
  CLI::App& fault = add("fault", "Close a case, or confirm an event, as a real fault", "ID");
  CLI::App& repaired = add("repaired", "Close a case as repaired, and have the watch check that", "CASE");
  CLI::App& offset = add("new-offset", "Take a replaced part's steady level as normal", "CASE");
  CLI::App& false_alarm = add("false-alarm", "Dismiss a case or an event, and those like it", "ID");
  CLI::App& downtime = add("downtime", "Mark a range in which the plant stood still", "ASSET");
  downtime.add_option("FROM..TO", given.range, "Times, or row numbers without a time column")
      ->required()
      ->type_name("");
  CLI::App& retrain = add("retrain", "Fit the same plans on the asset's kept rows", "ASSET");
  retrain.add_option("--healthy", given.healthy, "Only this range, even where it alarmed. May be repeated")
      ->allow_extra_args(false)
      ->type_name("FROM..TO");
  retrain.add_option("--exclude", given.excluded, "Not this range. May be repeated")
      ->allow_extra_args(false)
      ->type_name("FROM..TO");
  for (const char* name : {"context", "running", "mode", "limit", "false_cases"})
    add_option(retrain, options, api::option_named(name), "As for `andon run` [as it is now]");
  CLI::App& undo = add("undo", "Take back a step, with all that it taught", nullptr);
  undo.add_option("STEP", given.number)->required()->check(within(1, 1'000'000'000))->type_name("");
  add("restore", "Put any version in use", "ASSET")
      .add_option("VERSION", given.number)
      ->required()
      ->check(within(1, 1'000'000'000))
      ->type_name("");
  add_feedback_command(feedback, options, "area", "Put an asset in an area of the board", "ASSET")
      .group("Answering")
      ->add_option("AREA", given.answer.name, "[none]")
      ->type_name("");

  for (CLI::App* answer : {&fault, &repaired})
    answer->add_option("--name", given.answer.name, "What was found. Later faults like it get this name")
        ->type_name("TEXT");
  for (CLI::App* answer : {&acknowledge, &shelve, &fault, &repaired, &offset, &false_alarm, &downtime, &retrain, &undo})
    answer->add_option("--note", given.answer.note, "For the record")->type_name("TEXT");
  for (CLI::App* answer : {&acknowledge, &shelve, &fault, &repaired, &offset, &false_alarm}) {
    answer
        ->add_option("--seen", given.answer.seen, "The latest step that you have seen, whose answer yours may replace")
        ->type_name("STEP");
  }
  for (CLI::App* answer : {&offset, &false_alarm, &downtime, &retrain, &undo}) {
    answer->add_flag("--preview", given.is_preview, "Show what it would do and silence, and store nothing");
    answer->add_flag("--yes", given.is_agreed, "At a terminal, do not show that and ask first");
  }
  for (CLI::App* answer : {&fault, &repaired, &false_alarm})
    answer->add_flag("--no-memory", options.agents.no_memory, "Do not add to the judge's experience");
}

void add_collect_options(CLI::App& collect, Options& options) {
  Collection& collection = options.collection;
  add_options(collect, options, {"data", "test", "healthy", "exclude", "task", "label"});
  collect.add_option("--name", collection.name, "Of the set and its file [from DATA]")->type_name("NAME");
  collect.add_option("--group", collection.group, "Related sets share one, and are left out together [the name]")
      ->type_name("NAME");
  CLI::Option* sets =
      collect.add_option("--sets", options.sets, "A JSON list of sets, instead of DATA")->type_name("FILE");
  collect.add_option("--plans", collection.plans, "Plans per set; the Strategist's ten always run [64]")
      ->check(within(1, 1000))
      ->type_name("N");
  add_out(collect, options, "your own experience");
  add_options(collect, options,
              {"false_alarm_rate", "edges", "encoding", "date_order", "decimal", "kind", "time", "id", "ignore", "seed",
               "threads", "offline", "weights", "device"});
  for (const char* of_one_set : {"DATA", "--test", "--healthy", "--task", "--name", "--edges"})
    sets->excludes(of_one_set);
}

void add_learning_options(CLI::App& command, Options& options, const char* judges) {
  command.add_option("--judge", options.agents.judge, judges)
      ->transform(CLI::IsMember({"profile", "semantic"}, CLI::ignore_case))
      ->type_name("");
  command.add_option("--experience", options.experience, "Use this folder, instead of Andon's experience and your own")
      ->allow_extra_args(false)
      ->type_name("DIR");
  command.add_flag("--no-memory", options.agents.no_memory, "Leave out your own experience");
  command.add_option("--width", options.width, "Of the semantic judge's hidden layer [128]")
      ->check(within(1, kMostWidth))
      ->type_name("N");
  add_options(command, options, {"seed"});
  add_machine_options(command, options);
}

void add_train_options(CLI::App& train, Options& options) {
  CLI::Option* out = train
                         .add_option("--out", options.out,
                                     "Write it here, for `run --judge FILE`, and leave the judge in use as it is")
                         ->type_name("FILE");
  add_list(train, "--without", options.groups, "Groups of sets to leave out")->type_name("GROUP,...")->needs(out);
  add_learning_options(train, options, "Which to train [profile]");
  train.get_option("--no-memory")->needs(out);
}

void add_eval_options(CLI::App& eval, Options& options) {
  eval.add_option("GROUP", options.groups, "Report on these groups of sets [all but the generated ones]")
      ->type_name("");
  eval.add_option("--candidates", options.candidates, "Offer only the Strategist's first K plans [10]")
      ->check(within(1, kMostCandidates))
      ->type_name("K");
  eval.add_flag("--json", options.json, "Print JSON, with every set");
  add_learning_options(eval, options, "Of the two trained judges, only this one [both]");
}

void add_rate_options(CLI::App& rate, Options& options) {
  rate.add_option("PLAN", options.plan_texts, "A plan in words, of any methods")->required()->type_name("");
  rate.add_option("--task", options.run.task, "A sentence on the equipment and the faults to find")->required();
  add_machine_options(rate, options);
}

}  // namespace

void declare_commands(CLI::App& app, Options& options) {
  app.name("andon")->description("Finds faults in plant data: what went wrong, when, and which sensor shows it.");
  app.set_version_flag("--version", fmt::format("andon {}", version()));
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(34);
  app.failure_message([](const CLI::App* /*app*/, const CLI::Error& error) {
    return fmt::format("error: {}. --help lists the options.\n", printable(error.what()));
  });
  const auto add = [&](CLI::App& parent, Command command, const char* name, const char* help) -> CLI::App& {
    return *parent.add_subcommand(name, help)->callback([&options, command] { options.command = command; });
  };

  add_all_options(
      add(app, Command::run, "run", "Learn what is healthy, score the rest, and write a report and a model"), options,
      api::kRun, "andon-run, or andon-fleet");
  add_score_options(add(app, Command::score, "score", "Score new data with a saved model"), options);
  add_export_options(add(app, Command::export_run, "export", "Write a run's plans as a Python script or a C++ program"),
                     options);
  add_inspect_options(add(app, Command::inspect, "inspect", "Judge images of a part that has few good images, or none"),
                      options);
  add_watch_options(add(app, Command::watch, "watch", "Score a live source, and raise its events"), options);
  add_serve_options(
      add(app, Command::serve, "serve", "Serve the web console and the HTTP API, and watch a whole plant"), options);
  add_backup_options(add(app, Command::backup, "backup", "Copy the state folder, even while it is in use"), options,
                     "A new folder");
  add_backup_options(add(app, Command::restore, "restore", "Make a state folder from a backup"), options,
                     "The folder of `andon backup`");
  CLI::App& feedback =
      *app.add_subcommand("feedback", "See and answer the cases and events of watches")->require_subcommand(1);
  add_feedback_listings(feedback, options);
  add_feedback_answers(feedback, options);
  add_mcp_options(add(app, Command::mcp, "mcp", "Offer Andon as tools to an AI assistant, over MCP"), options);
  CLI::App& methods = add(app, Command::methods, "methods", "List the catalogue, or describe one method");
  methods.add_option("NAME", options.method, "A method's name or alias")->type_name("");
  methods.add_flag("--json", options.json, "Print JSON");
  CLI::App& fetch =
      add(app, Command::fetch, "fetch", "Download pretrained weights ahead, as for a plant without a network");
  fetch
      .add_option("NAME", options.backbones,
                  "Backbones, as `andon methods` names them, `semantic` or `siglip` [dinov2_small]")
      ->type_name("");
  fetch.add_option("--out", options.out, "Also copy them to this folder, for --weights")->type_name("DIR");
  add_doctor_options(add(app, Command::doctor, "doctor", "Check the installation and each configured service"),
                     options);
  CLI::App& judge = *app.add_subcommand("judge", "Teach and test the judge, which chooses plans without running them");
  add_collect_options(
      add(judge, Command::judge_collect, "collect", "Run many plans on labelled data, and record how they did"),
      options);
  add_train_options(add(judge, Command::judge_train, "train",
                        "Refit a judge on Andon's experience and yours, and use it if it is better"),
                    options);
  add_eval_options(add(judge, Command::judge_eval, "eval", "Compare the judges on sets that they have not seen"),
                   options);
  add_rate_options(add(judge, Command::judge_rate, "rate", "Ask the semantic judge about plans given in words"),
                   options);
}

Options parse_options(int argc, char** argv) {
  Options options{api::default_request()};
  CLI::App app;
  declare_commands(app, options);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    options.command = app.exit(error) == 0 ? Command::help : Command::mistaken;
    return options;
  }
  if (options.command == Command::mistaken) fmt::print(stderr, "{}", app.help());
  options.ctx = {.seed = options.seed, .threads = static_cast<int>(options.threads)};
  return options;
}

}  // namespace andon::cli
