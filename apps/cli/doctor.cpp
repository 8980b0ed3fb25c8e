#include "commands.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "core/environment.hpp"
#include "core/text.hpp"
#include "core/version.hpp"
#include "methods/catalogue.hpp"
#include "methods/image/image_method.hpp"
#include "methods/neural/module.hpp"
#include "plant/checks.hpp"
#include "serve/socket.hpp"
#include "services/llm/config.hpp"
#include "services/llm/llm_role.hpp"
#include "services/sandbox.hpp"

namespace andon::cli {
namespace {

namespace fs = std::filesystem;

class Checkup {
 public:
  explicit Checkup(Terminal& terminal) : terminal_(terminal) {}

  /// `check` gives what it found, or throws. An `optional` part may be absent.
  bool operator()(const std::string& part, const std::function<std::string()>& check, bool optional = false) try {
    print("ok", part, check());
    return true;
  } catch (const Error& error) {
    if (error.code() == ErrorCode::cancelled) throw;
    const bool absent = optional && error.code() == ErrorCode::unavailable;
    print(absent ? "absent" : "FAILED", part, error.what());
    healthy_ = healthy_ && absent;
    return false;
  }

  bool healthy() const { return healthy_; }

 private:
  void print(std::string_view state, const std::string& part, const std::string& words) {
    terminal_.clear();
    fmt::print("{:<7} {:<20} {}\n", state, printable(part), printable(words));
    std::fflush(stdout);
  }

  Terminal& terminal_;
  bool healthy_ = true;
};

std::string data_folder() {
  const std::optional<fs::path> folder = user_data_path("");
  if (!folder)
    throw Error(ErrorCode::unavailable, "There is no home folder, so nothing is remembered", "Set $XDG_DATA_HOME");
  fs::path existing = *folder;
  for (std::error_code ignored; !fs::exists(existing, ignored);) existing = existing.parent_path();
  if (access((existing / ".").c_str(), W_OK) != 0)
    throw Error(ErrorCode::bad_output, existing.string() + " cannot be written", "Set $XDG_DATA_HOME");
  return folder->string();
}

std::string pdf_reader(const Context& ctx) {
  const Outcome outcome = run_program({{"pdftotext", "-v"}, {}, 10, 1U << 16U}, ctx);
  if (!outcome.failure.empty()) throw Error(ErrorCode::unavailable, "PDF manuals need it", "Install poppler-utils");
  return outcome.errors.substr(0, outcome.errors.find('\n'));
}

void check_installation(Checkup& check, const Options& options) {
  const Context& ctx = options.ctx;
  check("andon", [&] { return fmt::format("{}, {}", version(), counted(ctx.thread_count(), "thread")); });
  check("memory", data_folder, true);
  check("judge",
        [&] { return with_agents(options.run, task_for(options.run), options.agents, ctx).agents.judge->name(); });
  if (check("neural module", [] { return neural_module(), "images and deep methods can run"; }, !has_neural_module())) {
    NeuralOptions at_hand = options.run.neural;
    at_hand.offline = true;
    const std::string_view repository = method_named("dinov2_small").image_features->repository;
    check("image weights", [&] { return neural_module().weights(repository, "", at_hand, ctx).path; }, true);
  }
  check("pdftotext", [&] { return pdf_reader(ctx); }, true);
  check("sandbox", [&] { return sandbox_packages(ctx); }, true);
}

void check_plant(Checkup& check, const Options& options) {
  plant::Config config;
  const auto read = [&] {
    config = plant::read_config(options.config);
    return fmt::format("{}: {}, {}, {}", config.file, counted(config.sources.size(), "source"),
                       counted(config.assets.size(), "asset"), counted(config.receivers.size(), "receiver"));
  };
  if (!check("plant", read)) return;
  if (const plant::ServerSettings& server = config.server; !server.certificate.empty())
    check("certificate",
          [&] { return serve::require_certificate(server.certificate, server.private_key), server.certificate; });
  for (const auto& named : config.assets)
    check("asset " + named.first,
          [&] { return plant::check_model(*named.second, options.state, options.run.neural, options.ctx); });
  if (options.run.neural.offline) return;
  for (const auto& named : config.sources)
    check("source " + named.first,
          [&] { return named.second.source->check(config.assets_of(named.first), options.ctx); });
  for (const auto& named : config.receivers)
    check("receiver " + named.first,
          [&] { return plant::check_receiver(named.second, config, options.state, options.run.neural, options.ctx); });
}

std::string try_endpoint(const Endpoint& endpoint, const Context& ctx) {
  const LlmRole llm_role{
      std::make_shared<ModelClient>(), endpoint,
      std::make_shared<Prompts>(Prompts{{"doctor", R"(Name a colour. Answer with JSON alone: {"colour": ...})"}})};
  llm_role.client->check(endpoint, ctx);
  llm_role.ask({"doctor", Json::object(), schemas::object({{"colour", schemas::text(20)}})}, ctx);
  return fmt::format("{} at {} gave JSON in {:.1f} s", endpoint.model, endpoint.url,
                     llm_role.client->exchanges().back().seconds);
}

}  // namespace

bool doctor_command(const Options& options, Terminal& terminal) {
  api::require_clear_model(options.models);
  Checkup check(terminal);
  check_installation(check, options);
  if (!options.config.empty()) check_plant(check, options);
  const ModelOptions& models = options.models;
  ServiceConfig config;
  check(
      "configuration",
      [&] {
        config = read_config(models.config);
        if (config.file.empty())
          throw Error(ErrorCode::unavailable,
                      "There is no " + user_config_path("llm.toml").value_or("llm.toml").string(), "");
        return fmt::format("{}: {}, {}", config.file, counted(config.endpoints.size(), "endpoint"),
                           counted(config.teams.size(), "team"));
      },
      true);
  if (options.run.neural.offline) return check.healthy();

  if (!models.url.empty()) config.endpoints = {{models.model, endpoint_at(models.url, models.model)}};
  for (const auto& named : config.endpoints)
    check("endpoint " + named.first, [&] { return try_endpoint(named.second, options.ctx); });
  for (const auto& service : config.search) {
    const std::string& url = service.second;
    if (url.empty() || (!models.search && url == public_search_services()[service.first])) continue;
    check("search " + service.first,
          [&] { return counted(search(service.first, url, {"pump"}, options.ctx).size(), "result") + " from " + url; });
  }
  return check.healthy();
}

}  // namespace andon::cli
