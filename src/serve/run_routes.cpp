#include "core/file.hpp"
#include "serve/datasets.hpp"
#include "serve/run_fields.hpp"
#include "serve/site.hpp"

namespace andon::serve {
namespace {

constexpr std::size_t kMostFileBytes = 4096 * kMebibytes;

Reply run_file(Site& site, const Call& call) {
  const std::string& name = call.path.at("file");
  Reply reply(read_file(site.runs().file(call.path.at("id"), name), kMostFileBytes, ErrorCode::bad_output),
              media_type_of(name));
  // The report's scripts run, but as a stranger to the console.
  reply.headers["Content-Security-Policy"] = "sandbox allow-scripts allow-modals; frame-ancestors 'self'";
  if (!name.ends_with(".html")) reply.headers["Content-Disposition"] = "attachment; filename=" + name;
  return reply;
}

}  // namespace

void add_run_routes(Handlers& handlers, Site& site) {
  handlers["uploadDataset"] = [&site](const Call& call) {
    const monitor::Home home = site.home();
    remove_old_datasets(home);
    Upload upload(home, call, site.most_upload_bytes());
    const RunRequest request = with_dataset({}, home, upload.id());
    upload.keep();
    return Reply({{"id", upload.id()},
                  {"files", upload.files()},
                  {"data", without_folders(request.data, home.folder())},
                  {"has_test", request.test.has_value()}},
                 201);
  };
  handlers["profileDataset"] = [&site](const Call& call) {
    return site.in_turn([&](const Context& ctx) {
      const monitor::Home home = site.home();
      Json profile =
          profile_data(with_fields(with_dataset(site.base(), home, call.path.at("id")), call.fields), true, ctx);
      for (Json& warning : profile["warnings"]) warning = without_folders(warning, home.folder());
      return profile;
    });
  };
  handlers["startRun"] = [&site](const Call& call) { return Reply(site.runs().add(call.fields), 202); };
  handlers["listRuns"] = [&site](const Call&) { return site.runs().list(); };
  handlers["getRun"] = [&site](const Call& call) { return site.runs().find(call.path.at("id")); };
  handlers["cancelRun"] = [&site](const Call& call) { return Reply(site.runs().cancel(call.path.at("id")), 202); };
  handlers["deleteRun"] = [&site](const Call& call) {
    site.runs().remove(call.path.at("id"));
    return Json::object();
  };
  handlers["getRunFile"] = [&site](const Call& call) { return run_file(site, call); };
}

}  // namespace andon::serve
