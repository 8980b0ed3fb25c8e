#include "tasks/inspect/trail.hpp"

#include <fmt/core.h>

#include "report/words.hpp"
#include "tasks/images/photos.hpp"

namespace andon::report {
namespace {

std::string text_of(const Json& value) { return value.get<std::string>(); }

Html verdict_badge(const std::string& word) {
  if (word == "normal" || word == "pass") return badge("good", word);
  return badge(word == "anomalous" || word == "fail" ? "poor" : "fair", word);
}

Html labelled_lines(const Json& said) {
  Html lines;
  for (const auto& [key, value] : said.items()) {
    if (!text_of(value).empty()) lines += html("<p><i>{}:</i> {}</p>", capitalised(key), text_of(value));
  }
  return lines;
}

Html rules_html(const Json& said) {
  Html lines;
  for (const Json& rule : said["rules"]) {
    lines +=
        html("<p>{} <b>{}</b> {}</p>", verdict_badge(rule["answer"]), text_of(rule["rule"]), text_of(rule["evidence"]));
  }
  return lines;
}

Html captions_html(const Json& said) {
  const auto best = [](const Json& matches) {
    return html("{} <i>{}</i>", matches.begin().key(), fmt::format("{:.2f}", matches.begin()->get<double>()));
  };
  Html rows;
  for (const Json& caption : said["captions"]) {
    rows += html(R"(<tr><td>{}</td><td class="number">{}</td><td>{}</td><td>{}</td><td class="number">{}</td></tr>)",
                 text_of(caption["text"]), fmt::format("{:.2f}", caption["soft_score"].get<double>()),
                 best(caption["anomalous"]), best(caption["normal"]),
                 fmt::format("{:+.2f}", caption["margin"].get<double>()));
  }
  return table({"Caption", "#Soft score", "Nearest defect", "Nearest good state", "#Margin"}, rows);
}

Html memory_html(const Json& said) {
  Html lines;
  if (said.contains("memory")) {
    const std::size_t similar = count_at(said, "/memory/similar_good_images");
    lines = similar == 0 ? html("<p>No good image is like this one.</p>")
                         : html("<p>It is like {}, of which the agent passed {} unaided.</p>",
                                counted(similar, "good image"), grouped(said["memory"]["of_them_judged_normal"]));
  }
  if (said.contains("class_note")) lines += html("<p><i>Normal for this part:</i> {}</p>", text_of(said["class_note"]));
  return lines;
}

std::pair<std::string, Html> entry_of(const inspection::Step& step) {
  const Json& said = step.said;
  if (step.role == "rules") return {"Rules", rules_html(said)};
  if (step.role == "templates") return {"Captions", captions_html(said)};
  if (step.role == "memory") return {"Memory", memory_html(said)};
  if (step.role == "reasoner")
    return {"Reasoner", html("{} {}", verdict_badge(said["verdict"]), text_of(said["reason"]))};
  if (step.role != "tool") return {capitalised(step.role), labelled_lines(said)};
  return {capitalised(replaced(said["name"], "_", " ")),
          step.view.empty() ? Html(text_of(said["shows"])) : jpeg_photo(step.view, said["shows"])};
}

}  // namespace

Html trail(std::span<const inspection::Step> steps) {
  Html entries;
  for (const inspection::Step& step : steps) {
    const auto [title, body] = entry_of(step);
    entries += html("<dt>{}</dt><dd>{}</dd>\n", title, body);
  }
  return html(R"(<dl class="trail">{}</dl>)", entries);
}

}  // namespace andon::report
