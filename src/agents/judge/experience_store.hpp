// Where experience is kept: built into Andon, and in folders.
#pragma once

#include "agents/judge/experience.hpp"

namespace andon {

std::vector<Experience> shipped_experience(const Context& ctx);

/// Adds the folder's sets, by name. One of data that is already there joins that set's group.
void add_experience(std::vector<Experience>& sets, const std::filesystem::path& folder, const Context& ctx);

/// Gives the file's name, and a digest that tells data, seeds and rates apart.
std::string default_name(const std::string& data, const Experience& experience);

/// Adds the records to the set's file in the folder, but for plans that it has already. Runs may do so side by side.
void remember(Experience outcome, const std::filesystem::path& folder, const Context& ctx);

}  // namespace andon
