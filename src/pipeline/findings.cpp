#include "pipeline/findings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/text.hpp"

namespace andon {
namespace {

constexpr std::size_t kTopRows = 20;
constexpr double kChance = 0.001;

/// P(at least `count`) for a Poisson count whose `mean` was itself estimated from `evidence` cases: a negative
/// binomial.
double chance_of_count(double count, double mean, double evidence) {
  const double odds = mean / (mean + evidence);
  double log_term = evidence * std::log1p(-odds);
  double below = 0;
  for (std::size_t k = 0; static_cast<double>(k) + 1 <= count; ++k) {
    below += std::exp(log_term);
    log_term += std::log(odds * (static_cast<double>(k) + evidence) / static_cast<double>(k + 1));
  }
  return 1 - below;
}

}  // namespace

Findings::Findings(const Model& model)
    : model_(model), tracker_(model), blame_(model.schema.columns.size()), inputs_(model) {}

void Findings::add(const Table& table, std::size_t begin, const Judgement& judgement) {
  const Scores& scores = judgement.scores;
  const auto threshold = static_cast<float>(threshold_for(model_.false_alarm_rate));
  inputs_.add(table, begin, scores);
  for (std::size_t i = 0; i < scores.size(); ++i, ++verdict_.rows) {
    const float score = scores.score[i];
    const auto shares = judgement.shares.row(i);
    if (model_.kind == Kind::series) {
      const Moment moment{verdict_.rows, table.row_numbers[begin + i],
                          table.times.empty() ? NAN : table.times[begin + i]};
      keep(tracker_.add(moment, score, scores.alarm[i] != 0, shares));
    } else if (scores.judged(i)) {
      rank(score, shares);
    }
    if (!scores.judged(i)) {
      ++verdict_.unjudged;
    } else if (scores.alarm[i] != 0) {
      ++verdict_.alarms;
      highest_ = std::max(highest_, score);
      for (std::size_t d = 0; d < kDecades && score >= threshold + static_cast<float>(d); ++d) ++rows_above_[d];
      // Chance alarms lie just above the threshold, and should not outvote a fault.
      const double weight = std::pow(score - threshold + 0.1, 2);
      for (std::size_t column = 0; column < shares.size(); ++column) blame_[column] += weight * shares[column];
    }
  }
}

void Findings::rank(float score, std::span<const float> shares) {
  if (top_.size() == kTopRows && score <= top_.back().score) return;
  Ranked ranked{score, {verdict_.rows}};
  for (const Share& share : leading_shares(std::vector<double>(shares.begin(), shares.end()))) {
    ranked.row.deviations.push_back({share});
  }
  top_.insert(std::ranges::upper_bound(top_, score, std::greater{}, &Ranked::score), std::move(ranked));
  if (top_.size() > kTopRows) top_.pop_back();
}

void Findings::keep(std::optional<Event> event) {
  if (!event) return;
  verdict_.found = verdict_.found || event->beyond_chance;
  events_.push_back(std::move(*event));
}

void Findings::interrupt() { keep(tracker_.close()); }

std::vector<Event> Findings::take_events() { return std::exchange(events_, {}); }

std::vector<ExplainedRow> Findings::top_rows() const {
  std::vector<ExplainedRow> rows(top_.size());
  std::ranges::transform(top_, rows.begin(), &Ranked::row);
  return rows;
}

bool Findings::more_than_chance() const {
  const double tries = static_cast<double>(verdict_.rows - verdict_.unjudged) / model_.correlation_rows;
  if (model_.kind != Kind::series && highest_ > std::log10(tries / (5 * kChance))) return true;
  double rate = model_.false_alarm_rate;
  for (const std::size_t rows : rows_above_) {
    const double evidence = std::max(2.0, model_.independent_rows * rate);
    if (chance_of_count(static_cast<double>(rows) / model_.correlation_rows, tries * rate, evidence) < kChance)
      return true;
    rate /= 10;
  }
  return false;
}

Verdict Findings::finish(const Context& ctx) {
  interrupt();
  verdict_.unwatched = inputs_.finish(ctx);
  if (verdict_.unjudged > 0) {
    ctx.warn(fmt::format("There is nothing to judge in {}. A row without readings counts as an alarm.",
                         counted(verdict_.unjudged, "row")));
  }
  verdict_.expected_alarms = model_.false_alarm_rate * static_cast<double>(verdict_.rows - verdict_.unjudged);
  verdict_.found = verdict_.found || (verdict_.alarms > 0 && more_than_chance());
  verdict_.leading = leading_shares(blame_);
  return verdict_;
}

}  // namespace andon
