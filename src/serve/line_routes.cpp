// Models, events, feedback and the board.
#include "monitor/board.hpp"
#include "monitor/feedback.hpp"
#include "pipeline/images/good_images.hpp"
#include "pipeline/images/photo_file.hpp"
#include "pipeline/model_file.hpp"
#include "serve/site.hpp"

namespace andon::serve {
namespace {

constexpr std::size_t kMostModelBytes = 512 * kMebibytes;
constexpr std::size_t kEventPictureSide = 480;
constexpr int kEventPictureQuality = 85;

Reply learn(Site& site, const std::function<Json(const monitor::Learner&)>& lesson) {
  return site.in_turn([&](const Context& quiet) {
    std::vector<std::string> warnings;
    Json result =
        lesson({site.home(), site.base().neural, site.base().experience, recording_warnings(quiet, warnings)});
    result["warnings"] = warnings;
    return result;
  });
}

monitor::Range range_in(const Json& fields) { return {fields.value("from", ""), fields.value("to", "")}; }

Reply event_picture(const monitor::Home& home, const std::string& id) {
  const std::filesystem::path file = home.image_file(event_with_id(home, id).id());
  if (!std::filesystem::exists(file)) throw HttpError(404, "The event has no image.", "id");
  const std::unique_ptr<const Photo> photo = reread_photo(file);
  return {image_tools().jpeg(fitted(*photo, kEventPictureSide, exposure_of(*photo)), kEventPictureQuality),
          "image/jpeg"};
}

void add_model_routes(Handlers& handlers, Site& site) {
  handlers["listModels"] = [&site](const Call&) {
    const monitor::Home home = site.home();
    Json models = Json::array();
    for (const std::string& name : asset_names(home))
      models.push_back({{"name", name}, {"version", version_of(home, name).number}});
    return Json{{"models", models}};
  };
  handlers["getModel"] = [&site](const Call& call) { return model_json(site.home(), call.path.at("name")); };
  handlers["addModel"] = [&site](const Call& call) {
    const std::string bytes = call.body(std::min(kMostModelBytes, site.most_upload_bytes()));
    return site.in_turn([&](const Context& ctx) {
      return Reply(version_json(adopt(site.home(), call.path.at("name"), bytes, "Uploaded", site.base().neural, ctx)),
                   201);
    });
  };
  handlers["getModelFile"] = [&site](const Call& call) {
    const monitor::Home home = site.home();
    Reply reply(read_model_file(home.model_file(version_of(home, call.path.at("name"), version_in_path(call)).sha256)),
                media_type_of(""));
    reply.headers["Content-Disposition"] = "attachment; filename=model.andon";
    return reply;
  };
  handlers["restoreVersion"] = [&site](const Call& call) {
    const monitor::Home home = site.home();
    restore(home, call.path.at("name"), version_in_path(call));
    return model_json(home, call.path.at("name"));
  };
}

}  // namespace

void add_line_routes(Handlers& handlers, Site& site) {
  add_model_routes(handlers, site);
  handlers["getBoard"] = [&site](const Call&) { return board_json(site.home()); };
  handlers["listEvents"] = [&site](const Call& call) {
    const Json& fields = call.fields;
    Json events = Json::array();
    for (const monitor::StoredEvent& event : find_events(site.home(), {.asset = fields.value("asset", ""),
                                                                       .only_open = fields.value("open", false),
                                                                       .only_notable = fields.value("notable", false),
                                                                       .most = fields.value("limit", 100U)}))
      events.push_back(event.shown());
    return Json{{"events", events}};
  };
  handlers["getEvent"] = [&site](const Call& call) { return event_with_id(site.home(), call.path.at("id")).shown(); };
  handlers["getEventImage"] = [&site](const Call& call) {
    return site.in_turn([&](const Context&) { return event_picture(site.home(), call.path.at("id")); });
  };
  handlers["answerEvent"] = [&site](const Call& call) {
    return learn(site, [&](const monitor::Learner& learner) {
      return learner.answer(call.path.at("id"), text_at(call.fields, "/answer"), call.fields.value("name", ""),
                            call.fields.value("note", ""));
    });
  };
  handlers["markDowntime"] = [&site](const Call& call) {
    return learn(site, [&](const monitor::Learner& learner) {
      return learner.downtime(call.path.at("name"), range_in(call.fields), call.fields.value("note", ""));
    });
  };
  handlers["retrain"] = [&site](const Call& call) {
    return learn(site, [&](const monitor::Learner& learner) {
      return learner.retrain(call.path.at("name"),
                             call.fields.empty() ? std::nullopt : std::optional(range_in(call.fields)));
    });
  };
}

}  // namespace andon::serve
