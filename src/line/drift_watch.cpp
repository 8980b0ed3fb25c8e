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
  if (open_ ? raised_ >= kDriftCloses : raised_ <= kDriftOpens) return;
  open_ = !open_;
  if (!open_) return event_log.close("drift", event_log.last());

  StoredEvent& event = event_log.open("drift", event_log.last());
  std::vector<std::string> names;
  event.body["sensors"] = Json::array();
  for (const Share& share : leading_shares(blame_))
    event.body["sensors"].push_back(
        {{"name", names.emplace_back(columns_[share.column].name)}, {"share", share.share}});
  event.body["text"] =
      columns_.empty()
          ? "The images have drifted from the good ones. If the parts are good, fit again on new images."
          : fmt::format(
                "The readings have drifted from the healthy ones, most of all {}. If the plant is well, retrain.",
                quoted_list(names, 2));
  event.body["proposal"] = "retrain";
  event_log.announce(event);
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
