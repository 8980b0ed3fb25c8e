#include <fmt/core.h>

#include <algorithm>

#include "data/live/live_reader.hpp"
#include "monitor/anomaly_watch.hpp"
#include "monitor/drift_watch.hpp"
#include "monitor/history.hpp"
#include "monitor/sensor_watch.hpp"
#include "monitor/station.hpp"

namespace andon::monitor {
namespace {

class RowStation final : public Station {
 public:
  RowStation(Model model, const StationOptions& options, Ledger& ledger, const Context& ctx)
      : model_(std::move(model)), options_(options), ledger_(ledger), ctx_(ctx) {
    if (options_.batch == 0) options_.batch = model_.batch_rows();
    batch_.values.resize(model_.schema.columns.size());
    scoring_.cancelled = {};  // a row that was read is scored
  }

  bool take(const Message& message) override {
    if (message.may_repeat) reader_.expect_old_rows();
    bool held_readings = false;
    try {
      held_readings = reader_.take(message.topic, message.text, message.arrival);
    } catch (const Error& error) {
      const bool is_header = dynamic_cast<const data::IncompleteHeader*>(&error) != nullptr;
      if (is_header && options_.needs_whole_header && !has_read_) throw error.in(message.place());
      ledger_.malformed(message.place(), error.what());
    }
    has_read_ |= held_readings;
    while (reader_.rows().size() >= options_.batch) score_batch();
    return held_readings;
  }

  void settle(double idle_seconds) override {
    reader_.rest(idle_seconds);
    while (!reader_.rows().empty()) score_batch();
    anomalies_.refresh();
    count_skipped();
  }

  double usual_step() const override {
    return model_.schema.time && model_.schema.time->clock != Clock::elapsed ? model_.encoder.time_step() : 0;
  }
  void interrupt() override { anomalies_.interrupt(); }
  void store(const std::string& asset) override { history_.store(*options_.home, asset); }

  void save(Writer out) const override {
    reader_.save(out.child("reader"));
    state_.save(out.child("model"));
    anomalies_.save(out.child("anomalies"));
    sensors_.save(out.child("sensors"));
    drift_.save(out.child("drift"));
  }

  void load(const Reader& in, bool same_fit) override {
    if (in.has("reader")) reader_.load(in.child("reader"));
    counted_ = reader_.counts();
    if (!same_fit) return;
    state_ = model_.load_state(in.child("model"));
    anomalies_.load(in.child("anomalies"));
    sensors_.load(in.child("sensors"));
    drift_.load(in.child("drift"));
  }

 private:
  void count_skipped() {
    const data::Sequencer::Counts& counts = reader_.counts();
    if (counts.late > 0 && counted_.late == 0)
      ctx_.warn("A row came after later ones, and was skipped. --lateness waits for such rows.");
    if (counts.clock_changes > counted_.clock_changes)
      ctx_.warn(
          "The source's clock seems to have been set back, and the watch follows it. If its rows are only out of "
          "order, give --lateness.");
    ledger_.tally.late += counts.late - counted_.late;
    ledger_.tally.repeated += counts.repeated - counted_.repeated;
    counted_ = counts;
  }

  /// A table has a time in every row, or in none.
  void fill_batch() {
    const std::deque<data::LiveRow>& rows = reader_.rows();
    const auto is_timed = [&](const data::LiveRow& row) { return model_.schema.time && !std::isnan(row.time); };
    const bool timed = is_timed(rows[0]);
    batch_.row_numbers.clear();
    batch_.times.clear();
    for (std::vector<double>& column : batch_.values) column.clear();
    for (const data::LiveRow& row : rows) {
      if (batch_.rows() == options_.batch || is_timed(row) != timed) break;
      batch_.row_numbers.push_back(row.number);
      if (timed) batch_.times.push_back(row.time);
      for (std::size_t j = 0; j < row.values.size(); ++j) batch_.values[j].push_back(row.values[j]);
    }
  }

  void score_batch() {
    fill_batch();
    const Judgement judgement = model_.score(batch_, 0, batch_.rows(), state_, scoring_);
    const Scores& scores = judgement.scores;
    for (std::size_t i = 0; i < batch_.rows(); ++i, reader_.rows().pop_front()) {
      const data::LiveRow& row = reader_.rows().front();
      const Moment moment{ledger_.tally.rows, row.number, batch_.times.empty() ? NAN : row.time};
      const bool still = model_.lessons.stands_still(batch_, i);
      std::string_view cause = model_.schema.columns[scores.cause[i]].name;
      if (!scores.judged(i)) cause = "no readings";
      ledger_.score(row.id.empty() ? std::to_string(row.number) : row.id, scores.score[i], scores.alarm[i] != 0,
                    still ? kDowntime : cause, mark_of(moment, model_.schema));
      if (options_.home != nullptr) history_.add(row, moment.position);
      anomalies_.add(moment, judgement, i, row);
      if (still) {
        sensors_.rest();
        continue;
      }
      sensors_.add(row.values, ledger_);
      if (!anomalies_.in_clear_fault()) drift_.add(judgement.untaught[i], judgement.shares.row(i), ledger_);
    }
  }

  const Model model_;
  StationOptions options_;
  Ledger& ledger_;
  const Context& ctx_;
  Context scoring_ = ctx_;
  data::LiveReader reader_{model_.schema, model_.kind == Kind::series, model_.encoder.time_step(), options_.lateness,
                           ctx_};
  data::Sequencer::Counts counted_;  // as far as the ledger has them
  bool has_read_ = false;
  Table batch_;
  ModelState state_ = model_.start();
  AnomalyWatch anomalies_{model_, ledger_};
  SensorWatch sensors_{model_};
  DriftWatch drift_{std::clamp(10 * model_.correlation_rows, 200.0, 5000.0), model_.schema.columns};
  HistoryWriter history_{reader_.schema()};
};

}  // namespace

std::unique_ptr<Station> station_for(Model model, const StationOptions& options, Ledger& ledger, const Context& ctx) {
  return std::make_unique<RowStation>(std::move(model), options, ledger, ctx);
}

}  // namespace andon::monitor
