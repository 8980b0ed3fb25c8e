#include "report/page.hpp"

#include <algorithm>
#include <filesystem>

#include "core/asset.hpp"
#include "core/hash.hpp"
#include "core/text.hpp"

namespace andon {
std::span<const Asset> report_assets();
}  // namespace andon

namespace andon::report {
namespace {

constexpr std::size_t kListedWarnings = 50;

std::string_view asset(std::string_view name) { return std::ranges::find(report_assets(), name, &Asset::name)->bytes; }

std::string chart_script() {
  const std::string_view library = asset("dygraph.min.js");
  std::string script = "/*\n";
  script.append(asset("dygraphs-licence.txt")).append("*/\n");
  script.append(library.substr(0, library.rfind("//# sourceMappingURL"))).append("\n");
  return script.append(asset("charts.js"));
}

/// Names the one script that may run: its SHA-256 in base 64.
std::string script_source(std::string_view script) {
  const std::string hex = sha256(script);
  std::string digest;
  for (std::size_t at = 0; at < hex.size(); at += 2)
    digest += static_cast<char>(std::stoi(hex.substr(at, 2), nullptr, 16));
  return "'sha256-" + base64(digest) + '\'';
}

std::string title_of(const std::filesystem::path& scored) {
  if (scored == "-") return "standard input";
  return shortened((scored.has_filename() ? scored : scored.parent_path()).filename().string());
}

}  // namespace

Html link(std::string_view id, std::string_view text) { return html(R"(<a href="#{}">{}</a>)", id, text); }

Html verdict_frame(const Signal& signal, const std::string& summary, const std::string& task, std::size_t warnings,
                   const Html& tiles) {
  Html context;
  if (!task.empty()) context += html("<span>Task: {}</span>", shortened(task, 300));
  if (warnings > 0) context += html(R"(<a href="#quality">{} to read</a>)", counted(warnings, "warning"));
  return html(R"(<section id="verdict" class="{}"><div class="lamp" aria-hidden="true"><i></i><i></i><i></i></div>
<div><h1>{}</h1><p class="summary">{}</p><p class="context">{}</p></div><div class="tiles">{}</div></section>
)",
              signal.tone, signal.headline, summary, context, tiles);
}

Html warning_list(std::span<const std::string> texts) {
  if (texts.empty()) return {};
  const std::size_t listed = std::min(texts.size(), kListedWarnings);
  Html items;
  for (const std::string& text : texts.first(listed)) items += html("<li>{}</li>", shortened(text, 700));
  return html(R"(<ul class="warnings">{}</ul>{})", items, omitted(listed, texts.size(), "warning", "run.json"));
}

std::string page(const std::string& scored, const Html& links, const Html& body, bool charts) {
  const std::string file = title_of(scored);
  const std::string script = charts ? chart_script() : "";
  return html(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; script-src {}; img-src data:; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{}: Andon report</title>
<style>{}</style>
</head>
<body>
<header><div><b>Andon</b><span>{}</span><nav>{}</nav></div></header>
<main>
{}</main>
{}
</body>
</html>
)",
              script.empty() ? "'none'" : script_source(script), file, Html::trusted(asset("report.css")), file, links,
              body, script.empty() ? Html() : html("<script>{}</script>", Html::trusted(script)))
      .markup();
}

}  // namespace andon::report
