#include <fmt/core.h>

#include <algorithm>

#include "line/anomaly_watch.hpp"
#include "line/drift_watch.hpp"
#include "line/history.hpp"
#include "line/sensor_watch.hpp"
#include "line/stream_scorer.hpp"

namespace andon::line {
namespace {

class LiveRowScorer final : public StreamScorer {
 public:
  LiveRowScorer(DetectorModel model, const LiveScorerOptions& options, EventLog& event_log, const Context& ctx)
      : StreamScorer(model.schema, model.kind == Kind::series, model.encoder.time_step(), options, event_log, ctx),
        model_(std::move(model)),
        options_(options) {
    if (options_.batch == 0) options_.batch = model_.batch_rows();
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
  void score_rows() override {
    while (!reader_.rows().empty()) score_batch();
    anomalies_.refresh();
  }

  void score_batch() {
    fill_batch(batch_, options_.batch);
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

  const DetectorModel model_;
  LiveScorerOptions options_;
  Table batch_;
  ModelState state_ = model_.start();
  AnomalyWatch anomalies_{model_, event_log_};
  SensorWatch sensors_{model_};
  DriftWatch drift_{std::clamp(10 * model_.correlation_rows, 200.0, 5000.0), model_.schema.columns};
  HistoryWriter history_{reader_.schema()};
};

}  // namespace

std::unique_ptr<LiveScorer> live_scorer_for(DetectorModel model, const LiveScorerOptions& options, EventLog& event_log,
                                            const Context& ctx) {
  return std::make_unique<LiveRowScorer>(std::move(model), options, event_log, ctx);
}

}  // namespace andon::line
