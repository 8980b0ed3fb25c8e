#include "report/page.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "api/fleet/fleet.hpp"
#include "api/fleet/rounds.hpp"
#include "core/text.hpp"
#include "report/words.hpp"

namespace andon::fleet {
namespace {

using namespace report;

constexpr std::size_t kListedAssets = 1000;
constexpr std::size_t kListedFamilies = 50;

struct Look {
  const char* tone;
  const char* label;
};

Look look_of(Status status) {
  constexpr std::array<Look, 7> kLooks{{{"poor", "fault ongoing"},
                                        {"poor", "fault found"},
                                        {"plain", "not judged"},
                                        {"fair", "check"},
                                        {"plain", "within chance"},
                                        {"good", "nothing found"},
                                        {"plain", "predicted"}}};
  return kLooks.at(static_cast<std::size_t>(status));
}

Signal fleet_signal(const Result& result) {
  const std::size_t faulty = result.count(Status::ongoing) + result.count(Status::found);
  if (faulty > 0) return {"poor", counted(faulty, "asset") + (faulty == 1 ? " needs attention" : " need attention")};
  if (const std::size_t done = result.count(Status::done); done > 0)
    return {done == result.assets.size() ? "good" : "fair", "Predictions for " + counted(done, "asset")};
  if (result.is_clear()) return {"good", "Nothing found"};
  return {"fair", "Some assets need a look"};
}

Html course_picture(const AssetSummary& standing) {
  std::string path;
  for (std::size_t s = 0; s < standing.course.size(); ++s) {
    if (standing.course[s] > 0) path += fmt::format("M{},100v-{}h1V100", s, std::max<int>(standing.course[s], 5));
  }
  return html(
      R"(<svg class="course {}" viewBox="0 0 {} 100" preserveAspectRatio="none" role="img" aria-label="The share of rows that alarmed, from first to last"><path d="{}"/></svg>)",
      standing.status < Status::broken ? "poor" : "plain",
      std::to_string(std::max<std::size_t>(standing.course.size(), 1)), path);
}

Html figure_cells(const AssetSummary& own) {
  return html(
      R"(<td title="{}">{}</td><td class="number">{}</td><td class="number">{}</td><td class="number">{}</td><td>{}</td>
<td class="tight">{}</td><td class="number">{}</td>)",
      shortened(own.summary, 600), course_picture(own), percent(own.alarm_share()), grouped(own.events),
      figure(own.peak_score, own.peak_score), shortened(own.cause, 40), own.last_event,
      own.warnings > 0 ? grouped(own.warnings) : "");
}

Html asset_row(const AssetSummary& own, std::size_t rank, const Result& result, bool predicts) {
  const Look look = look_of(own.status);
  Html name = own.asset.empty() ? "(no name)" : shortened(own.asset);
  if (result.has_folders && own.status != Status::broken)
    name = html(R"(<a href="{}/{}/{}">{}</a>)", kAssetsFolder, folder_name(own.asset),
                result.fitted ? "report.html" : "score.json", name);
  const bool in_words = predicts || own.course.empty();
  return html(R"(<tr><td class="tight"><span class="rank">{}</span></td><td class="asset">{}</td><td>{}</td>{}</tr>
)",
              grouped(rank), name, badge(look.tone, look.label),
              in_words ? html(R"(<td colspan="7">{}</td>)", shortened(own.summary, 700)) : figure_cells(own));
}

Html assets_section(const Result& result) {
  const std::size_t listed = std::min(result.assets.size(), kListedAssets);
  Html rows;
  const bool predicts = result.count(Status::done) > 0;
  for (std::size_t i = 0; i < listed; ++i) rows += asset_row(result.assets[i], i + 1, result, predicts);
  if (predicts) {
    return section("assets", "Assets",
                   html("{}{}", table({"", "Asset", "Status", "Result"}, rows),
                        omitted(listed, result.assets.size(), "asset", "fleet.csv")));
  }
  const Html ranking = table({"Rank", "Asset", "Status", "Alarms over time", "#Alarmed", "#Events", "#Peak", "Shows in",
                              "Last seen", "#Warnings"},
                             rows);
  return section("assets", "Assets, by need of attention",
                 html("{}{}{}",
                      note("Faults that last to the end of the data come first. Within a status, the more rows "
                           "alarmed, the higher the rank."),
                      ranking, omitted(listed, result.assets.size(), "asset", "fleet.csv")));
}

Html plans_section(std::span<const FamilyPlans> families) {
  Html rows;
  for (const FamilyPlans& family : families.first(std::min(families.size(), kListedFamilies))) {
    Html plans;
    for (const Plan& plan : family.plans) plans += html("<code>{}</code><br>", describe(plan));
    rows += html(R"(<tr><td class="number">{}</td><td>{}</td><td>{}</td></tr>)", grouped(family.assets),
                 shortened(family.planned_on), plans);
  }
  return section(
      "plans", "Plans",
      html("{}{}{}", note("Assets with the same columns share their plans. Each has its own model and threshold."),
           table({"#Assets", "Chosen on", "Plans that are averaged"}, rows),
           omitted(std::min(families.size(), kListedFamilies), families.size(), "set", "fleet.json")));
}

}  // namespace

std::string fleet_page(const Result& result) {
  Html tiles = tile(grouped(result.assets.size()), "assets");
  const std::vector<Status> counted_apart =
      result.count(Status::done) > 0
          ? std::vector{Status::found, Status::check, Status::broken, Status::done}
          : std::vector{Status::ongoing, Status::found, Status::check, Status::broken, Status::chance, Status::clear};
  for (const Status status : counted_apart) {
    if (status != Status::chance || result.count(status) > 0)
      tiles += tile(grouped(result.count(status)), look_of(status).label);
  }
  Html body = verdict_frame(fleet_signal(result), summary(result), result.task, result.warnings.size(), tiles);
  body += assets_section(result);
  Html links = link("assets", "Assets");
  if (!result.plans.empty()) {
    body += plans_section(result.plans);
    links += link("plans", "Plans");
  }
  if (!result.warnings.empty()) body += section("quality", "Warnings", warning_list(result.warnings));
  return page(result.data, links, body);
}

}  // namespace andon::fleet
