#include "report/html.hpp"

#include "report/page.hpp"
#include "report/sections.hpp"

namespace andon {

using namespace report;

std::string report_html(const RunResult& result) {
  const TaskSections own = result.of_task->sections(result);
  Html links = html("{}{}", link("verdict", "Verdict"), own.links);
  Html body = html("{}{}{}", own.verdict, generated_code_section(result), own.body);
  if (const Html account = account_section(result); !account.empty()) {
    links += link("account", "Account");
    body += account;
  }
  links += html("{}{}", link("quality", "Data quality"), link("audit", "Audit trail"));
  body += quality_section(result, own.inputs);
  body += audit_section(result, own);

  return page(result.sources.empty() ? "-" : result.sources.back().name, links, body, own.has_charts);
}

}  // namespace andon
