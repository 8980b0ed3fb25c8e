#include "core/parsing.hpp"
#include "core/text.hpp"
#include "line/anomaly_watch.hpp"
#include "line/stream_scorer.hpp"
#include "report/output_json.hpp"
#include "report/verdict.hpp"
#include "report/words.hpp"

namespace andon::line {
namespace {

constexpr std::string_view kUnjudged = "unjudged/";

/// Gives the words in a row's first table, such as "predicted result: nok".
std::string finding_in(const Output& output) {
  std::string finding;
  for (const OutputColumn& column : output.tables.at(0).columns) {
    if (column.type != OutputColumn::Type::text) continue;
    finding += (finding.empty() ? "" : ", ") + replaced(column.name, "_", " ") + ": " + column.text(0);
  }
  return report::capitalised(finding);
}

/// Watches with any model of rows, through its Session. What the session finds is an anomaly, and whatever keeps its
/// verdict from being clear is an event too.
class LiveSessionScorer final : public StreamScorer {
 public:
  LiveSessionScorer(ModelPtr model, const LiveScorerOptions& options, EventLog& event_log, const Context& ctx)
      : StreamScorer(model->inputs(), model->kind() == Kind::series, model->time_step(), options, event_log, ctx),
        model_(std::move(model)) {
    scoring_.on_warning = {};  // the events say it once, where warnings would for every row
  }

  void interrupt() override { event_log_.close(std::string(kAnomaly), event_log_.last()); }
  void store(const std::string& /*asset*/) override {}

  void save(Writer out) const override {
    reader_.save(out.child("reader"));
    session_->save(out.child("session"));
  }

  void load(const Reader& in, bool same_fit) override {
    if (in.has("reader")) reader_.load(in.child("reader"));
    if (same_fit) session_->load(in.child("session"));
  }

 private:
  /// Rows go in one by one, so that no event depends on how they arrived. A session without a record of each row, as
  /// that of a forecast is, concludes only after the last.
  void score_rows() override {
    Table row{.schema = reader_.schema()};
    for (; !reader_.rows().empty(); reader_.rows().pop_front()) {
      fill_batch(row, 1);
      const data::StreamRow& read = reader_.rows().front();
      row.ids.assign(read.id.empty() ? 0 : 1, read.id);
      Output output;
      session_->push(row, output, scoring_);
      const Mark mark = mark_of({event_log_.tally.rows, read.number, row.times.empty() ? NAN : read.time}, row.schema);
      if (output.tables.empty() && reader_.rows().size() > 1) {
        event_log_.count(NAN, false, mark);
      } else {
        conclude(output, mark, row.id(0));
      }
    }
  }

  void conclude(Output& output, const Mark& mark, const std::string& item) {
    ScoreResult result;
    try {
      session_->conclude(result, output, scoring_);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::bad_data) throw;
      result.verdict.doubts = {error.what()};
    }
    for (const OutputTable& table : output.tables) {
      const std::string_view type = std::string_view(table.name).substr(0, table.name.find_last_not_of('s') + 1);
      for (std::size_t i = 0; i < table.size; ++i) event_log_.print(type, line_json(table, i));
    }
    const Verdict& verdict = result.verdict;
    const OutputTable* scores = output.find("scores");
    const double score = scores != nullptr ? scores->find("score")->values[0] : NAN;
    const bool is_series = model_->kind() == Kind::series;
    const std::string finding = verdict.found ? finding_in(output) : "";
    const StoredEvent* open = event_log_.find(std::string(kAnomaly));
    if (open != nullptr && verdict.unjudged == 0 && open->body["text"] != finding) interrupt();
    if (verdict.all_checked()) event_log_.close(std::string(kUnjudged), event_log_.last());
    event_log_.count(static_cast<float>(score), verdict.found, mark);

    if (!verdict.all_checked() && event_log_.find(std::string(kUnjudged)) == nullptr) {
      StoredEvent& event = event_log_.open(std::string(kUnjudged), mark);
      event.body["text"] = unchecked(verdict, model_->inputs(), model_->kind());
      event_log_.announce(event);
    }
    if (verdict.found) raise(finding, mark, item, scores);
    if (!is_series) interrupt();
  }

  /// Opens the event, or adds the row to it.
  void raise(const std::string& finding, const Mark& mark, const std::string& item, const OutputTable* scores) {
    StoredEvent* event = event_log_.find(std::string(kAnomaly));
    const bool is_new = event == nullptr;
    if (is_new) {
      event = &event_log_.open(std::string(kAnomaly), mark, item);
      event->body.update({{"text", finding},
                          {"name", nullptr},
                          {"cause", nullptr},
                          {"peak", nullptr},
                          {"peak_score", nullptr},
                          {"rows", 0},
                          {"alarms", 0},
                          {"beyond_chance", true},
                          {"sensors", Json::array()}});
      if (model_->kind() != Kind::series) event->body["item"] = item;
    }
    Json& body = event->body;
    event->last = mark.position;
    body.update({{"rows", event->last - event->first + 1}, {"alarms", count_at(body, "/alarms") + 1}});
    const Json score = scores != nullptr ? cell_json(*scores->find("score"), 0) : Json();
    if (score.is_number() && (body["peak_score"].is_null() || score > body["peak_score"])) {
      body.update({{"peak_score", score},
                   {"peak", mark.time.empty() ? Json() : Json(mark.time)},
                   {"cause", cell_json(*scores->find("cause"), 0)}});
    }
    if (is_new) event_log_.announce(*event);
  }

  ModelPtr model_;
  std::unique_ptr<Session> session_ = model_->start();
};

}  // namespace

std::unique_ptr<LiveScorer> live_scorer_for(ModelPtr model, const LiveScorerOptions& options, EventLog& event_log,
                                            const Context& ctx) {
  return std::make_unique<LiveSessionScorer>(std::move(model), options, event_log, ctx);
}

}  // namespace andon::line
