#include <fmt/core.h>

#include "line/drift_watch.hpp"
#include "line/event_signature.hpp"
#include "line/live_scorer.hpp"
#include "tasks/images/heat.hpp"
#include "tasks/images/photo_file.hpp"

namespace andon::line {
namespace {

constexpr double kDriftImages = 50;
constexpr double kClearMargin = 1;  // over the threshold: ten times as rare

/// A message's topic is an image's id, and its text the path.
class LiveImageScorer final : public LiveScorer {
 public:
  LiveImageScorer(ImageModel model, const StateStore* state_store, EventLog& event_log, const Context& ctx)
      : model_(std::move(model)),
        state_store_(state_store),
        event_log_(event_log),
        ctx_{.seed = ctx.seed, .threads = ctx.threads} {}

  void take(const Message& message) override {
    has_taken_ = true;
    event_log_.close("silence", event_log_.last());
    const PhotoFile read = read_photo(message.text);
    const Mark mark{event_log_.tally.rows, event_log_.tally.rows + 1};
    if (!read.photo) {
      event_log_.malformed(std::string(message.topic), read.fault + '.', true);
      event_log_.score(message.topic, NAN, true, "unreadable: " + read.fault, mark);
      return;
    }
    const Inspection seen = model_.inspect(*read.photo, ctx_);
    const double threshold = threshold_for(model_.false_alarm_rate);
    const bool alarm = !(seen.score < threshold);
    const bool clear = seen.score >= threshold + kClearMargin;
    event_log_.score(message.topic, seen.score, alarm, alarm ? seen.cause : "", mark);
    if (alarm && !std::isnan(seen.score)) raise(message, read, seen, clear);
    if (!clear) drift_.add(seen.score, {}, event_log_);
  }

  bool settle(Progress /*progress*/) override { return std::exchange(has_taken_, false); }
  double usual_step() const override { return 0; }
  void interrupt() override {}
  void store(const std::string& /*asset*/) override {}
  void save(Writer out) const override { drift_.save(out.child("drift")); }
  void load(const Reader& in, bool same_fit) override {
    if (same_fit) drift_.load(in.child("drift"));
  }

 private:
  void raise(const Message& message, const PhotoFile& read, const Inspection& seen, bool clear) {
    const PhotoFormat format = read.photo->format();
    const ImageFinding finding{std::string(seen.cause), format,
                               defects_in(softened(seen.heat), format.width, format.height)};
    Json defects = Json::array();
    for (const auto& [box, heat] : finding.defects) defects.push_back({box.x, box.y, box.width, box.height});
    const std::string name = model_.lessons.recognise(seen.pattern);
    const std::string words = finding_in_words(finding);
    EventSignature signature;
    signature.add(seen.pattern, seen.score);

    StoredEvent& event = event_log_.open(std::string(kAnomaly), event_log_.last(), read.sha256);
    event.body.update({{"text", fmt::format("{}: {}", message.topic, words.empty() ? seen.cause : words)},
                       {"name", name.empty() ? Json() : Json(name)},
                       {"cause", seen.cause},
                       {"peak_score", std::round(1e4 * seen.score) / 1e4},
                       {"beyond_chance", clear},
                       {"item", message.topic},
                       {"size", {format.width, format.height}},
                       {"defects", defects}});
    event.evidence = signature.serialised();
    if (state_store_ != nullptr) {  // cameras clear their folders, and an answer needs the image
      std::error_code ignored;
      std::filesystem::copy_file(message.text, state_store_->image_file(event.id()),
                                 std::filesystem::copy_options::overwrite_existing, ignored);
    }
    event_log_.announce(event);
    event_log_.close(std::string(kAnomaly), event_log_.last());
  }

  const ImageModel model_;
  const StateStore* state_store_;
  EventLog& event_log_;
  Context ctx_;
  bool has_taken_ = false;
  DriftWatch drift_{kDriftImages, {}};
};

}  // namespace

std::unique_ptr<LiveScorer> live_scorer_for(ImageModel model, const LiveScorerOptions& options, EventLog& event_log,
                                            const Context& ctx) {
  return std::make_unique<LiveImageScorer>(std::move(model), options.state_store, event_log, ctx);
}

}  // namespace andon::line
