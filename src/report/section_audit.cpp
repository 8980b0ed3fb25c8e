#include <fmt/core.h>

#include <algorithm>

#include "agents/llm/model_record.hpp"
#include "core/text.hpp"
#include "core/version.hpp"
#include "report/model_files.hpp"
#include "report/sections.hpp"
#include "report/words.hpp"

namespace andon::report {
namespace {

Html fact(std::string_view term, const Html& value) {
  return value.empty() ? Html() : html("<dt>{}</dt><dd>{}</dd>", term, value);
}

Html facts(std::initializer_list<Html> items) {
  Html list;
  for (const Html& item : items) list += item;
  return html("<dl>{}</dl>", list);
}

Html phase(const RunResult& result, const std::string& name, std::string_view purpose, const Html& body) {
  const auto record = std::ranges::find(result.phases, name, &PhaseRecord::phase);
  std::vector<std::string> credit;
  if (record != result.phases.end()) {
    credit = {record->agent, duration(record->seconds), record->from_memory ? "from memory" : ""};
  }
  const bool written = record != result.phases.end() && record->by_model && name == "define";
  return html(R"(<li><h3>{} <span>{}</span>{}<small>{}</small></h3>{}</li>
)",
              capitalised(name), purpose, written ? badge("fair", "model-written") : Html(), joined(credit, " · "),
              body);
}

std::string spacing(const RunResult& result) {
  const std::optional<TimeSpec>& time = result.scored.schema.time;
  const double step = result.profile.time_step;
  if (!time || !(step > 0)) return "";
  return (time->clock == Clock::elapsed ? figure(step) : duration(step)) + ", by " + shortened(time->name);
}

Html measure_phase(const RunResult& result, const std::string& learnt_as) {
  const Profile& profile = result.profile;
  if (profile.columns.empty()) {
    const std::string item(item_of(profile.kind));
    return facts({fact("Kind", capitalised(item) + 's'), fact("Learnt from", counted(profile.rows, item) + learnt_as),
                  fact("Traits", joined(profile.traits, ", "))});
  }
  const bool series = profile.kind == Kind::series;
  return facts({
      fact("Kind", html(R"({} <span class="also">{}</span>)", capitalised(std::string(name_of(profile.kind))),
                        profile.kind_reason.empty() ? "" : '(' + profile.kind_reason + ')')),
      fact("Learnt from",
           counted(profile.rows, "row") + " of " + counted(profile.columns.size(), "column") + learnt_as),
      fact("Row spacing", series ? spacing(result) : ""),
      fact("Period", series && profile.period > 0 ? counted(profile.period, "row") : ""),
      fact("Gaps, duplicates",
           percent(profile.gap_share) + " of readings, " + percent(profile.duplicate_share) + " of rows"),
      fact("Correlation", figure(profile.correlation, 0.1) + " between columns" +
                              (series ? ", " + figure(profile.autocorrelation, 0.1) + " from row to row" : "")),
      fact("Traits", joined(profile.traits, ", ")),
  });
}

Html define_phase(const RunResult& result) {
  if (!result.sop) return note("Skipped with --no-sop.");
  const Sop& sop = *result.sop;
  Html steps;
  for (const SopStep& step : sop.steps) {
    const auto source = std::ranges::find(sop.sources, step.source, &SopSource::id);
    steps += html("<li>{}{}</li>", step.text,
                  source == sop.sources.end() ? Html()
                                              : html(R"(<sup title="{}">{}</sup>)", source->title,
                                                     std::to_string(source - sop.sources.begin() + 1)));
  }
  Html sources;
  for (std::size_t index = 0; index < sop.sources.size(); ++index) {
    const SopSource& source = sop.sources[index];
    sources += html(" <sup>{}</sup>{}{} ({} of the advice).", std::to_string(index + 1), source.title,
                    source.url.empty() ? Html() : html(", <code>{}</code>", source.url), percent(source.relevance));
  }
  Html methods;
  for (const Recommendation& method : sop.methods) {
    methods += html(R"(<tr><td class="tight"><code>{}</code></td><td class="tight">{} {}</td><td>{}</td></tr>)",
                    method.method, bar(method.weight), figure(method.weight, 0.1), method.why);
  }
  return html(R"(<p>{}</p><ol class="steps">{}</ol>{}{})", sop.scenario, steps,
              sources.empty() ? Html() : note(html("Sources:{}", sources)),
              table({"Method", "Weight", "Why it is recommended"}, methods));
}

Html analyze_phase(const RunResult& result) {
  return html("<p>{} {} drawn up, each a preparation, features and a {}. Improve lists them.{}</p>",
              counted(result.candidates.size(), "plan"), result.candidates.size() == 1 ? "was" : "were",
              name_of(result.profile.role()), drafts_of_models(result));
}

std::string predicted(const Candidate& candidate) {
  if (!candidate.uncertainty) return figure(candidate.utility, 0.1);
  return fmt::format("{:.3f} ± {:.2f}", candidate.utility, *candidate.uncertainty);
}

Html improve_phase(const RunResult& result) {
  Html rows;
  for (std::size_t rank = 0; rank < result.candidates.size(); ++rank) {
    const Candidate& candidate = result.candidates[rank];
    rows += html(R"(<tr><td class="tight"><span class="rank">{}</span>{}</td>
<td><code>{}</code> {}<br><span class="also">{}</span></td><td class="number">{}</td><td class="number">{}</td></tr>
)",
                 std::to_string(rank + 1), candidate.chosen ? badge("good", "chosen") : Html(),
                 describe(candidate.plan), candidate.by_model ? badge("plain", "the model's") : Html(), candidate.why,
                 predicted(candidate), duration(candidate.estimated_seconds));
  }
  Html ranking = table({"Rank", "Plan, and why it was chosen or not", "#Utility", "#Estimated cost"}, rows);
  if (std::ranges::any_of(result.candidates,
                          [](const Candidate& candidate) { return candidate.uncertainty.has_value(); })) {
    ranking += note(
        "Utility is mostly the AUROC that the plan should reach alone, going by data with a like profile. The ± is one "
        "deviation, and mostly says how hard the faults may be, which moves all plans together.");
  }
  return ranking;
}

Html control_phase(const RunResult& result) {
  Html rows;
  for (const Attempt& attempt : result.attempts) {
    const std::string script = script_file(result, attempt);
    const char* tone = "fair";
    if (attempt.outcome == "fitted") tone = "good";
    if (attempt.outcome == "failed") tone = "poor";
    rows += html(R"(<tr><td class="tight">{}</td><td><code>{}</code><div class="also">{}</div>{}</td></tr>)",
                 badge(tone, attempt.outcome), describe(attempt.plan), attempt.detail,
                 script.empty() ? Html() : html("Script: <code>{}</code>", script));
  }
  return table({"Outcome", "Plan"}, rows);
}

Html record(const RunResult& result, std::string_view source_item) {
  Html inputs;
  for (const Source& source : result.sources) {
    inputs += html("<div>{}: {}; {}<br><code>SHA-256 {}</code></div>", source.name, source.format,
                   counted(source.rows, source_item), source.sha256);
  }
  std::vector<std::string> timings;
  timings.reserve(result.phases.size());
  for (const PhaseRecord& phase : result.phases) timings.push_back(phase.phase + ' ' + duration(phase.seconds));
  return facts({fact("Inputs", inputs), fact("Task", result.task),
                fact("False alarm rate", std::isnan(result.false_alarm_rate) ? "" : percent(result.false_alarm_rate)),
                fact("Language models", use_of_models(result)), fact("Timings", joined(timings, ", ")),
                fact("Version", html("Andon {}, seed {}", version(), std::to_string(result.seed)))});
}

}  // namespace

std::string learnt_as_healthy(const Profile& profile) {
  return profile.task_type == kUnsupervised ? ", which may hold faults" : ", given as healthy";
}

Html audit_section(const RunResult& result, const TaskSections& own) {
  Html phases = phase(result, "measure", "what the data is like", measure_phase(result, own.learnt_as));
  phases += phase(result, "define", "the standard operating procedure", define_phase(result));
  phases += phase(result, "analyze", "the possible plans", analyze_phase(result));
  phases += phase(result, "improve", "the plans ranked, before any was run", improve_phase(result));
  phases += phase(result, "control", "what was fitted", control_phase(result));
  return section(
      "audit", "How Andon got here",
      html(R"(<ol class="phases">{}</ol><h3>Record of the run</h3>{})", phases, record(result, own.source_item)));
}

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
