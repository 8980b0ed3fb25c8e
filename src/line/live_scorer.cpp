#include "line/live_scorer.hpp"

#include <fmt/core.h>

#include "core/parsing.hpp"
#include "core/text.hpp"
#include "report/run_json.hpp"
#include "report/verdict.hpp"
#include "report/words.hpp"

namespace andon::line {
namespace {

constexpr std::string_view kUnjudged = "unjudged/";
constexpr double kBacklogSeconds = 60;  // after a break, in which the source sends what it has kept

/// Gives the words in a row's first table, such as "predicted result: nok".
std::string finding_in(const Output& output) {
  std::string finding;
  for (const OutputColumn& column : output.tables.at(0).columns) {
    if (column.type != OutputColumn::Type::text) continue;
    finding += (finding.empty() ? "" : ", ") + replaced(column.name, "_", " ") + ": " + column.text(0);
  }
  return report::capitalised(finding);
}

class VerdictScorer final : public StreamScorer {
 public:
  VerdictScorer(ModelPtr model, const LiveScorerOptions& options, EventLog& event_log, const Context& ctx)
      : StreamScorer(std::move(model), options, event_log, ctx) {
    scoring_.on_warning = {};  // the events say it once, where warnings would for every row
  }

  void end_anomaly() override { event_log_.close(std::string(kAnomaly), event_log_.last()); }

 private:
  /// Rows go in one by one, so that no event depends on how they arrived. A session without a record of each row, as
  /// that of a forecast is, concludes only after the last.
  void score_rows() override {
    const Table& row = next_batch(1);
    Output output;
    session_->push(row, output, scoring_);
    reader_.rows().pop_front();
    const Mark mark =
        mark_of({event_log_.tally.rows, row.row_numbers[0], row.times.empty() ? NAN : row.times[0]}, row.schema);
    if (output.tables.empty() && !reader_.rows().empty()) {
      event_log_.count(NAN, false, mark);
    } else {
      conclude(output, mark, row.id(0));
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
    for (const OutputTable& table : output.tables) event_log_.print(table);
    const Verdict& verdict = result.verdict;
    const OutputTable* scores = output.find("scores");
    const double score = scores != nullptr ? scores->find("score")->values[0] : NAN;
    const bool is_series = model_->kind() == Kind::series;
    const std::string finding = verdict.found ? finding_in(output) : "";
    const StoredEvent* open = event_log_.find(std::string(kAnomaly));
    if (open != nullptr && verdict.unjudged == 0 && open->body["text"] != finding) end_anomaly();
    if (verdict.all_checked()) event_log_.close(std::string(kUnjudged), event_log_.last());
    event_log_.count(static_cast<float>(score), verdict.found, mark);

    if (!verdict.all_checked())
      event_log_.raise(std::string(kUnjudged), unchecked(verdict, model_->inputs(), model_->kind()));
    if (verdict.found) raise(finding, mark, item, scores);
    if (!is_series) end_anomaly();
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
};

}  // namespace

StreamScorer::StreamScorer(ModelPtr model, const LiveScorerOptions& options, EventLog& event_log, const Context& ctx)
    : model_(std::move(model)),
      event_log_(event_log),
      ctx_(ctx),
      reader_(model_->inputs(),
              {options.source, options.read, model_->kind() == Kind::series, model_->time_step(), options.lateness,
               options.is_file, options.topic,
               [this](const std::string& place, const std::string& cause, bool lost) {
                 event_log_.malformed(place, cause, lost ? 1 : 0);
               }},
              ctx) {
  scoring_.cancelled = {};
}

double StreamScorer::usual_step() const {
  const std::optional<TimeSpec>& time = model_->inputs().time;
  return time && time->clock != Clock::elapsed ? model_->time_step() : 0;
}

void StreamScorer::save(Writer out) const {
  reader_.save(out.child("reader"));
  session_->save(out);
}

void StreamScorer::load(const Reader& in, bool same_fit) {
  if (in.has("reader")) reader_.load(in.child("reader"));
  if (same_fit) session_->load(in);
}

void StreamScorer::take(const Message& message) {
  if (message.lost > 0)
    return event_log_.malformed(std::string(message.topic), std::string(message.text), message.lost);
  if (message.follows_break) note_break(message.is_kept);
  if (message.follows_break && message.topic.empty()) return;
  if (message.lacks_old_end && message.starts_file) missing_cause_ = MissingCause::old_file;
  if (message.starts_file) reader_.start_file(message.lacks_old_end);
  if (message.topic.empty()) {
    reader_.add_line(message.text, message.line, message.ended);
  } else {
    reader_.add_message(message.topic, message.text, message.arrival, message.retained);
  }
}

/// The times of a series show whether rows are missing. A broker whose queue was full has dropped those that follow
/// the kept ones.
void StreamScorer::note_break(bool is_kept) {
  if (model_->kind() == Kind::series && usual_step() > 0) {
    missing_cause_ = is_kept ? MissingCause::partly_kept : MissingCause::not_kept;
    reader_.count_missing_rows(now() + kBacklogSeconds);
  } else if (!is_kept && event_log_.tally.rows > 0) {
    event_log_.gap(1, "The source has kept nothing of the time that Andon was away from it.");
  }
}

void StreamScorer::tell_of_missing(std::size_t count) {
  const std::string rows = counted(count, "row");
  if (missing_cause_ == MissingCause::old_file) {
    event_log_.missing(count, fmt::format("The log was replaced while it was not watched, and about {} between the two "
                                          "files cannot be found. `andon score` can check the old file.",
                                          rows));
  } else if (missing_cause_ == MissingCause::partly_kept) {
    event_log_.missing(count, fmt::format("About {} never came, though the source keeps rows while Andon is away. "
                                          "It may have been down, or had no room for them.",
                                          rows));
  } else {
    event_log_.gap(
        count, fmt::format("About {} never came while Andon was away from the source, which has not kept them.", rows));
  }
}

bool StreamScorer::settle(Progress progress) {
  reader_.read(progress, now());
  const data::RowStream::Counts counts = reader_.take_counts();
  if (counts.readings > 0) event_log_.close("silence", event_log_.last());
  while (!reader_.rows().empty()) score_rows();
  if (counts.clock_changes > 0)
    ctx_.warn(
        "The source's clock seems to have been set back, and the watch follows it. If its rows are only out of "
        "order, give --lateness.");
  event_log_.late(counts.late);
  if (counts.missing > 0) tell_of_missing(counts.missing);
  event_log_.tally.repeated += counts.repeated;
  return counts.readings > 0;
}

const Table& StreamScorer::next_batch(std::size_t most) {
  const Schema& schema = reader_.schema();
  const auto is_timed = [&](const data::StreamRow& row) { return schema.time && !std::isnan(row.time); };
  const bool timed = is_timed(reader_.rows().front());
  batch_.row_numbers.clear();
  batch_.times.clear();
  batch_.ids.clear();
  batch_.values.resize(schema.columns.size());
  for (std::size_t j = 0; j < schema.columns.size(); ++j) {
    batch_.values[j].clear();
    // The reader adds each new category to its own schema.
    if (batch_.schema.columns[j].levels.size() != schema.columns[j].levels.size())
      batch_.schema.columns[j] = schema.columns[j];
  }
  for (const data::StreamRow& row : reader_.rows()) {
    if (batch_.rows() == most || is_timed(row) != timed) break;
    batch_.row_numbers.push_back(row.number);
    batch_.ids.push_back(row.id);
    if (timed) batch_.times.push_back(row.time);
    for (std::size_t j = 0; j < row.values.size(); ++j) batch_.values[j].push_back(row.values[j]);
  }
  return batch_;
}

std::unique_ptr<LiveScorer> verdict_scorer(ModelPtr model, const LiveScorerOptions& options, EventLog& event_log,
                                           const Context& ctx) {
  return std::make_unique<VerdictScorer>(std::move(model), options, event_log, ctx);
}

}  // namespace andon::line
