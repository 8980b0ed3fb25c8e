// Watches a model whose session judges whole items, snapshots or cycles, and follows their cases itself.
#include <fmt/core.h>

#include "core/parsing.hpp"
#include "line/line_model.hpp"
#include "report/run_json.hpp"

namespace andon::line {
namespace {

/// Seconds without a row, or else so many rows' time.
constexpr double kBriefPause = 5;
constexpr double kLongPause = 60;
constexpr double kPauseSteps = 10;
constexpr std::string_view kUnjudgedKind = "unjudged/";

/// One event lasts while items alarm or the session's case is open, so that a fault is not told anew for each item.
class ItemEvents {
 public:
  explicit ItemEvents(EventLog& event_log) : event_log_(event_log) {}

  /// Concludes the one item in the output, if it has one.
  void add(Session& session, Output& output, const Context& ctx) {
    if (output.tables.empty()) return;
    ScoreResult result;
    session.conclude(result, output, ctx);
    const OutputTable& scores = output.tables.front();
    event_log_.print(scores);
    const std::string id = scores.names().text(0);
    const std::string text = fmt::format("{}: {}", id, scores.find("detail")->text(0));
    const auto score = static_cast<float>(scores.find("score")->values[0]);
    const bool alarm = scores.find("alarm")->values[0] != 0;
    const Mark mark{event_log_.tally.rows, static_cast<std::uint64_t>(scores.row.value().values[0])};
    const Verdict& verdict = result.verdict;
    if (verdict.unjudged == 0) event_log_.close(std::string(kUnjudgedKind), event_log_.last());
    if (verdict.unjudged == 0 && !alarm && verdict.open_faults == 0) end();
    event_log_.count(score, alarm, mark);
    if (verdict.unjudged > 0) return add_unjudged(text);
    if (alarm) raise(scores, text, mark, verdict.found || verdict.stands_out);
  }

  /// One event names the first of those in a row, and counts them.
  void add_unjudged(const std::string& text) {
    event_log_.raise(std::string(kUnjudgedKind), text, text);
    Json& body = event_log_.find(std::string(kUnjudgedKind))->body;
    body["items"] = body.value("items", 0) + 1;
  }

  void end() { event_log_.close(std::string(kAnomaly), event_log_.last()); }

 private:
  /// It is announced again when it becomes certain, and when a worse item has another cause.
  void raise(const OutputTable& scores, const std::string& text, const Mark& mark, bool is_certain) {
    StoredEvent* event = event_log_.find(std::string(kAnomaly));
    bool is_news = event == nullptr;
    if (is_news) {
      event = &event_log_.open(std::string(kAnomaly), mark, text);
      event->body.update(
          {{"name", nullptr}, {"cause", nullptr}, {"peak_score", 0}, {"alarms", 0}, {"beyond_chance", false}});
    }
    Json& body = event->body;
    event->last = mark.position;
    body["alarms"] = count_at(body, "/alarms") + 1;
    if (const Json score = cell_json(*scores.find("score"), 0); score > body["peak_score"]) {
      const std::string cause = scores.find("cause")->text(0);
      is_news |= body["cause"] != cause;
      body.update({{"text", text}, {"cause", cause}, {"peak_score", score}, {"item", scores.names().text(0)}});
    }
    if (is_certain && body["beyond_chance"] == false) body["beyond_chance"] = is_news = true;
    if (is_news) event_log_.announce(*event);
  }

  EventLog& event_log_;
};

class CycleScorer final : public StreamScorer {
 public:
  using StreamScorer::StreamScorer;

  bool settle(Progress progress) override {
    const bool has_readings = StreamScorer::settle(progress);
    if (has_readings || progress == Progress::more) {
      heard_at_ = now();
      flushed_.reset();
    }
    const auto has_lasted = [&](double pause) {
      return now() - heard_at_ >= std::max(pause, kPauseSteps * usual_step());
    };
    if (progress != Progress::ended && !has_lasted(kBriefPause)) return has_readings;
    const Lull lull = progress == Progress::ended ? Lull::input_ended
                      : has_lasted(kLongPause)    ? Lull::long_pause
                                                  : Lull::brief_pause;
    if (std::exchange(flushed_, lull) == lull) return has_readings;
    Output output;
    session_->flush(lull, output, scoring_);
    events_.add(*session_, output, scoring_);
    return has_readings;
  }
  void end_anomaly() override { events_.end(); }

 private:
  /// Rows go in one by one, so that no event depends on how they arrived.
  void score_rows() override {
    Output output;
    session_->push(next_batch(1), output, scoring_);
    reader_.rows().pop_front();
    events_.add(*session_, output, scoring_);
  }

  ItemEvents events_{event_log_};
  double heard_at_ = now();
  std::optional<Lull> flushed_;  // since then
};

/// A message's topic is a file's id. Its text is the path, or empty if the file was overwritten.
class FileScorer final : public LiveScorer {
 public:
  FileScorer(ModelPtr model, ReadOptions read, EventLog& event_log, const Context& ctx)
      : model_(std::move(model)),
        read_(std::move(read)),
        event_log_(event_log),
        ctx_{.seed = ctx.seed, .threads = ctx.threads} {}

  void take(const Message& message) override {
    has_taken_ = true;
    event_log_.close("silence", event_log_.last());
    if (message.text.empty())
      return events_.add_unjudged(fmt::format("{} was overwritten or removed before it was read", message.topic));
    Output output;
    session_->push_file({.id = std::string(message.topic), .path = std::string(message.text), .read = read_}, output,
                        ctx_);
    events_.add(*session_, output, ctx_);
    if (last_arrival_ > 0)
      longest_gap_ = std::max(kGapMemory * longest_gap_, std::min(message.arrival - last_arrival_, kLongestGap));
    last_arrival_ = message.arrival;
  }

  bool settle(Progress /*progress*/) override { return std::exchange(has_taken_, false); }
  /// A logger may record once an hour, which is no silence.
  double usual_step() const override { return std::max(longest_gap_, kLeastGap) / kStepsInGap; }
  void end_anomaly() override { events_.end(); }
  void save(Writer out) const override {
    out.array("arrivals", std::array{last_arrival_, longest_gap_});
    session_->save(out);
  }
  void load(const Reader& in, bool same_fit) override {
    if (!in.has("arrivals")) return;
    const std::vector<double> arrivals = in.array<double>("arrivals", 2);
    last_arrival_ = arrivals[0];
    longest_gap_ = arrivals[1];
    if (same_fit) session_->load(in);
  }

 private:
  static constexpr double kLeastGap = 300;  // seconds
  static constexpr double kLongestGap = 86400;
  static constexpr double kGapMemory = 0.9;
  static constexpr double kStepsInGap = 3;  // the watch waits for ten steps

  ModelPtr model_;
  std::unique_ptr<Session> session_ = model_->start();
  ReadOptions read_;
  EventLog& event_log_;
  Context ctx_;
  ItemEvents events_{event_log_};
  bool has_taken_ = false;
  double last_arrival_ = 0;
  double longest_gap_ = 0;  // of late
};

class LineCurves final : public LineModel {
 public:
  explicit LineCurves(const ModelPtr& model) : LineModel(model, {.watches_folder = comes_in_files(model->kind())}) {}

  std::unique_ptr<LiveScorer> live_scorer(const LiveScorerOptions& options, EventLog& event_log,
                                          const Context& ctx) const override {
    if (abilities.watches_folder) return std::make_unique<FileScorer>(model_, options.read, event_log, ctx);
    return std::make_unique<CycleScorer>(model_, options, event_log, ctx);
  }
};

}  // namespace

std::unique_ptr<LineModel> line_curves(const ModelPtr& model) {
  return has_curves(model->kind()) ? std::make_unique<LineCurves>(model) : nullptr;
}

}  // namespace andon::line
