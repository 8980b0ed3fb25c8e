#include "api/fleet/fleet.hpp"

#include <fmt/core.h>

#include "api/fleet/rounds.hpp"
#include "core/file.hpp"
#include "core/parsing.hpp"
#include "core/text.hpp"
#include "core/version.hpp"
#include "report/csv.hpp"
#include "report/earlier_outputs.hpp"
#include "report/json_parts.hpp"
#include "report/save.hpp"
#include "report/words.hpp"

namespace andon::fleet {
namespace {

constexpr std::size_t kFleetFormat = 1;
constexpr std::size_t kMostFleetBytes = std::size_t{1} << 30U;

void write_ranking(const Result& result, std::ostream& out) {
  out << "rank,asset,status,rows,alarms,events,peak_score,cause,last_event,warnings,folder,summary\n";
  std::size_t rank = 0;
  for (const AssetSummary& own : result.assets) {
    out << fmt::format("{},{},{},{},{},{},{:.7g},{},{},{},{},{}\n", ++rank, csv_field(own.asset), name_of(own.status),
                       own.rows, own.alarms, own.events, own.peak_score, csv_field(own.cause),
                       csv_field(own.last_event), own.warnings, folder_of(own), csv_field(own.summary));
  }
}

}  // namespace

std::string folder_of(const AssetSummary& standing) {
  return standing.status == Status::broken ? "" : fmt::format("{}/{}", kAssetsFolder, folder_name(standing.asset));
}

void require_apart_from_fleet(const std::string& input, const OutputFolder& folder) {
  require_apart(input, folder, {"fleet.csv", "fleet.json", "report.html"});
}

void require_room_for_fleet(const std::filesystem::path& folder, bool fitted) {
  std::error_code ignored;
  const auto holds_model = [&](const std::filesystem::directory_entry& asset) {
    return exists(asset.path() / "model.andon", ignored);
  };
  const bool single = is_own_output(folder / "run.json");
  if (single || (!fitted && std::ranges::any_of(std::filesystem::directory_iterator(folder / kAssetsFolder, ignored),
                                                holds_model))) {
    throw Error(ErrorCode::bad_output,
                fmt::format("'{}' holds {}", folder.string(), single ? "a single run" : "a fleet's models"),
                "Choose another folder with --out");
  }
  for (const char* name : {"fleet.csv", "fleet.json", "report.html"}) require_own(folder / name, is_own_output);
}

std::string summary(const Result& result) {
  const std::size_t ongoing = result.count(Status::ongoing);
  const std::size_t faulty = ongoing + result.count(Status::found);
  const std::string all = counted(result.assets.size(), "asset");
  const std::size_t done = result.count(Status::done);
  std::string words;
  if (faulty > 0) {
    words = fmt::format("A fault was found in {} of {}.", report::grouped(faulty), all);
  } else if (done > 0) {
    words =
        fmt::format("There are predictions for {} of {}.", report::grouped(done + result.count(Status::check)), all);
  } else {
    words = fmt::format(
        fmt::runtime(result.is_clear() ? "Nothing was found among {}." : "Andon cannot say that all is well among {}."),
        all);
  }
  if (ongoing > 0) words += fmt::format(" In {} it lasts to the end of the data.", report::grouped(ongoing));
  if (const AssetSummary& first = result.assets.front(); faulty > 0) {
    words += fmt::format(
        " Look first at '{}'{}{}.", shortened(first.asset),
        first.alarms == 0 ? "" : fmt::format(", where {} of the rows alarmed", report::percent(first.alarm_share())),
        first.cause.empty() ? "" : fmt::format(", mostly on '{}'", shortened(first.cause)));
  }
  if (const std::size_t doubtful = result.count(Status::check); doubtful > 0)
    words += fmt::format(" {} {} a check.", report::grouped(doubtful), doubtful == 1 ? "needs" : "need");
  if (const std::size_t broken = result.count(Status::broken); broken > 0)
    words += fmt::format(" {} could not be judged.", report::grouped(broken));
  if (const std::size_t strays = result.count(Status::chance); strays > 0) {
    words +=
        fmt::format(" {} stood out a little, but within chance for a fleet of this size.", report::grouped(strays));
  }
  if (result.resumed > 0)
    words += fmt::format(" The results of {} were there already.", report::grouped(result.resumed));
  return words;
}

std::string fleet_json(const Result& result) {
  const auto asset_json = [](const AssetSummary& standing) {
    Json json = standing;
    json["folder"] = folder_of(standing);
    return json;
  };
  const auto plans_json = [](const FamilyPlans& shared) {
    return Json{{"planned_on", shared.planned_on}, {"assets", shared.assets}, {"plan", shared.plans}};
  };
  return compact({{"format", kFleetFormat},
                  {"version", version()},
                  {"fitted", result.fitted},
                  {"data", result.data},
                  {"task", result.task},
                  {"group_by", result.group_by ? Json(*result.group_by) : Json()},
                  {"summary", summary(result)},
                  {"resumed", result.resumed},
                  {"warnings", result.warnings},
                  {"plans", report::list(result.plans, plans_json)},
                  {"assets", report::list(result.assets, asset_json)}}) +
         '\n';
}

void save(const Result& result, OutputFolder& folder) {
  folder.write("fleet.json", fleet_json(result));
  write_ranking(result, folder.open("fleet.csv"));
  folder.write("report.html", fleet_page(result));
  folder.commit({}, is_own_output);
}

Result parse_fleet(std::string_view text) {
  const Json json = parse_json(text);
  if (count_at(json, "/format") > kFleetFormat) throw std::runtime_error("a newer Andon wrote it");
  Result result{.data = text_at(json, "/data"),
                .task = text_at(json, "/task"),
                .fitted = json.at("fitted"),
                .assets = json.at("assets"),
                .warnings = json.value("warnings", std::vector<std::string>())};
  if (result.assets.empty()) throw std::runtime_error("it lists no asset");
  if (json.at("group_by").is_string()) result.group_by = json["group_by"];
  for (const Json& shared : list_at(json, "/plans"))
    result.plans.push_back({shared.at("planned_on"), shared.at("assets"), parse_plans(compact(shared))});
  std::ranges::sort(result.assets, needs_more_attention);
  return result;
}

Result load_fitted(const std::filesystem::path& folder) {
  const std::string file = folder / "fleet.json";
  constexpr const char* kRemedy = "Give a model.andon, or the folder that a fleet's run wrote";
  if (std::error_code ignored; !std::filesystem::exists(file, ignored))
    throw Error(ErrorCode::bad_model, fmt::format("{} is a folder without fleet.json", folder.string()), kRemedy);
  const std::string text = read_file(file, kMostFleetBytes, ErrorCode::bad_model);
  try {
    Result result = parse_fleet(text);
    if (!result.fitted) throw std::runtime_error("it lists scores, not models");
    return result;
  } catch (const std::exception& error) {
    throw Error(ErrorCode::bad_model, fmt::format("{} cannot be used: {}", file, cause_of(error)), kRemedy);
  }
}

}  // namespace andon::fleet
