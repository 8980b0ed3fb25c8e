#include "commands.hpp"

#include <fmt/core.h>

#include <utility>

#include "core/environment.hpp"
#include "report/earlier_outputs.hpp"
#include "services/llm/config.hpp"
#include "tasks/inspect/files.hpp"

namespace andon::cli {
namespace {

using inspection::Endpoints;

std::optional<Endpoints> endpoints_of(const Options& options) {
  const ModelOptions& models = options.models;
  api::require_clear_model(models);
  if (models.name.empty() && models.url.empty()) {
    for (const auto& [given, option] : {std::pair{!options.text_model.empty(), "--llm-text"},
                                        {!options.embedding_model.empty(), "--llm-embeddings"},
                                        {!options.inspection.prompts.empty(), "--prompts"},
                                        {!models.config.empty(), "--llm-config"},
                                        {models.token_cap.has_value(), "--llm-tokens"},
                                        {options.as_in_paper, "--mode paper"}}) {
      if (!given) continue;
      throw Error(ErrorCode::bad_usage, fmt::format("{} needs a vision model", option),
                  "Name one with --llm, or with --llm-url and --llm-model");
    }
    return {};
  }
  if (options.run.neural.offline)
    throw Error(ErrorCode::bad_usage, "--offline forbids calling a model", "Leave out one of them");
  const auto named = [&](const std::string& name, const char* option) {
    return read_config(models.config).endpoint(name, option);
  };
  Endpoints endpoints{models.url.empty() ? named(models.name, "--llm") : endpoint_at(models.url, models.model)};
  endpoints.text = options.text_model.empty() ? endpoints.vision : named(options.text_model, "--llm-text");
  if (!options.embedding_model.empty()) endpoints.embeddings = named(options.embedding_model, "--llm-embeddings");
  if (endpoints.embeddings && endpoints.embeddings->api == Api::anthropic)
    throw Error(ErrorCode::bad_usage, "Anthropic's API has no embeddings",
                "Leave out --llm-embeddings, or name another");
  return endpoints;
}

}  // namespace

inspection::Request inspection_request(const Options& options) {
  inspection::Request request = options.inspection;
  request.endpoints = endpoints_of(options);
  request.token_cap = options.models.token_cap.value_or(request.token_cap);
  request.false_alarm_rate = options.run.alarm_rate();
  request.pictures = options.run.pictures;
  request.neural = options.run.neural;
  if (options.as_in_paper) {
    request.settings.without.insert(inspection::kBeyondThePaper.begin(), inspection::kBeyondThePaper.end());
    if (!std::exchange(request.rules, "").empty())
      options.ctx.warn("--mode paper turns --rules off, so no rule is checked.");
  }
  if (!options.agents.no_memory) request.store = user_data_path("parts");
  return request;
}

std::size_t inspect_command(const Options& options, Terminal& terminal) {
  inspection::Request request = inspection_request(options);
  const std::filesystem::path out = options.out.empty() ? kDefaultInspectionFolder : options.out;
  OutputFolder folder(out);
  const inspection::Result result = inspect_into(folder, std::move(request), options.ctx);
  terminal.clear();
  fmt::print("{}\nReport: {}\n", printable(summary(result)), printable((out / "report.html").string()));
  if (const std::string& file = result.knowledge.candidates_file; !file.empty())
    fmt::print("Candidates, yours to edit: {}\n", printable(file));
  return result.set.unread_files.size() + result.records.size() - result.count(inspection::Outcome::normal);
}

}  // namespace andon::cli
