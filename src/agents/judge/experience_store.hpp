// Turns a run's profile and metrics into experience, and stores it.
#pragma once

#include "agents/judge/experience.hpp"
#include "agents/profile.hpp"

namespace andon {

/// Experience is stored with these. So a figure may be added or dropped, but its name keeps its meaning.
Figures figures_of(const Profile& profile);

/// Measures each column of `members` by itself, on the rows that `blend` judged.
std::vector<Metrics> measure_members(Scores blend, MatrixView members, std::span<const std::int8_t> labels,
                                     double false_alarm_rate);

/// The record is a failed one if the metrics have no AUROC.
Record record_of(const Plan& plan, const Metrics& metrics, const Brief& brief);

std::vector<Experience> shipped_experience(const Context& ctx);

/// Adds the folder's sets, by name. One of data that is already there joins that set's group.
void add_experience(std::vector<Experience>& sets, const std::filesystem::path& folder, const Context& ctx);

/// Gives the file's name, and a digest that tells data, seeds and rates apart.
std::string default_name(const std::string& data, const Experience& experience);

/// Adds the records to the set's file in the folder, but for plans that it has already. Runs may do so side by side.
void remember(Experience outcome, const std::filesystem::path& folder, const Context& ctx);

}  // namespace andon
