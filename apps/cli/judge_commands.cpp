#include "judge_commands.hpp"

#include <fmt/core.h>

#include "agents/judge/evaluation.hpp"
#include "agents/judge/experience_store.hpp"
#include "agents/judge/semantic_judge.hpp"
#include "core/environment.hpp"
#include "core/file.hpp"
#include "core/text.hpp"
#include "judge_text.hpp"
#include "set_list.hpp"

namespace andon::cli {
namespace {

namespace fs = std::filesystem;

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
  return figures + "It replaces the old one. To go back to Andon's own, delete " + file.string();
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
