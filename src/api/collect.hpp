#pragma once

#include "agents/judge/experience.hpp"
#include "agents/request.hpp"

namespace andon {

struct Collection {
  std::filesystem::path folder;
  std::string name;   // of the set and its file; by default the data's name and a digest
  std::string group;  // by default the name
  bool generated = false;
  std::size_t plans = 64;  // the Strategist's candidates, and then a sample of all that it chooses from
};

struct Collected {
  Experience experience;
  std::size_t new_records = 0;
};

/// Runs plans on a labelled set. The file is saved as it grows, and what it already holds is not run again.
Collected collect(const RunRequest& request, const Collection& collection, const Context& ctx);

}  // namespace andon
