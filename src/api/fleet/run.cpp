#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "agents/llm/model_agents.hpp"
#include "api/fleet/fleet.hpp"
#include "api/fleet/rounds.hpp"
#include "api/options.hpp"
#include "api/run.hpp"
#include "core/parsing.hpp"
#include "core/text.hpp"
#include "data/groups.hpp"
#include "data/image_set.hpp"
#include "methods/catalogue.hpp"
#include "report/earlier_outputs.hpp"
#include "report/save.hpp"
#include "tasks/task.hpp"

namespace andon::fleet {
namespace {

/// Assets with the same columns, largest first. The first that can be run is planned for, and the others follow it.
struct Family {
  std::vector<std::size_t> members;
  std::size_t first_follower = 0;
  std::optional<SharedPlans> shared;
  std::shared_ptr<const SharedBaseline> sisters;
};

Json chosen_plans(const RunResult& result) {
  Json plans = Json::array();
  for (const Attempt& attempt : result.attempts) {
    if (attempt.outcome == "fitted") plans.push_back(attempt.plan);
  }
  return plans;
}

/// Gives all that an asset's results depend on.
Json inputs_of(const RunRequest& request) {
  Json inputs = api::recorded_fields(request);
  inputs["data"] = input_sha256(request.data, request.read);
  if (request.test) inputs["test"] = input_sha256(*request.test, request.read);
  inputs["given"] =
      Json::array({request.plans, request.method.value_or(""), request.method_params.values, request.top.value_or(0)});
  inputs["agents"] = Json::array({request.agents.consultant != nullptr, request.agents.judge->name()});
  if (request.expected_values) inputs["expected_values"] = true;
  if (request.shared) inputs["shared"] = Json::array({name_of(request.shared->kind), request.shared->plans});
  if (request.models) {
    const ModelOptions& models = request.models->options;
    inputs["models"] = Json::array({models.name, models.url, models.model, models.references, models.prompts,
                                    models.search, models.share_samples, models.own_plans_only});
  }
  return inputs;
}

void require_rows_to_learn_from(const std::vector<Asset>& assets, const std::string& group_by) {
  const std::size_t most = std::ranges::max(assets, {}, [](const Asset& asset) { return asset.data.size; }).data.size;
  if (most >= kLeastHealthyRows) return;
  throw Error(
      ErrorCode::bad_data,
      fmt::format("'{}' names {}, and none has more than {}", group_by, counted(assets.size(), "asset"),
                  counted(most, "row")),
      fmt::format("Give --group-by the column with the assets' names. Each needs at least {} rows", kLeastHealthyRows));
}

class FleetRun {
 public:
  FleetRun(const RunRequest& request, const std::optional<std::string>& group_by, const std::vector<Asset>& assets,
           Rounds& rounds, std::function<void()> before_saving)
      : request_(request),
        group_by_(group_by),
        assets_(assets),
        rounds_(rounds),
        before_saving_(std::move(before_saving)) {}

  std::vector<FamilyPlans> perform() {
    std::vector<Family> families = find_families();
    if (request_.models) {  // they serve one run at a time
      for (Family& family : families) plan(family);
    } else {
      rounds_.side_by_side(families.size(), [&](std::size_t i) { plan(families[i]); });
    }

    std::vector<std::pair<const Family*, std::size_t>> followers;
    std::vector<FamilyPlans> shared;
    for (const Family& family : families) {
      for (const std::size_t asset : std::span(family.members).subspan(family.first_follower))
        followers.emplace_back(&family, asset);
      if (family.shared) shared.push_back({family.shared->planned_on, family.members.size(), family.shared->plans});
    }
    rounds_.side_by_side(followers.size(), [&](std::size_t i) {
      const Family& family = *followers[i].first;
      const std::size_t asset = followers[i].second;
      rounds_.attempt(asset, [&] { fit(asset, family.shared, family); });
    });
    return shared;
  }

 private:
  std::vector<Family> find_families() {
    std::vector<std::optional<std::vector<std::string>>> columns(assets_.size());
    rounds_.side_by_side(assets_.size(), [&](std::size_t i) {
      rounds_.attempt(i, [&] {
        const bool has_columns = !group_by_ && !std::filesystem::is_directory(assets_[i].data.path);
        columns[i] = !has_columns ? std::vector<std::string>() : column_set(assets_[i].data.path, request_.read);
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

  /// A few of the family's assets teach what all have in common, if their task has a use for that.
  void pool(Family& family) {
    constexpr std::size_t kMostSisters = 64;
    const Task& task = task_for(request_for(assets_[family.members.front()]));
    if (task.pool == nullptr || family.members.size() < 2) return;
    std::vector<RunRequest> sisters;
    for (const std::size_t asset : std::span(family.members).first(std::min(family.members.size(), kMostSisters))) {
      if (assets_[asset].flaw.empty()) sisters.push_back(request_for(assets_[asset]));
    }
    family.sisters = task.pool(sisters, rounds_.quiet_context());
  }

  RunRequest request_for(const Asset& asset) const {
    RunRequest request = request_;
    request.data = asset.data.path;
    request.test = asset.test ? std::optional(asset.test->path) : std::nullopt;
    request.read = asset.reading(std::move(request.read), group_by_);
    return request;
  }

  void plan(Family& family) {
    pool(family);
    while (family.first_follower < family.members.size() && !family.shared) {
      const std::size_t asset = family.members[family.first_follower++];
      rounds_.attempt(asset, [&] {
        const Json record = fit(asset, std::nullopt, family);
        family.shared = {assets_[asset].name, kind_named(text_at(record, "/kind")).value(),
                         record.at("plan").empty() ? std::vector<Plan>() : parse_plans(compact(record.at("plan")))};
      });
    }
  }

  Json fit(std::size_t index, const std::optional<SharedPlans>& shared, const Family& family) {
    const Asset& asset = assets_[index];
    RunRequest request = request_for(asset);
    request.sisters = family.sisters;
    request.shared = shared;
    request.experience.reset();  // a fleet's likeness would drown all other experience
    if (shared) {
      request.models.reset();
      request.memory.reset();
    }
    const auto work = [&](OutputFolder& folder, const Context& ctx) {
      const RunResult result = api::run(request, nullptr, ctx);
      if (const std::scoped_lock lock(first_save_); before_saving_) {
        before_saving_();
        before_saving_ = nullptr;
      }
      Tally tally;
      result.of_task->write(result, tally);
      AssetSummary standing = tally.summary({result.sources, result.verdict, result.summary(), result.warnings},
                                            result.of_task->model(result)->inputs());
      standing.planned_on = shared && shared->kind == result.profile.kind ? shared->planned_on : asset.name;
      save_run(result, folder, ctx);
      return Json{{"standing", standing}, {"kind", name_of(result.profile.kind)}, {"plan", chosen_plans(result)}};
    };
    return rounds_.settle(index, inputs_of(request), work);
  }

  const RunRequest& request_;
  const std::optional<std::string>& group_by_;
  const std::vector<Asset>& assets_;
  Rounds& rounds_;
  std::function<void()> before_saving_;  // is called once, before any model is replaced
  std::mutex first_save_;
};

void require_fit_for_fleet(const RunRequest& request) {
  if (request.read.edges || request.kind == Kind::graph || request.kind == Kind::image) {
    throw Error(ErrorCode::bad_usage, "The assets of a fleet are tables or series",
                "Run each graph or camera by itself");
  }
  if (request.models && request.models->options.allow_generated_code) {
    throw Error(ErrorCode::bad_usage, "Generated code leaves no model to keep for an asset",
                "Leave out --allow-generated-code");
  }
  if (request.method) method_named(*request.method, task_for(request).role);
}

}  // namespace

bool is_folder_of_assets(const RunRequest& request) {
  if (comes_in_files(request.kind.value_or(Kind::table)) || request.read.store_of(request.data)) return false;
  if (task_for(request).kind != Kind::waveform) return holds_tables(request.data);
  return !recording_folders(request.data, request.vibration.sample_rate.has_value()).empty();
}

Result run(const RunRequest& request, const std::optional<std::string>& group_by, const std::filesystem::path& out,
           const Context& caller) {
  require_fit_for_fleet(request);
  Result result{.data = request.data, .task = request.task, .group_by = group_by, .fitted = true};
  const Context ctx = recording_warnings(caller, result.warnings);
  OutputFolder folder(out);
  require_apart_from_fleet(request.data, folder);
  if (request.test) require_apart_from_fleet(*request.test, folder);
  require_room_for_fleet(out, true);
  std::vector<Asset> assets = find_assets(request.data, group_by, request.read, out, ctx);
  if (group_by) require_rows_to_learn_from(assets, *group_by);
  if (request.test) add_tests(assets, find_assets(*request.test, group_by, request.read, out, ctx));

  Rounds rounds(assets, out, "Fitting the assets", ctx);
  const auto keep_other_fleet = [&] {
    if (is_default_folder(out) && is_own_output(out / "fleet.json"))
      keep_earlier_outputs(out / "fleet.json", fmt::format("'{}' held a fleet on other data or options.", out.string()),
                           ctx);
  };
  result.plans = FleetRun(request, group_by, assets, rounds, keep_other_fleet).perform();
  std::move(rounds).finish(request, result, folder);
  return result;
}

}  // namespace andon::fleet
