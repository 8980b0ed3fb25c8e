#include "report/save.hpp"

#include "pipeline/model_file.hpp"
#include "report/csv.hpp"
#include "report/html.hpp"
#include "report/run_json.hpp"

namespace andon {

void save_run(const RunResult& result, OutputFolder& folder, const Context& ctx) {
  ctx.progress("Writing");
  const Model& model = *result.model;
  ScoresCsv(folder.open("scores.csv"), model.kind).add(result.scored, result.scores);
  if (model.kind == Kind::series) {
    EventsCsv events(folder.open("events.csv"), result.scored.schema);
    for (const Event& event : result.events) events.add(event);
  }
  folder.write("model.andon", serialise(model));
  folder.write("run.json", run_json(result));
  folder.write("report.html", report_html(result));
  ctx.throw_if_cancelled();
  folder.commit({"events.csv", "score.json"});
}

}  // namespace andon
