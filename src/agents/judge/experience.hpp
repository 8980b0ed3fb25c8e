// What plans reached on one labelled data set: the historical execution logs of DMAIC-IAD, 3.5.
#pragma once

#include <filesystem>

#include "agents/agents.hpp"

namespace andon {

/// One plan, run alone.
struct Record {
  Plan plan;
  bool failed = false;  // it then has the figures of guessing
  double auroc = 0.5;
  double auprc = 0;
  double false_alarm_rate = 0;
  double estimated_seconds = 0;
  double seconds = 0;                    // by the clock, with what it was the first to compute; 0 where that is unknown
  std::optional<double> detection_rate;  // the share of faulty items that alarmed; older files lack it
};

/// Some plans, averaged.
struct Average {
  std::vector<std::size_t> records;  // rising
  double auroc = 0;
};

struct Experience {
  std::string name;
  std::string group;  // of related sets, which are left out together
  bool generated = false;
  std::string inputs;  // a digest of the data and of how it was read
  std::uint64_t seed = 0;
  double false_alarm_rate = 0;  // that was asked for
  /// Its profile has the kind, the task type and the figures. The first `candidates` records are what the Strategist
  /// proposed, in its order; none if this is the outcome of runs.
  Brief brief;
  std::vector<Record> records;
  std::vector<Average> averages;
  std::vector<std::string> skipped;  // the JSON of records whose methods are gone, so that rewriting loses none

  bool has(const Plan& plan) const;
  /// Changes with its data, its group and its records' outcomes.
  std::string fingerprint() const;
  /// Gives the AUROC of these records' average, or nothing if that was not measured.
  std::optional<double> auroc_of(std::vector<std::size_t> members) const;
  /// Gives the weighted sum of a record's metrics, which both judges learn to predict.
  double utility(const Record& record) const;
  /// Gives the median utility of the candidates, or without those of all records.
  double usual_utility() const;
  /// Gives how far a record's utility lies above the usual one. It is cut, or one set on which a plan is a freak
  /// success would decide for all. A failure is cut less.
  double lead(const Record& record, double usual) const;
};

using SetList = std::vector<const Experience*>;

/// Tells one data set, as it was read, from another.
std::string inputs_digest(std::span<const Source> sources, const Profile& profile, std::span<const std::int8_t> labels);

/// Gives the gzipped JSON of docs/judge.md.
std::string serialise(const Experience& experience);

/// Throws ErrorCode::bad_data, calling the file `name`. Warns of records whose methods no longer exist, and skips them.
Experience parse_experience(std::string_view bytes, const std::string& name, const Context& ctx);

inline constexpr std::string_view kExperienceEnding = ".json.gz";

Experience read_experience(const std::filesystem::path& file, const Context& ctx);

}  // namespace andon
