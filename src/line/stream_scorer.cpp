#include "line/stream_scorer.hpp"

namespace andon::line {

StreamScorer::StreamScorer(const Schema& schema, bool ordered, double time_step, const LiveScorerOptions& options,
                           EventLog& event_log, const Context& ctx)
    : event_log_(event_log),
      ctx_(ctx),
      reader_(schema,
              {options.source, options.read, ordered, time_step, options.lateness, options.is_file, options.topic,
               [this](const std::string& place, const std::string& cause, bool lost) {
                 event_log_.malformed(place, cause, lost);
               }},
              ctx),
      usual_seconds_(schema.time && schema.time->clock != Clock::elapsed ? time_step : 0) {
  scoring_.cancelled = {};
}

void StreamScorer::take(const Message& message) {
  if (message.starts_file) reader_.start_file(message.lacks_old_end);
  if (message.topic.empty()) {
    reader_.add_line(message.text, message.line, message.ended);
  } else {
    reader_.add_message(message.topic, message.text, message.arrival, message.retained);
  }
}

bool StreamScorer::settle(Progress progress) {
  reader_.read(progress, now());
  const data::RowStream::Counts counts = reader_.take_counts();
  if (counts.readings > 0) event_log_.close("silence", event_log_.last());
  score_rows();
  if (counts.clock_changes > 0)
    ctx_.warn(
        "The source's clock seems to have been set back, and the watch follows it. If its rows are only out of "
        "order, give --lateness.");
  event_log_.late(counts.late);
  event_log_.missing(counts.missing);
  event_log_.tally.repeated += counts.repeated;
  return counts.readings > 0;
}

void StreamScorer::fill_batch(Table& batch, std::size_t most) {
  const std::deque<data::StreamRow>& rows = reader_.rows();
  const auto is_timed = [&](const data::StreamRow& row) { return reader_.schema().time && !std::isnan(row.time); };
  const bool timed = is_timed(rows[0]);
  batch.row_numbers.clear();
  batch.times.clear();
  batch.values.resize(reader_.schema().columns.size());
  for (std::vector<double>& column : batch.values) column.clear();
  for (const data::StreamRow& row : rows) {
    if (batch.rows() == most || is_timed(row) != timed) break;
    batch.row_numbers.push_back(row.number);
    if (timed) batch.times.push_back(row.time);
    for (std::size_t j = 0; j < row.values.size(); ++j) batch.values[j].push_back(row.values[j]);
  }
}

}  // namespace andon::line
