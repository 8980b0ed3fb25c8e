#include "tasks/inspect/zero_shot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/text.hpp"
#include "engine/scores.hpp"
#include "methods/neural/pretrained.hpp"
#include "tasks/inspect/prepare.hpp"

namespace andon::inspection {
namespace {

constexpr std::size_t kSceneStep = 5;  // a sentence costs SigLIP a third of what a picture does

double chance_of(double log_odds) { return 1 / (1 + std::exp(-log_odds)); }

/// Joins two scores by Fisher's method, which gives the chance of so small a product of two independent chances.
double joined_score(double a, double b) { return a + b - std::log10(1 + std::numbers::ln10 * (a + b)); }

}  // namespace

ZeroShot::ZeroShot(const Request& request, const ImageSet& batch, const ImageSet& examples, const Context& ctx)
    : request_(request) {
  if (!request.candidates.empty()) templates_.candidates = read_candidates(request.candidates);
  std::string lack = "The templates are left out.";
  try {
    if (request.settings.uses(Feature::templates)) load_templates(examples, ctx);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::unavailable) throw;
    lack = fmt::format("The templates need `andon fetch {}`. {}", kSiglip.name, error.what());
    if (!request.candidates.empty() || !request.examples.empty()) throw Error(ErrorCode::unavailable, lack, "");
  }
  read(batch, ctx);
  if (request.settings.uses(Feature::cascade)) fit(batch.name, ctx);
  if (siglip_) return;
  if (!fit_) {
    throw Error(ErrorCode::unavailable,
                fmt::format("Nothing can judge the images. Comparing them needs the cascade, and {} that differ. {} Or "
                            "name a vision model with --llm, or good images with --normal",
                            kFewShots + 1, lack),
                "");
  }
  if (request.settings.uses(Feature::templates)) ctx.warn("Andon only compares the images with each other. " + lack);
}

void ZeroShot::load_templates(const ImageSet& examples, const Context& ctx) {
  siglip_ = text_image_encoder(request_.neural, ctx);
  const auto embed = [&](std::span<const std::string> texts) {
    std::vector<std::vector<float>> vectors(texts.size());
    parallel_task(ctx, "Embedding the templates", texts.size(),
                  [&](std::size_t i) { vectors[i] = siglip_->embed(texts[i]); });
    Matrix rows(vectors.size(), vectors.empty() ? 0 : vectors[0].size());
    for (std::size_t i = 0; i < vectors.size(); ++i) std::ranges::copy(vectors[i], rows.row(i).begin());
    return rows;
  };
  templates_ = templates_of(general_sentences(request_.settings.part, kSceneStep), templates_.candidates, embed);
  examples_ =
      read_examples(examples, [&](const Photo& photo) { return look_of(photo, exposure_of(photo), *siglip_); }, ctx);
}

ZeroShot::Seen ZeroShot::matched(const PhotoFile& file) const {
  const std::vector<float> look = look_of(*file.photo, exposure_of(*file.photo), *siglip_);
  const CaptionEvidence evidence = weigh({look.data(), 1, look.size(), look.size()}, templates_, {}, 1).captions[0];
  const bool has_candidates = !evidence.anomalous.empty();
  const double margin = has_candidates ? (evidence.general_margin + evidence.margin) / 2 : evidence.general_margin;
  Seen seen{.log_odds = static_cast<float>(siglip_->logit_scale() * margin)};
  seen.matches =
      fmt::format(" The templates alone give a rough {:.0f}% chance of a defect.", 100 * chance_of(seen.log_odds));
  if (has_candidates) {
    const Match& best = evidence.margin > 0 ? evidence.anomalous[0] : evidence.normal[0];
    seen.matches += fmt::format(" The nearest candidate is \"{}\".", candidates().all()[best.candidate]);
  }
  if (const std::vector<const Example*> nearest = retrieve(examples_, file.sha256, look, {}); !nearest.empty())
    seen.matches += fmt::format(" The nearest example is \"{}\".", nearest[0]->description);
  return seen;
}

void ZeroShot::read(const ImageSet& batch, const Context& ctx) {
  std::vector<std::optional<std::pair<std::string, Seen>>> all(batch.files.size());
  parallel_task(ctx, "Reading the images", all.size(), [&](std::size_t i) {
    const PhotoFile file = read_photo(batch.files[i].path);
    if (file.photo) all[i].emplace(file.sha256, siglip_ ? matched(file) : Seen()).second.path = batch.files[i].path;
  });
  for (auto& picture : all) {
    if (picture) pictures_.insert(std::move(*picture));
  }
}

void ZeroShot::fit(const std::string& name, const Context& ctx) {
  if (pictures_.size() <= kFewShots) return;
  ImageSet peers{name};
  std::map<std::filesystem::path, Seen*> by_path;
  std::vector<float> log_odds;
  for (auto& [sha256, seen] : pictures_) {
    // A folder in the id would be taken for a variant, and may give the label away.
    peers.files.push_back({.path = seen.path, .id = seen.path.filename()});
    by_path[seen.path] = &seen;
    log_odds.push_back(seen.log_odds);
  }
  GoodImages usual = survey(peers, {}, ctx);
  if (usual.files.size() <= kFewShots) return;
  std::vector<std::string> left_out;
  fit_ = fit_usual_plans(usual, request_.false_alarm_rate, request_.neural, left_out, ctx);
  for (std::size_t i = 0; i < usual.files.size(); ++i) by_path.at(usual.files[i].path)->held_out = i;
  if (siglip_) among_batch_ = Calibration(log_odds, static_cast<double>(log_odds.size()));
}

Json ZeroShot::models() const {
  Json models;
  if (siglip_) models["templates"] = kSiglip.repository;
  if (fit_) models["comparison"] = fit_->model.members[0].plan.features.method;
  return models;
}

Inspection ZeroShot::compare(const PhotoFile& file, const Context& ctx) const {
  const ImageModel& model = fit_->model;
  const std::optional<std::size_t> held_out = pictures_.at(file.sha256).held_out;
  return held_out ? model.conclude(fit_->held_out.at(*held_out), {model.focus, *file.photo})
                  : model.inspect(*file.photo, ctx);
}

Decision ZeroShot::decide(const PhotoFile& file, const Detection* detection) const {
  const Seen& seen = pictures_.at(file.sha256);
  if (detection == nullptr) {
    return {Outcome::needs_review, "templates", static_cast<float>(score_of_chance(chance_of(seen.log_odds))), "unsure",
            "It was compared with no other part." + seen.matches};
  }
  const bool stands_out = detection->outcome == Outcome::anomalous;
  const Outcome outcome = stands_out ? Outcome::anomalous : Outcome::needs_review;
  const double score = siglip_ ? joined_score(detection->score, among_batch_(seen.log_odds)) : detection->score;
  Decision decision{outcome, "detectors",
                    static_cast<float>(beside_threshold(score, outcome, threshold_for(request_.false_alarm_rate))),
                    stands_out ? detection->finding.cause : "unsure"};
  decision.defects = detection->finding.defects;
  if (stands_out) {
    const std::string finding = finding_in_words(detection->finding);
    decision.reason = fmt::format("It stands out from its batch{}.", finding.empty() ? "" : ": " + finding);
  } else {
    decision.reason = "It does not plainly stand out from its batch, which does not show that it is good.";
    std::erase_if(decision.defects, [](const Defect& defect) { return defect.heat < 1; });  // most parts have such
  }
  decision.reason += seen.matches;
  return decision;
}

}  // namespace andon::inspection
