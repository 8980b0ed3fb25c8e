#include "agents/judge/likeness.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "numeric/statistics.hpp"

namespace andon {
namespace {

constexpr double kLeastDeviation = 0.15;
constexpr double kSameData = 0.02;  // a squared distance that sets of different sources seldom come within
constexpr double kOtherTaskWeight = 0.25;
constexpr double kMostExcess = 2.5;  // deviations beyond the range of the sets
constexpr double kMostSquaredDistance = 3;

double scale_of(std::span<const double> values) { return std::max(kLeastDeviation, moments(values).deviation); }

}  // namespace

KnownProfiles::KnownProfiles(const Reader& in) {
  for (const Reader& saved : in.list("sets")) {
    Known& set = sets_.emplace_back(Figures(), saved.count("may_hold_faults", 1) == 1, saved.number("weight"));
    Reader::require(set.weight > 1e-9 && set.weight <= 1, "weight");
    const std::vector<std::string> names = saved.texts("figures");
    const auto values = saved.array<double>("values", names.size());
    Reader::require(std::ranges::all_of(values, [](double value) { return std::abs(value) <= 100; }), "values");
    for (std::size_t f = 0; f < names.size(); ++f) set.figures[names[f]] = values[f];
  }
}

void KnownProfiles::save(Writer out) const {
  for (const Known& set : sets_) {
    std::vector<std::string> names;
    std::vector<double> values;
    for (const auto& [name, value] : set.figures) {
      names.push_back(name);
      values.push_back(value);
    }
    Writer saved = out.append("sets");
    saved.count("may_hold_faults", set.may_hold_faults ? 1 : 0);
    saved.number("weight", set.weight);
    saved.texts("figures", names);
    saved.array("values", values);
  }
}

void KnownProfiles::add(const Profile& profile, double weight) {
  sets_.push_back({profile.figures, profile.task_type == kUnsupervised, weight});
}

std::vector<double> KnownProfiles::values_of(const std::string& figure) const {
  std::vector<double> values;
  values.reserve(sets_.size());
  for (const Known& set : sets_) values.push_back(set.figures.contains(figure) ? set.figures.at(figure) : NAN);
  return values;
}

std::vector<double> KnownProfiles::squared_distances(const Figures& figures) const {
  std::vector<double> distances(sets_.size());
  std::vector<double> shared(sets_.size());
  for (const auto& [name, value] : figures) {
    const std::vector<double> values = values_of(name);
    const double scale = scale_of(readings(values));
    for (std::size_t s = 0; s < sets_.size(); ++s) {
      if (std::isnan(values[s])) continue;
      distances[s] += std::pow((value - values[s]) / scale, 2);
      ++shared[s];
    }
  }
  for (std::size_t s = 0; s < sets_.size(); ++s) distances[s] = shared[s] > 0 ? distances[s] / shared[s] : 1;
  return distances;
}

std::vector<double> KnownProfiles::familiarities(const Profile& profile) const {
  std::vector<double> shares = squared_distances(profile.figures);
  for (std::size_t s = 0; s < sets_.size(); ++s)
    shares[s] = sets_[s].has_task_of(profile) ? sets_[s].weight * std::exp(-shares[s] / kSameData) : 0;
  return shares;
}

double KnownProfiles::familiarity(const Profile& profile) const {
  const std::vector<double> shares = familiarities(profile);
  return std::accumulate(shares.begin(), shares.end(), 0.0);
}

std::vector<double> KnownProfiles::weights_for(const Profile& profile, double reach) const {
  std::vector<double> weights = squared_distances(strangeness(profile).empty() ? profile.figures : Figures());
  for (std::size_t s = 0; s < sets_.size(); ++s)
    weights[s] = sets_[s].weight * (sets_[s].has_task_of(profile) ? 1 : kOtherTaskWeight) / (reach + weights[s]);
  const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
  const double worth = sum * sum / std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0);
  const std::vector<double> familiar = familiarities(profile);
  for (std::size_t s = 0; s < sets_.size(); ++s) weights[s] = worth * (weights[s] / sum + familiar[s]);
  return weights;
}

std::string KnownProfiles::strangeness(const Profile& profile) const {
  for (const auto& [name, value] : profile.figures) {
    const std::vector<double> values = readings(values_of(name));
    if (values.empty()) continue;
    const auto [least, most] = std::ranges::minmax(values);
    if (std::max(least - value, value - most) > kMostExcess * scale_of(values))
      return fmt::format("the profile's figure '{}' is far {} than in any set", name,
                         value < least ? "lower" : "higher");
  }
  return std::ranges::min(squared_distances(profile.figures)) > kMostSquaredDistance ? "no set has a profile near it"
                                                                                     : "";
}

}  // namespace andon
