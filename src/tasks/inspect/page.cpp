#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "report/page.hpp"
#include "report/words.hpp"
#include "tasks/images/photos.hpp"
#include "tasks/inspect/files.hpp"
#include "tasks/inspect/trail.hpp"

namespace andon {
namespace {

using namespace report;
using inspection::Outcome;
using inspection::Record;
using inspection::Result;

constexpr std::size_t kOpenTrails = 3;
constexpr std::size_t kPassedShown = 12;  // images that the detectors passed, of which there is little to tell

Html verdict_section(const Result& result, const inspection::Settings& settings) {
  const PartTally tally = result.tally();
  return verdict_frame(tally.signal(result.set.unread_files.size(), result.sole_judge()), summary(result),
                       settings.part + (settings.task.empty() ? "" : ". " + settings.task), result.warnings.size(),
                       html("{}{}", tile(grouped(result.records.size()), "images inspected"), tally.tiles()));
}

Html limits_of(const Result& result) {
  std::vector<float> scores;
  for (const Record& record : result.records) {
    if (record.detection) scores.push_back(record.detection->score);
  }
  return result.sole_judge() != nullptr ? limits_section(*result.sole_judge(), scores) : Html();
}

Html photos_of(const Result& result, std::size_t index) {
  const Record& record = result.records[index];
  const std::optional<Picture> picture = shown(result.set.files[index], result.exposure);
  Html photos = photo(picture, "The image", outlines(record.decision.defects, record.format));
  if (!picture || !record.detection) return photos;
  if (const Picture& heat = record.detection->heat; !heat.values.empty())
    photos += photo(overlaid(*picture, softened(heat)), "Where it differs");
  if (const std::optional<ImageFile>& good = record.detection->nearest_good)
    photos += photo(shown(*good, result.exposure), "The nearest good image, " + shortened(good->id, 60));
  return photos;
}

Html entry(const Result& result, std::size_t index, bool open) {
  const Record& record = result.records[index];
  const inspection::Decision& decision = record.decision;
  const std::string origin =
      decision.by.empty() ? "Not judged" : fmt::format("Score {:.2f}, decided by the {}", decision.score, decision.by);
  const Html steps = record.steps.empty() ? Html()
                                          : html("<details{}><summary>How it was judged</summary>{}</details>",
                                                 open ? " open" : "", trail(record.steps));
  return html(
      R"(<figure><figcaption>{}<b>{}</b><span>{}</span></figcaption><p class="reason">{}</p><div class="photos">{}</div>{}</figure>
)",
      badge(tone_of(decision.outcome), replaced(std::string(name_of(decision.outcome)), "_", " ")),
      shortened(result.set.files[index].id), origin, decision.reason, photos_of(result, index), steps);
}

Html gallery_section(const Result& result) {
  std::vector<std::size_t> order(result.records.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](std::size_t a, std::size_t b) { return result.is_worse(a, b); });
  Html entries;
  std::size_t count = 0;
  std::size_t quiet = 0;
  std::size_t trails = 0;
  for (const std::size_t index : order) {
    const Record& record = result.records[index];
    if (record.decision.outcome == Outcome::normal && record.steps.empty() && ++quiet > kPassedShown) continue;
    entries += entry(result, index, !record.steps.empty() && ++trails <= kOpenTrails);
    if (++count == inspection::kMostShown) break;
  }
  return section(
      "gallery", "The images, worst first",
      html(R"(<div class="gallery">{}</div>{})", entries, omitted(count, order.size(), "image", "run.json")));
}

Html labels_section(const Result& result) {
  const Metrics& metrics = *result.metrics;
  Html tiles = metric_tiles(metrics, "image");
  if (metrics.f1_max) tiles += tile(fmt::format("{:.3f}", *metrics.f1_max), "F1 at the best threshold");
  if (result.verdict_auroc) tiles += tile(fmt::format("{:.3f}", *result.verdict_auroc), "AUROC of the verdicts alone");
  const Html counts = note(fmt::format(
      "The folders mark {} and {} that were judged. No model was told a label or a file's name. A part to review "
      "counts as an alarm.",
      counted(metrics.faulty, "faulty image"), counted(metrics.healthy, "healthy image")));
  return section("labels", "Checked against your labels",
                 html(R"({}<div class="tiles">{}</div>{})", counts, tiles, metric_curves(metrics, "image")));
}

std::string calibration_in_words(const inspection::Knowledge& knowledge) {
  const std::vector<inspection::Reference>& references = knowledge.memory.references;
  return fmt::format("Unaided, the agent passed {} of {}.{}",
                     std::ranges::count(references, Outcome::normal, &inspection::Reference::outcome),
                     counted(references.size(), "good image"),
                     knowledge.calibration_reused ? " This was saved by an earlier batch." : "");
}

std::string note_in_words(const inspection::Memory& memory) {
  if (!memory.validation) return fmt::format("Not used, since it could not be shown to help: {}", memory.note);
  return fmt::format("{}: on the good images, {} passed without it and {} with it, and it spoilt {}. {}",
                     memory.note_enabled() ? "Used" : "Not used", memory.validation->right_before,
                     memory.validation->right_after, memory.validation->broken, memory.note);
}

Html method_section(const Result& result, const inspection::Settings& settings) {
  Html facts;
  const auto add = [&](std::string_view title, const std::string& text) {
    if (!text.empty()) facts += html("<dt>{}</dt><dd>{}</dd>", title, text);
  };
  if (const std::optional<ImageModel>& detectors = result.detectors) {
    std::vector<std::string> plans;
    for (const ImageMember& member : detectors->members)
      plans.push_back(member.plan.detector.method + " on " + member.plan.features.method);
    add("Detectors",
        fmt::format("{}, fitted on {}", joined(plans, " and "), counted(detectors->good_images, "good image")));
  }
  for (const auto& [job, name] : result.models.items()) add(capitalised(job) + " model", name);
  std::vector<std::string> without;
  without.reserve(settings.without.size());
  for (const inspection::Feature feature : settings.without)
    without.emplace_back(inspection::kFeatureNames.at(static_cast<std::size_t>(feature)));
  add("Left out", joined(without, ", "));
  add("Defects", joined(result.candidates.anomalous, "; "));
  add("Good states", joined(result.candidates.normal, "; "));
  add("Edit them in", result.knowledge.candidates_file);
  const inspection::Memory& memory = result.knowledge.memory;
  if (!memory.references.empty()) add("Calibration", calibration_in_words(result.knowledge));
  if (!memory.note.empty()) add("Note on the part", note_in_words(memory));
  return section("quality", "Set-up and warnings", html("{}<dl>{}</dl>", warning_list(result.warnings), facts));
}

}  // namespace

std::string report_html(const Result& result, const inspection::Settings& settings) {
  const Html limits = limits_of(result);
  return page(result.set.name,
              html("{}{}{}{}{}", link("verdict", "Verdict"), link("gallery", "Images"),
                   limits.empty() ? Html() : link("limits", "Limits"),
                   result.metrics ? link("labels", "Labels") : Html(), link("quality", "Set-up")),
              html("{}{}{}{}{}", verdict_section(result, settings), gallery_section(result), limits,
                   result.metrics ? labels_section(result) : Html(), method_section(result, settings)));
}

}  // namespace andon
