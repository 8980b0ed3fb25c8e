#include "agents/fields.hpp"
#include "report/csv.hpp"
#include "serve/datasets.hpp"
#include "serve/scored_items.hpp"
#include "serve/server_state.hpp"

namespace andon::serve {
namespace {

constexpr std::size_t kMostScoredBytes = 64 * kMebibytes;

Json item_json(const std::string& id, const ScoredItems& items, std::size_t i) {
  return {{"id", id}, {"score", items.score[i]}, {"alarm", items.alarm[i] ? 1 : 0}, {"cause", items.cause[i]}};
}

Json scores_of(const Model& model, const std::string& file, const Json& fields, const Context& ctx) {
  const Table table = read_table(file, model.schema, with_fields({}, fields).read, ctx).table;
  const ScoredItems items(model, table, ctx);
  Json scores = Json::array();
  for (const std::size_t row : file_order(table)) {
    scores.push_back(item_json(table.id(row), items, row));
    if (!table.times.empty()) scores.back()["time"] = time_field(table, row);
  }
  return scores;
}

Json scores_of(const ImageModel& model, const std::string& path, const Json& /*fields*/, const Context& ctx) {
  const std::vector<ImageFile> files = list_images(path, ctx).files;
  const ScoredItems items(model, files.size(), [&](std::size_t i) { return read_photo(files[i].path); }, ctx);
  Json scores = Json::array();
  for (std::size_t i = 0; i < files.size(); ++i) scores.push_back(item_json(files[i].id, items, i));
  return scores;
}

}  // namespace

void add_score_routes(Handlers& handlers, ServerState& server) {
  handlers["score"] = handlers["scoreWithVersion"] = [&server](const Call& call) {
    const line::StateStore state_store = server.state_store();
    const auto found = server.model(call);
    const Upload upload(state_store, call, std::min(kMostScoredBytes, server.most_upload_bytes()));
    return server.in_turn([&](const Context& quiet) {
      std::vector<std::string> warnings;
      const Context ctx = recording_warnings(quiet, warnings);
      const std::string path = with_dataset({}, state_store, upload.id()).data;
      Json reply{{"model", call.path.at("name")}, {"version", found.first.number}};
      reply["scores"] =
          std::visit([&](const auto& model) { return scores_of(model, path, call.fields, ctx); }, *found.second);
      for (std::string& warning : warnings) warning = without_folders(warning, state_store.folder());
      reply["warnings"] = warnings;
      return reply;
    });
  };
}

}  // namespace andon::serve
