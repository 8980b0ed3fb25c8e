#include "line/drift_watch.hpp"

#include <fmt/core.h>

#include <cmath>

#include "core/text.hpp"
#include "engine/events.hpp"

namespace andon::line {
namespace {

constexpr float kRaisedScore = 1;
constexpr double kDriftOpens = 0.5;
constexpr double kDriftCloses = 0.25;

}  // namespace

void DriftWatch::add(float score, std::span<const float> shares, EventLog& event_log) {
  if (std::isnan(score)) return;
  const bool raised = score > kRaisedScore;
  raised_ += ((raised ? 1 : 0) - raised_) / memory_;
  for (std::size_t j = 0; raised && j < blame_.size(); ++j) blame_[j] += (shares[j] - blame_[j]) / memory_;
  if (open_ ? raised_ >= kDriftCloses : raised_ <= kDriftOpens) {
    const bool is_due = open_ && event_log.last().position % static_cast<std::size_t>(memory_) == 0;
    if (StoredEvent* event = is_due ? event_log.find("drift") : nullptr; event != nullptr && describe(*event))
      event_log.announce(*event);
    return;
  }
  open_ = !open_;
  if (!open_) return event_log.close("drift", event_log.last());
  StoredEvent& event = event_log.open("drift", event_log.last());
  describe(event);
  event_log.announce(event);
}

bool DriftWatch::describe(StoredEvent& event) const {
  const std::vector<Share> shares = leading_shares(blame_);
  const std::string drifting = drifting_sensor_ ? drifting_sensor_(shares) : "";
  const Json proposal = drifting.empty() ? Json("retrain") : Json();
  if (event.body.contains("proposal") && event.body["proposal"] == proposal) return false;
  std::vector<std::string> names;
  Json sensors = Json::array();
  for (const Share& share : shares)
    sensors.push_back({{"name", names.emplace_back(columns_[share.column].name)}, {"share", share.share}});
  const std::string text =
      columns_.empty() ? "The images have drifted from the good ones. If the parts are good, fit again on new images."
      : !drifting.empty()
          ? fmt::format("{} is drifting from its expected value. Have it checked, since retraining would hide that.",
                        drifting)
          : fmt::format(
                "The readings have drifted from the healthy ones, most of all {}. If the plant is well, retrain.",
                quoted_list(names, 2));
  event.body.update({{"sensors", sensors},
                     {"text", text},
                     {"proposal", proposal},
                     {"drifting", drifting.empty() ? Json() : Json(drifting)}});
  return true;
}

void DriftWatch::save(Writer out) const {
  out.number("raised", raised_);
  out.array("blame", blame_);
  out.count("open", open_ ? 1 : 0);
}

void DriftWatch::load(const Reader& in) {
  raised_ = in.number("raised");
  blame_ = in.array<double>("blame", blame_.size());
  open_ = in.count("open") == 1;
}

}  // namespace andon::line
