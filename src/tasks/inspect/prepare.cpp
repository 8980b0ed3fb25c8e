#include "tasks/inspect/prepare.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "core/file.hpp"
#include "core/hash.hpp"
#include "core/parsing.hpp"
#include "core/text.hpp"
#include "tasks/inspect/agent.hpp"
#include "tasks/inspect/templates.hpp"

namespace andon::inspection {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostCues = 3;

class Calibrator {
 public:
  Calibrator(std::span<const Subject> references, const Kit& kit, const Concurrently& concurrently)
      : kit_(kit), concurrently_(concurrently) {
    for (const Subject& reference : references) subjects_.push_back(&reference);
  }

  Calibrated run(const Context& ctx) && {
    try {
      remember();
      if (kit_.templates && kit_.settings.uses(Feature::calibration)) weigh_candidates();
      if (kit_.settings.uses(Feature::hard_normal)) write_note(ctx);
    } catch (const ServiceError& error) {
      fail(error.what());
    }
    return {std::move(memory_), failure_};
  }

 private:
  void fail(const std::string& reason) {
    if (failure_.empty()) failure_ = reason;
  }

  std::vector<AgentVerdict> judge_all(std::string_view task, const Memory& memory) const {
    std::vector<AgentVerdict> judgements(subjects_.size());
    concurrently_(task, subjects_.size(), [&](std::size_t i, const Context& ctx) {
      std::vector<Step> steps;
      judgements[i] = judge(*subjects_[i], kit_, memory, steps, ctx);
    });
    return judgements;
  }

  std::vector<Outcome> outcomes_with(const Memory& memory) const {
    std::vector<Outcome> outcomes;
    for (const AgentVerdict& agent_verdict : judge_all("Trying the note", memory)) {
      if (agent_verdict.failed) throw ServiceError(agent_verdict.reason);
      outcomes.push_back(agent_verdict.outcome);
    }
    return outcomes;
  }

  /// Equations 11 and 16.
  void remember() {
    const std::vector<AgentVerdict> judgements = judge_all("Calibrating on good images", {});
    std::vector<const Subject*> judged;
    for (std::size_t i = 0; i < judgements.size(); ++i) {
      const AgentVerdict& one = judgements[i];
      if (one.failed) {
        fail(one.reason);
        continue;
      }
      judged.push_back(subjects_[i]);
      memory_.references.push_back({subjects_[i]->file.sha256, subjects_[i]->look, one.captions,
                                    one.evidence.general_margin, one.evidence.margin, one.outcome, one.reason});
    }
    subjects_ = judged;
  }

  std::vector<Relation> relations_to(const Reference& reference, const Context& ctx) const {
    const std::vector<std::string> candidates = kit_.templates->candidates.all();
    Json data = kit_.brief();
    data["captions"] = reference.captions;
    for (std::size_t c = 0; c < candidates.size(); ++c) data["descriptions"][std::to_string(c + 1)] = candidates[c];
    const Json numbers =
        schemas::list({{"type", "integer"}, {"minimum", 1}, {"maximum", candidates.size()}}, 0, candidates.size());
    const Json answer =
        kit_.vision_model.ask({"relations", data, schemas::object({{"fit", numbers}, {"conflict", numbers}})}, ctx);

    std::vector<Relation> relations(candidates.size());
    for (std::size_t c = 0; c < candidates.size(); ++c) {
      const auto listed = [&](const char* key) {
        return std::ranges::count(answer[key], Json(c + 1)) +
                   std::ranges::count(answer[key], Json(std::to_string(c + 1))) >
               0;
      };
      if (listed("fit") != listed("conflict")) relations[c] = listed("fit") ? Relation::fit : Relation::conflict;
    }
    return relations;
  }

  /// Equations 12 and 13.
  void weigh_candidates() {
    const std::vector<Reference>& references = memory_.references;
    std::vector<std::vector<Relation>> relations(references.size());
    std::vector<std::vector<double>> strengths(references.size());
    concurrently_("Weighing the candidates", references.size(), [&](std::size_t i, const Context& ctx) {
      relations[i] = relations_to(references[i], ctx);
      strengths[i] = matching_strengths(kit_.vision_model.embed(references[i].captions, ctx), *kit_.templates);
    });
    memory_.weights.assign(kit_.templates->embeddings.rows(), kNeutralWeight);
    for (std::size_t i = 0; i < references.size(); ++i) {
      update_weights(memory_.weights, kit_.templates->candidates.anomalous.size(), relations[i], strengths[i],
                     references[i].margin > 0);
    }
  }

  std::vector<std::string> hard_normal_cues() const {
    std::vector<Json> cues(subjects_.size(), Json::array());
    concurrently_("Learning from false alarms", cues.size(), [&](std::size_t i, const Context& ctx) {
      if (memory_.references[i].outcome != Outcome::anomalous) return;
      Json data = kit_.brief();
      data["reason"] = memory_.references[i].reason;
      const Json schema = schemas::object({{"cues", schemas::list(schemas::words(120), 1, kMostCues)}});
      cues[i] = kit_.vision_model.ask({"hard_normal", data, schema, {}, {subjects_[i]->image}}, ctx)["cues"];
    });
    std::vector<std::string> all;
    for (const Json& list : cues) std::ranges::copy(texts_in(list, kMostCues, 300), std::back_inserter(all));
    return all;
  }

  void write_note(const Context& ctx) {
    Json data = kit_.brief();
    data["cues"] = hard_normal_cues();
    if (data["cues"].empty()) return;
    memory_.note =
        words_at(kit_.vision_model.ask({"note", data, schemas::object({{"note", schemas::words(400)}})}, ctx), "/note");
    if (memory_.note.empty()) return;

    // The pass without the note is repeated, so that it gets no credit for what the weights have mended.
    const std::vector<Outcome> before = outcomes_with(memory_);
    if (std::ranges::count(before, Outcome::normal) == std::ssize(before)) return;
    Memory trial = memory_;
    trial.validation = Validation{.right_after = 1};  // which enables the note
    memory_.validation = validate(before, outcomes_with(trial));
  }

  const Kit& kit_;
  const Concurrently& concurrently_;
  std::vector<const Subject*> subjects_;  // after `remember`, one for each of the memory's references
  Memory memory_;
  std::string failure_;
};

constexpr std::size_t kLeastCandidates = 10;
constexpr std::size_t kMostWrittenCandidates = 12;
constexpr std::size_t kMostReferences = 8;  // each costs at least an inspection
constexpr std::size_t kMostExamples = 2000;
constexpr std::size_t kMostCalibrationBytes = std::size_t{16} << 20U;

bool is_there(const fs::path& file) {
  std::error_code ignored;
  return fs::exists(file, ignored);
}

/// What has been paid for is used, even if it cannot be kept.
bool keep(const std::string& file, std::string_view bytes, const Context& ctx) try {
  replace_file(file, bytes);
  return true;
} catch (const Error& error) {
  ctx.warn(fmt::format("{} The next batch will have to make it again.", error.what()));
  return false;
}

Sides sides_in(const Json& answer) {
  Sides sides{texts_in(answer["anomalous"], kMostWrittenCandidates, 120),
              texts_in(answer["normal"], kMostWrittenCandidates, 120)};
  if (sides.anomalous.empty() || sides.normal.empty()) throw std::invalid_argument("a list is empty");
  return sides;
}

std::string calibration_name(std::span<const Subject> references, const Kit& kit, const Context& ctx) {
  const Settings& settings = kit.settings;
  Json key{kit.brief(),    kit.vision_model.identity(), kit.likeness->name(), ctx.seed,
           settings.top_k, settings.confirmations,      settings.most_calls,  settings.most_tools};
  for (const Feature feature : settings.without) {
    if (feature != Feature::cascade && feature != Feature::heat_map)
      key.push_back(kFeatureNames.at(static_cast<std::size_t>(feature)));
  }
  if (kit.templates) key.push_back(candidates_text(kit.templates->candidates, ""));
  for (const Subject& reference : references) key.push_back(reference.file.sha256);
  return fmt::format("calibration-{}.json", sha256(compact(key)).substr(0, 16));
}

std::optional<Memory> stored_memory(const std::string& file, const Kit& kit, const Context& ctx) try {
  if (file.empty() || !is_there(file)) return {};
  return memory_in(parse_json(read_file(file, kMostCalibrationBytes, ErrorCode::bad_data)),
                   kit.templates ? kit.templates->embeddings.rows() : 0);
} catch (const std::exception& error) {
  ctx.warn(fmt::format("{} cannot be used, and is made again: {}.", file, cause_of(error)));
  return {};
}

}  // namespace

Calibrated calibrate(std::span<const Subject> references, const Kit& kit, const Concurrently& concurrently,
                     const Context& ctx) {
  return Calibrator(references, kit, concurrently).run(ctx);
}

fs::path folder_of(const fs::path& store, const std::string& part) {
  std::string name = fold(part).substr(0, 40);
  std::ranges::replace_if(name, [](unsigned char c) { return c > 'z' || std::isalnum(c) == 0; }, '-');
  return store / fmt::format("{}-{}", name, sha256(fold(part)).substr(0, 8));
}

std::string candidates_name(const std::string& task) {
  return trim(task).empty() ? "candidates.txt" : fmt::format("candidates-{}.txt", sha256(fold(task)).substr(0, 8));
}

Sides candidates_for(const Kit& kit, const std::string& file, const Context& ctx) {
  if (!file.empty() && is_there(file)) return read_candidates(file);
  const Json list = schemas::list(schemas::words(80), kLeastCandidates, kMostWrittenCandidates);
  const Sides sides = sides_in(kit.vision_model.ask({.prompt = "candidates",
                                                     .data = kit.brief(),
                                                     .schema = schemas::object({{"anomalous", list}, {"normal", list}}),
                                                     .check = sides_in},
                                                    ctx));
  if (!file.empty()) keep(file, candidates_text(sides, kit.settings.part), ctx);
  return sides;
}

Templates templates_for(const Kit& kit, Sides candidates, const Context& ctx) {
  ctx.progress("Embedding the templates");
  return templates_of(general_sentences(kit.settings.part), std::move(candidates),
                      [&](std::span<const std::string> texts) { return kit.vision_model.embed(texts, ctx); });
}

void learn_from(const GoodImages& good, Kit& kit, const std::optional<fs::path>& folder,
                const Concurrently& concurrently, Knowledge& knowledge, const Context& ctx) {
  const std::size_t count = std::min(good.files.size(), kMostReferences);
  const auto path_of = [&](std::size_t i) { return good.files[i * good.files.size() / count].path; };
  std::vector<Subject> references;
  references.reserve(count);
  for (std::size_t i = 0; i < count; ++i) references.emplace_back(path_of(i), kit);

  if (kit.settings.uses(Feature::calibration) || kit.settings.uses(Feature::hard_normal)) {
    const std::string file = folder ? *folder / calibration_name(references, kit, ctx) : fs::path();
    if (std::optional<Memory> stored = stored_memory(file, kit, ctx)) {
      knowledge.memory = std::move(*stored);
      knowledge.calibration_file = file;
      knowledge.calibration_reused = true;
    } else {
      Calibrated made = calibrate(references, kit, concurrently, ctx);
      knowledge.memory = std::move(made.memory);
      if (!made.failure.empty()) {
        ctx.warn("The calibration on the good images is incomplete, and was not saved. " + made.failure);
      } else if (folder && keep(file, compact(memory_json(knowledge.memory)), ctx)) {
        knowledge.calibration_file = file;
      }
    }
  }
  for (std::size_t i = 0; i < count; ++i) {
    const std::vector<Reference>& known = knowledge.memory.references;
    const auto same = std::ranges::find(known, references[i].file.sha256, &Reference::sha256);
    const std::string caption = same == known.end() || same->captions.empty() ? "" : " (" + same->captions[0] + ')';
    kit.examples.push_back({path_of(i), references[i].file.sha256, "a good part" + caption, references[i].look});
  }
}

std::vector<Example> read_examples(const ImageSet& examples,
                                   const std::function<std::vector<float>(const Photo&)>& look, const Context& ctx) {
  if (examples.files.size() > kMostExamples) {
    throw Error(ErrorCode::bad_usage, fmt::format("{} holds over {}", examples.name, counted(kMostExamples, "image")),
                "Keep a few examples of each defect");
  }
  std::vector<Example> added(examples.files.size());
  std::vector<std::string> faults(added.size());
  parallel_task(ctx, "Reading the examples", added.size(), [&](std::size_t i) {
    const ImageFile& file = examples.files[i];
    const PhotoFile read = read_photo(file.path);
    faults[i] = read.fault;
    if (!read.photo) return;
    added[i] = {file.path, read.sha256, description_of(file), look(*read.photo)};
  });
  warn_of_unreadable(examples, faults, "Such a file is no example", ctx);
  std::erase_if(added, [](const Example& one) { return one.look.empty(); });
  return added;
}

void index_examples(const ImageSet& examples, Kit& kit, const Context& ctx) {
  const auto look = [&](const Photo& photo) { return (*kit.likeness)(photo, kit.exposure_for(photo)); };
  std::ranges::move(read_examples(examples, look, ctx), std::back_inserter(kit.examples));
  if (!kit.templates || kit.examples.empty()) return;

  std::map<std::string, std::size_t> rows;
  std::vector<std::string> texts;
  for (const Example& example : kit.examples) {
    if (rows.emplace(example.description, texts.size()).second) texts.push_back(example.description);
  }
  const Matrix meanings = kit.vision_model.embed(texts, ctx);
  for (Example& example : kit.examples) {
    const std::span<const float> meaning = meanings.row(rows.at(example.description));
    example.meaning.assign(meaning.begin(), meaning.end());
  }
}

}  // namespace andon::inspection
