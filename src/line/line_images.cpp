// A detector of images on a line.
#include <fmt/core.h>

#include "core/file.hpp"
#include "line/drift_watch.hpp"
#include "line/event_signature.hpp"
#include "line/line_model.hpp"
#include "line/station.hpp"
#include "tasks/images/task.hpp"

namespace andon::line {
namespace {

constexpr double kDriftImages = 50;
constexpr std::size_t kTriedDismissals = 20;
constexpr double kClearMargin = 1;  // over the threshold: ten times as rare
constexpr const char* kOverwritten = "picture overwritten before it was read";
constexpr const char* kRepeated = "picture the same as the last";

/// A message's topic is an image's id. Its text is the path, or empty if the image was overwritten.
class ImageScorer final : public LiveScorer {
 public:
  ImageScorer(ImageModel model, const StateStore* state_store, EventLog& event_log, const Context& ctx)
      : model_(std::move(model)),
        state_store_(state_store),
        event_log_(event_log),
        ctx_{.seed = ctx.seed, .threads = ctx.threads} {}

  void take(const Message& message) override {
    has_taken_ = true;
    event_log_.close("silence", event_log_.last());
    PhotoFile read = message.text.empty() ? PhotoFile() : read_photo(message.text);
    JudgedImage judged = message.text.empty() ? JudgedImage{.fault = kOverwritten, .finding = {kOverwritten}}
                                              : judge_image(model_, read, ctx_);
    if (is_repeat(message, read) && !judged.alarm()) {
      judged.verdict = PartVerdict::needs_review;
      judged.finding.cause = judged.seen.trouble = kRepeated;
    }
    const float score = judged.seen.score;
    if (!judged.fault.empty()) event_log_.malformed(std::string(message.topic), judged.fault + '.', false);
    event_log_.print(score_table(findings_of(judged, std::string(message.topic))));
    event_log_.count(score, judged.alarm(), {event_log_.tally.rows, event_log_.tally.rows + 1});
    if (judged.is_of_part()) {
      close_troubles();
      const bool clear = judged.verdict == PartVerdict::anomalous && score >= model_.limits().reject + kClearMargin;
      if (judged.alarm()) raise(message, read, judged, clear);
      if (!clear) drift_.add(score, {}, event_log_);
    } else {
      raise_trouble(message, read, judged);
    }
    station_.add(message, std::move(read), judged);
  }

  bool settle(Progress /*progress*/) override { return std::exchange(has_taken_, false); }
  void store(const std::string& /*asset*/, bool /*is_catching_up*/) override { station_.store(); }
  void save(Writer out) const override {
    drift_.save(out.child("drift"));
    station_.save(out.child("parts"));
  }
  void load(const Reader& in, bool same_fit) override {
    if (same_fit) drift_.load(in.child("drift"));
    if (in.has("parts")) station_.load(in.child("parts"));
  }

 private:
  /// Two exposures are never equal, so the camera has frozen. But a file that was only touched comes once more too.
  bool is_repeat(const Message& message, const PhotoFile& read) {
    const bool is_same = read.photo && std::exchange(last_sha256_, read.sha256) == read.sha256;
    const bool has_same_name = std::exchange(last_item_, message.topic) == message.topic;
    return std::exchange(was_same_, is_same) ? is_same : is_same && !has_same_name;
  }

  /// Cameras clear their folders and reuse names, and an answer needs the very image that was judged.
  void keep_image(const PhotoFile& read, const StoredEvent& event) const {
    if (state_store_ != nullptr) store_file(state_store_->image_file(event.id()), read.bytes);
  }

  /// A covered lens spoils every frame, so one event for each cause lasts until a picture is sound again.
  void raise_trouble(const Message& message, const PhotoFile& read, const JudgedImage& judged) {
    const std::string& cause = judged.finding.cause;
    const std::string key = fmt::format("{}/{}", kPicture, cause.substr(0, cause.find(':')));
    // A dismissal is of the pictures so far, and must not keep the board green over later ones.
    if (const StoredEvent* open = event_log_.find(key);
        open != nullptr && state_store_ != nullptr && is_dismissed(*state_store_, open->id()))
      event_log_.close(key, event_log_.last());
    if (StoredEvent* open = event_log_.find(key)) {
      open->body["pictures"] = open->body["pictures"].get<std::size_t>() + 1;
      return;
    }
    StoredEvent& event = event_log_.open(key, event_log_.last());
    event.body.update({{"text", fmt::format("{} was not checked: {}", message.topic, cause)},
                       {"cause", cause},
                       {"item", message.topic},
                       {"pictures", 1}});
    if (judged.fault.empty()) keep_image(read, event);
    event_log_.announce(event);
  }

  void close_troubles() {
    std::vector<std::string> keys;
    for (const auto& [key, event] : event_log_.open_events()) {
      if (event.body["kind"] == kPicture) keys.push_back(key);
    }
    for (const std::string& key : keys) event_log_.close(key, event_log_.last());
  }

  void raise(const Message& message, const PhotoFile& read, const JudgedImage& judged, bool clear) {
    const Inspection& seen = judged.seen;
    const ImageFinding& finding = judged.finding;
    const std::string name = model_.lessons.recognise(seen.pattern);
    const std::string words = finding_in_words(finding);
    EventSignature signature;
    signature.add(seen.pattern, seen.score);

    StoredEvent& event = event_log_.open(std::string(kAnomaly), event_log_.last(), read.sha256);
    event.body.update({{"text", fmt::format("{}: {}", message.topic, words.empty() ? seen.cause : words)},
                       {"name", name.empty() ? Json() : Json(name)},
                       {"cause", seen.cause},
                       {"verdict", name_of(judged.verdict)},
                       {"peak_score", std::round(1e4 * seen.score) / 1e4},
                       {"beyond_chance", clear},
                       {"item", message.topic},
                       {"size", {finding.format.width, finding.format.height}},
                       {"defects", boxes_json(finding.defects)}});
    event.evidence = signature.serialised();
    keep_image(read, event);
    event_log_.announce(event);
    event_log_.close(std::string(kAnomaly), event_log_.last());
  }

  const ImageModel model_;
  const StateStore* state_store_;
  EventLog& event_log_;
  Context ctx_;
  bool has_taken_ = false;
  std::string last_item_;
  std::string last_sha256_;
  bool was_same_ = false;
  DriftWatch drift_{kDriftImages, {}};
  StationLog station_{state_store_, event_log_.asset(), model_.exposure};
};

class LineImages final : public LineModel {
 public:
  explicit LineImages(ModelPtr model)
      : LineModel(std::move(model), {.learns = true, .watches_folder = true, .kept_events = 1000}) {}

  std::unique_ptr<LiveScorer> live_scorer(const LiveScorerOptions& options, EventLog& event_log,
                                          const Context& ctx) const override {
    return std::make_unique<ImageScorer>(images(), options.state_store, event_log, ctx);
  }

  const DetectorModel& retrainable(const std::string& asset) const override {
    throw Error(ErrorCode::bad_usage, fmt::format("'{}' is watched by its images, and has no rows", asset),
                "Answer its events instead");
  }

  /// A station may review hundreds of good parts a day, and each version is a whole model.
  bool awaits_retraining(const StoredEvent& event) const override {
    return is_for_review(event) && event.answer == kFalseAlarm &&
           std::ranges::count(images().lessons.faults, event.id(), &KnownFault::event) == 0;
  }

  bool teach(const Asset& asset, const StoredEvent& event, bool /*same_fit*/) override {
    ImageModel model = images();
    model.lessons.forget(event.id());
    if (model.known)
      std::erase_if(model.known->confirmed, [&](const ConfirmedFault& fault) { return fault.event == event.id(); });
    const PhotoFile read = read_photo(asset.state_store.image_file(event.id()));
    const Inspection seen = read.photo ? model.inspect(*read.photo, asset.ctx) : Inspection{NAN};
    // An earlier model may have raised an anomaly for what this one knows to be no picture of the part.
    const bool is_of_part = std::isfinite(seen.score) && seen.trouble.empty();
    if (is_of_part && event.answer == kFault) {
      model.lessons.faults.push_back({event.id(), seen.pattern, event.name.empty() ? "confirmed fault" : event.name});
      if (model.known) model.known->confirmed.push_back({event.id(), seen.part()});
    } else if (is_of_part && model.verdict(seen) != PartVerdict::normal) {
      ImageModel wiser = model.taught(*read.photo, asset.ctx);
      if (!wiser.has_learnt_bad_part(model)) model = std::move(wiser);
    }
    model_ = ImageTaskModel::of(std::move(model));
    return is_of_part;
  }

  void check_lesson(const Asset& asset, const StoredEvent& event) const override {
    const std::optional<bool> alarm = alarms_on(asset, event);
    if (event.answer == kFault && alarm == false)
      asset.ctx.warn("The version in use has learnt this image as good. Restore one from before that.");
    if (event.answer != kFault && alarm == true)
      asset.ctx.warn(
          "The image still alarms. Either it is too like a known bad part to be learnt, or a detector of this model "
          "learns only by a new fit.");
  }

  CarriedOver carry_over(const Asset& asset, const Model& before) override {
    if (before.kind() != model_->kind()) return {};
    CarriedOver carried;
    for (const std::string_view answer : {kFalseAlarm, kFault}) {
      for (const StoredEvent& event : answered_anomalies(asset.state_store, asset.name, answer)) {
        if (!awaits_retraining(event)) ++(teach(asset, event, false) ? carried.kept : carried.lost);
      }
    }
    return carried;
  }

  PromotionTest test(const Asset& asset, const StoredEvent* pending) const override {
    PromotionTest trial;
    EventQuery query{.asset = asset.name, .answer = std::string(kFault)};
    for (const StoredEvent& event : events_given(pending, asset.state_store, query)) {
      if (const std::optional<bool> alarm = alarms_on(asset, event)) trial.faults.emplace_back(event.title(), *alarm);
    }
    query.answer = kFalseAlarm;
    query.most = kTriedDismissals;
    for (const StoredEvent& event : events_given(pending, asset.state_store, query)) {
      const std::optional<bool> alarm = alarms_on(asset, event);
      trial.healthy += alarm ? 1 : 0;
      trial.alarms += alarm == true ? 1 : 0;
    }
    return trial;
  }

 private:
  const ImageModel& images() const { return *fitted_in<ImageTaskModel>(*model_); }

  /// Gives nothing if the event's image is no longer kept.
  std::optional<bool> alarms_on(const Asset& asset, const StoredEvent& event) const {
    const PhotoFile read = read_photo(asset.state_store.image_file(event.id()));
    return read.photo ? std::optional(judge_image(images(), read, asset.ctx).alarm()) : std::nullopt;
  }
};

}  // namespace

std::unique_ptr<LineModel> line_images(const ModelPtr& model) {
  return fitted_in<ImageTaskModel>(*model) != nullptr ? std::make_unique<LineImages>(model) : nullptr;
}

}  // namespace andon::line
