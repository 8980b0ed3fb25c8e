// What the profile judge knows of one kind of data, and what it expects from that on new data.
#pragma once

#include "agents/judge/experience.hpp"
#include "agents/judge/likeness.hpp"
#include "agents/judge/term_regression.hpp"

namespace andon {

/// A bonus for each plan of the SOP's shortlist that experience cannot outweigh.
inline constexpr double kFullCaution = 0.1;

/// Training chooses these for each kind of data: see tuning.hpp.
struct JudgeSettings {
  double reach = 0.2;             // the squared distance between profiles below which sets count alike
  double sop_weight = 0.04;       // the utility of a full recommendation
  double caution = kFullCaution;  // the bonus of each plan of the SOP's shortlist, on unfamiliar data
  double widening = 1;            // of the uncertainty
};

struct Expectation {
  TermRegression::Fit utility;
  TermRegression::Fit gain;  // the AUROC of two plans averaged, less the mean of theirs
  std::string strangeness;   // these two as in KnownProfiles
  double familiarity = 0;

  std::vector<Candidate> rank(std::span<const Plan> plans, const Brief& brief, const JudgeSettings& settings,
                              const Context& ctx) const;
};

class Knowledge {
 public:
  explicit Knowledge(const SetList& sets);
  explicit Knowledge(const Reader& in);
  void save(Writer& out) const;

  std::size_t sets() const { return profiles_.size(); }
  /// Needs at least one set. The result must not outlive this.
  Expectation expect(const Profile& profile, double reach) const;

 private:
  void learn(const Experience& set, double weight);

  KnownProfiles profiles_;
  TermRegression utilities_{true};
  TermRegression gains_{false};
};

}  // namespace andon
