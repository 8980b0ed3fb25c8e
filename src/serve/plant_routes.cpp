// The sources of a plant's configuration, and the assets that are added to them in the console.
#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "line/board.hpp"
#include "plant/history.hpp"
#include "plant/service.hpp"
#include "serve/datasets.hpp"
#include "serve/server_state.hpp"

namespace andon::serve {
namespace {

plant::Service& required(plant::Service* service) {
  if (service == nullptr) throw HttpError(404, "The server was started without --config, and so has no sources.");
  return *service;
}

const plant::SourceConfig& source_named(const plant::Config& config, const Call& call) {
  const auto found = config.sources.find(call.path.at("name"));
  if (found == config.sources.end())
    throw HttpError(404, fmt::format("There is no source '{}'.", shortened(call.path.at("name"))), "name");
  return found->second;
}

Json sources_json(const plant::Config& config) {
  Json sources = Json::array();
  for (const auto& [name, source] : config.sources) {
    if (source.type->is_files) continue;
    Json added = Json::array();
    for (const plant::AssetPtr& asset : config.assets_of(name)) {
      if (asset->is_added) added.push_back(asset->name);
    }
    sources.push_back({{"name", name},
                       {"type", source.type->name},
                       {"has_history", source.type->has_history},
                       {"asset_keys", source.type->asset_keys},
                       {"added_assets", added}});
  }
  return sources;
}

}  // namespace

void add_plant_routes(Handlers& handlers, ServerState& server, plant::Service* service) {
  handlers["listSources"] = [service](const Call&) {
    return Json{{"sources", service == nullptr ? Json::array() : sources_json(*service->config())}};
  };
  handlers["listTags"] = [service, &server](const Call& call) {
    const auto config = required(service).config();
    Json tags = Json::array();
    for (const plant::Tag& tag :
         source_named(*config, call).source->list_tags(call.fields.value("place", ""), server.context()))
      tags.push_back({{"name", tag.column}, {"address", tag.address}});
    return Json{{"tags", tags}, {"is_whole", tags.size() < plant::kMostListedTags}};
  };
  handlers["fetchHistory"] = [service, &server](const Call& call) {
    const auto config = required(service).config();
    source_named(*config, call);
    Json settings = call.fields;
    for (const char* own : {"from", "to"}) settings.erase(own);
    settings["source"] = call.path.at("name");
    const plant::AssetPtr asset = plant::added_asset("the asset", settings, *config);
    const plant::Period period = plant::period_of(call.fields.value("from", ""), call.fields.value("to", ""));
    const line::StateStore state_store = server.state_store();
    remove_old_datasets(state_store);
    Upload upload(state_store, "history.csv", asset->read.is_by_exception, [&](const std::filesystem::path& file) {
      Context ctx = server.context();
      ctx.on_progress = [&](std::string_view, double) {
        if (std::filesystem::file_size(file) > server.most_upload_bytes())
          throw HttpError(413, "The history is over the limit of an upload. Give a shorter period.", "from");
      };
      plant::fetch_history(*asset, *config, period, file, ctx);
    });
    upload.keep();
    return Reply({{"id", upload.id()}, {"files", 1}, {"data", "history.csv"}, {"has_test", false}}, 201);
  };
  handlers["startWatch"] = [service, &server](const Call& call) {
    required(service).add_asset(call.path.at("name"), call.fields);
    return Reply(asset_json(server.state_store(), call.path.at("name")), 201);
  };
  handlers["stopWatch"] = [service](const Call& call) {
    required(service).remove_asset(call.path.at("name"));
    return Json::object();
  };
  handlers["reloadConfiguration"] = [service](const Call&) {
    required(service).reload();
    return Json{{"assets", service->config()->assets.size()}};
  };
}

}  // namespace andon::serve
