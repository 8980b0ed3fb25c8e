// The model's account of a finished run. It is told counts, shares and names, and no readings, ids or times.
#include <fmt/format.h>

#include <algorithm>
#include <regex>

#include "agents/llm/model_agents.hpp"
#include "core/text.hpp"
#include "methods/catalogue.hpp"
#include "methods/generated/script.hpp"

namespace andon {
namespace {

constexpr std::size_t kPartBytes = 500;

using Facts = std::vector<std::string>;

/// The digits of a name, as in "Pump 2", are no figure.
bool has_figure(const std::string& sentence, std::span<const std::string> names) {
  static const std::regex figure(
      R"(\d|\b(zero|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|[a-z]+teen|twenty|thirty|forty|fifty|)"
      R"(sixty|seventy|eighty|ninety|hundred|thousand|million|billion|dozen|half|third|quarter|twice)s?\b)");
  std::string rest = fold(sentence);
  for (const std::string& name : names) {
    const std::string folded = fold(name);
    const bool is_word = !folded.empty() && std::isdigit(static_cast<unsigned char>(folded[0])) == 0;
    if (is_word && std::regex_search(shortened(folded), figure)) rest = replaced(rest, folded, "_");
  }
  return std::regex_search(rest, figure);
}

Facts method_facts(const RunResult& result) {
  const Profile& profile = result.profile;
  Facts facts{fmt::format(
      "Learnt from {}{}.", counted(profile.rows, item_of(profile.kind)),
      profile.columns.empty()
          ? ""
          : fmt::format(" of {} in a {}", counted(profile.columns.size(), "column"), name_of(profile.kind)))};
  for (const Candidate& candidate : result.candidates) {
    if (!candidate.chosen) continue;
    const Step& step = candidate.plan.detector;
    facts.push_back(fmt::format("Used {}: {}", step.invention ? step.invention->name : step.method,
                                method_named(step.method).summary));
  }
  return facts;
}

}  // namespace

Facts TaskResult::facts(const RunResult& run) const {
  const Verdict& verdict = run.verdict;
  Facts facts{
      verdict.found ? "There are more or higher alarms than chance explains." : "Nothing was found beyond chance.",
      fmt::format("{} among {}, where chance alone would give {:.0f}.", counted(verdict.alarms, "alarm"),
                  counted(verdict.rows, item_of(run.profile.kind)), verdict.expected_alarms)};
  if (verdict.unjudged > 0) facts.push_back(fmt::format("{} could not be judged.", verdict.unjudged));
  if (!verdict.found && !verdict.is_clear()) facts.emplace_back("Andon cannot say that all is well.");
  if (const std::size_t events = std::ranges::count_if(run.events, &Event::beyond_chance); events > 0)
    facts.push_back(fmt::format("They form {} beyond chance.", counted(events, "event")));
  for (std::size_t s = 0; verdict.found && s < std::min(verdict.leading.size(), kMostFacts); ++s) {
    const ColumnProfile& column = run.profile.columns.at(verdict.leading[s].column);
    facts.push_back(
        fmt::format("'{}' has {:.0f}% of the blame.", shortened(column.name), 100 * verdict.leading[s].share));
  }
  return facts;
}

std::string with_known_figures(const std::string& text, std::span<const std::string> facts,
                               std::span<const std::string> names, std::size_t& dropped) {
  std::vector<std::string> kept;
  for (std::size_t begin = 0, end = 0; begin < text.size(); begin = end) {
    end = std::min(text.find(". ", begin), text.size() - 1) + 1;
    const std::string sentence(trim(std::string_view(text).substr(begin, end - begin)));
    if (has_figure(sentence, names) && std::ranges::count(facts, sentence) == 0) {
      ++dropped;
    } else if (!sentence.empty() && std::ranges::count(kept, sentence) == 0) {
      kept.push_back(sentence);
    }
  }
  return fmt::format("{}", fmt::join(kept, " "));
}

Account Reporter::explain(const RunResult& result, const Context& ctx) const {
  const std::string task = shortened(result.task, kMostTaskBytes);
  const Facts method = method_facts(result);
  const Facts findings = result.of_task->facts(result);
  const Json answer = llm_role_.ask(
      {"reporter",
       {{"task", task}, {"facts_of_the_method", method}, {"facts_found", findings}},
       schemas::object({{"method", schemas::words(kPartBytes)}, {"findings", schemas::words(kPartBytes)}})},
      ctx);
  Facts facts = method;
  facts.insert(facts.end(), findings.begin(), findings.end());
  std::vector<std::string> names(result.profile.columns.size());
  std::ranges::transform(result.profile.columns, names.begin(), &ColumnProfile::name);
  std::ranges::sort(names, std::greater{}, &std::string::size);  // "P12" before "P1"
  Account account{llm_role_.endpoint.model};
  account.method = with_known_figures(shortened(text_at(answer, "/method"), 3 * kPartBytes), facts, names,
                                      account.dropped_sentences);
  account.findings = with_known_figures(shortened(text_at(answer, "/findings"), 3 * kPartBytes), facts, names,
                                        account.dropped_sentences);
  return account;
}

}  // namespace andon
