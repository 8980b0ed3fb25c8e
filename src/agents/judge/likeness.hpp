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

  /// Gives each set a weight, which falls beyond the squared distance `reach` unless the profile is strange. The
  /// weights add up to the number of sets that they are worth (Kish, 1965), and familiar sets get as much again.
  std::vector<double> weights_for(const Profile& profile, double reach) const;
  /// Gives how many groups' worth of sets have nearly this profile, as another month of the same machine has.
  double familiarity(const Profile& profile) const;
  /// Says how the profile is unlike all of them, as a clause. It is empty if it is not.
  std::string strangeness(const Profile& profile) const;

 private:
  struct Known {
    Figures figures;
    bool may_hold_faults = false;
    double weight = 0;

    bool has_task_of(const Profile& profile) const { return may_hold_faults == (profile.task_type == kUnsupervised); }
  };

  std::vector<double> values_of(const std::string& figure) const;
  std::vector<double> familiarities(const Profile& profile) const;
  /// Each distance is the mean over the figures that both have, measured in their deviations among the sets.
  std::vector<double> squared_distances(const Figures& figures) const;

  std::vector<Known> sets_;
};

}  // namespace andon
