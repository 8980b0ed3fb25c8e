// Models, events, feedback and the board.
#include "engine/model_file.hpp"
#include "line/board.hpp"
#include "line/feedback.hpp"
#include "serve/server_state.hpp"
#include "tasks/images/good_images.hpp"
#include "tasks/images/photo_file.hpp"

namespace andon::serve {
namespace {

constexpr std::size_t kMostModelBytes = 512 * kMebibytes;
constexpr std::size_t kEventPictureSide = 480;
constexpr int kEventPictureQuality = 85;

Reply learn(ServerState& server, const std::function<Json(const line::FeedbackHandler&)>& lesson) {
  return server.in_turn([&](const Context& quiet) {
    std::vector<std::string> warnings;
    Json result = lesson({server.state_store(), server.base().run.neural, server.base().agents.experience(),
                          recording_warnings(quiet, warnings)});
    result["warnings"] = warnings;
    return result;
  });
}

line::Range range_in(const Json& fields) { return {fields.value("from", ""), fields.value("to", "")}; }

Reply event_picture(const line::StateStore& state_store, const std::string& id) {
  const std::filesystem::path file = state_store.image_file(event_with_id(state_store, id).id());
  if (!std::filesystem::exists(file)) throw HttpError(404, "The event has no image.", "id");
  const std::unique_ptr<const Photo> photo = reread_photo(file);
  return {image_tools().jpeg(fitted(*photo, kEventPictureSide, exposure_of(*photo)), kEventPictureQuality),
          "image/jpeg"};
}

void add_model_routes(Handlers& handlers, ServerState& server) {
  handlers["listModels"] = [&server](const Call&) {
    const line::StateStore state_store = server.state_store();
    Json models = Json::array();
    for (const std::string& name : asset_names(state_store))
      models.push_back({{"name", name}, {"version", version_of(state_store, name).number}});
    return Json{{"models", models}};
  };
  handlers["getModel"] = [&server](const Call& call) { return model_json(server.state_store(), call.path.at("name")); };
  handlers["addModel"] = [&server](const Call& call) {
    const std::string bytes = call.body(std::min(kMostModelBytes, server.most_upload_bytes()));
    return server.in_turn([&](const Context& ctx) {
      return Reply(version_json(adopt(server.state_store(), call.path.at("name"), bytes, "Uploaded",
                                      server.base().run.neural, ctx)),
                   201);
    });
  };
  handlers["getModelFile"] = [&server](const Call& call) {
    const line::StateStore state_store = server.state_store();
    Reply reply(read_model_file(state_store.model_file(
                    version_of(state_store, call.path.at("name"), version_in_path(call)).sha256)),
                media_type_of(""));
    reply.headers["Content-Disposition"] = "attachment; filename=model.andon";
    return reply;
  };
  handlers["restoreVersion"] = [&server](const Call& call) {
    const line::StateStore state_store = server.state_store();
    restore(state_store, call.path.at("name"), version_in_path(call));
    return model_json(state_store, call.path.at("name"));
  };
}

}  // namespace

void add_line_routes(Handlers& handlers, ServerState& server) {
  add_model_routes(handlers, server);
  handlers["getBoard"] = [&server](const Call&) { return board_json(server.state_store()); };
  handlers["listEvents"] = [&server](const Call& call) {
    const Json& fields = call.fields;
    Json events = Json::array();
    for (const line::StoredEvent& event :
         find_events(server.state_store(), {.asset = fields.value("asset", ""),
                                            .only_open = fields.value("open", false),
                                            .only_notable = fields.value("notable", false),
                                            .most = fields.value("limit", 100U)}))
      events.push_back(event.shown());
    return Json{{"events", events}};
  };
  handlers["getEvent"] = [&server](const Call& call) {
    return event_with_id(server.state_store(), call.path.at("id")).shown();
  };
  handlers["getEventImage"] = [&server](const Call& call) {
    return server.in_turn([&](const Context&) { return event_picture(server.state_store(), call.path.at("id")); });
  };
  handlers["answerEvent"] = [&server](const Call& call) {
    return learn(server, [&](const line::FeedbackHandler& handler) {
      return handler.answer(call.path.at("id"), text_at(call.fields, "/answer"), call.fields.value("name", ""),
                            call.fields.value("note", ""));
    });
  };
  handlers["markDowntime"] = [&server](const Call& call) {
    return learn(server, [&](const line::FeedbackHandler& handler) {
      return handler.downtime(call.path.at("name"), range_in(call.fields), call.fields.value("note", ""));
    });
  };
  handlers["retrain"] = [&server](const Call& call) {
    return learn(server, [&](const line::FeedbackHandler& handler) {
      return handler.retrain(call.path.at("name"),
                             call.fields.empty() ? std::nullopt : std::optional(range_in(call.fields)));
    });
  };
}

}  // namespace andon::serve
