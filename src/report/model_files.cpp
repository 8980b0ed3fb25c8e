#include "report/model_files.hpp"

#include <fmt/core.h>

#include "agents/agents.hpp"
#include "agents/llm/model_record.hpp"
#include "data/own_output.hpp"
#include "methods/generated/script.hpp"

namespace andon::report {
namespace {

Json exchange_json(const Exchange& exchange) {
  return {{"purpose", exchange.purpose},
          {"service", exchange.service},
          {"model", exchange.model},
          {"sent", exchange.sent},
          {"reply", exchange.reply},
          {"failure", exchange.failure},
          {"input_tokens", exchange.input_tokens},
          {"output_tokens", exchange.output_tokens},
          {"seconds", exchange.seconds}};
}

}  // namespace

Json llm_json(const RunResult& result) {
  if (!result.llm) return {{"calls", 0}, {"tokens", 0}};
  const ModelRecord& record = *result.llm;
  Json json{{"calls", record.calls()},
            {"tokens", record.tokens()},
            {"replayed", record.replayed},
            {"shared_samples", record.shared_samples},
            {"generated_code", result.ran_generated_code()},
            {"plans", nullptr},
            {"account", nullptr},
            {"exchanges", list(record.exchanges, exchange_json)}};
  if (const std::optional<DraftTally>& drafts = record.drafts)
    json["plans"] = {{"asked", drafts->asked},
                     {"valid_at_first", drafts->valid_at_first},
                     {"valid_after_repair", drafts->valid_after_repair}};
  if (const std::optional<Account>& account = record.account) {
    json["account"] = {{"model", account->model},
                       {"method", account->method},
                       {"findings", account->findings},
                       {"dropped_sentences", account->dropped_sentences}};
  }
  return json;
}

std::vector<std::string> script_files() {
  std::vector<std::string> names{"generated.py"};
  while (names.size() < Brief().candidates) names.push_back(fmt::format("generated-{}.py", names.size() + 1));
  return names;
}

std::string script_file(const RunResult& result, const Attempt& attempt) {
  const auto used = [](const Attempt& any) { return any.plan.detector.invention && any.outcome == "fitted"; };
  return used(attempt) ? script_files().at(std::count_if(result.attempts.data(), &attempt, used)) : "";
}

void write_scripts(const RunResult& result, OutputFolder& folder) {
  for (const Attempt& attempt : result.attempts) {
    if (const std::string file = script_file(result, attempt); !file.empty())
      folder.write(file, std::string(kScriptHeader) + attempt.plan.detector.invention->script);
  }
}

}  // namespace andon::report
