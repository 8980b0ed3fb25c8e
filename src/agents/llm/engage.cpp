#include <fmt/core.h>

#include <set>

#include "agents/llm/model_agents.hpp"
#include "services/llm/config.hpp"
#include "services/sandbox.hpp"

namespace andon {

std::span<const Asset> prompt_assets();

namespace {

/// Who takes part in a run.
struct Cast {
  Team team;
  SearchServices search;
  std::optional<Endpoint> web_search;
};

Json label_of(const Endpoint& endpoint) { return {{"endpoint", endpoint.name}, {"model", endpoint.model}}; }
Endpoint labelled(const Json& label) {
  return {.name = text_at(label, "/endpoint"), .model = text_at(label, "/model")};
}

/// Gives only the names, since a replay needs no address.
Json setup_of(const Cast& cast) {
  Json setup{{"search", Json::array()}};
  for (const auto& [role, endpoint] : cast.team) setup[role] = label_of(endpoint);
  for (const auto& [service, url] : cast.search) setup["search"].push_back(service);
  if (cast.web_search) setup["web"] = label_of(*cast.web_search);
  return setup;
}

Cast cast_in(const Json& setup) {
  Cast cast;
  for (const std::string_view role : kModelRoles) {
    if (setup.contains(role)) cast.team.emplace(role, labelled(setup[std::string(role)]));
  }
  for (const Json& service : list_at(setup, "/search")) cast.search[text_at(service, "")];
  if (setup.contains("web")) cast.web_search = labelled(setup["web"]);
  return cast;
}

Cast cast_for(const ModelOptions& options) {
  const bool needs_config = options.url.empty() || options.search || !options.config.empty();
  const ServiceConfig config = needs_config ? read_config(options.config) : ServiceConfig();
  Cast cast{options.url.empty() ? config.team(options.name) : in_every_role(endpoint_at(options.url, options.model))};
  if (!options.search) return cast;
  cast.search = config.search;
  std::erase_if(cast.search, [](const auto& service) { return service.second.empty(); });
  cast.web_search = config.web_search;
  return cast;
}

void require_roles(const ModelOptions& options, const Team& team) {
  const auto require = [&](bool given, const char* option, std::string_view role) {
    if (!given || (role.empty() ? !team.empty() : team.contains(role))) return;
    throw Error(ErrorCode::bad_usage,
                fmt::format("{} needs a language model{}{}", option, role.empty() ? "" : " as the ", role),
                team.empty() ? "Name one with --llm, or with --llm-url and --llm-model"
                             : "Give that role an endpoint in the team");
  };
  require(!options.references.empty(), "--references", "consultant");
  require(options.search, "--search", "consultant");
  require(options.own_plans_only, "--llm-plans-only", "strategist");
  require(options.allow_generated_code, "--allow-generated-code", "executor");
  require(options.share_samples, "--share-samples", "");
  require(!options.prompts.empty(), "--prompts", "");
  require(!options.record.empty(), "--llm-record", "");
  require(!options.config.empty(), "--llm-config", "");
  require(options.token_cap.has_value(), "--llm-tokens", "");
}

}  // namespace

std::shared_ptr<const ModelAgents> engage_models(const ModelOptions& options, bool offline, const Context& ctx) {
  auto tape = options.replay.empty() ? std::make_unique<Tape>() : std::make_unique<Tape>(options.replay);
  Cast cast = cast_in(tape->setup());
  if (!tape->replays() && !(options.name.empty() && options.url.empty())) {
    if (offline)
      throw Error(ErrorCode::bad_usage, "--offline forbids calling a language model",
                  "Leave out one of them, or use --llm-replay");
    cast = cast_for(options);
  }
  require_roles(options, cast.team);
  if (cast.team.empty()) return nullptr;

  const auto prompts = std::make_shared<const Prompts>(read_prompts(prompt_assets(), options.prompts));
  Sources sources{References(options.references, ctx), cast.search, cast.web_search};
  const std::string packages = options.allow_generated_code ? sandbox_packages(ctx) : "";
  if (!options.record.empty()) tape = std::make_unique<Tape>(options.record, setup_of(cast));
  ModelAgents agents{options,
                     std::make_shared<ModelClient>(options.token_cap.value_or(kUsualTokenCap), std::move(tape))};
  std::set<std::string> checked;
  for (const auto& [role, endpoint] : cast.team) {
    if (checked.insert(endpoint.name).second) agents.client->check(endpoint, ctx);
    const LlmRole llm_role{agents.client, endpoint, prompts};
    if (role == "inspector") agents.inspector = model_inspector(llm_role, options.share_samples);
    if (role == "consultant") agents.consultant = model_consultant(llm_role, sources);
    if (role == "strategist")
      agents.strategist =
          std::make_shared<ModelStrategist>(llm_role, options.allow_generated_code && options.own_plans_only);
    if (role == "executor") agents.executor = model_executor(llm_role, packages, options.share_samples);
    if (role == "reporter") agents.reporter = std::make_shared<Reporter>(llm_role);
  }
  return std::make_shared<const ModelAgents>(std::move(agents));
}

}  // namespace andon
