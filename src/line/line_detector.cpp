// A detector of rows on a line.
#include <fmt/core.h>

#include <algorithm>

#include "agents/judge/experience_store.hpp"
#include "agents/measure.hpp"
#include "core/file.hpp"
#include "core/hash.hpp"
#include "engine/model_file.hpp"
#include "engine/trainer.hpp"
#include "line/anomaly_watch.hpp"
#include "line/case_watch.hpp"
#include "line/drift_watch.hpp"
#include "line/line_model.hpp"
#include "line/replay.hpp"
#include "line/sensor_watch.hpp"
#include "tasks/detect/session.hpp"
#include "tasks/detect/task.hpp"

namespace andon::line {
namespace {

/// Follows a DetectionSession row by row, so that no line or event depends on how the rows were batched.
class DetectorScorer final : public StreamScorer {
 public:
  DetectorScorer(const ModelPtr& model, const LiveScorerOptions& options, EventLog& event_log, const Context& ctx)
      : StreamScorer(model, options, event_log, ctx),
        batch_rows_(options.batch > 0 ? options.batch : detector_.batch_rows()),
        state_store_(options.state_store) {}

  void end_anomaly() override { anomalies_.interrupt(); }
  void interrupt() override {
    cases_.interrupt();
    anomalies_.interrupt();
    detection_.findings().interrupt();
    forget_findings();
  }
  void follow_answers() override { cases_.follow_answers(); }
  void store(const std::string& asset, bool is_catching_up) override {
    history_.store(*state_store_, asset);
    cases_.store(is_catching_up);
  }

  void save(Writer out) const override {
    StreamScorer::save(out);
    anomalies_.save(out);
    cases_.save(out);
    sensors_.save(out.child("sensors"));
    drift_.save(out.child("drift"));
  }

  void load(const Reader& in, bool same_fit) override {
    StreamScorer::load(in, same_fit);
    if (!same_fit) return;
    anomalies_.load(in);
    cases_.load(in);
    sensors_.load(in.child("sensors"));
    drift_.load(in.child("drift"));
  }

 private:
  void score_rows() override {
    const Table& rows = next_batch(std::min(batch_rows_, detector_.batch_rows()));
    detection_.findings().continue_at(event_log_.tally.rows);
    detection_.judge(rows, 0, rows.rows(), scoring_, {}, [&](const JudgedRow& row) { follow(rows, row); });
    forget_findings();
    if (reader_.rows().empty()) anomalies_.refresh();
  }

  /// `rows` are one batch of the session, so the row has the same place in both.
  void follow(const Table& rows, const JudgedRow& row) {
    const Scores& scores = row.batch.scores;
    const std::size_t i = row.index;
    const std::string id = rows.id(i);
    event_log_.score(id, scores.score[i], scores.alarm[i] != 0, cause_name(scores, i, detector_.schema),
                     mark_of(row.moment, detector_.schema));
    event_log_.expected_values(row, detector_.schema);
    if (state_store_ != nullptr) history_.add(reader_.rows().front(), row.moment.position);
    reader_.rows().pop_front();
    anomalies_.add(row, id);
    cases_.add(row);
    const Rest rest =
        detector_.kind != Kind::series && detector_.is_downtime(rows, i) ? Rest::downtime : row.batch.rest(i);
    sensors_.add(row.readings, rest, event_log_);
    if (rest != Rest::none) return;
    sensors_.check_inputs(row.readings, row.moment.time, event_log_);
    if (!anomalies_.in_clear_fault()) drift_.add(row.batch.untaught[i], row.batch.shares.row(i), event_log_);
  }

  /// Names a sensor that is leaving its expected value by itself. The name is empty if there is none.
  std::string drifting_sensor(std::span<const Share> blame) const {
    constexpr double kLoneShare = 0.6;
    const CaseTracker* tracker = detection_.findings().cases();
    if (tracker == nullptr) return "";
    const std::vector<ColumnSpec>& columns = detector_.schema.columns;
    for (const Case& record : tracker->open_cases()) {
      if (record.kind == CaseKind::fault) return columns[record.sensors.front()].name;
    }
    if (!blame.empty() && blame.front().share >= kLoneShare) return columns[blame.front().column].name;
    const std::vector<SensorDrift> drifts = tracker->drifts();
    return drifts.empty() ? "" : columns[std::ranges::max(drifts, {}, &SensorDrift::shift).column].name;
  }

  /// The log has told of these as they grew.
  void forget_findings() {
    detection_.findings().take_events();
    detection_.findings().take_cases();
  }

  const DetectorModel& detector_ = *fitted_in<DetectionModel>(*model_);
  DetectionSession& detection_ = dynamic_cast<DetectionSession&>(*session_);
  std::size_t batch_rows_;
  const StateStore* state_store_;
  AnomalyWatch anomalies_{detector_, detection_.findings(), event_log_};
  CaseWatch cases_{detector_, detection_.findings(), event_log_, state_store_};
  SensorWatch sensors_{detector_};
  DriftWatch drift_{std::clamp(10 * detector_.correlation_rows, 200.0, 5000.0), detector_.schema.columns,
                    [this](std::span<const Share> blame) { return drifting_sensor(blame); }};
  HistoryWriter history_{reader_.schema()};
};

class LineDetector final : public LineModel {
 public:
  explicit LineDetector(const ModelPtr& model)
      : LineModel(model, {.learns = true, .retrains = true, .has_cases = model->kind() == Kind::series}) {}

  std::unique_ptr<LiveScorer> live_scorer(const LiveScorerOptions& options, EventLog& event_log,
                                          const Context& ctx) const override {
    return std::make_unique<DetectorScorer>(model_, options, event_log, ctx);
  }

  const DetectorModel& retrainable(const std::string& /*asset*/) const override { return detector(); }

  std::string rows_of(const Asset& asset, const StoredEvent& event) const override {
    return packed_rows_of(event, history_of(asset));
  }

  bool teach(const Asset& asset, const StoredEvent& event, bool same_fit) override {
    DetectorModel taught = detector();
    const bool is_taught =
        line::teach(asset.state_store, event, same_fit, same_fit ? KeptRows() : history_of(asset), taught, asset.ctx);
    model_ = DetectionModel::of(std::move(taught));
    return is_taught;
  }

  void check_lesson(const Asset& asset, const StoredEvent& event) const override {
    if (event.answer == kFault && !event_rows(asset.state_store, event, history_of(asset)))
      asset.ctx.warn("This event's rows are no longer kept, so later versions cannot be tried on it.");
  }

  CarriedOver carry_over(const Asset& asset, const Model& before) override {
    const DetectorModel* earlier = fitted_in<DetectionModel>(before);
    if (earlier == nullptr) return {};
    DetectorModel after = detector();
    const KeptRows history = AssetHistory(asset.state_store, asset.name, after.schema).history;
    const CarriedOver carried = line::carry_over(asset.state_store, asset.name, *earlier, after, history,
                                                 replay(after, history.table, asset.ctx), asset.ctx);
    model_ = DetectionModel::of(std::move(after));
    return carried;
  }

  void follow_store(const Asset& asset, std::size_t fitted) override {
    DetectorModel taught = detector();
    teach_stored_answers(asset.state_store, asset.name, fitted, taught);
    model_ = DetectionModel::of(std::move(taught));
  }

  PromotionTest test(const Asset& asset, const StoredEvent* pending) const override {
    const AssetHistory kept(asset.state_store, asset.name, detector().schema, pending);
    return try_model(kept, detector(), replay(detector(), kept.history.table, asset.ctx).scores.alarm, asset.ctx);
  }

  std::string missed_case(const Asset& asset) const override {
    std::vector<StoredCase> cases = find_cases(asset.state_store, {.asset = asset.name, .since = SIZE_MAX / 2});
    std::erase_if(cases, [](const StoredCase& own) { return own.extent.kind != CaseKind::fault || !own.may_go_on(); });
    if (cases.empty()) return "";
    const KeptRows history = AssetHistory(asset.state_store, asset.name, detector().schema).history;
    const std::vector<Case> raised = replay_cases(detector(), history.table, asset.ctx).cases;
    const auto missed =
        std::ranges::find_if(cases, [&](const StoredCase& own) { return !is_raised(own, history, raised); });
    return missed == cases.end() ? "" : missed->id();
  }

  void record_outcomes(const Asset& asset, const std::filesystem::path& folder) const override;

 private:
  const DetectorModel& detector() const { return *fitted_in<DetectionModel>(*model_); }
  KeptRows history_of(const Asset& asset) const {
    return load_history(asset.state_store, asset.name, detector().schema);
  }
};

/// It does nothing until the asset has both confirmed faults and healthy rows.
void LineDetector::record_outcomes(const Asset& asset, const std::filesystem::path& folder) const try {
  const DetectorModel& model = detector();
  const Context& ctx = asset.ctx;
  AssetHistory asset_history(asset.state_store, asset.name, model.schema);
  std::erase_if(asset_history.faults,
                [](const AssetHistory::Fault& fault) { return !fault.sensor.empty(); });  // no plan finds those
  const Table& table = asset_history.history.table;
  std::vector<std::size_t> healthy;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (asset_history.healthy[row]) healthy.push_back(row);
  }
  if (asset_history.faults.empty() || healthy.size() < kLeastHealthyRows) return;

  Matrix scores = select_rows(replay(model, table, ctx).members, healthy);
  std::vector<std::int8_t> labels(healthy.size(), 0);
  for (const AssetHistory::Fault& fault : asset_history.faults) {
    const Matrix own = replay(model, fault.rows.table, ctx).members;
    scores.append(MatrixView(own).slice(fault.begin, own.rows()));
    labels.resize(scores.rows(), 1);
  }

  const std::string digest = sha256(asset.state_store.folder().string() + '\n' + asset.name).substr(0, 16);
  Experience outcome{.name = "line-" + digest,
                     .group = "line-" + digest,
                     .inputs = digest,
                     .false_alarm_rate = model.false_alarm_rate};
  Brief& brief = outcome.brief;
  brief.profile = infer_kind(table, healthy, model.kind);
  brief.profile.task_type = kOneClass;
  brief.profile.rows = healthy.size();
  measure_columns(brief.profile, table.select(healthy), {.threads = ctx.threads});
  brief.profile.figures = figures_of(brief.profile);
  brief.fitting = {static_cast<double>(healthy.size()), static_cast<double>(table.values.size())};
  brief.scored_rows = static_cast<double>(table.rows());
  brief.budget_seconds = 60;
  brief.candidates = 0;
  brief.shortlist = model.members.size();
  const Scores every_row{std::vector<float>(labels.size()), std::vector<std::uint8_t>(labels.size())};
  const std::vector<Metrics> reached = measure_members(every_row, scores, labels, model.false_alarm_rate);
  for (std::size_t m = 0; m < reached.size(); ++m) {
    const Plan& plan = model.members[m].plan;
    if (reached[m].auroc && !outcome.has(plan)) outcome.records.push_back(record_of(plan, reached[m], brief));
  }
  if (!outcome.records.empty())
    replace_file(folder / (outcome.name + std::string(kExperienceEnding)), serialise(outcome));
} catch (const Error& error) {
  asset.ctx.warn(fmt::format("This answer was not added to your experience. {}", error.what()));
}

}  // namespace

std::unique_ptr<LineModel> line_detector(const ModelPtr& model) {
  const DetectorModel* detector = fitted_in<DetectionModel>(*model);
  return detector != nullptr && !detector->nodes ? std::make_unique<LineDetector>(model) : nullptr;
}

}  // namespace andon::line
