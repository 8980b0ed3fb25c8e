#include "services/llm/llm_role.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <regex>
#include <utility>

#include "core/file.hpp"
#include "core/hash.hpp"
#include "core/parsing.hpp"
#include "core/text.hpp"

namespace andon {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostPromptBytes = std::size_t{1} << 20U;

/// A server that does not enforce the schema lets the model think aloud, or fence its JSON.
Json answer_in(std::string_view text, const Json& schema) {
  if (const std::size_t thought = text.find("</think>"); trim(text).starts_with("<think>") && thought != text.npos)
    text.remove_prefix(thought);
  const std::size_t begin = text.find('{');
  if (begin == text.npos) throw std::invalid_argument("it holds no JSON object");
  Json answer = parse_json(text.substr(begin, text.rfind('}') + 1 - begin));
  for (const auto& [key, property] : schema["properties"].items()) {
    const std::string type = property["type"] == "integer" ? "number" : property["type"].get<std::string>();
    if (!answer.contains(key) || answer[key].type_name() != type)
      throw std::invalid_argument(fmt::format("it lacks the {} '{}'", type, key));
  }
  return answer;
}

void require_known_insertions(const std::string& prompt, const std::string& original, const fs::path& file) {
  static const std::regex insertion(R"(\{\{ ?\w{1,40} ?\}\})");
  for (std::sregex_iterator match(prompt.begin(), prompt.end(), insertion); match != std::sregex_iterator(); ++match) {
    if (original.find(match->str()) == std::string::npos)
      throw Error(ErrorCode::bad_usage, fmt::format("{}: nothing is put in for {}", file.string(), match->str()),
                  "Spell it as the original prompt does");
  }
}

}  // namespace

Prompts read_prompts(std::span<const Asset> embedded, const std::string& folder) {
  Prompts prompts;
  std::vector<std::string> names;
  for (const Asset& asset : embedded) prompts[fs::path(names.emplace_back(asset.name)).stem()] = asset.bytes;
  if (folder.empty()) return prompts;
  const std::string remedy = "Give a folder with any of " + quoted_list(names, names.size());
  std::error_code error;
  bool any = false;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const fs::path& file = entry.path();
    const std::string ending = fold(file.extension().string());
    const auto prompt = prompts.find(fold(file.stem().string()));
    if (file.filename().string().starts_with('.') || (ending != ".txt" && (ending != ".md" || prompt == prompts.end())))
      continue;
    if (prompt == prompts.end()) throw Error(ErrorCode::bad_usage, file.string() + " replaces no prompt", remedy);
    const std::string original = std::exchange(prompt->second, read_file(file, kMostPromptBytes, ErrorCode::bad_usage));
    require_known_insertions(prompt->second, original, file);
    if (trim(prompt->second).empty() || prompt->second.find('\0') != std::string::npos)
      throw Error(ErrorCode::bad_usage, file.string() + " is empty, or is not UTF-8", "Save the prompt as UTF-8");
    any = true;
  }
  if (!any) throw Error(ErrorCode::bad_usage, fmt::format("There are no prompts in {}", folder), remedy);
  return prompts;
}

Json LlmRole::ask(const Question& question, const Context& ctx) const {
  ChatRequest request{question.prompt,
                      prompts->at(question.prompt),
                      {{compact(question.data), false, question.images}},
                      question.schema};
  for (const auto& [name, text] : question.insertions)
    request.system = replaced(request.system, "{{" + name + "}}", text);
  for (bool again = false;; again = true) {
    ctx.progress(fmt::format("Asking {}: {}", shortened(endpoint.name, 16), question.prompt));
    const std::string text = client->complete(endpoint, request, ctx).text;
    try {
      Json answer = answer_in(text, question.schema);
      if (question.check) question.check(answer);
      return answer;
    } catch (const std::exception& error) {
      const std::string fault = shortened(cause_of(error), 160);
      if (again)
        throw ServiceError(fmt::format("The answer of '{}' could not be read, twice: {}.", endpoint.model, fault));
      request.messages.push_back({trim(text).empty() ? "(nothing)" : shortened(text, 1000), true});
      request.messages.push_back({compact({{"error", fault}, {"schema_of_the_answer", question.schema}})});
    }
  }
}

std::string LlmRole::name(std::string_view role, const Json& steering) const {
  const Json all{endpoint.url, endpoint.temperature.value_or(-1), endpoint.effort, *prompts, steering};
  return fmt::format("{} as {} 1, set-up {}", endpoint.model, role, sha256(compact(all)).substr(0, 8));
}

Json schemas::object(const Json& properties) {
  Json required = Json::array();
  for (const auto& property : properties.items()) required.push_back(property.key());
  return {{"type", "object"}, {"properties", properties}, {"required", required}, {"additionalProperties", false}};
}

Json schemas::list(const Json& items, std::size_t least, std::size_t most) {
  return {{"type", "array"}, {"items", items}, {"minItems", least}, {"maxItems", most}};
}

Json schemas::text(std::size_t most) { return {{"type", "string"}, {"maxLength", most}}; }

Json schemas::words(std::size_t most) {
  return {{"type", "string"}, {"pattern", fmt::format(R"(^[A-Za-z0-9][^"\\{{}}`\x00-\x1F]{{0,{}}}$)", most - 1)}};
}

Json schemas::one_of(const std::vector<std::string>& names) { return {{"type", "string"}, {"enum", names}}; }
Json schemas::number() { return {{"type", "number"}}; }

std::vector<std::string> texts_in(const Json& list, std::size_t most, std::size_t bytes) {
  std::vector<std::string> texts;
  for (const Json& item : list) {
    std::string text(trim(shortened(text_at(item, ""), bytes)));
    if (texts.size() < most && !text.empty() && std::ranges::count(texts, text) == 0) texts.push_back(std::move(text));
  }
  return texts;
}

}  // namespace andon
