#include "tasks/detect/session.hpp"

#include <algorithm>

#include "tasks/detect/task.hpp"

namespace andon {

void DetectionSession::scan(const Table& rows, std::size_t begin, std::size_t end, const Context& ctx,
                            const BatchVisitor& on_batch) {
  for (std::size_t first = begin; first < end; first += model_.batch_rows()) {
    const std::size_t last = std::min(first + model_.batch_rows(), end);
    on_batch(first, score_ ? score_(rows, first, last, state_, ctx) : model_.score(rows, first, last, state_, ctx));
  }
}

void DetectionSession::judge(const Table& rows, std::size_t begin, std::size_t end, const Context& ctx,
                             const BatchVisitor& on_batch, const RowVisitor& on_row) {
  scan(rows, begin, end, ctx, [&](std::size_t first, const ScoredRows& batch) {
    findings_->add(rows, first, batch, on_row);
    if (on_batch) on_batch(first, batch);
  });
}

void DetectionSession::push(const Table& rows, OutputSink& sink, const Context& ctx) {
  if (schema_.columns.empty()) schema_ = rows.schema;
  Scores scores;
  judge(rows, 0, rows.rows(), ctx,
        [&](std::size_t /*begin*/, const ScoredRows& batch) { scores.append(batch.scores); });
  write_scores(rows, scores, model_.kind, sink);
  write_findings(sink);
}

void DetectionSession::conclude(ScoreResult& result, OutputSink& sink, const Context& ctx) {
  result.set_verdict(findings_->finish(ctx));
  write_findings(sink);
  result.summary = detection_summary(result.verdict, std::exchange(strongest_, {}), schema_, model_.kind, nullptr);
  findings_.emplace(model_);
}

void DetectionSession::write_findings(OutputSink& sink) {
  constexpr std::size_t kEventsKept = 1000;
  const std::vector<Event> ended = findings_->write(schema_, sink);
  strongest_.insert(strongest_.end(), ended.begin(), ended.end());
  if (strongest_.size() <= kEventsKept) return;
  std::ranges::sort(strongest_, std::greater{},
                    [](const Event& event) { return std::pair(event.beyond_chance, event.peak_score); });
  strongest_.resize(kEventsKept);
}

void DetectionSession::save(Writer& out) const {
  state_.save(out.child("model"));
  findings_->save(out);
}

void DetectionSession::load(const Reader& in) {
  state_ = model_.load_state(in.child("model"));
  findings_->load(in);
}

ScoredRows replay(const DetectorModel& model, const Table& table, const Context& ctx) {
  ScoredRows all(table.rows(), model.schema.columns.size(), model.members.size());
  DetectionSession(model).scan(table, 0, table.rows(), ctx, [&](std::size_t begin, const ScoredRows& batch) {
    for (std::size_t i = 0; i < batch.scores.size(); ++i) all.copy_row(begin + i, batch, i);
  });
  return all;
}

}  // namespace andon
