#include "engine/curve_detector.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/limits.hpp"
#include "methods/catalogue.hpp"

namespace andon {
namespace {

constexpr float kFarthestFeature = 1e5;  // in spreads, so that no square overflows
constexpr std::size_t kMostSavedPhases = 1000;

bool are_positive(std::span<const float> values) {
  return std::ranges::all_of(values, [](float value) { return value > 0; });
}

}  // namespace

Matrix CurveMember::scaled(MatrixView measured) const {
  Matrix rows(measured);
  for (std::size_t i = 0; i < rows.rows(); ++i) {
    for (std::size_t j = 0; j < rows.cols(); ++j)
      rows(i, j) = std::clamp((rows(i, j) - centres[j]) / spreads[j], -kFarthestFeature, kFarthestFeature);
  }
  return rows;
}

std::vector<float> CurveMember::channel_parts(const Evidence& evidence, std::size_t row) const {
  const std::span<const float> blame = evidence.blame.row(row);
  const double total = std::accumulate(blame.begin(), blame.end(), 0.0);
  std::vector<float> parts(features.back().channel + 1);
  for (std::size_t j = 0; j < blame.size(); ++j)
    parts[features[j].channel] +=
        static_cast<float>(total > 0 ? blame[j] / total : 1 / static_cast<double>(blame.size()));
  for (float& part : parts) part = evidence.score[row] * std::sqrt(part);
  return parts;
}

float CurveMember::combined(std::span<const float> parts) const {
  const double power = channel_limits.empty() ? 2 : 4;  // squares add up to the detector's own score
  double sum = 0;
  for (std::size_t c = 0; c < parts.size(); ++c)
    sum += std::pow(channel_limits.empty() ? parts[c] : parts[c] / channel_limits[c], power);
  return static_cast<float>(std::pow(sum, 1 / power));
}

std::vector<float> CurveDetector::measure(const Curves& curves) const {
  std::vector<float> values;
  for (const CurveMember& member : members)
    method_named(member.plan.features.method).curve_features->measure(curves, member.plan.features.params, values);
  return values;
}

CurveScore CurveDetector::score(std::span<const float> measured, const Context& ctx) const {
  CurveScore highest{.score = -1};
  for (const CurveMember& member : members) {
    const std::size_t size = member.features.size();
    State state = member.scorer->start();
    const Evidence evidence = (*member.scorer)(member.scaled({measured.data(), 1, size, size}), state, ctx);
    const float score = member.calibration(member.combined(member.channel_parts(evidence, 0)));
    if (score > highest.score) {
      std::vector<float> blame(evidence.blame.row(0).begin(), evidence.blame.row(0).end());
      for (std::size_t j = 0; j < size && !member.channel_limits.empty(); ++j)
        blame[j] /= std::pow(member.channel_limits[member.features[j].channel], 2.0F);
      const auto j = static_cast<std::size_t>(std::ranges::max_element(blame) - blame.begin());
      highest = {score, {member.features[j], measured[j], member.centres[j], member.spreads[j]}};
    }
    measured = measured.subspan(size);
  }
  highest.score = calibration(highest.score);
  return highest;
}

FeatureValue CurveDetector::feature_at(std::size_t place, float value) const {
  const CurveMember* member = members.data();
  for (; place >= member->features.size(); ++member) place -= member->features.size();
  return {member->features[place], value, member->centres[place], member->spreads[place]};
}

void CurveDetector::save(Writer out) const {
  out.count("channels", shape.channels);
  out.count("phases", shape.phases);
  out.array("resolutions", shape.resolutions);
  for (const CurveMember& member : members) {
    Writer saved = out.append("members");
    saved.text("plan", nlohmann::ordered_json(member.plan).dump());
    saved.array("centres", member.centres);
    saved.array("spreads", member.spreads);
    saved.array("channel_limits", member.channel_limits);
    save_step(member.plan.detector, *member.scorer, saved.child("detector"));
    member.calibration.save(saved.child("calibration"));
  }
  calibration.save(out.child("calibration"));
  out.number("independent_items", independent_items);
}

CurveDetector CurveDetector::load(const Reader& in, Kind kind) {
  CurveDetector detector{.shape = {in.count("channels", data::kMaxColumns), in.count("phases", kMostSavedPhases),
                                   in.array<float>("resolutions")},
                         .calibration = Calibration::load(in.child("calibration")),
                         .independent_items = in.number("independent_items")};
  const CurveShape& shape = detector.shape;
  const bool has_phases = shape.phases > 0 && shape.resolutions.size() == shape.channels + 1;
  Reader::require(shape.channels > 0 && (kind != Kind::cycle || has_phases), "channels");
  for (const Reader& saved : in.list("members")) {
    CurveMember member{.plan = validated(parse_plans(saved.text("plan")).front(), kind),
                       .centres = saved.array<float>("centres"),
                       .channel_limits = saved.array<float>("channel_limits"),
                       .calibration = Calibration::load(saved.child("calibration"))};
    Reader::require(member.centres.size() >= shape.channels * shape.phases, "centres");
    const Step& features = member.plan.features;
    member.features = method_named(features.method).curve_features->list(shape, features.params);
    const std::size_t size = member.features.size();
    member.spreads = saved.array<float>("spreads", size);
    Reader::require(member.centres.size() == size && are_positive(member.spreads), "spreads");
    const std::vector<float>& limits = member.channel_limits;
    Reader::require(are_positive(limits) && (limits.empty() || limits.size() == member.features.back().channel + 1),
                    "channel_limits");
    member.scorer =
        std::static_pointer_cast<const Scorer>(load_step(member.plan.detector, saved.child("detector"), size));
    detector.members.push_back(std::move(member));
  }
  Reader::require(!detector.members.empty() && detector.independent_items >= 1, "members");
  return detector;
}

}  // namespace andon
