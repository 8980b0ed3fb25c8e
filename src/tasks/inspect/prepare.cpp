#include "tasks/inspect/prepare.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "core/file.hpp"
#include "core/hash.hpp"
#include "core/parsing.hpp"
#include "core/text.hpp"
#include "tasks/inspect/phrases.hpp"

namespace andon::inspection {
namespace {

namespace fs = std::filesystem;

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
  const Json list = schemas::list(schemas::text(80), kLeastCandidates, kMostWrittenCandidates);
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
  const Sides general = general_sentences(kit.settings.part);
  Matrix embeddings = kit.vision_model.embed(candidates.all(), ctx);
  return {prototype_of(kit.vision_model.embed(general.anomalous, ctx)),
          prototype_of(kit.vision_model.embed(general.normal, ctx)), std::move(candidates), std::move(embeddings)};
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

void index_examples(const ImageSet& examples, Kit& kit, const Context& ctx) {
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
    added[i] = {file.path, read.sha256, description_of(file),
                (*kit.likeness)(*read.photo, kit.exposure_for(*read.photo))};
  });
  warn_of_unreadable(examples, faults, "Such a file is no example", ctx);
  std::ranges::copy_if(added, std::back_inserter(kit.examples), [](const Example& one) { return !one.look.empty(); });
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
