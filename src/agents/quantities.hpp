#pragma once

#include <map>
#include <string>
#include <vector>

#include "baseline/infer_roles.hpp"

namespace andon {

/// Says what each column is, from its name and unit, and from the knowledge cards that match the task. A language
/// model's `meanings` are asked where a name says nothing.
std::vector<Quantity> quantities_of(const Schema& schema, const std::string& task,
                                    const std::map<std::string, std::string>& meanings = {});

}  // namespace andon
