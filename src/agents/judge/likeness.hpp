// How near a profile lies to those of the sets in a judge's experience.
#pragma once

#include "agents/profile.hpp"
#include "core/archive.hpp"

namespace andon {

class KnownProfiles {
 public:
  KnownProfiles() = default;
  explicit KnownProfiles(const Reader& in);
  void save(Writer out) const;

  void add(const Profile& profile, double weight);
  std::size_t size() const { return sets_.size(); }

  /// Gives each set a weight, which is higher for nearer sets unless the profile is strange. The weights add up to the
  /// number of sets that they are worth (Kish, 1965).
  std::vector<double> weights_for(const Profile& profile) const;
  /// Says how the profile is unlike all of them, as a clause. It is empty if it is not.
  std::string strangeness(const Profile& profile) const;

 private:
  struct Known {
    Figures figures;
    bool may_hold_faults = false;
    double weight = 0;
  };

  std::vector<double> values_of(const std::string& figure) const;
  /// Each distance is the mean over the figures, measured in their deviations among the sets.
  std::vector<double> squared_distances(const Figures& figures) const;

  std::vector<Known> sets_;
};

}  // namespace andon
