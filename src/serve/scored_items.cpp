#include "serve/scored_items.hpp"

#include "line/promotion_test.hpp"

namespace andon::serve {

ScoredItems::ScoredItems(const Model& model, const Table& table, const Context& ctx) {
  const Scores scores = line::replay(model, table, ctx).scores;
  score = scores.score;
  for (std::size_t i = 0; i < scores.size(); ++i) {
    alarm.push_back(scores.alarm[i] != 0);
    cause.emplace_back(cause_name(scores, i, model.schema));
  }
}

ScoredItems::ScoredItems(const ImageModel& model, std::size_t count, const std::function<PhotoFile(std::size_t)>& read,
                         const Context& ctx) {
  for (std::size_t i = 0; i < count; ++i) {
    const PhotoFile file = read(i);
    const Inspection seen = file.photo ? model.inspect(*file.photo, ctx) : Inspection{NAN};
    score.push_back(seen.score);
    alarm.push_back(!(seen.score < threshold_for(model.false_alarm_rate)));
    cause.emplace_back(alarm.back() ? seen.cause : "");
    if (!file.photo) cause.back() = "unreadable: " + file.fault;
  }
}

}  // namespace andon::serve
