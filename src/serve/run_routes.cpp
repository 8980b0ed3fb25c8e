#include "core/file.hpp"
#include "serve/datasets.hpp"
#include "serve/run_fields.hpp"
#include "serve/server_state.hpp"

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
  handlers["getRunFile"] = handlers["getAssetFile"] = [&server](const Call& call) { return run_file(server, call); };
}

}  // namespace andon::serve
