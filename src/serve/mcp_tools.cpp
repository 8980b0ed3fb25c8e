#include "serve/mcp.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <vector>

#include "core/error.hpp"
#include "core/file.hpp"
#include "core/parsing.hpp"
#include "core/text.hpp"
#include "data/cells/number.hpp"
#include "data/formats/rows.hpp"
#include "line/case_view.hpp"
#include "report/earlier_outputs.hpp"
#include "report/save.hpp"
#include "serve/exchange.hpp"
#include "serve/run_fields.hpp"
#include "tasks/inspect/files.hpp"

namespace andon::serve {
namespace {

/// Gives the rows of one of Andon's CSV files with the highest values in a column, highest first.
Json highest_rows(const std::filesystem::path& path, std::string_view column, std::size_t most, const Context& ctx) {
  Json rows = Json::array();
  if (!std::filesystem::exists(path)) return rows;
  const data::InputFile file(path, {}, ctx);
  const std::unique_ptr<data::RowSource> source = data::open_delimited(file, "utf-8", data::KnownNames());
  data::Row row;
  if (!source->next(row)) return rows;
  const data::StoredRow header(row);
  const std::size_t place = std::ranges::find(header.cells, column) - header.cells.begin();
  std::multimap<double, data::StoredRow, std::greater<>> highest;
  while (source->next(row) && place < row.cells.size()) {
    const double value = data::parse_number(row.cells[place], data::Decimal::point).value_or(HUGE_VAL);
    if (highest.size() < most || value > highest.rbegin()->first) highest.emplace(value, row);
    if (highest.size() > most) highest.erase(std::prev(highest.end()));
  }
  for (const auto& [value, kept] : highest) {
    Json& json = rows.emplace_back();
    for (std::size_t i = 0; i < header.cells.size(); ++i) {
      if (!kept.cell(i).empty()) json[header.cells[i]] = kept.cell(i);
    }
  }
  return rows;
}

class ToolCall {
 public:
  ToolCall(const Tools& tools, const Json& arguments, const Context& ctx)
      : tools_(tools), arguments_(arguments), ctx_(ctx) {}

  Json profile() const { return profile_data(request().run, false, ctx_); }

  Json run() const {
    const api::Request given = request();
    Context ctx = ctx_;
    ctx.seed = given.seed;
    RunRequest run = prepared(given, ctx);
    if (given.group_by || fleet::is_folder_of_assets(run)) {
      const std::string folder = out(kDefaultFleetFolder);
      return with_files(outcome_json(fleet::run(run, given.group_by, folder, ctx)), folder);
    }
    OutputFolder folder(out(kDefaultRunFolder));
    const RunResult result = api::run(std::move(run), &folder, ctx);
    save_run(result, folder, ctx_);
    return with_files(outcome_json(result), folder.path());
  }

  Json score() const {
    api::Request given = request();
    given.out = out("andon-scores");
    const std::string model_path = *path("model");
    if (std::filesystem::is_directory(model_path))
      return with_files(outcome_json(fleet::score(model_path, given, ctx_)), given.out);
    const ModelPtr model = api::load_requested(model_path, given, ctx_);
    OutputFolder folder(given.out);
    require_apart_from_scores(model_path, folder);
    return with_files(outcome_json(api::score_into(folder, *model, given.run, ctx_)), folder.path());
  }

  Json explain() const {
    const std::filesystem::path folder = *path("out");
    if (std::filesystem::exists(folder / "fleet.json"))
      throw Error(ErrorCode::bad_usage, "'out' holds a fleet", "Give the folder of one of its assets");
    const bool of_scores = std::filesystem::exists(folder / "score.json");
    const Json record =
        parse_json(read_file(folder / (of_scores ? "score.json" : "run.json"), 256 * kMebibytes, ErrorCode::bad_usage));
    const std::size_t most = arguments_.value("limit", 10U);
    Json json{{"latest_cases", highest_rows(folder / "cases.csv", "opened_row", most, ctx_)},
              {"strongest_events", highest_rows(folder / "events.csv", "peak_score", most, ctx_)},
              {"highest_scores", highest_rows(folder / "scores.csv", "score", most, ctx_)}};
    for (const char* key : {"verdict", "threshold", "plan", "metrics", "warnings"}) {
      if (record.contains(key)) json[key] = record[key];
    }
    for (const Json& candidate : list_at(record, "/candidates")) {
      if (candidate.contains("chosen") && candidate["chosen"] == true)
        json["why_these_plans"].push_back(text_at(candidate, "/why"));
    }
    return json;
  }

  Json inspect() const {
    inspection::Request request = tools_.inspection;
    request.images = {*path("images")};
    request.normal = path("normal").value_or("");
    request.rules = path("rules").value_or("");
    request.settings.part = arguments_["class"];
    request.settings.task = arguments_.value("task", "");
    OutputFolder folder(out(kDefaultInspectionFolder));
    const inspection::Result result = inspect_into(folder, std::move(request), ctx_);
    return with_files({{"summary", summary(result)},
                       {"worst", highest_rows(folder.path() / "scores.csv", "score", 50, ctx_)},
                       {"warnings", result.warnings}},
                      folder.path());
  }

  Json cases() const { return cases_json(state_store(), case_query(arguments_)); }

  Json explain_case() const { return case_json(state_store(), arguments_["id"], arguments_.value("charts", false)); }

 private:
  line::StateStore state_store() const {
    if (!tools_.state.empty()) return line::StateStore(tools_.state);
    throw Error(ErrorCode::bad_usage, "This server was given no state folder, so it cannot read the cases of watches",
                "Have the user name one when starting `andon mcp`. The tool `explain` gives the cases of a run");
  }

  std::optional<std::string> path(const char* field) const {
    if (!arguments_.contains(field)) return {};
    std::string own = tools_.confinement.inside(arguments_[field], field);
    // Masks are looked for beside a folder of images.
    if (std::filesystem::is_directory(own) && own != ".") tools_.confinement.inside(own + "/../ground_truth", field);
    return own;
  }

  std::string out(const char* usual) const { return tools_.confinement.inside(arguments_.value("out", usual), "out"); }

  api::Request request() const {
    Json fields = arguments_;
    for (const api::Option& option : api::options()) {
      const std::string name(option.name);
      if (option.type == api::Option::Type::source && fields.contains(name)) fields[name] = *path(name.c_str());
    }
    return with_fields(tools_.run, fields);
  }

  static Json with_files(Json json, const std::filesystem::path& folder) {
    json["out"] = folder.lexically_normal().string();
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      if (const std::string name = entry.path().filename(); !name.starts_with('.') && json["files"].size() < 50)
        json["files"].push_back(name);
    }
    return json;
  }

  const Tools& tools_;
  const Json& arguments_;
  const Context& ctx_;
};

}  // namespace

namespace fs = std::filesystem;

Confinement::Confinement(const std::string& folder) {
  std::error_code error;
  root_ = fs::canonical(folder, error);
  if (error || !fs::is_directory(root_))
    throw Error(ErrorCode::bad_usage, "There is no folder " + folder, "Check the path");
}

bool Confinement::holds(const fs::path& path) const { return std::ranges::mismatch(root_, path).in1 == root_.end(); }

std::string Confinement::inside(const std::string& path, const std::string& field) const {
  const auto resolved = [&](const fs::path& given) {
    std::error_code error;
    fs::path whole = fs::weakly_canonical(given, error);
    bool dangles = false;  // a link that leads nowhere yet stays in the path
    for (fs::path part = whole; !error && part != root_ && part.has_relative_path(); part = part.parent_path()) {
      std::error_code ignored;
      dangles |= fs::is_symlink(part, ignored);
    }
    if (error || dangles || !holds(whole)) {
      throw Error(
          ErrorCode::bad_usage,
          fmt::format("'{}' leads outside the folder that this server is confined to: {}", field, shortened(path)),
          "Give a path inside it, without links that lead out");
    }
    return whole;
  };
  const fs::path whole = resolved(root_ / path);
  std::set<fs::path> seen{whole};
  for (std::vector<fs::path> folders{whole}; !folders.empty();) {
    const fs::path folder = std::move(folders.back());
    folders.pop_back();
    std::error_code ignored;
    for (const fs::directory_entry& entry :
         fs::recursive_directory_iterator(folder, fs::directory_options::skip_permission_denied, ignored)) {
      if (!entry.is_symlink()) continue;
      if (const fs::path target = resolved(entry.path()); seen.insert(target).second) folders.push_back(target);
    }
  }
  return whole == root_ ? "." : (fs::path(".") / whole.lexically_relative(root_)).string();
}

Json Tools::call(const std::string& name, const Json& arguments, const Context& ctx) const {
  static const std::map<std::string, Json (ToolCall::*)() const> tools{
      {"profile", &ToolCall::profile},          {"run", &ToolCall::run},         {"score", &ToolCall::score},
      {"explain", &ToolCall::explain},          {"inspect", &ToolCall::inspect}, {"cases", &ToolCall::cases},
      {"explain_case", &ToolCall::explain_case}};
  return (ToolCall(*this, arguments, ctx).*tools.at(name))();
}

}  // namespace andon::serve
