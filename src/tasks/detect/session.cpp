#include "tasks/detect/session.hpp"

#include <algorithm>

#include "tasks/detect/cases.hpp"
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

RowVisitor DetectionSession::tracer() {
  if (model_.kind != Kind::series) return {};
  if (!traces_) traces_.emplace(model_);
  return [this](const JudgedRow& row) { traces_->add(row); };
}

void DetectionSession::push(const Table& rows, OutputSink& sink, const Context& ctx) {
  if (schema_.columns.empty()) schema_ = rows.schema;
  const bool wants_expected = model_.kind == Kind::series && sink.wants_expected_values();
  Scores scores;
  ExpectedTable expected(model_);
  const auto keep = [&](std::size_t /*begin*/, const ScoredRows& batch) {
    scores.append(batch.scores);
    if (wants_expected) expected.add(batch.expectations);
  };
  judge(rows, 0, rows.rows(), ctx, keep, tracer());
  write_scores(rows, scores, model_.kind, sink);
  if (wants_expected) expected.write(rows, sink);
  pass_events(sink);
}

std::vector<Case> DetectionSession::conclude_cases(const Schema& schema, OutputSink& sink,
                                                   report::TaskSections& sections) {
  if (model_.kind != Kind::series) return {};
  std::vector<Case> cases = findings_->take_cases();
  std::ranges::sort(cases, {}, &Case::number);
  sink.write(cases_table(cases, model_, schema));
  if (traces_) sections.add({{"cases", "Cases"}}, report::cases_section(cases, *traces_, model_, schema));
  return cases;
}

void DetectionSession::conclude(ScoreResult& result, OutputSink& sink, const Context& ctx) {
  if (schema_.columns.empty()) schema_ = model_.schema;
  result.set_verdict(findings_->finish(ctx));
  pass_events(sink);
  const auto sections = std::make_shared<report::TaskSections>();
  const std::vector<Case> cases = conclude_cases(schema_, sink, *sections);
  result.sections = sections;
  result.summary = detection_summary({result.verdict, std::exchange(strongest_, {}), cases, schema_, model_});
  Findings earlier = std::move(*findings_);
  findings_.emplace(model_, std::move(earlier));
}

void DetectionSession::pass_events(OutputSink& sink) {
  constexpr std::size_t kEventsKept = 1000;
  const std::vector<Event> ended = findings_->take_events();
  if (model_.kind == Kind::series) write_events(ended, schema_, sink);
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
