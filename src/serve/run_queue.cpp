#include "serve/run_queue.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "api/fleet/rounds.hpp"
#include "core/text.hpp"
#include "engine/model_file.hpp"
#include "line/line_model.hpp"
#include "report/earlier_outputs.hpp"
#include "report/save.hpp"
#include "serve/access_control.hpp"
#include "serve/datasets.hpp"
#include "serve/run_fields.hpp"

namespace andon::serve {
namespace {

constexpr std::size_t kMostQueued = 16;

std::filesystem::path run_folder(const line::StateStore& state_store, const std::string& id) {
  return state_store.folder() / "runs" / id;
}

std::vector<std::string> run_files() {
  std::vector<std::string> names = table_files_and({"fleet.csv", "fleet.json", "run.json", "model.andon"});
  names.insert(names.begin(), "report.html");
  return names;
}

bool is_over(const Json& run) { return run["status"] != "queued" && run["status"] != "running"; }

}  // namespace

RunQueue::RunQueue(const std::filesystem::path& state_store, api::Request base, int threads)
    : base_(std::move(base)), threads_(threads), state_store_(state_store) {
  state_store_.db().run(
      "UPDATE runs SET status = 'queued', body = json_set(body, '$.status', 'queued') WHERE status = 'running'");
  worker_ = std::jthread([this](const std::stop_token& stop) { work(stop); });
}

void RunQueue::store(const Json& run) const {
  state_store_.db().run(
      "INSERT INTO runs (id, dataset, status, body) VALUES (?1, ?2, ?3, ?4) ON CONFLICT (id) DO UPDATE SET status = "
      "?3, body = ?4",
      {text_at(run, "/id"), text_at(run, "/request/dataset"), text_at(run, "/status"), compact(run)});
}

Json RunQueue::stored(const std::string& id) const {
  const auto rows = state_store_.db().run("SELECT body FROM runs WHERE id = ?", {id});
  if (rows.empty()) throw HttpError(404, fmt::format("There is no run '{}'.", shortened(id)), "id");
  Json run = Json::parse(rows[0][0]);
  if (id == running_) run.update(progress_);
  return run;
}

Json RunQueue::add(const Json& fields) {
  const std::scoped_lock lock(mutex_);
  const api::Request given = with_fields(base_, fields);
  const RunRequest request = with_dataset(given.run, state_store_, fields["dataset"]);
  api::require_suitable(request, task_for(request));
  if (given.group_by && fields.contains("name"))
    throw HttpError(400, "'name' is for one model, and 'group_by' fits one for each asset. Leave one of them out.",
                    "name");
  if (fields.contains("name")) line::require_asset_name(fields["name"]);
  if (std::stoull(state_store_.db().run("SELECT count(*) FROM runs WHERE status = 'queued'")[0][0]) >= kMostQueued)
    throw HttpError(503, fmt::format("The queue is full, with {} runs. Try again later.", kMostQueued));
  Json run{{"id", random_id()},
           {"status", "queued"},
           {"created", line::utc_text(line::now())},
           {"data", request.shown(request.data)},
           {"request", fields}};
  store(run);
  added_.notify_one();
  return run;
}

Json RunQueue::list() const {
  const std::scoped_lock lock(mutex_);
  Json runs = Json::array();
  for (const Database::Row& row : state_store_.db().run("SELECT id FROM runs ORDER BY serial DESC LIMIT 200"))
    runs.push_back(stored(row[0]));
  return {{"runs", runs}};
}

Json RunQueue::find(const std::string& id) const {
  const std::scoped_lock lock(mutex_);
  return stored(id);
}

Json RunQueue::cancel(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  Json run = stored(id);
  if (is_over(run)) throw HttpError(409, "The run is over already.", "id");
  if (id == running_) {
    cancelled_ = true;
  } else {
    run["status"] = "cancelled";
    store(run);
  }
  return run;
}

void RunQueue::remove(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  if (!is_over(stored(id))) throw HttpError(409, "The run is not over. Cancel it first.", "id");
  state_store_.db().run("DELETE FROM runs WHERE id = ?", {id});
  std::filesystem::remove_all(run_folder(state_store_, id));
}

std::filesystem::path RunQueue::file(const std::string& id, const std::string& name) const {
  const Json run = find(id);
  if (std::ranges::count(list_at(run, "/files"), Json(name)) == 0)
    throw HttpError(404, fmt::format("The run has no file '{}'.", shortened(name)), "file");
  return run_folder(state_store_, id) / name;
}

std::filesystem::path RunQueue::asset_file(const std::string& id, const std::string& asset,
                                           const std::string& name) const {
  const std::filesystem::path assets = file(id, "fleet.json").parent_path() / fleet::kAssetsFolder;
  const bool is_output = std::ranges::count(run_files(), name) > 0;
  if (std::error_code ignored; asset.starts_with('.') || !is_output || !is_regular_file(assets / asset / name, ignored))
    throw HttpError(404, fmt::format("The run has no file '{}' of an asset '{}'.", shortened(name), shortened(asset)),
                    "file");
  return assets / asset / name;
}

void RunQueue::work(const std::stop_token& stop) {
  Context ctx{.threads = threads_, .cancelled = [&] { return cancelled_ || stop.stop_requested(); }};
  ctx.on_progress = [this](std::string_view task, double fraction) {
    const std::scoped_lock lock(mutex_);
    progress_.update({{"step", without_folders(std::string(task), state_store_.folder())},
                      {"fraction", fraction < 0 ? Json() : Json(fraction)}});
  };
  const auto next = [&] {
    return state_store_.db().run("SELECT id FROM runs WHERE status = 'queued' ORDER BY serial LIMIT 1");
  };
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    try {
      if (!added_.wait(lock, stop, [&] { return !next().empty(); })) return;
      Json run = stored(next()[0][0]);
      run["status"] = "running";
      store(run);
      running_ = run["id"];
      progress_ = Json::object();
      cancelled_ = false;
      lock.unlock();
      const Json outcome = perform(run, ctx);
      lock.lock();
      running_.clear();
      if (stop.stop_requested() && outcome["status"] == "cancelled") return;
      run.update(outcome);
      store(run);
    } catch (const std::runtime_error&) {  // the state cannot be written, as every request then says
      added_.wait_for(lock, stop, std::chrono::seconds(1), [] { return false; });
    }
  }
}

Json RunQueue::perform(const Json& run, const Context& caller) try {
  const line::StateStore state_store(state_store_.folder());
  const Json& fields = run["request"];
  Context ctx = caller;
  api::Request given = with_fields(base_, fields);
  given.run = with_dataset(std::move(given.run), state_store, fields["dataset"]);
  ctx.seed = given.seed;
  RunRequest request = prepared(given, ctx);
  const std::filesystem::path out = run_folder(state_store, run["id"]);
  Json outcome;
  if (given.group_by) {
    outcome = outcome_json(fleet::run(request, given.group_by, out, ctx));
  } else {
    request.on_phase = [this](std::string_view phase) {
      const std::scoped_lock lock(mutex_);
      progress_ = {{"phase", phase}};
    };
    OutputFolder folder(out);
    const RunResult result = api::run(std::move(request), &folder, ctx);
    save_run(result, folder, ctx);
    outcome = outcome_json(result);
  }
  outcome["status"] = "done";
  for (const std::string& name : run_files()) {
    if (std::filesystem::exists(out / name)) outcome["files"].push_back(name);
  }
  if (fields.contains("name")) {
    outcome["model"] = version_json(line::adopt(state_store, fields["name"], read_model_file(out / "model.andon"),
                                                "A run on " + text_at(run, "/data"), base_.run.neural, ctx));
  }
  return outcome;
} catch (const std::exception& error) {
  if (caller.cancelled()) return {{"status", "cancelled"}};
  return {{"status", "failed"}, {"error", without_folders(api::with_field_names(error.what()), state_store_.folder())}};
}

}  // namespace andon::serve
