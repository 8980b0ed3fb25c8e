#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/parsing.hpp"
#include "core/text.hpp"
#include "data/groups.hpp"
#include "data/image_set.hpp"
#include "dmaic/fields.hpp"
#include "dmaic/llm/model_agents.hpp"
#include "fleet/files.hpp"
#include "fleet/rounds.hpp"
#include "methods/catalogue.hpp"
#include "report/save.hpp"

namespace andon::fleet {
namespace {

constexpr double kNoBudget = 1e9;

/// Assets with the same columns, largest first. The first that can be run is planned for, and the others follow it.
struct Family {
  std::vector<std::size_t> members;
  std::size_t first_follower = 0;
  RunRequest following;
  SharedPlans shared;
};

Json chosen_plans(const RunResult& result) {
  Json plans = Json::array();
  for (const Attempt& attempt : result.attempts) {
    if (attempt.outcome == "fitted") plans.push_back(attempt.plan);
  }
  return plans;
}

class FleetRun {
 public:
  FleetRun(const RunRequest& request, const std::optional<std::string>& group_by, const std::vector<Asset>& assets,
           Rounds& rounds)
      : request_(request), group_by_(group_by), assets_(assets), rounds_(rounds) {}

  std::vector<SharedPlans> perform() {
    std::vector<Family> families = find_families();
    if (request_.models) {  // they serve one run at a time
      for (Family& family : families) plan(family);
    } else {
      rounds_.side_by_side(families.size(), [&](std::size_t i) { plan(families[i]); });
    }

    std::vector<std::pair<const Family*, std::size_t>> followers;
    std::vector<SharedPlans> shared;
    for (const Family& family : families) {
      for (const std::size_t asset : std::span(family.members).subspan(family.first_follower))
        followers.emplace_back(&family, asset);
      if (!family.shared.plans.empty()) shared.push_back(family.shared);
    }
    rounds_.side_by_side(followers.size(), [&](std::size_t i) {
      const Family& family = *followers[i].first;
      const std::size_t asset = followers[i].second;
      rounds_.attempt(asset, [&] { fit(asset, family.following, family.shared.planned_on); });
    });
    return shared;
  }

 private:
  std::vector<Family> find_families() {
    std::vector<std::optional<std::vector<std::string>>> columns(assets_.size());
    rounds_.side_by_side(assets_.size(), [&](std::size_t i) {
      rounds_.attempt(i, [&] {
        columns[i] = group_by_ ? std::vector<std::string>() : column_set(assets_[i].data.path, request_.read);
      });
    });
    std::map<std::vector<std::string>, std::size_t> places;
    std::vector<Family> families;
    for (std::size_t i = 0; i < assets_.size(); ++i) {
      if (!columns[i]) continue;
      const std::size_t place = places.try_emplace(*columns[i], families.size()).first->second;
      families.resize(places.size());
      families[place].members.push_back(i);
    }
    for (Family& family : families)
      std::ranges::stable_sort(family.members, std::greater(), [&](std::size_t i) { return assets_[i].data.size; });
    return families;
  }

  void plan(Family& family) {
    while (family.first_follower < family.members.size() && family.shared.plans.empty()) {
      const std::size_t asset = family.members[family.first_follower++];
      rounds_.attempt(asset, [&] {
        const std::string& name = assets_[asset].name;
        const Json record = fit(asset, request_, name);
        family.shared = {name, family.members.size(), parse_plans(compact(record.at("plan")))};
        family.following = following(request_, family.shared, kind_named(text_at(record, "/kind")));
      });
    }
  }

  static RunRequest following(RunRequest request, const SharedPlans& shared, std::optional<Kind> kind) {
    request.plans = shared.plans;
    request.kind = kind;
    request.why_given = fmt::format("Chosen for the fleet, on its asset '{}'.", shortened(shared.planned_on));
    request.budget_seconds = kNoBudget;  // they are no larger than the asset that it was kept on
    request.method.reset();
    request.method_params = {};
    request.models.reset();
    request.memory.reset();
    return request;
  }

  Json fit(std::size_t index, RunRequest request, const std::string& planned_on) {
    const Asset& asset = assets_[index];
    request.data = asset.data.path;
    request.test = asset.test ? std::optional(asset.test->path) : std::nullopt;
    request.read = asset.reading(std::move(request.read), group_by_);
    request.experience.reset();  // a fleet's likeness would drown all other experience
    return rounds_.settle(index, inputs_of(request, planned_on),
                          [&](OutputFolder& folder, const auto& record, const Context& ctx) {
                            const RunResult result = andon::run(request, ctx);
                            Standing standing = standing_of(result);
                            standing.planned_on = planned_on;
                            record({{"standing", standing},
                                    {"kind", name_of(result.profile.kind)},
                                    {"plan", chosen_plans(result)},
                                    {"files", {"model.andon", "report.html", "run.json"}}});
                            save_run(result, folder, ctx);
                          });
  }

  /// All that an asset's results depend on.
  static Json inputs_of(const RunRequest& request, const std::string& planned_on) {
    Json inputs = fields_of(request);
    inputs["data"] = input_sha256(request.data, request.read);
    if (request.test) inputs["test"] = input_sha256(*request.test, request.read);
    inputs["planning"] = {planned_on,
                          request.plans,
                          request.method.value_or(""),
                          request.method_params.values,
                          request.top.value_or(0),
                          request.agents.consultant != nullptr,
                          request.agents.judge->name(),
                          request.models ? request.models->strategist != nullptr : false};
    return inputs;
  }

  const RunRequest& request_;
  const std::optional<std::string>& group_by_;
  const std::vector<Asset>& assets_;
  Rounds& rounds_;
};

void require_fit_for_fleet(const RunRequest& request) {
  require_consistent(request);
  if (request.read.edges || request.kind == Kind::graph || request.kind == Kind::image) {
    throw Error(ErrorCode::bad_usage, "The assets of a fleet are tables or series",
                "Run each graph or camera by itself");
  }
  if (request.models && request.models->options.allow_generated_code) {
    throw Error(ErrorCode::bad_usage, "Generated code leaves no model to keep for an asset",
                "Leave out --allow-generated-code");
  }
  if (request.method) method_named(*request.method, request.role());
}

}  // namespace

bool is_folder_of_assets(const RunRequest& request) {
  return request.kind != Kind::image && !request.read.store_of(request.data) && holds_tables(request.data);
}

Result run(const RunRequest& request, const std::optional<std::string>& group_by, const std::filesystem::path& out,
           const Context& caller) {
  require_fit_for_fleet(request);
  Result result{.data = request.data, .task = request.task, .group_by = group_by, .fitted = true};
  const Context ctx = recording_warnings(caller, result.warnings);
  OutputFolder folder(out);
  require_apart_from_fleet(request.data, folder);
  if (request.test) require_apart_from_fleet(*request.test, folder);
  std::vector<Asset> assets = find_assets(request.data, group_by, request.read, out, ctx);
  if (request.test) add_tests(assets, find_assets(*request.test, group_by, request.read, out, ctx));

  Rounds rounds(assets, out, "Fitting the assets", ctx);
  result.plans = FleetRun(request, group_by, assets, rounds).perform();
  std::move(rounds).finish(result, folder);
  return result;
}

}  // namespace andon::fleet
