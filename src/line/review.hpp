#pragma once

#include "line/state_store.hpp"

namespace andon::line {

/// An empty text is no bound, or matches all.
struct ReviewQuery {
  std::string from;  // these two are dates or times, and both are included
  std::string to;
  std::string area;
};

/// Sums up the cases that called someone out in a period: for each asset and month, how many were real, and how soon
/// they were acknowledged. The assets with the most come first. Throws ErrorCode::bad_usage.
Json review_json(const StateStore& state_store, const ReviewQuery& query);

}  // namespace andon::line
