#include <fmt/core.h>

#include <algorithm>

#include "data/stream/row_stream.hpp"
#include "line/anomaly_watch.hpp"
#include "line/drift_watch.hpp"
#include "line/history.hpp"
#include "line/live_scorer.hpp"
#include "line/sensor_watch.hpp"

namespace andon::line {
namespace {

class LiveRowScorer final : public LiveScorer {
 public:
  LiveRowScorer(Model model, const LiveScorerOptions& options, EventLog& event_log, const Context& ctx)
      : model_(std::move(model)), options_(options), event_log_(event_log), ctx_(ctx) {
    if (options_.batch == 0) options_.batch = model_.batch_rows();
    batch_.values.resize(model_.schema.columns.size());
    scoring_.cancelled = {};  // a row that was read is scored
  }

  void take(const Message& message) override {
    if (message.starts_file) reader_.start_file(message.lacks_old_end);
    if (message.topic.empty()) {
      reader_.add_line(message.text, message.line, message.ended);
    } else {
      reader_.add_message(message.topic, message.text, message.arrival, message.retained);
    }
  }

  bool settle(Progress progress) override {
    reader_.read(progress, now());
    const data::RowStream::Counts counts = reader_.take_counts();
    if (counts.readings > 0) event_log_.close("silence", event_log_.last());
    while (!reader_.rows().empty()) score_batch();
    anomalies_.refresh();
    if (counts.clock_changes > 0)
      ctx_.warn(
          "The source's clock seems to have been set back, and the watch follows it. If its rows are only out of "
          "order, give --lateness.");
    event_log_.late(counts.late);
    event_log_.missing(counts.missing);
    event_log_.tally.repeated += counts.repeated;
    return counts.readings > 0;
  }

  bool is_holding() const override { return reader_.is_holding(); }
  void stop_holding() override { reader_.stop_holding(); }

  double usual_step() const override {
    return model_.schema.time && model_.schema.time->clock != Clock::elapsed ? model_.encoder.time_step() : 0;
  }
  void interrupt() override { anomalies_.interrupt(); }
  void store(const std::string& asset) override { history_.store(*options_.state_store, asset); }

  void save(Writer out) const override {
    reader_.save(out.child("reader"));
    state_.save(out.child("model"));
    anomalies_.save(out.child("anomalies"));
    sensors_.save(out.child("sensors"));
    drift_.save(out.child("drift"));
  }

  void load(const Reader& in, bool same_fit) override {
    if (in.has("reader")) reader_.load(in.child("reader"));
    if (!same_fit) return;
    state_ = model_.load_state(in.child("model"));
    anomalies_.load(in.child("anomalies"));
    sensors_.load(in.child("sensors"));
    drift_.load(in.child("drift"));
  }

 private:
  /// A table has a time in every row, or in none.
  void fill_batch() {
    const std::deque<data::StreamRow>& rows = reader_.rows();
    const auto is_timed = [&](const data::StreamRow& row) { return model_.schema.time && !std::isnan(row.time); };
    const bool timed = is_timed(rows[0]);
    batch_.row_numbers.clear();
    batch_.times.clear();
    for (std::vector<double>& column : batch_.values) column.clear();
    for (const data::StreamRow& row : rows) {
      if (batch_.rows() == options_.batch || is_timed(row) != timed) break;
      batch_.row_numbers.push_back(row.number);
      if (timed) batch_.times.push_back(row.time);
      for (std::size_t j = 0; j < row.values.size(); ++j) batch_.values[j].push_back(row.values[j]);
    }
  }

  void score_batch() {
    fill_batch();
    const ScoredRows scored_rows = model_.score(batch_, 0, batch_.rows(), state_, scoring_);
    const Scores& scores = scored_rows.scores;
    for (std::size_t i = 0; i < batch_.rows(); ++i, reader_.rows().pop_front()) {
      const data::StreamRow& row = reader_.rows().front();
      const Moment moment{event_log_.tally.rows, row.number, batch_.times.empty() ? NAN : row.time};
      const bool still = model_.lessons.stands_still(batch_, i);
      event_log_.score(row.id.empty() ? std::to_string(row.number) : row.id, scores.score[i], scores.alarm[i] != 0,
                       cause_name(scores, i, model_.schema), mark_of(moment, model_.schema));
      if (options_.state_store != nullptr) history_.add(row, moment.position);
      anomalies_.add(moment, scored_rows, i, row);
      if (still) {
        sensors_.rest();
        continue;
      }
      sensors_.add(row.values, event_log_);
      sensors_.check_inputs(row.values, moment.time, event_log_);
      if (!anomalies_.in_clear_fault()) drift_.add(scored_rows.untaught[i], scored_rows.shares.row(i), event_log_);
    }
  }

  const Model model_;
  LiveScorerOptions options_;
  EventLog& event_log_;
  const Context& ctx_;
  Context scoring_ = ctx_;
  data::RowStream reader_{model_.schema,
                          {options_.source, options_.read, model_.kind == Kind::series, model_.encoder.time_step(),
                           options_.lateness, options_.is_file, options_.topic,
                           [this](const std::string& place, const std::string& cause, bool lost) {
                             event_log_.malformed(place, cause, lost);
                           }},
                          ctx_};
  Table batch_;
  ModelState state_ = model_.start();
  AnomalyWatch anomalies_{model_, event_log_};
  SensorWatch sensors_{model_};
  DriftWatch drift_{std::clamp(10 * model_.correlation_rows, 200.0, 5000.0), model_.schema.columns};
  HistoryWriter history_{reader_.schema()};
};

}  // namespace

std::unique_ptr<LiveScorer> live_scorer_for(Model model, const LiveScorerOptions& options, EventLog& event_log,
                                            const Context& ctx) {
  return std::make_unique<LiveRowScorer>(std::move(model), options, event_log, ctx);
}

}  // namespace andon::line
