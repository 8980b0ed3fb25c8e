// The file that names endpoints, teams and search services: see docs/language-models.md.
#pragma once

#include <array>
#include <map>

#include "services/llm/chat.hpp"
#include "services/search.hpp"

namespace andon {

inline constexpr std::array<std::string_view, 5> kModelRoles{"inspector", "consultant", "strategist", "executor",
                                                             "reporter"};

/// The key is a role. A role that is missing stays with the embedded agent.
using Team = std::map<std::string, Endpoint, std::less<>>;

struct ServiceConfig {
  std::string file;  // empty if there is none
  std::map<std::string, Endpoint> endpoints;
  std::map<std::string, Team> teams;
  SearchServices search;
  std::optional<Endpoint> web_search;  // has OpenAI's search tool

  /// Gives the team of that name, or that endpoint in every role. Throws ErrorCode::bad_usage.
  Team team(const std::string& name) const;
  /// `option` is the one that gave the name. Throws ErrorCode::bad_usage.
  Endpoint endpoint(const std::string& name, std::string_view option) const;
};

/// Without a file, it reads the one in the user's configuration folder, if that is there. Throws ErrorCode::bad_usage.
ServiceConfig read_config(const std::string& file);

/// Its key, if it needs one, is in $ANDON_LLM_KEY.
Endpoint endpoint_at(const std::string& url, const std::string& model);

Team in_every_role(const Endpoint& endpoint);

}  // namespace andon
