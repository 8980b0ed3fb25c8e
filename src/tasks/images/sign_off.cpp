#include "tasks/images/sign_off.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/text.hpp"
#include "report/plot.hpp"
#include "report/words.hpp"

namespace andon {
namespace {

using namespace report;

/// How often the parts of known truth had one verdict.
struct Rate {
  const char* key;
  const char* words;
  std::size_t hits;
  std::size_t tries;

  RateInterval interval() const { return rate_interval(hits, tries); }
};

std::vector<Rate> rates_of(const KnownParts& known, const PartLimits& limits) {
  std::vector<Rate> rates;
  if (!known.bad.empty())
    rates.push_back({"escapes", "Bad parts that pass", limits.count(known.bad, PartVerdict::normal), known.bad.size()});
  const std::size_t good = known.good.size();
  if (good == 0) return rates;
  rates.push_back({"false_rejects", "Good parts rejected", limits.count(known.good, PartVerdict::anomalous), good});
  rates.push_back({"reviews", "Good parts to review", limits.count(known.good, PartVerdict::needs_review), good});
  return rates;
}

std::optional<double> smallest_pixels(const ImageModel& model) {
  const PartLimits limits = model.limits();
  const std::optional<float> size = limits.pass > 0 ? model.known->smallest_seen(limits) : std::nullopt;
  return size ? std::optional(std::ceil(*size * model.side())) : std::nullopt;
}

std::string sight_in_words(const ImageModel& model) {
  if (model.limits().pass == 0)
    return "The model cannot tell bad parts from good ones, known or planted, so it passes no part.";
  if (const std::optional<double> pixels = smallest_pixels(model)) {
    return fmt::format(
        "The model stopped every planted stain and scratch of {:.0f} pixels or more; a smaller or fainter "
        "defect can pass.",
        *pixels);
  }
  return "The model missed a planted defect of the largest size, so no size is sure to be seen.";
}

/// Each sentence begins with a space.
std::string focus_in_words(const Focus& focus) {
  std::string words;
  if (const std::vector<float>& marks = focus.mask.values; !marks.empty()) {
    words += fmt::format(" It does not look at the masked {} of the image.",
                         percent(std::reduce(marks.begin(), marks.end(), 0.0) / static_cast<double>(marks.size())));
  }
  if (focus.least_defect > 0) words += fmt::format(" It ignores spots under {:g} pixels.", focus.least_defect);
  if (focus.framing)
    words += " It turns the part the same way each time, and ignores specks on the backdrop around it.";
  return words;
}

/// Scores rise without bound, so the axis is logarithmic.
class ScoreAxis {
 public:
  ScoreAxis(const PartLimits& limits, double highest)
      : limits_(limits), top_(1.05 * std::log1p(std::max(highest, 4.0))) {}

  double share(double score) const { return std::log1p(score) / top_; }
  double score(double share) const { return std::expm1(share * top_); }

  Plot plot() const {
    Plot plot(480, 300);
    double last = -1;
    for (const double tick : {0.0, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0, 1e3, 1e4, 1e5}) {
      if (share(tick) <= 1 && share(tick) > last + 0.08) plot.x_tick(last = share(tick), figure(tick));
    }
    return plot;
  }

  Html finished(Plot plot, std::string_view title, std::string_view y_title, const Html& legend) const {
    for (const float limit : {limits_.pass, limits_.reject}) {
      if (std::isfinite(limit)) plot.line(std::array<Plot::Point, 2>{{{share(limit), 0}, {share(limit), 1}}}, "guess");
    }
    return html("<div><h3>{}</h3>{}{}</div>", title, plot.svg(title, "Score", y_title), note(legend));
  }

 private:
  PartLimits limits_;
  double top_;
};

std::vector<float> scores_of(std::span<const PartScore> parts) {
  std::vector<float> scores(parts.size());
  std::ranges::transform(parts, scores.begin(), &PartScore::score);
  return scores;
}

/// Each bin has a blue column, and a red one beside it if there are red scores. They show shares of their own colour.
Plot histogram(const ScoreAxis& axis, std::span<const float> blue, std::span<const float> red) {
  constexpr std::size_t kColumns = 24;
  std::array<std::array<double, kColumns>, 2> shares{};
  const std::array sides{blue, red};
  for (std::size_t side = 0; side < 2; ++side) {
    for (const float score : sides.at(side))
      shares.at(side).at(static_cast<std::size_t>(axis.share(score) * kColumns)) += 1.0 / std::ssize(sides.at(side));
  }
  const Ticks ticks(0, std::max(std::ranges::max(shares[0]), std::ranges::max(shares[1])), 0.1, 5);
  Plot plot = axis.plot();
  for (int tick = 0; tick <= ticks.count; ++tick)
    plot.y_tick(ticks.share(tick * ticks.step), percent(tick * ticks.step));
  const double width = (red.empty() ? 1.0 : 0.5) / kColumns;
  for (std::size_t side = 0; side < 2; ++side) {
    for (std::size_t bin = 0; bin < kColumns; ++bin) {
      const double left = static_cast<double>(bin) / kColumns + static_cast<double>(side) * width;
      if (const double share = shares.at(side).at(bin); share > 0)
        plot.column(left, left + width, ticks.share(share), side == 0 ? "quiet" : "alarm", percent(share));
    }
  }
  return plot;
}

Plot trade_off(const ScoreAxis& axis, const KnownParts& known) {
  constexpr int kSteps = 200;
  std::vector<Plot::Point> stopped;
  std::vector<Plot::Point> escaped;
  for (int step = 0; step <= kSteps; ++step) {
    const double x = static_cast<double>(step) / kSteps;
    const PartLimits moved{static_cast<float>(axis.score(x)), HUGE_VALF};
    const auto passing = [&](const std::vector<PartScore>& parts) {
      return static_cast<double>(moved.count(parts, PartVerdict::normal)) / static_cast<double>(parts.size());
    };
    stopped.push_back({x, 1 - passing(known.good)});
    escaped.push_back({x, passing(known.bad)});
  }
  Plot plot = axis.plot();
  for (const double tick : {0.0, 0.25, 0.5, 0.75, 1.0}) plot.y_tick(tick, percent(tick));
  plot.line(stopped, "curve");
  plot.line(escaped, "escapes");
  return plot;
}

Html rate_table(const KnownParts& known, const PartLimits& limits) {
  Html rows;
  for (const Rate& rate : rates_of(known, limits)) {
    rows += html(R"(<tr><td>{}</td><td class="number">{} of {}</td><td class="number">{} to {}</td></tr>)", rate.words,
                 grouped(rate.hits), grouped(rate.tries), percent(rate.interval().low), percent(rate.interval().high));
  }
  return table({"Rate", "#Among the taught parts", "#True rate, with 95% confidence"}, rows);
}

}  // namespace

void PartTally::add(PartVerdict verdict, std::int8_t label) {
  ++(label == kUnlabelled ? unlabelled_ : label == 1 ? bad_ : good_).at(static_cast<std::size_t>(verdict));
}

std::size_t PartTally::count(PartVerdict verdict) const {
  const auto index = static_cast<std::size_t>(verdict);
  return good_.at(index) + bad_.at(index) + unlabelled_.at(index);
}

std::string PartTally::counts_in_words() const {
  const std::size_t all = count(PartVerdict::anomalous) + count(PartVerdict::normal) + count(PartVerdict::needs_review);
  return fmt::format("Of {}: {} anomalous, {} normal, and {} for a person to review.", counted(all, "image"),
                     grouped(count(PartVerdict::anomalous)), grouped(count(PartVerdict::normal)),
                     grouped(count(PartVerdict::needs_review)));
}

std::string PartTally::labels_in_words() const {
  std::vector<std::string> parts;
  if (bad_ != Counts{})
    parts.push_back(
        fmt::format("{} of {} passed", grouped(escapes()), counted(std::reduce(bad_.begin(), bad_.end()), "bad part")));
  if (good_ != Counts{}) {
    parts.push_back(fmt::format("{} of {} {} rejected", grouped(good_[1]),
                                counted(std::reduce(good_.begin(), good_.end()), "good part"),
                                good_[1] == 1 ? "was" : "were"));
  }
  return joined(parts, ", and ");
}

std::string PartTally::risks_in_words(const ImageModel* model) const {
  std::vector<std::string> sentences;
  if (const std::string labels = labels_in_words(); !labels.empty()) sentences.push_back(labels + '.');
  const bool is_taught = model != nullptr && model->known;
  if (is_taught && !model->known->bad.empty()) {
    const Rate rate = rates_of(*model->known, model->limits()).front();
    sentences.push_back(fmt::format("The model passes {} of {}, so up to {} of such parts may escape.",
                                    grouped(rate.hits), counted(rate.tries, "known bad part"),
                                    percent(rate.interval().high)));
  } else if (bad_ == Counts{}) {
    sentences.emplace_back("How many bad parts escape is unknown.");
  }
  if (is_taught) sentences.push_back(sight_in_words(*model));
  return joined(sentences, " ");
}

Signal PartTally::signal(std::size_t unread, const ImageModel* model) const {
  Signal signal{"good", "Every part passed"};
  const bool is_doubtful = model != nullptr && !model->is_vouched_for();
  if (is_doubtful) signal = {"fair", "No images were named good"};
  if (unread > 0) signal = {"fair", "Some files could not be judged"};
  if (const std::size_t review = count(PartVerdict::needs_review); review > 0)
    signal = {"fair", counted(review, "part") + " to review"};
  if (const std::size_t rejected = count(PartVerdict::anomalous); rejected > 0)
    signal = {"poor", counted(rejected, "anomalous part")};
  if (is_doubtful && count(PartVerdict::normal) == 0) return signal;  // that none escaped is then no merit
  if (bad_ != Counts{}) return {escapes() > 0 ? "poor" : signal.tone, labels_in_words()};
  if (good_ != Counts{} && unlabelled_ == Counts{} && good_[1] > 0) signal.headline = labels_in_words();
  if (model == nullptr || !model->known || model->known->bad.empty()) signal.headline += "; escapes are unknown";
  return signal;
}

Html PartTally::tiles() const {
  return html("{}{}{}", tile(grouped(count(PartVerdict::anomalous)), "anomalous"),
              tile(grouped(count(PartVerdict::needs_review)), "to review"),
              tile(grouped(count(PartVerdict::normal)), "normal"));
}

Json PartTally::json() const {
  Json json{{"escapes", bad_ == Counts{} ? Json() : Json(escapes())},
            {"false_rejects", good_ == Counts{} ? Json() : Json(good_[1])}};
  for (const PartVerdict verdict : {PartVerdict::normal, PartVerdict::anomalous, PartVerdict::needs_review})
    json[std::string(name_of(verdict))] = count(verdict);
  return json;
}

Json limits_json(const ImageModel& model) {
  if (!model.known) return {};
  const PartLimits limits = model.limits();
  const std::optional<double> pixels = smallest_pixels(model);
  Json json{{"pass", limits.pass},
            {"reject", std::isfinite(limits.reject) ? Json(limits.reject) : Json()},
            {"smallest_defect", pixels ? Json(*pixels) : Json()},
            {"confirmed_faults", model.known->confirmed.size()},
            {"escapes", nullptr}};
  for (const Rate& rate : rates_of(*model.known, limits))
    json[rate.key] = {
        {"count", rate.hits}, {"of", rate.tries}, {"interval", {rate.interval().low, rate.interval().high}}};
  return json;
}

namespace report {

const char* tone_of(PartVerdict verdict) {
  constexpr std::array kTones{"good", "poor", "fair"};
  return kTones.at(static_cast<std::size_t>(verdict));
}

Html limits_section(const ImageModel& model, std::span<const float> scored) {
  if (!model.known) return {};
  const KnownParts& known = *model.known;
  const PartLimits limits = model.limits();
  const std::vector<float> good = scores_of(known.good);
  const std::vector<float> bad = scores_of(known.bad);
  std::vector<float> judged;
  std::ranges::copy_if(scored, std::back_inserter(judged), [](float score) { return std::isfinite(score); });
  float highest = 0;
  for (const auto* scores : {&good, &bad, &std::as_const(judged)}) {
    for (const float score : *scores) highest = std::max(highest, score);
  }
  const ScoreAxis axis(limits, highest);

  Html charts;
  if (!good.empty()) {
    charts += axis.finished(histogram(axis, good, bad), "The taught parts", "Share of the parts",
                            bad.empty() ? "Each good image was scored by a fit that had not seen it."
                                        : "Blue are the good parts, and red the known bad ones.");
  }
  if (!good.empty() && !bad.empty()) {
    charts += axis.finished(trade_off(axis, known), "If the limit for passing moved", "Share of the parts",
                            "Blue are the good parts that would not pass, and red the bad ones that would.");
  }
  if (!judged.empty())
    charts += axis.finished(histogram(axis, judged, {}), "This batch", "Share of the images",
                            "The dashed lines are the limits.");

  const std::optional<double> pixels = smallest_pixels(model);
  const Html tiles =
      html("{}{}{}", tile(figure(limits.pass, 1), "a part passes below this score"),
           tile(std::isfinite(limits.reject) ? figure(limits.reject, 1) : "–", "and is rejected from this one"),
           tile(pixels ? figure(*pixels, 10) + " px" : "–", "smallest defect that it sees"));
  std::string remark = sight_in_words(model) + focus_in_words(model.focus);
  if (!model.is_vouched_for())
    remark +=
        " No images were named good, so the limit for passing holds only for later images, and none of its own passes.";
  if (std::isfinite(model.members[0].raw_limits.match))
    remark += " With so few good images, a part must also match them as closely as they match each other.";
  return section("limits", "What a pass is worth",
                 html(R"(<div class="tiles">{}</div>{}{}<div class="pair">{}</div>)", tiles, note(remark),
                      rate_table(known, limits), charts));
}

}  // namespace report
}  // namespace andon
