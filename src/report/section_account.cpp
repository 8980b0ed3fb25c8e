#include "agents/llm/model_record.hpp"
#include "report/sections.hpp"
#include "report/words.hpp"

namespace andon::report {

Html generated_code_section(const RunResult& result) {
  if (!result.ran_generated_code()) return {};
  return section(
      "generated", "Generated code",
      html(R"(<ul class="warnings"><li>These scores come from a script that a language model wrote, and that nobody has
reviewed. It ran in a sandbox and passed checks of form alone. No model was saved. The audit trail names its file.</li></ul>)"));
}

Html account_section(const RunResult& result) {
  if (!result.llm || !result.llm->account) return {};
  const Account& account = *result.llm->account;
  const auto part = [](const char* title, const std::string& text) {
    return text.empty() ? Html() : html("<dt>{}</dt><dd>{}</dd>", title, text);
  };
  const std::string dropped =
      account.dropped_sentences == 0
          ? ""
          : " Left out, for giving figures of its own: " + counted(account.dropped_sentences, "sentence") + '.';
  return section("account", "The language model's account",
                 html("<p>{}</p><dl>{}{}</dl>{}", badge("fair", "model-written"), part("Method", account.method),
                      part("Findings", account.findings),
                      note(html("{} wrote this from the run's counts and names. A sentence with a figure is Andon's "
                                "own; the others are unchecked. The "
                                "rest of this page is computed, unless it is marked.{}",
                                shortened(account.model), dropped))));
}

std::string use_of_models(const RunResult& result) {
  if (!result.llm) return "";
  const ModelRecord& record = *result.llm;
  return counted(record.calls(), "call") + ", " + counted(record.tokens(), "token") +
         (record.replayed ? ", replayed" : "") +
         (record.shared_samples ? "; sample rows could be sent" : "; no rows were sent") +
         ". run.json has every request.";
}

std::string drafts_of_models(const RunResult& result) {
  if (!result.llm || !result.llm->drafts) return "";
  const DraftTally& drafts = *result.llm->drafts;
  return " The language model was asked for " + grouped(drafts.asked) +
         ". Valid at first: " + grouped(drafts.valid_at_first) +
         "; after repair: " + grouped(drafts.valid_after_repair) + '.';
}

}  // namespace andon::report
