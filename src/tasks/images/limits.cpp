#include "tasks/images/limits.hpp"

#include <algorithm>
#include <cmath>

#include "engine/scores.hpp"
#include "numeric/statistics.hpp"

namespace andon {
namespace {

constexpr double kAlarmsPerReject = 3;   // among good parts
constexpr double kReviewedOfTaught = 2;  // a part that scores like one of the two oddest good images is not vouched for
constexpr double kBelowBad = 0.95;
/// Below its median, the share of bad parts under a score is taken to rise as this power of the score.
constexpr double kEscapePower = 3;

constexpr double kMatchMargin = 1.07;  // over the best match, for a detector of local defects
constexpr double kSurroundings = 0.9;  // the quantile of a map that shows how new the whole part is
constexpr double kDifferMargin = 1.1;
constexpr double kFewestToVary = 4;   // up to so many good images, a part must match as well as the best of them
constexpr double kEnoughToVary = 16;  // and from so many on, it need not match

/// Ten bad parts cannot show a rate of 5%, so the limit also keeps its distance from their median.
double limit_below(std::span<const PartScore> bad, double escape_rate) {
  std::vector<double> scores(bad.size());
  std::ranges::transform(bad, scores.begin(), &PartScore::score);
  std::ranges::sort(scores);
  const double passing = escape_rate * static_cast<double>(scores.size() + 1);
  const double limit = kBelowBad * scores[static_cast<std::size_t>(std::max(passing, 1.0)) - 1];
  if (passing >= 1) return limit;
  return std::min(limit, quantile(scores, 0.5) * std::pow(2 * escape_rate, 1 / kEscapePower));
}

void save_part(PartScore part, Writer& out) {
  out.number("score", part.score);
  out.count("matches", part.matches ? 1 : 0);
  out.count("differs", part.differs ? 1 : 0);
}

PartScore part_in(const Reader& in) {
  const double score = in.number("score");
  Reader::require(score >= 0 && score < 1e38, "score");
  return {static_cast<float>(score), in.count("matches", 1) == 1, in.count("differs", 1) == 1};
}

/// Gives the chance of at most `hits` in `tries`.
double binomial_up_to(std::size_t hits, std::size_t tries, double rate) {
  double log_term = static_cast<double>(tries) * std::log1p(-rate);
  double sum = std::exp(log_term);
  for (std::size_t k = 1; k <= hits; ++k) {
    log_term += std::log(static_cast<double>(tries - k + 1) / static_cast<double>(k) * rate / (1 - rate));
    sum += std::exp(log_term);
  }
  return sum;
}

double highest_rate(std::size_t hits, std::size_t tries) {
  constexpr double kTail = 0.025;
  if (hits == tries) return 1;
  RateInterval range;
  for (int halving = 0; halving < 40; ++halving) {
    const double middle = (range.low + range.high) / 2;
    (binomial_up_to(hits, tries, middle) > kTail ? range.low : range.high) = middle;
  }
  return range.high;
}

}  // namespace

PartVerdict PartLimits::operator()(PartScore part) const {
  if (part.score >= reject && part.differs) return PartVerdict::anomalous;
  return part.score < pass && part.matches ? PartVerdict::normal : PartVerdict::needs_review;
}

std::size_t PartLimits::count(std::span<const PartScore> parts, PartVerdict verdict) const {
  return std::ranges::count(parts, verdict, *this);
}

PartLimits KnownParts::limits(double false_alarm_rate, std::size_t good_images) const {
  const double threshold = threshold_for(false_alarm_rate);
  const double reviewed =
      std::max(kAlarmsPerReject * false_alarm_rate, kReviewedOfTaught / static_cast<double>(good_images + 1));
  double pass = std::min(threshold, threshold_for(std::min(reviewed, 0.5)));
  if (escape_rate * static_cast<double>(bad.size() + 1) >= 1) pass = threshold;  // they are enough to decide alone
  if (!bad.empty()) pass = std::min(pass, limit_below(bad, escape_rate));
  // The line confirms only faults that it has caught, which score high. So they may lower the limit, and never raise
  // it.
  std::vector<PartScore> all = bad;
  for (const ConfirmedFault& fault : confirmed) all.push_back(fault.seen);
  if (!confirmed.empty()) pass = std::min(pass, limit_below(all, escape_rate));

  PartLimits limits{static_cast<float>(pass), good_images < kLeastToReject ? HUGE_VALF : static_cast<float>(threshold)};
  if (is_blind(limits)) limits.pass = 0;
  return limits;
}

std::optional<float> KnownParts::smallest_seen(const PartLimits& limits) const {
  float missed = 0;
  for (const PlantedDefect& defect : planted) {
    if (limits(defect.seen) == PartVerdict::normal) missed = defect.size;
  }
  const auto seen = std::ranges::upper_bound(planted, missed, {}, &PlantedDefect::size);
  return seen == planted.end() ? std::nullopt : std::optional(seen->size);
}

bool KnownParts::is_blind(const PartLimits& limits) const {
  int balance = 0;
  for (const PlantedDefect& defect : planted) {
    if (defect.size == planted.back().size) balance += limits(defect.seen) == PartVerdict::normal ? 1 : -1;
  }
  return balance > 0;
}

void KnownParts::save(Writer out) const {
  out.number("escape_rate", escape_rate);
  if (!is_vouched_for) out.count("vouched_for", 0);
  if (first_seen) out.number("first_seen", *first_seen);
  for (const auto& [key, parts] : {std::pair{"good", &good}, {"bad", &bad}}) {
    for (const PartScore part : *parts) {
      Writer saved = out.append(key);
      save_part(part, saved);
    }
  }
  for (const ConfirmedFault& fault : confirmed) {
    Writer saved = out.append("confirmed");
    saved.text("event", fault.event);
    save_part(fault.seen, saved);
  }
  for (const PlantedDefect& defect : planted) {
    Writer saved = out.append("planted");
    saved.number("size", defect.size);
    save_part(defect.seen, saved);
  }
}

KnownParts KnownParts::load(const Reader& in) {
  KnownParts known{.escape_rate = in.number("escape_rate")};
  Reader::require(known.escape_rate > 0 && known.escape_rate <= 0.5, "escape_rate");
  known.is_vouched_for = !in.has("vouched_for") || in.count("vouched_for", 1) == 1;
  if (in.has("first_seen")) known.first_seen = static_cast<float>(in.number("first_seen"));
  for (const Reader& saved : in.list("good")) known.good.push_back(part_in(saved));
  for (const Reader& saved : in.list("bad")) known.bad.push_back(part_in(saved));
  for (const Reader& saved : in.list("confirmed")) known.confirmed.push_back({saved.text("event"), part_in(saved)});
  for (const Reader& saved : in.list("planted")) {
    Reader::require(saved.number("size") > 0 && saved.number("size") <= 1, "size");
    known.planted.push_back({static_cast<float>(saved.number("size")), part_in(saved)});
  }
  Reader::require(std::ranges::is_sorted(known.planted, {}, &PlantedDefect::size), "planted");
  return known;
}

float mismatch_of(const ImageScore& seen, bool is_local) {
  if (!is_local) return seen.score;
  std::vector<double> values(seen.map.values.begin(), seen.map.values.end());
  return seen.score - std::min(seen.score, static_cast<float>(quantile(values, kSurroundings))) / 2;
}

RawLimits raw_limits(std::span<const ImageScore> held_out, std::size_t good_images, bool is_local) {
  const double share =
      std::max(0.0, (static_cast<double>(good_images) - kFewestToVary) / (kEnoughToVary - kFewestToVary));
  if (share >= 1) return {};
  std::vector<double> mismatches(held_out.size());
  std::ranges::transform(held_out, mismatches.begin(),
                         [&](const ImageScore& seen) { return mismatch_of(seen, is_local); });
  // Whole parts differ far more among themselves than their patches do, so the best of them would pass hardly any.
  const double match = is_local ? kMatchMargin * quantile(mismatches, share) : quantile(mismatches, (1 + share) / 2);
  return {static_cast<float>(match),
          static_cast<float>(kDifferMargin * std::ranges::max(held_out, {}, &ImageScore::score).score)};
}

RateInterval rate_interval(std::size_t hits, std::size_t tries) {
  return {1 - highest_rate(tries - hits, tries), highest_rate(hits, tries)};
}

}  // namespace andon
