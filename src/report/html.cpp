#include "report/html.hpp"

#include "report/labelled_sections.hpp"
#include "report/page.hpp"
#include "report/sections.hpp"

namespace andon {

using namespace report;

std::string report_html(const RunResult& result) {
  Html links = link("verdict", "Verdict");
  const LabelledResult* labelled = result.labelled.get();
  Html body = labelled != nullptr ? verdict_section(result, *labelled) : verdict_section(result);
  body += generated_code_section(result);
  bool charts = false;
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
    charts = true;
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

  return page(result.sources.empty() ? "-" : result.sources.back().name, links, body, charts);
}

}  // namespace andon
