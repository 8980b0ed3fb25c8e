// Models, cases, events, answers and the board.
#include "engine/model_file.hpp"
#include "line/board.hpp"
#include "line/case_view.hpp"
#include "line/feedback.hpp"
#include "line/review.hpp"
#include "line/station.hpp"
#include "line/steps.hpp"
#include "serve/run_fields.hpp"
#include "serve/server_state.hpp"
#include "tasks/images/good_images.hpp"
#include "tasks/images/photo_file.hpp"

namespace andon::serve {
namespace {

constexpr std::size_t kMostModelBytes = 512 * kMebibytes;
constexpr std::size_t kEventPictureSide = 900;
constexpr int kEventPictureQuality = 85;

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
                    version_of(state_store, call.path.at("name"), number_in_path(call, "version")).sha256)),
                media_type_of(""));
    reply.headers["Content-Disposition"] = "attachment; filename=model.andon";
    return reply;
  };
}

line::BoardQuery board_query(const Json& fields) {
  using Order = line::BoardQuery::Order;
  const std::string order = fields.value("order", "name");
  return {.search = fields.value("search", ""),
          .light = fields.value("light", ""),
          .area = fields.contains("area") ? std::optional(text_at(fields, "/area")) : std::nullopt,
          .order = order == "name"   ? Order::name
                   : order == "area" ? Order::area
                                     : Order::attention,
          .is_brief = fields.value("brief", false),
          .most = fields.value("limit", SIZE_MAX),
          .skipped = fields.value("offset", 0U)};
}

void add_case_routes(Handlers& handlers, ServerState& server) {
  handlers["getAsset"] = [&server](const Call& call) { return asset_json(server.state_store(), call.path.at("name")); };
  handlers["setArea"] = [&server](const Call& call) {
    const line::StateStore state_store = server.state_store();
    set_area(state_store, call.path.at("name"), text_at(call.fields, "/area"));
    return asset_json(state_store, call.path.at("name"));
  };
  handlers["getAssetChart"] = [&server](const Call& call) {
    return asset_chart_json(server.state_store(), call.path.at("name"), call.fields.value("rows", line::kChartedRows),
                            {.skipped = call.fields.value("offset", 0U)});
  };
  handlers["getStation"] = [&server](const Call& call) {
    return station_json(server.state_store(), call.path.at("name"));
  };
  handlers["listCases"] = [&server](const Call& call) {
    return cases_json(server.state_store(), case_query(call.fields));
  };
  handlers["getCase"] = [&server](const Call& call) {
    return case_json(server.state_store(), call.path.at("id"), call.fields.value("charts", true));
  };
  handlers["listSteps"] = [&server](const Call& call) {
    return steps_json(server.state_store(), call.fields.value("asset", ""), call.fields.value("limit", 100U));
  };
  handlers["getReview"] = [&server](const Call& call) {
    const Json& fields = call.fields;
    return line::review_json(server.state_store(),
                             {fields.value("from", ""), fields.value("to", ""), fields.value("area", "")});
  };
}

/// Gives a handler that lets `work` answer in the caller's name.
auto answering(ServerState& server, std::function<Json(const line::FeedbackHandler&, const Call&)> work) {
  return [&server, work = std::move(work)](const Call& call) {
    return server.in_turn([&](const Context& quiet) {
      std::vector<std::string> warnings;
      Json result = work({server.state_store(), server.base().run.neural, server.base().agents.experience(),
                          recording_warnings(quiet, warnings), call.by(), call.fields.value("preview", false)},
                         call);
      result["warnings"] = warnings;
      return result;
    });
  };
}

line::Range range_in(const Json& fields) { return {fields.value("from", ""), fields.value("to", "")}; }

line::Answer answer_in(const Json& fields) {
  return {text_at(fields, "/answer"),
          fields.value("name", ""),
          fields.value("note", ""),
          fields.value("until", ""),
          fields.contains("seen") ? std::optional(fields["seen"].get<std::size_t>()) : std::nullopt,
          fields.value("extent", "")};
}

line::Retraining retraining_in(Json fields) {
  line::Retraining given;
  if (fields.contains("from") || fields.contains("to")) given.healthy.push_back(range_in(fields));
  for (const Json& range : list_at(fields, "/healthy")) given.healthy.push_back(line::Range::parse(range));
  for (const Json& range : list_at(fields, "/exclude")) given.excluded.push_back(line::Range::parse(range));
  for (const char* own : {"from", "to", "healthy", "exclude", "by", "note", "preview"}) fields.erase(own);
  given.machine = api::with_fields({}, fields).run.machine;
  return given;
}

void add_answer_routes(Handlers& handlers, ServerState& server) {
  using Handler = const line::FeedbackHandler&;
  handlers["answerEvent"] = answering(server, [](Handler handler, const Call& call) {
    return handler.answer(event_with_id(handler.state_store, call.path.at("id")).id(), answer_in(call.fields));
  });
  handlers["answerCase"] = answering(server, [](Handler handler, const Call& call) {
    return handler.answer(case_with_id(handler.state_store, call.path.at("id")).id(), answer_in(call.fields));
  });
  handlers["markDowntime"] = answering(server, [](Handler handler, const Call& call) {
    return handler.downtime(call.path.at("name"), range_in(call.fields), call.fields.value("note", ""));
  });
  handlers["retrain"] = answering(server, [](Handler handler, const Call& call) {
    return handler.retrain(call.path.at("name"), retraining_in(call.fields), call.fields.value("note", ""));
  });
  handlers["undoStep"] = answering(server, [](Handler handler, const Call& call) {
    if (call.caller.role < plant::Role::engineer &&
        !handler.state_store.db()
             .run("SELECT 1 FROM steps WHERE number = ? AND action = ?",
                  {std::to_string(number_in_path(call, "step")), line::kRetrain})
             .empty())
      throw HttpError(403, "Only an engineer may undo a retraining.", "Authorization");
    return handler.undo(number_in_path(call, "step"), call.fields.value("note", ""));
  });
  handlers["restoreVersion"] = answering(server, [](Handler handler, const Call& call) {
    return handler.restore(call.path.at("name"), number_in_path(call, "version"));
  });
}

}  // namespace

void add_line_routes(Handlers& handlers, ServerState& server) {
  add_model_routes(handlers, server);
  handlers["getBoard"] = [&server](const Call& call) {
    return board_json(server.state_store(), board_query(call.fields));
  };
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
  add_case_routes(handlers, server);
  add_answer_routes(handlers, server);
}

}  // namespace andon::serve
