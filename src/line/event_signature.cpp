#include "line/event_signature.hpp"

#include <algorithm>

namespace andon::line {
namespace {

constexpr std::size_t kMostLooks = 16;
constexpr float kMostWeight = 1000;  // of one row in the overall pattern

}  // namespace

EventSignature::EventSignature(std::string_view bytes) {
  if (bytes.empty()) return;
  const Reader in(bytes);
  sum_ = in.array<float>("sum");
  for (const Reader& look : in.list("looks"))
    looks_.push_back({look.array<float>("pattern", sum_.size()), static_cast<float>(look.number("peak")),
                      look.has("lasted") ? look.count("lasted") : 0});
}

void EventSignature::add(const Pattern& pattern, float score, std::size_t lasted) {
  sum_.resize(pattern.size());
  for (std::size_t j = 0; j < sum_.size(); ++j) sum_[j] += std::min(score, kMostWeight) * pattern[j];
  const auto like = [&](const Look& look) { return likeness(look.pattern, pattern); };
  const auto nearest = std::ranges::max_element(looks_, {}, like);
  if (looks_.empty() || (like(*nearest) < kAlikePatterns && looks_.size() < kMostLooks)) {
    looks_.push_back({pattern, score, lasted});
  } else {
    nearest->peak = std::max(nearest->peak, score);
    nearest->lasted = std::max(nearest->lasted, lasted);
  }
}

std::string EventSignature::serialised() const {
  Writer out;
  out.array("sum", sum_);
  for (const Look& look : looks_) {
    Writer saved = out.append("looks");
    saved.array("pattern", look.pattern);
    saved.number("peak", look.peak);
    saved.count("lasted", look.lasted);
  }
  return out.serialise();
}

}  // namespace andon::line
