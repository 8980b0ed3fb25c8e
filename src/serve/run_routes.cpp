// Uploads, runs and scoring.
#include "core/file.hpp"
#include "line/replay.hpp"
#include "report/run_json.hpp"
#include "serve/datasets.hpp"
#include "serve/run_fields.hpp"
#include "serve/server_state.hpp"
#include "tasks/task.hpp"

namespace andon::serve {
namespace {

constexpr std::size_t kMostFileBytes = 4096 * kMebibytes;

Reply run_file(ServerState& server, const Call& call) {
  const std::string& name = call.path.at("file");
  const std::string& id = call.path.at("id");
  const std::filesystem::path file = call.path.contains("asset")
                                         ? server.runs().asset_file(id, call.path.at("asset"), name)
                                         : server.runs().file(id, name);
  Reply reply(read_file(file, kMostFileBytes, ErrorCode::bad_output), media_type_of(name));
  // The report's scripts run, but as a stranger to the console.
  reply.headers["Content-Security-Policy"] = "sandbox allow-scripts allow-modals; frame-ancestors 'self'";
  if (!name.ends_with(".html")) reply.headers["Content-Disposition"] = "attachment; filename=" + name;
  return reply;
}

}  // namespace

void add_run_routes(Handlers& handlers, ServerState& server) {
  handlers["uploadDataset"] = [&server](const Call& call) {
    const line::StateStore state_store = server.state_store();
    remove_old_datasets(state_store);
    Upload upload(state_store, call, server.most_upload_bytes());
    const RunRequest request = with_dataset({}, state_store, upload.id());
    upload.keep();
    return Reply({{"id", upload.id()},
                  {"files", upload.files()},
                  {"data", request.shown(request.data)},
                  {"has_test", request.test.has_value()}},
                 201);
  };
  handlers["profileDataset"] = [&server](const Call& call) {
    return server.in_turn([&](const Context& ctx) {
      const line::StateStore state_store = server.state_store();
      Json profile = profile_data(
          with_dataset(with_fields(server.base(), call.fields).run, state_store, call.path.at("id")), true, ctx);
      for (Json& warning : profile["warnings"]) warning = without_folders(warning, state_store.folder());
      return profile;
    });
  };
  handlers["startRun"] = [&server](const Call& call) { return Reply(server.runs().add(call.fields), 202); };
  handlers["listRuns"] = [&server](const Call&) { return server.runs().list(); };
  handlers["getRun"] = [&server](const Call& call) { return server.runs().find(call.path.at("id")); };
  handlers["cancelRun"] = [&server](const Call& call) { return Reply(server.runs().cancel(call.path.at("id")), 202); };
  handlers["deleteRun"] = [&server](const Call& call) {
    server.runs().remove(call.path.at("id"));
    return Json::object();
  };
  handlers["replayRun"] = [&server](const Call& call) {
    const Json fields = server.runs().find(call.path.at("id"))["request"];
    const std::filesystem::path file = server.runs().file(call.path.at("id"), "model.andon");
    return server.in_turn([&](const Context& ctx) {
      const RunRequest request =
          with_dataset(with_fields(server.base(), fields).run, server.state_store(), fields["dataset"]);
      const ModelPtr model = load_model(file, request.neural, ctx);
      const Schema& schema = line::series_detector(*model).schema;
      const Table history = read_table(request.data, schema, request.read, ctx).table;
      Json json = line::replay_json(*model, history, ctx);
      json["preview"] = preview_of(history);
      return json;
    });
  };
  handlers["getRunFile"] = handlers["getAssetFile"] = [&server](const Call& call) { return run_file(server, call); };
}

void add_score_routes(Handlers& handlers, ServerState& server) {
  handlers["score"] = handlers["scoreWithVersion"] = [&server](const Call& call) {
    constexpr std::size_t kMostScoredBytes = 64 * kMebibytes;
    const line::StateStore state_store = server.state_store();
    const auto found = server.model(call);
    const Upload upload(state_store, call, std::min(kMostScoredBytes, server.most_upload_bytes()),
                        found.second->kind() == Kind::image);
    return server.in_turn([&](const Context& ctx) {
      const api::Request given = api::with_fields({}, call.fields);
      const RunRequest request = with_dataset(given.run, state_store, upload.id());
      Output output;
      ExpectedValuesWish sink(request.expected_values, output);
      ScoreResult result = as_requested(found.second, given)->score(request.data, request.read, sink, ctx);
      for (std::string& warning : result.warnings) warning = without_folders(warning, state_store.folder());
      Json reply{{"model", call.path.at("name")}, {"version", found.first.number},      {"summary", result.summary},
                 {"found", result.verdict.found}, {"clear", result.verdict.is_clear()}, {"warnings", result.warnings}};
      for (const OutputTable& table : output.tables) {
        Json& lines = reply[table.name] = Json::array();
        for (std::size_t i = 0; i < table.size; ++i) lines.push_back(line_json(table, i));
      }
      return reply;
    });
  };
}

}  // namespace andon::serve
