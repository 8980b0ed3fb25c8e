#include "commands.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <cmath>

#include "agents/judge/evaluation.hpp"
#include "agents/judge/experience_store.hpp"
#include "agents/judge/semantic_judge.hpp"
#include "api/collect.hpp"
#include "core/environment.hpp"
#include "core/file.hpp"
#include "core/parsing.hpp"
#include "core/text.hpp"

namespace andon::cli {
namespace {

namespace fs = std::filesystem;

// The file of `andon judge collect --sets`.

struct LabelledSet {
  RunRequest request;
  Collection collection;
};

constexpr std::size_t kMostBytes = std::size_t{16} << 20U;

LabelledSet set_in(const nlohmann::ordered_json& json, LabelledSet set, const std::filesystem::path& folder) {
  RunRequest& request = set.request;
  const auto path = [&](const nlohmann::ordered_json& value) { return (folder / value.get<std::string>()).string(); };
  request.data = path(json.at("data"));
  for (const auto& [key, value] : json.items()) {
    if (key == "test") {
      request.test = path(value);
    } else if (key == "edges") {
      request.read.edges = path(value);
    } else if (key == "healthy" || key == "exclude") {
      std::vector<std::string>& texts = (key == "healthy" ? request.healthy : request.exclude).texts = {};
      for (const auto& range : value.is_array() ? value : nlohmann::ordered_json::array({value}))
        texts.push_back(range.is_number_unsigned() ? range.dump() : range.get<std::string>());
    } else if (key == "task") {
      request.task = value;
    } else if (key == "label") {
      request.read.label = value;
    } else if (key == "ignore") {
      request.read.ignore = value.is_string() ? nlohmann::ordered_json::array({value}) : value;
    } else if (key == "kind" && kind_named(value.get<std::string>())) {
      request.kind = kind_named(value.get<std::string>());
    } else if (key == "name") {
      set.collection.name = value;
    } else if (key == "group") {
      set.collection.group = value;
    } else if (key == "generated") {
      set.collection.generated = value;
    } else if (key != "data") {
      throw std::invalid_argument(fmt::format("'{}' is not understood", key));
    }
  }
  return set;
}

/// What a set does not say is as in `defaults`. Its paths start at the file's folder.
std::vector<LabelledSet> read_set_list(const std::string& path, const LabelledSet& defaults) {
  const std::string text = read_file(path, kMostBytes, ErrorCode::bad_data);
  std::vector<LabelledSet> sets;
  std::string place;
  try {
    const nlohmann::ordered_json list = parse_json(text);
    if (!list.is_array() || list.empty()) throw std::invalid_argument("it is not a list of sets");
    for (const nlohmann::ordered_json& json : list) {
      place = fmt::format(", set {}", sets.size() + 1);
      sets.push_back(set_in(json, defaults, std::filesystem::path(path).parent_path()));
    }
  } catch (const std::exception& error) {
    throw Error(ErrorCode::bad_data, fmt::format("{}{}: {}", path, place, cause_of(error)),
                R"(It looks like [{"data": "good.csv", "test": "march.csv", "label": "fault", "task": "Feed pump"}])");
  }
  return sets;
}

// What `andon judge eval` prints.

using Json = nlohmann::ordered_json;

Json set_json(const ExaminedSet& examined, const std::vector<std::string>& contenders) {
  const Experience& set = *examined.set;
  Json json{
      {"name", set.name}, {"group", set.group}, {"section", section_of(set)}, {"unfamiliar", examined.unfamiliar}};
  for (std::size_t c = 0; c < contenders.size(); ++c) {
    Json& choice = json["contenders"][contenders[c]] = {{"auroc", examined.aurocs[c]}, {"plans", Json::array()}};
    for (const std::size_t record : examined.choices[c]) choice["plans"].push_back(describe(set.records[record].plan));
    if (examined.choices[c].size() == 1) choice["auprc"] = set.records[examined.choices[c][0]].auprc;
  }
  return json;
}

/// Counts only the sets for which the profile judge predicted. The figure is NaN if there are none.
std::pair<std::size_t, double> coverage(const Evaluation& evaluation) {
  std::size_t familiar = 0;
  double covered = 0;
  for (const ExaminedSet& set : evaluation.sets) {
    familiar += set.unfamiliar ? 0 : 1;
    covered += set.covered;
  }
  const bool predicted = evaluation.contenders[0].starts_with(kProfileJudge) && familiar > 0;
  return {familiar, predicted ? covered / static_cast<double>(familiar) : NAN};
}

std::string evaluation_text(const Evaluation& evaluation) {
  std::string text;
  for (const Section& section : evaluation.sections) {
    text += fmt::format("{}: {} in {}\n  {:26}{:>7}{:>8}   Lead of the {} (95% interval)\n", section.title,
                        counted(section.sets, "set"), counted(section.groups, "group"), "", "AUROC", "Regret",
                        evaluation.contenders[0]);
    for (std::size_t c = 0; c < section.standings.size(); ++c) {
      const JudgeFigures& standing = section.standings[c];
      if (std::isnan(standing.auroc)) continue;
      text += fmt::format("  {:26}{:7.4f}{:8.4f}", evaluation.contenders[c], standing.auroc, standing.regret);
      if (c > 0) text += fmt::format("   {:+.4f}", standing.lead);
      if (c > 0 && !std::isnan(standing.least_lead))
        text += fmt::format(" ({:+.4f} to {:+.4f})", standing.least_lead, standing.most_lead);
      text += '\n';
    }
    text += '\n';
  }
  if (const auto [familiar, covered] = coverage(evaluation); !std::isnan(covered)) {
    text += fmt::format(
        "The profile judge found {} of {} unlike its experience. On the others, {:.0f}% of the candidates came within "
        "its uncertainty.\n",
        evaluation.sets.size() - familiar, counted(evaluation.sets.size(), "set"), 100 * covered);
  }
  return text + fmt::format("Each set's group was left out of training. The winner: {}.\n", evaluation.winner);
}

std::string evaluation_json(const Evaluation& evaluation) {
  Json json{{"winner", evaluation.winner}, {"within_uncertainty", coverage(evaluation).second}};
  for (const Section& section : evaluation.sections) {
    Json& entry = json["sections"][section.title] = {{"sets", section.sets}, {"groups", section.groups}};
    for (std::size_t c = 0; c < section.standings.size(); ++c) {
      const auto& [auroc, regret, lead, least, most] = section.standings[c];
      entry["contenders"][evaluation.contenders[c]] = {
          {"auroc", auroc}, {"regret", regret}, {"lead", lead}, {"lead_interval", {least, most}}};
    }
  }
  for (const ExaminedSet& set : evaluation.sets) json["sets"].push_back(set_json(set, evaluation.contenders));
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

fs::path own(const std::string& name) {
  if (const std::optional<fs::path> path = user_data_path(name)) return *path;
  throw Error(ErrorCode::bad_usage, "There is no home folder to keep this in", "Set $XDG_DATA_HOME, or give --out");
}

/// What `andon judge train` and `eval` learn from.
struct Library {
  explicit Library(const Options& options) : trainer(std::make_shared<Embeddings>(options.run.neural)) {
    if (options.experience.empty()) {
      owned = shipped_experience(options.ctx);
      shipped = owned.size();
      const std::optional<fs::path> folder = options.agents.own("experience");
      if (folder) add_experience(owned, *folder, options.ctx);
    }
    for (const std::string& folder : options.experience) add_experience(owned, folder, options.ctx);
    for (const Experience& set : owned) sets.push_back(&set);
    if (sets.empty()) throw Error(ErrorCode::bad_usage, "--experience holds no records", "Run `andon judge collect`");
  }

  JudgeTrainer trainer;
  std::vector<Experience> owned;
  std::size_t shipped = 0;
  SetList sets;
};

JudgeTrainingOptions training_options_of(std::string_view sort, const Options& options) {
  JudgeTrainingOptions training_options{std::string(sort)};
  if (sort != kSemanticJudge) return training_options;
  training_options.width = options.width.value_or(training_options.width);
  training_options.seed = options.ctx.seed;
  return training_options;
}

std::string size_of(const SetList& sets) {
  std::size_t records = 0;
  for (const Experience* set : sets) records += set->records.size();
  return counted(records, "record") + " of " + counted(sets.size(), "set");
}

std::string train_into_file(const Library& library, const JudgeTrainingOptions& training_options,
                            const Options& options) {
  const std::vector<std::string> known = groups_of(library.sets);
  for (const std::string& group : options.groups) {
    if (std::ranges::count(known, group) > 0) continue;
    throw Error(ErrorCode::bad_usage, fmt::format("There is no group '{}'", group),
                "Choose from " + quoted_list(known, known.size()));
  }
  if (std::error_code ignored; fs::exists(options.out, ignored))
    read_judge(options.out, {});  // only a judge is overwritten
  const SetList sets = sets_where(
      library.sets, [&](const Experience& set) { return std::ranges::count(options.groups, set.group) == 0; });
  options.ctx.progress("Training");
  replace_file(options.out, library.trainer.train(training_options, sets, options.ctx)->serialise());
  return fmt::format("Trained a {} judge on {}.\nJudge: {}", training_options.sort, size_of(sets), options.out);
}

std::string train_successor(const Library& library, const JudgeTrainingOptions& training_options,
                            const Options& options) {
  const fs::path file = own(training_options.sort + ".judge");
  const RetrainResult outcome =
      retrain_judge(library.trainer, *options.agents.trained_judge(training_options.sort, options.run.neural),
                    training_options, library.sets, options.ctx);
  if (!outcome.anything_new) {
    return fmt::format(
        "The {} judge has already learnt from all {}. A run with labels adds more, as does `andon judge collect`.",
        training_options.sort, size_of(library.sets));
  }
  const std::string figures = fmt::format(
      "Trained a {} judge on {}, {} of them your own.\nWith each of {} left out, its mean AUROC is {:.5f}, and the old "
      "one's {:.5f}.\n",
      training_options.sort, size_of(library.sets), library.sets.size() - library.shipped,
      counted(outcome.groups, "group"), outcome.new_auroc, outcome.old_auroc);
  if (!outcome.judge)
    return figures +
           "That is no better, so the old one stays. --out FILE keeps a new one anyway, for `run --judge FILE`.";
  replace_file(file, outcome.judge->serialise());
  const std::string gain =
      outcome.gain_on_new_sets > 0
          ? fmt::format("On the new sets, which it has seen, its plans gain {:.3f}.\n", outcome.gain_on_new_sets)
          : "";
  return figures + gain + "It replaces the old one. To go back to Andon's own, delete " + file.string();
}

}  // namespace

void collect_command(const Options& options, Terminal& terminal) {
  if (options.sets.empty() && options.run.data.empty()) {
    throw Error(ErrorCode::bad_usage, "There is no data to collect experience on", "Give DATA or --sets");
  }
  LabelledSet given{options.run, options.collection};
  given.collection.folder = options.out.empty() ? own("experience") : fs::path(options.out);
  std::size_t records = 0;
  for (const auto& [request, collection] :
       options.sets.empty() ? std::vector{given} : read_set_list(options.sets, given)) {
    const auto [experience, added] = collect(request, collection, options.ctx);
    const Record& best = *std::ranges::max_element(experience.records, {}, &Record::auroc);
    records += experience.records.size();
    terminal.clear();
    fmt::print("{}: {}, {} new. The best has AUROC {:.3f}: {}\n", printable(experience.name),
               counted(experience.records.size(), "record"), added, best.auroc, describe(best.plan));
    std::fflush(stdout);
  }
  fmt::print("{} in {}\n", counted(records, "record"), printable(given.collection.folder.string()));
}

void train_command(const Options& options, Terminal& terminal) {
  const Library library(options);
  const JudgeTrainingOptions training_options = training_options_of(
      options.agents.judge.empty() ? kProfileJudge : std::string_view(options.agents.judge), options);
  const std::string words = options.out.empty() ? train_successor(library, training_options, options)
                                                : train_into_file(library, training_options, options);
  terminal.clear();
  fmt::print("{}\n", printable(words));
}

void eval_command(const Options& options, Terminal& terminal) {
  const Library library(options);
  EvaluationOptions evaluation_options{.groups = options.groups,
                                       .candidates = options.candidates.value_or(kMostCandidates)};
  for (const std::string_view sort : {kProfileJudge, kSemanticJudge}) {
    if (!options.agents.judge.empty() && options.agents.judge != sort) continue;
    try {
      library.trainer.prepare(training_options_of(sort, options), library.sets, options.ctx);
      evaluation_options.judges.push_back(training_options_of(sort, options));
    } catch (const Error& error) {
      if (error.code() != ErrorCode::unavailable || !options.agents.judge.empty()) throw;
      options.ctx.warn(fmt::format("The semantic judge is left out. {}", error.what()));
    }
  }
  const Evaluation evaluation = evaluate(library.trainer, evaluation_options, library.sets, options.ctx);
  terminal.clear();
  fmt::print("{}", options.json ? evaluation_json(evaluation) : evaluation_text(evaluation));
}

void rate_command(const Options& options, Terminal& terminal) {
  const auto judge = std::static_pointer_cast<const SemanticJudge>(
      options.agents.trained_judge(std::string(kSemanticJudge), options.run.neural));
  const std::vector<double> utilities = judge->rate(options.plan_texts, options.run.task, options.ctx);
  terminal.clear();
  for (std::size_t p = 0; p < utilities.size(); ++p)
    fmt::print("{:.3f}  {}\n", utilities[p], printable(options.plan_texts[p]));
}

}  // namespace andon::cli
