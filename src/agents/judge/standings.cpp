#include "agents/judge/standings.hpp"

#include <algorithm>
#include <cmath>

#include "numeric/linalg.hpp"
#include "numeric/random.hpp"
#include "numeric/statistics.hpp"

namespace andon {
namespace {

constexpr std::size_t kDraws = 2000;

struct Group {
  std::vector<double> sums;  // by contender
  double sets = 0;
};

/// Gives the mean AUROC of each contender. Row 0 is of the groups as they are, and each other row is of a draw.
Dense means_of(const std::vector<Group>& groups, bool by_group, Random& random) {
  Dense means(1 + kDraws, groups[0].sums.size());
  for (std::size_t draw = 0; draw < means.rows; ++draw) {
    double total = 0;
    for (std::size_t g = 0; g < groups.size(); ++g) {
      const Group& group = groups[draw == 0 ? g : random.below(groups.size())];
      const double weight = by_group ? 1 / group.sets : 1;
      total += weight * group.sets;
      for (std::size_t c = 0; c < means.cols; ++c) means(draw, c) += weight * group.sums[c];
    }
    for (std::size_t c = 0; c < means.cols; ++c) means(draw, c) /= total;
  }
  return means;
}

std::vector<JudgeFigures> summarised(const Dense& means, std::size_t groups) {
  std::vector<JudgeFigures> all;
  for (std::size_t c = 0; c < means.cols; ++c) {
    JudgeFigures& standing =
        all.emplace_back(means(0, c), means(0, means.cols - 1) - means(0, c), means(0, 0) - means(0, c), NAN, NAN);
    if (groups < 2 || std::isnan(standing.lead)) continue;
    std::vector<double> leads(kDraws);
    for (std::size_t draw = 0; draw < kDraws; ++draw) leads[draw] = means(1 + draw, 0) - means(1 + draw, c);
    leads = readings(leads);
    standing.least_lead = quantile(leads, 0.025);
    standing.most_lead = quantile(leads, 0.975);
  }
  return all;
}

}  // namespace

std::string section_of(const Experience& set) {
  const Profile& profile = set.brief.profile;
  const bool alone = profile.task_type == kUnsupervised && profile.kind != Kind::graph;
  return std::string(name_of(profile.kind)) + (profile.kind == Kind::series ? "" : "s") +
         (alone ? " without a history" : "");
}

std::vector<Section> standings(std::span<const ExaminedSet> sets, std::uint64_t seed) {
  std::map<std::pair<Kind, std::string>, std::map<std::string, Group>> sorted;
  for (const ExaminedSet& examined : sets) {
    Group& group = sorted[{examined.set->brief.profile.kind, section_of(*examined.set)}][examined.set->group];
    group.sums.resize(examined.aurocs.size());
    std::ranges::transform(group.sums, examined.aurocs, group.sums.begin(), std::plus{});
    ++group.sets;
  }
  Random random(seed);
  std::vector<Section> sections;
  Dense overall(1 + kDraws, sets[0].aurocs.size());
  for (const auto& [sort, by_name] : sorted) {
    Section& section = sections.emplace_back(sort.second, 0, by_name.size());
    std::vector<Group> groups;
    for (const auto& [name, group] : by_name) section.sets += static_cast<std::size_t>(groups.emplace_back(group).sets);
    const Dense means = means_of(groups, sort.first == Kind::series, random);
    section.standings = summarised(means, groups.size());
    for (std::size_t i = 0; i < means.values.size(); ++i)
      overall.values[i] += means.values[i] / static_cast<double>(sorted.size());
  }
  if (sections.size() == 1) return sections;
  SetList all(sets.size());
  std::ranges::transform(sets, all.begin(), &ExaminedSet::set);
  const std::size_t most_groups = std::ranges::max(sections, {}, &Section::groups).groups;
  sections.push_back({"mean of these", sets.size(), groups_of(all).size(), summarised(overall, most_groups)});
  return sections;
}

}  // namespace andon
