#include "engine/item_findings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/text.hpp"

namespace andon {
namespace {

constexpr std::size_t kAlarmsToOpen = 3;   // in a row
constexpr std::size_t kQuietToClose = 10;  // in a row, so that a fault which comes and goes stays one case
constexpr double kOpensAtOnce = 2;         // over the threshold, with a diagnosis
constexpr std::size_t kItemsKept = 20;
constexpr std::size_t kMostTrendPoints = 400;

constexpr std::array kCaseItems{std::pair{"onset", &ItemCase::onset}, std::pair{"opened", &ItemCase::opened},
                                std::pair{"last_seen", &ItemCase::last}, std::pair{"worst", &ItemCase::worst}};

void add_alarm(ItemCase& own, const JudgedItem& item) {
  const auto weight = [](const JudgedItem& one) { return std::pair(one.is_diagnosed, one.score); };
  if (own.alarms++ == 0) own.onset = own.opened = own.worst = item;
  if (weight(item) > weight(own.worst)) own.worst = item;
  own.last = item;
}

void save_case(const ItemCase& own, Writer out) {
  out.count("alarms", own.alarms);
  for (const auto& [name, member] : kCaseItems) {
    const JudgedItem& item = own.*member;
    Writer saved = out.child(name);
    saved.count("row", item.row);
    saved.texts("words", {item.id, item.cause, item.detail});
    saved.number("score", item.score);
    saved.count("is_diagnosed", item.is_diagnosed ? 1 : 0);
  }
}

ItemCase load_case(const Reader& in) {
  ItemCase own{.alarms = in.count("alarms")};
  for (const auto& [name, member] : kCaseItems) {
    const Reader saved = in.child(name);
    const std::vector<std::string> words = saved.texts("words");
    Reader::require(words.size() == 3, "words");
    own.*member = {saved.count("row"), words[0], static_cast<float>(saved.number("score")), words[1],
                   words[2],           {},       saved.count("is_diagnosed") == 1};
  }
  return own;
}

}  // namespace

std::string ItemCase::sentence(Kind kind) const {
  const std::string_view item = item_of(kind);
  if (alarms == 1) return fmt::format("In {} {}, {}.", item, shortened(worst.id), worst.detail);
  return fmt::format("From {} {} to {}, {} alarmed. In {}, {}.", item, shortened(onset.id), shortened(last.id),
                     counted(alarms, item), shortened(worst.id), worst.detail);
}

void ItemFindings::write_line(const JudgedItem& item, bool alarm, OutputSink& sink) {
  OutputTable table = item_table("scores", item.row, item.id);
  table.add("score", OutputColumn::Type::number, [&](std::size_t /*i*/) { return item.score; });
  table.add("alarm", OutputColumn::Type::flag, [&](std::size_t /*i*/) { return alarm; });
  table.add_texts("cause", [&](std::size_t /*i*/) { return item.cause; });
  table.add_texts("detail", [&](std::size_t /*i*/) { return alarm ? item.detail : ""; });
  sink.write(table);
}

Output ItemFindings::outputs(Kind kind) {
  Output output;
  write_line({}, false, output);
  OutputTable& scores = output.tables.front();
  scores.size = 0;
  for (OutputColumn& column : scores.columns) column.values.clear();
  scores.row->values.clear();
  scores.id->values.clear();
  ItemFindings(kind, 1, 1).write_cases({}, output);
  return output;
}

void ItemFindings::add(JudgedItem& judged, OutputSink& sink) {
  if (!alarms(judged)) {
    judged.cause.clear();
    judged.is_diagnosed = false;
  }
  JudgedItem item = judged;
  write_line(item, alarms(item), sink);
  add_to_trend(item);
  item.features = {};
  ++counts_.rows;
  if (!item.is_judged()) {
    if (++counts_.unjudged <= kItemsKept) unjudged_.push_back(std::move(item));
    return;
  }
  follow_case(item);
  if (alarms(item)) {
    ++counts_.alarms;
    tally_.add(item.score);
    has_diagnosis_ |= item.is_diagnosed;
  }
  const auto place = std::ranges::upper_bound(worst_, item.score, std::greater(), &JudgedItem::score);
  worst_.insert(place, std::move(item));
  if (worst_.size() > kItemsKept) worst_.pop_back();
}

void ItemFindings::add_to_trend(const JudgedItem& item) {
  const auto merge = [](TrendPoint& point, float peak, std::size_t measured, const std::vector<float>& sums) {
    point.peak = std::fmax(point.peak, peak);
    point.measured += measured;
    point.feature_sums.resize(std::max(point.feature_sums.size(), sums.size()));
    for (std::size_t j = 0; j < sums.size(); ++j) point.feature_sums[j] += sums[j];
  };
  if (counts_.rows % items_in_point_ == 0) {
    if (trend_.size() == kMostTrendPoints) {
      for (std::size_t k = 0; k < kMostTrendPoints / 2; ++k) {
        TrendPoint both = std::move(trend_[2 * k]);
        merge(both, trend_[2 * k + 1].peak, trend_[2 * k + 1].measured, trend_[2 * k + 1].feature_sums);
        trend_[k] = std::move(both);
      }
      trend_.resize(kMostTrendPoints / 2);
      items_in_point_ *= 2;
    }
    trend_.push_back({item.id});
  }
  merge(trend_.back(), item.score, item.features.empty() ? 0 : 1, item.features);
}

void ItemFindings::follow_case(const JudgedItem& item) {
  const bool is_open = !cases_.empty() && !cases_.back().is_closed;
  if (!alarms(item)) {
    run_ = {};
    if (is_open && ++quiet_items_ >= kQuietToClose) cases_.back().is_closed = true;
    return;
  }
  quiet_items_ = 0;
  add_alarm(is_open ? cases_.back() : run_, item);
  const bool is_plain = item.is_diagnosed && item.score >= threshold_for(rate_) + kOpensAtOnce;
  if (!is_open && (run_.alarms >= kAlarmsToOpen || is_plain))
    cases_.emplace_back(std::exchange(run_, {})).opened = item;
}

void ItemFindings::write_cases(const Schema& inputs, OutputSink& sink) const {
  using Type = OutputColumn::Type;
  OutputTable table{"cases", cases_.size()};
  table.add("id", Type::count, [](std::size_t i) { return i + 1; });
  table.add_texts("kind", [](std::size_t /*i*/) { return "fault"; });
  table.add_texts("severity", [&](std::size_t i) { return cases_[i].worst.is_diagnosed ? "high" : "medium"; });
  table.add_texts("state", [&](std::size_t i) { return cases_[i].is_closed ? "closed" : "open"; });
  for (const auto& named : kCaseItems)
    table.add_texts(named.first, [&](std::size_t i) { return (cases_[i].*named.second).id; });
  table.add("opened_row", Type::row, [&](std::size_t i) { return cases_[i].opened.row; });
  table.add_texts("sensor_1", [&](std::size_t i) {
    const std::optional<std::size_t> column = cases_[i].opened.column;
    return column ? inputs.columns[*column].name : "";
  });
  table.add_texts("cause", [&](std::size_t i) { return cases_[i].worst.cause; });
  table.add_texts("text", [&](std::size_t i) { return cases_[i].sentence(kind_); });
  sink.write(table);
}

Verdict ItemFindings::verdict() const {
  Verdict verdict = counts_;
  const auto tries = static_cast<double>(verdict.rows - verdict.unjudged);
  verdict.expected_alarms = rate_ * tries;
  verdict.calls = cases_.size();
  verdict.open_faults = !cases_.empty() && !cases_.back().is_closed ? 1 : 0;
  if (verdict.alarms > 0)
    verdict.margin = std::max(tally_.margin_of_height(tries), tally_.margin_of_count(tries, calibrated_on_));
  verdict.found = !cases_.empty() || (verdict.alarms > 0 && verdict.margin > 0);
  if (!cases_.empty()) verdict.margin = HUGE_VAL;
  verdict.stands_out = !verdict.found && has_diagnosis_;
  if (verdict.alarms > 0 && worst_.front().column) verdict.leading = {{*worst_.front().column, 1}};
  return verdict;
}

void ItemFindings::restart() {
  ItemFindings fresh(kind_, rate_, calibrated_on_);
  if (!cases_.empty() && !cases_.back().is_closed) fresh.cases_.push_back(std::move(cases_.back()));
  fresh.run_ = std::move(run_);
  fresh.quiet_items_ = quiet_items_;
  *this = std::move(fresh);
}

void ItemFindings::save(Writer out) const {
  if (!cases_.empty() && !cases_.back().is_closed) save_case(cases_.back(), out.child("case"));
  if (run_.alarms > 0) save_case(run_, out.child("run"));
  out.count("quiet_items", quiet_items_);
}

void ItemFindings::load(const Reader& in) {
  if (in.has("case")) cases_ = {load_case(in.child("case"))};
  if (in.has("run")) run_ = load_case(in.child("run"));
  quiet_items_ = in.count("quiet_items");
}

}  // namespace andon
