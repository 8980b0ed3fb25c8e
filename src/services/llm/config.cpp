#include "services/llm/config.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/environment.hpp"
#include "core/text.hpp"
#include "services/config_section.hpp"
#include "services/http.hpp"

namespace andon {
namespace {

constexpr std::size_t kMostConfigBytes = std::size_t{64} << 10U;

struct ApiFacts {
  std::string_view name;
  Api api;
  const char* url;
  const char* key_variable;
  std::size_t most_output_tokens;  // reasoning counts against it
};

constexpr std::array<ApiFacts, 4> kApis{
    {{"local", Api::local, "", "", 4096},
     {"openai-chat", Api::openai_chat, "https://api.openai.com/v1", "OPENAI_API_KEY", 8192},
     {"openai-responses", Api::openai_responses, "https://api.openai.com/v1", "OPENAI_API_KEY", 8192},
     {"anthropic", Api::anthropic, "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", 8192}}};

const ApiFacts& facts_for(const std::string& url) {
  const auto* own =
      std::ranges::find(kApis, origin_of(url), [](const ApiFacts& facts) { return origin_of(facts.url); });
  return own == kApis.end() ? kApis[0] : *own;
}

/// Takes an address as people paste it: with or without /v1, or with the whole route.
std::string base_of(std::string url) {
  while (url.ends_with('/')) url.pop_back();
  for (const std::string_view route : {"/chat/completions", "/responses", "/messages"}) {
    if (url.ends_with(route)) return url.substr(0, url.size() - route.size());
  }
  return std::ranges::count(url, '/') == 2 ? url + "/v1" : url;
}

/// A vendor's key goes to no other address unasked.
Endpoint usual_endpoint(const std::string& name, const ApiFacts& facts, const std::string& url) {
  return {.name = name,
          .api = facts.api,
          .url = base_of(url),
          .key_variable = origin_of(url) == origin_of(facts.url) ? facts.key_variable : "",
          .most_output_tokens = facts.most_output_tokens};
}

template <class Named>
std::vector<std::string> names_of(const std::map<std::string, Named>& named) {
  std::vector<std::string> names;
  names.reserve(named.size());
  for (const auto& entry : named) names.push_back(entry.first);
  return names;
}

/// Finds the name as it is spelt, or else in any letter case.
template <class Named>
const Named* find_named(const std::map<std::string, Named>& named, const std::string& name) {
  auto found = named.find(name);
  if (found == named.end())
    found = std::ranges::find(named, fold(name), [](const auto& entry) { return fold(entry.first); });
  return found == named.end() ? nullptr : &found->second;
}

constexpr const char* kUrlRemedy = "Give one such as http://127.0.0.1:11434/v1, without a key or a query";

std::string url_in(const ConfigSection& section, std::string_view key, const std::string& otherwise) {
  std::string value = section.text(key, otherwise);
  section.require(value.empty() || is_plain_url(value), key, "is not a plain address", kUrlRemedy);
  return value;
}

std::optional<Endpoint> endpoint_named_in(const ConfigSection& section, std::string_view key,
                                          const ServiceConfig& config, const std::string& otherwise) {
  const std::string name = section.text(key, otherwise);
  if (fold(name) == "embedded") return {};
  const Endpoint* endpoint = find_named(config.endpoints, name);
  section.require(endpoint != nullptr, key, "names no endpoint",
                  "Choose from " + quoted_list(names_of(config.endpoints)));
  return *endpoint;
}

bool is_variable(std::string_view name) {
  return name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == std::string_view::npos;
}

Endpoint endpoint_in(const std::string& name, const ConfigSection& section) {
  section.allow_only({"api", "url", "model", "key_env", "timeout", "max_output_tokens", "temperature", "effort"});
  const std::string api = fold(section.text("api", std::string(facts_for(section.text("url")).name)));
  const auto* facts = std::ranges::find(kApis, api, &ApiFacts::name);
  section.require(facts != kApis.end(), "api", "is unknown",
                  "Choose from local, openai-chat, openai-responses and anthropic");
  const std::string url = url_in(section, "url", facts->url);
  section.require(!url.empty(), "url", "is missing", "Give it, or name the vendor's api");
  Endpoint endpoint = usual_endpoint(name, *facts, url);
  endpoint.model = section.text("model");
  section.require(!endpoint.model.empty(), "model", "is missing", "Give the name that the service knows it by");
  endpoint.key_variable = section.text("key_env", endpoint.key_variable);
  section.require(is_variable(endpoint.key_variable), "key_env", "is not a variable's name in capitals",
                  "Put the key in the environment, and the variable's name here");
  endpoint.timeout_seconds = section.number("timeout", 0.1, 86400).value_or(endpoint.timeout_seconds);
  if (const auto most = section.number("max_output_tokens", 16, 1e6))
    endpoint.most_output_tokens = static_cast<std::size_t>(*most);
  endpoint.temperature = section.number("temperature", 0, 2);
  endpoint.effort = fold(section.text("effort"));
  return endpoint;
}

Team team_in(const ConfigSection& section, const ServiceConfig& config) {
  std::vector<std::string> keys{"default"};
  keys.insert(keys.end(), kModelRoles.begin(), kModelRoles.end());
  section.allow_only(keys);
  endpoint_named_in(section, "default", config, "embedded");
  Team team;
  for (const std::string_view role : kModelRoles) {
    if (auto endpoint = endpoint_named_in(section, role, config, section.text("default", "embedded")))
      team.emplace(role, std::move(*endpoint));
  }
  section.require(!team.empty(), "default", "names no endpoint, nor does any role", "Name one");
  return team;
}

void read_search(const ConfigSection& section, ServiceConfig& config) {
  section.allow_only({"arxiv", "openalex", "searxng", "web"});
  for (auto& [service, url] : config.search) url = url_in(section, service, url);
  config.web_search = endpoint_named_in(section, "web", config, "embedded");
  section.require(!config.web_search || config.web_search->api == Api::openai_responses, "web", "has no search tool",
                  "Name an endpoint whose api is openai-responses");
}

[[noreturn]] void refuse_unconfigured(const std::string& name, std::string_view option, const std::string& file) {
  throw Error(ErrorCode::bad_usage, fmt::format("{} names '{}', and no endpoint is configured", option, name),
              fmt::format("Add [endpoints.{}] with its url and model to {}{}", name,
                          file.empty() ? user_config_path("llm.toml").value_or("--llm-config FILE").string() : file,
                          option == "--llm" ? ", or give --llm-url and --llm-model" : ""));
}

}  // namespace

ServiceConfig read_config(const std::string& file) {
  ServiceConfig config{.file = file, .search = public_search_services()};
  if (file.empty()) {
    const auto usual = user_config_path("llm.toml");
    if (std::error_code ignored; !usual || !std::filesystem::exists(*usual, ignored)) return config;
    config.file = *usual;
  }
  const ConfigSection root = ConfigSection::of_file(config.file, kMostConfigBytes);
  root.allow_only({"endpoints", "teams", "search"});
  for (const auto& [name, section] : root.children("endpoints")) config.endpoints[name] = endpoint_in(name, section);
  for (const auto& [name, section] : root.children("teams")) {
    section.require(!config.endpoints.contains(name), name, "is an endpoint's name too", "Rename one");
    config.teams[name] = team_in(section, config);
  }
  if (const std::optional<ConfigSection> search = root.child("search")) read_search(*search, config);
  return config;
}

Team ServiceConfig::team(const std::string& name) const {
  std::map<std::string, Team> all = teams;
  for (const auto& [own, endpoint] : endpoints) all[own] = in_every_role(endpoint);
  if (const Team* found = find_named(all, name)) return *found;
  if (all.empty()) refuse_unconfigured(name, "--llm", file);
  throw Error(ErrorCode::bad_usage, fmt::format("{} has no endpoint or team '{}'", file, name),
              "Choose from " + quoted_list(names_of(all)));
}

Endpoint ServiceConfig::endpoint(const std::string& name, std::string_view option) const {
  if (const Endpoint* found = find_named(endpoints, name)) return *found;
  if (endpoints.empty()) refuse_unconfigured(name, option, file);
  throw Error(ErrorCode::bad_usage, fmt::format("{} names '{}', which is no endpoint in {}", option, name, file),
              "Choose from " + quoted_list(names_of(endpoints)));
}

Endpoint endpoint_at(const std::string& url, const std::string& model) {
  if (!is_plain_url(url)) throw Error(ErrorCode::bad_usage, "--llm-url is not a plain address", kUrlRemedy);
  Endpoint endpoint = usual_endpoint(model, facts_for(url), url);
  endpoint.model = model;
  if (endpoint.key_variable.empty() || !environment("ANDON_LLM_KEY").empty()) endpoint.key_variable = "ANDON_LLM_KEY";
  return endpoint;
}

Team in_every_role(const Endpoint& endpoint) {
  Team team;
  for (const std::string_view role : kModelRoles) team.emplace(role, endpoint);
  return team;
}

}  // namespace andon
