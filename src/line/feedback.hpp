// Learning from the operator. Each call returns `text`, and any new `version` with whether it was `promoted`.
// An answer or a downtime that is refused, or that fails, stores nothing.
#pragma once

#include "line/line_model.hpp"

namespace andon::line {

/// Both ends are included: times or, without a time column, row numbers. An empty end is open.
struct Range {
  std::string from;
  std::string to;
};

struct FeedbackHandler {
  const StateStore& state_store;
  NeuralOptions neural;
  std::optional<std::filesystem::path> experience;  // the judge's folder
  const Context& ctx;

  /// `answer` is kFault or kFalseAlarm. It replaces an earlier one.
  Json answer(const std::string& id, std::string_view answer, const std::string& name, const std::string& note) const;
  Json downtime(const std::string& asset, const Range& range, const std::string& note) const;
  /// Fits the same plans on the kept rows that count as healthy; in a `range`, unanswered events count so too.
  Json retrain(const std::string& asset, const std::optional<Range>& range) const;
};

}  // namespace andon::line
