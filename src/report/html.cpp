#include "report/html.hpp"

#include <algorithm>
#include <filesystem>

#include "core/asset.hpp"
#include "core/hash.hpp"
#include "report/labelled_sections.hpp"
#include "report/sections.hpp"
#include "report/words.hpp"

namespace andon {

std::span<const Asset> report_assets();

namespace {

using namespace report;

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

Html link(std::string_view id, std::string_view text) { return html(R"(<a href="#{}">{}</a>)", id, text); }

std::string scored_file(const RunResult& result) {
  if (result.sources.empty() || result.sources.back().name == "-") return "standard input";
  const std::filesystem::path path = result.sources.back().name;
  return shortened((path.has_filename() ? path : path.parent_path()).filename().string());
}

}  // namespace

std::string report_html(const RunResult& result) {
  Html links = link("verdict", "Verdict");
  const LabelledResult* labelled = result.labelled.get();
  Html body = labelled != nullptr ? verdict_section(result, *labelled) : verdict_section(result);
  body += generated_code_section(result);
  std::string script;
  if (labelled != nullptr) {
    links += link("accuracy", "Accuracy");
    body += accuracy_section(*labelled);
    if (labelled->model.is_binary()) {
      links += link("rows", "Rows");
      body += likeliest_rows_section(result, *labelled);
    }
  } else if (result.forecast) {
    links += html("{}{}", link("forecast", "Forecast"), link("backtest", "Backtest"));
    body += forecast_sections(*result.forecast);
  } else if (result.images) {
    links += html("{}{}", link("gallery", "Images"), link("score", "Scores"));
    body += html("{}{}", gallery_section(*result.images), score_section(result));
  } else if (result.profile.kind == Kind::table) {
    links += html("{}{}", link("score", "Scores"), link("rows", "Rows"));
    body += html("{}{}", score_section(result), top_rows_section(result));
  } else if (result.profile.kind == Kind::graph) {
    links += html("{}{}", link("nodes", "Nodes"), link("score", "Scores"));
    body += html("{}{}", graph_section(result), score_section(result));
  } else if (result.scored.rows() > 0) {
    links += html("{}{}{}", link("score", "Score"), link("events", "Events"), link("sensors", "Sensors"));
    body += series_sections(result);
    script = chart_script();
  }
  if (result.metrics) {
    links += link("labels", labelled != nullptr ? "Alarms" : "Labels");
    body += metrics_section(result);
  }
  if (const Html account = account_section(result); !account.empty()) {
    links += link("account", "Account");
    body += account;
  }
  links += html("{}{}", link("quality", "Data quality"), link("audit", "Audit trail"));
  body += quality_section(result);
  body += audit_section(result);

  const std::string file = scored_file(result);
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

}  // namespace andon
