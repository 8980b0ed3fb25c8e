#include "engine/learnt_feedback.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/parsing.hpp"

namespace andon {

float likeness(std::span<const float> a, std::span<const float> b) {
  return a.size() == b.size() ? std::inner_product(a.begin(), a.end(), b.begin(), 0.0F) : 0;
}

Pattern normalised(Pattern pattern) {
  const float length = std::sqrt(likeness(pattern, pattern));
  for (float& value : pattern) value = length > 0 ? value / length : 0;
  return pattern;
}

float LearntFeedback::damping_of(std::span<const float> pattern, std::size_t lasted) const {
  float damping = 1;
  for (const Dismissal& dismissal : dismissals) {
    if (dismissal.most_alarms > 0 && lasted > dismissal.most_alarms) continue;
    if (dismissal.damping > damping && likeness(pattern, dismissal.pattern) >= kAlikePatterns)
      damping = dismissal.damping;
  }
  return damping;
}

std::string LearntFeedback::recognise(std::span<const float> pattern) const {
  const auto like = [&](const KnownFault& fault) { return likeness(pattern, fault.pattern); };
  const auto best = std::ranges::max_element(faults, {}, like);
  return best != faults.end() && like(*best) >= kAlikePatterns ? best->name : "";
}

const CaseDismissal* LearntFeedback::dismissal_of(const CaseExtent& extent) const {
  const auto found = std::ranges::find_if(
      case_dismissals, [&](const CaseDismissal& own) { return growth_of(extent, own.extent) == Growth::none; });
  return found == case_dismissals.end() ? nullptr : &*found;
}

std::vector<double> LearntFeedback::column_offsets(std::size_t columns) const {
  std::vector<double> sums(offsets.empty() ? 0 : columns);
  for (const PartOffset& offset : offsets) sums[offset.column] += offset.value;
  return sums;
}

bool LearntFeedback::stands_still(const Table& table, std::size_t row) const {
  return std::ranges::any_of(standstills, [&](const Standstill& standstill) {
    for (std::size_t i = 0; i < standstill.columns.size(); ++i) {
      const double value = table.values[standstill.columns[i]][row];
      if (std::isnan(value) || value < standstill.low[i] || value > standstill.high[i]) return false;
    }
    return true;
  });
}

void LearntFeedback::forget(const std::string& event) {
  const auto is_its = [&](const auto& lesson) { return lesson.event == event; };
  std::erase_if(dismissals, is_its);
  std::erase_if(faults, is_its);
}

void LearntFeedback::save(Writer& model) const {
  for (const Dismissal& dismissal : dismissals) {
    Writer out = model.append("dismissals");
    out.text("event", dismissal.event);
    out.array("pattern", dismissal.pattern);
    out.number("damping", dismissal.damping);
    out.count("most_alarms", dismissal.most_alarms);
  }
  for (const KnownFault& fault : faults) {
    Writer out = model.append("faults");
    out.text("event", fault.event);
    out.array("pattern", fault.pattern);
    out.text("name", fault.name);
  }
  for (const Standstill& standstill : standstills) {
    Writer out = model.append("standstills");
    out.array("columns", standstill.columns);
    out.array("low", standstill.low);
    out.array("high", standstill.high);
    out.count("step", standstill.step);
  }
  for (const CaseDismissal& dismissal : case_dismissals) {
    Writer out = model.append("case_dismissals");
    out.text("id", dismissal.id);
    out.text("extent", compact(dismissal.extent.json()));
  }
  for (const PartOffset& offset : offsets) {
    Writer out = model.append("offsets");
    out.count("step", offset.step);
    out.count("column", offset.column);
    out.number("value", offset.value);
  }
}

LearntFeedback LearntFeedback::load(const Reader& model, std::size_t columns, std::size_t pattern_size) {
  LearntFeedback lessons;
  for (const Reader& in : model.list("dismissals")) {
    lessons.dismissals.push_back({in.text("event"), in.array<float>("pattern", pattern_size),
                                  static_cast<float>(in.number("damping")),
                                  in.has("most_alarms") ? in.count("most_alarms") : 0});
  }
  for (const Reader& in : model.list("faults"))
    lessons.faults.push_back({in.text("event"), in.array<float>("pattern", pattern_size), in.text("name")});
  for (const Reader& in : model.list("standstills")) {
    const auto own = in.array<std::uint64_t>("columns");
    Reader::require(!own.empty() && std::ranges::max(own) < columns, "standstills");
    lessons.standstills.push_back({own, in.array<double>("low", own.size()), in.array<double>("high", own.size()),
                                   in.has("step") ? in.count("step") : 0});
  }
  for (const Reader& in : model.list("case_dismissals")) {
    try {
      lessons.case_dismissals.push_back({in.text("id"), CaseExtent::from(parse_json(in.text("extent")))});
    } catch (const std::exception&) {
      Reader::require(false, "case_dismissals");
    }
  }
  for (const Reader& in : model.list("offsets")) {
    Reader::require(in.count("column") < columns, "offsets");
    lessons.offsets.push_back({in.count("step"), in.count("column"), in.number("value")});
  }
  return lessons;
}

}  // namespace andon
