// The parts of report.html that tasks share.
#pragma once

#include <initializer_list>
#include <string>

#include "agents/result.hpp"
#include "report/page.hpp"

namespace andon::report {

/// The parts of the report that a task gives.
struct TaskSections {
  Html verdict;
  std::optional<Signal> signal;  // for the usual verdict, if the task has its own headline
  Html links;
  Html body;
  Html inputs;            // stands in for the table of columns, unless it is empty
  std::string learnt_as;  // ends the sentence on what was learnt from
  bool has_charts = false;
  std::string_view source_item = "row";  // what the record of the run counts in each input

  /// `names` are the ids of the sections in `parts`, each with the word for its link.
  void add(std::initializer_list<std::pair<std::string_view, std::string_view>> names, const Html& parts) {
    for (const auto& [id, name] : names) links += link(id, name);
    body += parts;
  }
};

/// Takes back a green signal unless everything was checked.
Signal earned(const Signal& signal, const Verdict& verdict, Kind kind);
Html verdict_frame(const RunResult& result, const Signal& signal, const Html& tiles);
Html alarm_tiles(const Verdict& verdict, Kind kind, double false_alarm_rate);
/// Gives the `learnt_as` of a task that learns what is healthy.
std::string learnt_as_healthy(const Profile& profile);

/// Shows the distribution of the scores.
Html score_section(const RunResult& result);
Html top_rows_section(const RunResult& result);
/// Shows the result's metrics. Without a `remark` it says that the labels played no part in the run.
Html metrics_section(const RunResult& result, const Html& more_tiles = {},
                     std::string_view title = "Checked against your labels", std::string remark = "");

/// These four are empty where no language model did that.
Html generated_code_section(const RunResult& result);
Html account_section(const RunResult& result);
std::string use_of_models(const RunResult& result);
std::string drafts_of_models(const RunResult& result);

Html quality_section(const RunResult& result, const Html& inputs);
Html audit_section(const RunResult& result, const TaskSections& own);

}  // namespace andon::report
