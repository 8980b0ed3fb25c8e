#include "tasks/inspect/inspect.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <set>
#include <span>

#include "core/text.hpp"
#include "data/image_set.hpp"
#include "engine/detector_model.hpp"
#include "tasks/images/good_images.hpp"
#include "tasks/inspect/templates.hpp"
#include "tasks/inspect/trial.hpp"
#include "tasks/inspect/zero_shot.hpp"

namespace andon::inspection {
namespace {

namespace fs = std::filesystem;

// The images that `andon inspect` is given.

ImageSet list_scored(const std::string& path, const Context& ctx) {
  const std::optional<MvtecFolders> layout = mvtec_layout(path);
  return list_images(layout ? layout->test.value_or(path) : path, ctx);
}

/// Lists each file once. With several paths, an id starts with its folder's name, and with a number too if that is
/// taken.
ImageSet list_batch(std::span<const std::string> paths, const Context& ctx) {
  if (paths.size() == 1) return list_scored(paths[0], ctx);
  ImageSet batch{fmt::format("{} and {} more", paths[0], paths.size() - 1)};
  std::set<fs::path> seen;
  std::set<std::string> names;
  for (const std::string& path : paths) {
    ImageSet listed = list_scored(path, ctx);
    std::ranges::copy(listed.unread_files, std::back_inserter(batch.unread_files));
    const bool folder = fs::is_directory(path);
    const std::string name = folder ? fs::canonical(path).filename().string() + '/' : "";
    std::string prefix = name;
    for (int copy = 2; !names.insert(folder ? prefix : prefix + listed.files[0].id).second; ++copy)
      prefix = fmt::format("{}/{}", copy, name);
    for (ImageFile& file : listed.files) {
      std::error_code ignored;
      if (!seen.insert(fs::weakly_canonical(absolute(file.path).parent_path(), ignored) / file.path.filename()).second)
        continue;
      file.id = fs::path(prefix + file.id).relative_path();
      batch.files.push_back(std::move(file));
    }
  }
  return batch;
}

ImageSet list_good(const std::string& path, const Context& ctx) {
  const std::optional<MvtecFolders> layout = mvtec_layout(path);
  ImageSet set = list_images(layout ? layout->train : path, ctx);
  keep_good(set, ctx);
  return set;
}

constexpr std::size_t kShownViewSide = 440;
constexpr int kShownQuality = 75;

void require_sense(const Request& request) {
  const auto require = [](bool valid, const std::string& cause, const std::string& remedy) {
    if (!valid) throw Error(ErrorCode::bad_usage, cause, remedy);
  };
  const Settings& settings = request.settings;
  const std::string name_one = "Name a vision model with --llm, or with --llm-url and --llm-model";
  require(!trim(settings.part).empty() && settings.part.size() <= kMostPhraseBytes, "--class is empty, or too long",
          "Name the part in a few words, such as \"juice bottle\"");
  require(settings.task.size() <= kMostTaskBytes, fmt::format("--task has over {} bytes", kMostTaskBytes),
          "Say in a few sentences what counts as a defect");
  require(!request.is_unaided() || settings.uses(Feature::templates) || settings.uses(Feature::cascade),
          "Without the templates and the cascade, nothing is left to judge the images",
          name_one + "; or keep one of them");
  require(request.endpoints || request.rules.empty(), "--rules needs a vision model", name_one);
  const bool matches_pictures = request.is_unaided() && settings.uses(Feature::templates);
  for (const auto& [option, path] : {std::pair{"--examples", request.examples}, {"--candidates", request.candidates}}) {
    require(request.endpoints || matches_pictures || path.empty(),
            fmt::format("{} needs a vision model, if you give --normal or --without templates", option), name_one);
  }
  const auto& [bad, escape_rate, mask, least_defect] = request.pictures;
  require(request.needs_detectors() || !(bad || escape_rate || mask || least_defect),
          "--bad, --escape-rate, --mask and --least-defect are for detectors that learn from good images, and none are "
          "in use",
          "Give good images with --normal, and leave out --mode paper");
  const std::size_t needed = 2 * (settings.uses(Feature::reflection) ? settings.confirmations : 1);
  require(settings.most_calls >= needed,
          fmt::format("No part could pass: that takes {} calls, and --max-calls is {}", needed, settings.most_calls),
          "Raise it, or lower --confirmations");
  require_valid_rate(request.false_alarm_rate);
}

class Batch {
 public:
  Batch(Request request, const Context& ctx)
      : request_(std::move(request)), settings_(request_.settings), ctx_(recording_warnings(ctx, result_.warnings)) {}

  Result run() && {
    timed("read", [&] { read(); });
    if (vision_model_ && settings_.uses(Feature::trial)) timed("trial", [&] { hold_trial(); });
    if (request_.needs_detectors())
      timed("fit",
            [&] { result_.detectors = fit_detectors(*good_, bad_, request_.false_alarm_rate, request_.neural, ctx_); });
    if (request_.is_unaided()) timed("fit", [&] { study_batch(); });
    timed("detect", [&] { detect(); });
    if (vision_model_) consult();
    if (!vision_model_ && !rules_.empty()) hold_back_unchecked();
    result_.passes_by_limits = !vision_model_ && settings_.uses(Feature::cascade);
    finish();
    return std::move(result_);
  }

 private:
  const std::vector<ImageFile>& files() const { return result_.set.files; }
  double threshold() const { return threshold_for(request_.false_alarm_rate); }

  void timed(const char* name, const std::function<void()>& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    result_.seconds.emplace_back(name, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }

  /// All that can be refused comes before any long work.
  void read() {
    neural_module();
    result_.set = list_batch(request_.images, ctx_);
    leave_out_mask(request_.pictures, result_.set);
    result_.records.resize(files().size());
    if (!request_.rules.empty()) rules_ = read_rules(request_.rules);
    if (!request_.examples.empty()) examples_ = list_images(request_.examples, ctx_);
    if (!request_.normal.empty()) {
      ImageSet offered = list_good(request_.normal, ctx_);
      leave_out_mask(request_.pictures, offered);
      good_ = survey(offered, request_.pictures, ctx_);
      bad_ = survey_bad(request_.pictures, offered, *good_, ctx_);
      result_.sources.push_back(good_->source);
      if (bad_.source) result_.sources.push_back(*bad_.source);
      result_.exposure = good_->exposure;
    }
    if (!request_.endpoints) return;
    vision_model_.emplace(*request_.endpoints, request_.prompts, request_.token_cap, request_.answer_log);
    vision_model_->check(ctx_);
    if (settings_.uses(Feature::templates)) vision_model_->load_encoder(request_.neural, ctx_);
  }

  /// If the model fails, the batch goes on as if none had been named.
  void hold_trial() {
    const std::string failure = failure_in_trial(*vision_model_, ctx_);
    if (failure.empty()) return;
    ctx_.warn(fmt::format(
        "'{}' failed its trial on drawn parts, so Andon goes on without it. {} --without trial lets it judge all the "
        "same.",
        request_.endpoints->vision.model, failure));
    result_.failed_trial = true;
    result_.usage = vision_model_->usage();
    vision_model_.reset();
    request_.endpoints.reset();
    if (std::error_code ignored; !fs::exists(request_.candidates, ignored)) request_.candidates.clear();
  }

  /// Without a model, every rule is unknown.
  void hold_back_unchecked() {
    const std::vector<RuleAnswer> unknown{{.rule = rules_[0], .evidence = "The vision model failed its trial."}};
    for (Record& record : result_.records) record.decision = with_unknown_rules(std::move(record.decision), unknown);
  }

  void study_batch() {
    zero_shot_.emplace(request_, result_.set, examples_, ctx_);
    result_.unaided = true;
    result_.models = zero_shot_->models();
    result_.candidates = zero_shot_->candidates();
  }

  /// Says why the image cannot be judged. It is empty if it can.
  std::string detect(std::size_t index, const PhotoFile& read) {
    if (!read.photo) return read.fault;
    Record& record = result_.records[index];
    record.format = read.photo->format();
    if (zero_shot_ && !zero_shot_->has_seen(read)) return "It changed during the inspection";
    const ImageModel* detectors = result_.detectors ? &*result_.detectors : nullptr;
    if (zero_shot_) detectors = zero_shot_->detectors();
    if (detectors == nullptr) {
      if (zero_shot_) record.decision = zero_shot_->decide(read, nullptr);
      return "";
    }
    Inspection seen = zero_shot_ ? zero_shot_->compare(read, ctx_) : detectors->inspect(*read.photo, ctx_);
    if (!std::isfinite(seen.score)) return "Its score is not a number";
    const Picture heat = softened(seen.heat);
    if (request_.heat_maps)
      request_.heat_maps(derived_name(files()[index]) + ".png", heat_map_png(heat, record.format));
    if (!seen.trouble.empty()) {
      record.decision = {Outcome::needs_review, "detectors", seen.score, std::string(seen.trouble),
                         fmt::format("The part was not checked, since this is a {}.", seen.trouble)};
      return "";
    }
    const Outcome outcome = detectors->verdict(seen);
    Detection& detection =
        record.detection.emplace(seen.score,
                                 ImageFinding{std::string(seen.cause), record.format,
                                              defects_in(heat, record.format.width, record.format.height)},
                                 std::move(seen.heat), outcome);
    if (zero_shot_) {
      record.decision = zero_shot_->decide(read, &detection);
      return "";
    }
    if (const auto nearest = good_->most_like(*read.photo, files()[index].path))
      detection.nearest_good = good_->files[*nearest];
    if (!vision_model_ || settings_.uses(Feature::cascade))
      record.decision = by_detectors(detection, *detectors, settings_.uses(Feature::cascade));
    if (record.decision.outcome == Outcome::normal) detection.heat = {};  // most parts are good, and it is not shown
    return "";
  }

  void detect() {
    std::vector<std::string> hashes(files().size());
    faults_.resize(hashes.size());
    parallel_task(ctx_, "Looking at the images", hashes.size(), [&](std::size_t i) {
      const PhotoFile read = read_photo(files()[i].path);
      hashes[i] = read.sha256;
      faults_[i] = detect(i, read);
      if (!faults_[i].empty()) result_.records[i].decision = unjudged("unreadable: " + faults_[i], faults_[i] + '.');
    });
    warn_of_unreadable(result_.set, faults_, "Such a file has no score, and needs review", ctx_);
    result_.sources.push_back(source_of(result_.set, hashes));
    if (good_) unlabel_taught(result_.set, hashes, good_->hashes, "good", ctx_);
    unlabel_taught(result_.set, hashes, bad_.hashes, "known bad", ctx_);
  }

  void concurrently(std::string_view task, std::size_t count,
                    const std::function<void(std::size_t, const Context&)>& body) const {
    Context callers = ctx_;
    callers.threads = static_cast<int>(request_.concurrency);
    const Context quiet{.seed = ctx_.seed, .threads = 1, .cancelled = ctx_.cancelled};
    ctx_.progress(task, 0);
    parallel_task(callers, task, count, [&](std::size_t index) { body(index, quiet); });
  }

  bool is_open(std::size_t index) const {
    const Record& record = result_.records[index];
    const bool is_sound = faults_[index].empty() && (record.detection || !result_.detectors);
    return is_sound && record.decision.outcome == Outcome::needs_review;
  }

  void prepare(Kit& kit) {
    const auto folder = request_.store ? std::optional(folder_of(*request_.store, settings_.part)) : std::nullopt;
    if (settings_.uses(Feature::templates)) {
      std::string& file = result_.knowledge.candidates_file = request_.candidates;
      if (std::error_code ignored; !file.empty() && !std::filesystem::exists(file, ignored))
        ctx_.warn(fmt::format("There is no file {}, so the model writes its own candidates into it.", file));
      if (file.empty() && folder) file = *folder / candidates_name(settings_.task);
      result_.candidates = candidates_for(kit, file, ctx_);
      kit.templates = templates_for(kit, result_.candidates, ctx_);
    }
    if (good_ || !examples_.files.empty())
      result_.models["likeness"] = kit.likeness.emplace(request_.neural, ctx_).name();
    if (good_) learn_from(*good_, kit, folder, std::bind_front(&Batch::concurrently, this), result_.knowledge, ctx_);
    index_examples(examples_, kit, ctx_);
  }

  void consult() {
    result_.models = vision_model_->names();
    Kit kit{settings_, *vision_model_, result_.exposure};
    std::vector<std::size_t> asked;
    for (std::size_t i = 0; i < files().size(); ++i) {
      if (is_open(i) || (result_.records[i].decision.outcome == Outcome::normal && !rules_.empty())) asked.push_back(i);
    }
    if (std::ranges::any_of(asked, [&](std::size_t i) { return is_open(i); })) timed("prepare", [&] { prepare(kit); });
    timed("consult", [&] {
      concurrently("Asking the model", asked.size(), [&](std::size_t a, const Context& ctx) {
        result_.records[asked[a]].decision = decide(asked[a], kit, ctx);
        put_views_away(asked[a]);
      });
    });
    result_.usage = vision_model_->usage();
  }

  Decision decide(std::size_t index, const Kit& kit, const Context& ctx) {
    Record& record = result_.records[index];
    const Detection* detection = record.detection ? &*record.detection : nullptr;
    try {
      Subject subject(files()[index].path, kit);
      if (settings_.uses(Feature::heat_map)) subject.detection = detection;
      std::vector<RuleAnswer> answers;
      if (!rules_.empty()) {
        answers = check_rules(rules_, subject, kit, ctx);
        record.steps.push_back({"rules", {{"rules", rules_json(answers)}}});
        if (std::optional<Decision> broken = by_rules(answers, detection, threshold())) return std::move(*broken);
      }
      if (!is_open(index)) return with_unknown_rules(record.decision, answers);
      const AgentVerdict agent_verdict = judge(subject, kit, result_.knowledge.memory, record.steps, ctx);
      return with_unknown_rules(by_agent(agent_verdict, detection, settings_, threshold()), answers);
    } catch (const Error& error) {
      if (!is_of_one_image(error)) throw;
      return not_inspected(error.what(), detection);
    }
  }

  /// Writes them out, and keeps small copies for the worst images alone.
  void put_views_away(std::size_t index) {
    std::size_t number = 0;
    for (Step& step : result_.records[index].steps) {
      if (step.view.empty()) continue;
      if (request_.views) {
        const std::string name = fmt::format("{}/{}.jpg", derived_name(files()[index]), ++number);
        request_.views(name, step.view);
        step.said["file"] = name;
      }
      step.view = image_tools().jpeg(fitted(*image_tools().decode(step.view), kShownViewSide, {}), kShownQuality);
    }
    const std::scoped_lock lock(mutex_);
    const auto is_worse = [&](std::size_t a, std::size_t b) { return result_.is_worse(a, b); };
    shown_.insert(std::ranges::upper_bound(shown_, index, is_worse), index);
    if (shown_.size() <= kMostShown) return;
    for (Step& step : result_.records[shown_.back()].steps) std::string().swap(step.view);
    shown_.pop_back();
  }

  void warn_of_failures() const {
    std::vector<std::string> ids;
    const std::string* first = nullptr;
    for (std::size_t i = 0; i < files().size(); ++i) {
      const Decision& decision = result_.records[i].decision;
      if (!faults_[i].empty() || !decision.by.empty()) continue;
      ids.push_back(files()[i].id);
      if (first == nullptr) first = &decision.reason;
    }
    if (first == nullptr) return;
    ctx_.warn(
        fmt::format("The inspection of {} failed: {}. {} The same command tries them again, and pays for no "
                    "answer twice.",
                    counted(ids.size(), "image"), quoted_list(ids, 5), *first));
  }

  void finish() {
    warn_of_failures();
    Scores scores;
    Scores verdicts;
    std::vector<std::int8_t> labels;
    for (std::size_t i = 0; i < files().size(); ++i) {
      Decision& decision = result_.records[i].decision;
      if (!settings_.uses(Feature::box)) decision.defects.clear();
      if (!settings_.uses(Feature::score) && !decision.by.empty()) decision.score = hard_label(decision.outcome);
      scores.score.push_back(decision.score);
      scores.alarm.push_back(decision.outcome == Outcome::normal ? 0 : 1);
      verdicts.score.push_back(hard_label(decision.outcome));
      labels.push_back(files()[i].label);
    }
    if (std::ranges::count(labels, kUnlabelled) == std::ssize(labels)) return;
    verdicts.alarm = scores.alarm;
    result_.metrics = measure(scores, labels);
    result_.verdict_auroc = measure(verdicts, labels).auroc;
  }

  Request request_;
  const Settings& settings_;
  Result result_;
  Context ctx_;
  std::vector<std::string> rules_;
  ImageSet examples_;
  std::optional<GoodImages> good_;
  BadImages bad_;
  std::optional<VisionModelClient> vision_model_;
  std::optional<ZeroShot> zero_shot_;
  std::vector<std::string> faults_;  // by image; empty if it could be read
  std::mutex mutex_;
  std::vector<std::size_t> shown_;  // worst first
};

}  // namespace

std::size_t Result::count(Outcome outcome) const {
  return std::ranges::count(records, outcome, [](const Record& record) { return record.decision.outcome; });
}

PartTally Result::tally() const {
  PartTally tally;
  for (std::size_t i = 0; i < records.size(); ++i) tally.add(records[i].decision.outcome, set.files[i].label);
  return tally;
}

const ImageModel* Result::sole_judge() const { return detectors && passes_by_limits ? &*detectors : nullptr; }

bool Result::is_worse(std::size_t a, std::size_t b) const {
  const auto rank = [&](std::size_t index) {
    const Decision& decision = records[index].decision;
    return std::tuple(-hard_label(decision.outcome), std::isnan(decision.score) ? 1 : -decision.score, index);
  };
  return rank(a) < rank(b);
}

Result inspect(const Request& request, const Context& ctx) {
  require_sense(request);
  return Batch(request, ctx).run();
}

}  // namespace andon::inspection
