#include "tasks/vibration/task.hpp"

#include "engine/model_file.hpp"
#include "report/json_parts.hpp"

namespace andon {
namespace {

bool is_of_vibration(const RunRequest& request) {
  const VibrationOptions& own = request.vibration;
  if (request.kind) return request.kind == Kind::waveform;
  return own.sample_rate || own.rpm || !own.fault_orders.values.empty() || !own.bearing.values.empty() ||
         (!request.read.store_of(request.data) && holds_recordings(request.data));
}

Json describe_recordings(const RunRequest& request, const Context& ctx) {
  const bool are_tables = request.vibration.sample_rate.has_value();
  const auto count = [&](const std::string& path) { return list_recordings(path, are_tables, ctx).files.size(); };
  return {{"kind", name_of(Kind::waveform)},
          {"kind_reason", "The files are recordings."},
          {"rows", count(request.data)},
          {"test_rows", request.test ? Json(count(*request.test)) : Json()}};
}

}  // namespace

Json VibrationTaskModel::settings() const {
  const VibrationModel& model = fitted();
  const std::span<const CurveMember> members =
      model.healthy ? model.healthy->detector.members : std::span<const CurveMember>();
  Json json = report::settings_json(kind(), model.false_alarm_rate,
                                    report::list(members, [](const CurveMember& member) { return Json(member.plan); }));
  Json& machine =
      json["vibration"] = {{"sample_rate", model.healthy ? Json(model.healthy->sample_rate) : Json()},
                           {"rpm", model.bearing.shaft_hertz > 0 ? Json(60 * model.bearing.shaft_hertz) : Json()},
                           {"fault_orders", Json::object()}};
  for (std::size_t part = 0; part < kOrderNames.size(); ++part) {
    if (model.bearing.orders[part] > 0) machine["fault_orders"][kOrderNames[part]] = model.bearing.orders[part];
  }
  return json;
}

void VibrationTaskModel::score_source(const std::string& path, const ReadOptions& options, OutputSink& sink,
                                      ScoreResult& result, const Context& ctx) const {
  const RecordingSet set(path, fitted().table_rate.has_value(), ctx);
  VibrationSession session(fitted());
  session.push_set(set, options, {}, sink, ctx);
  result.sources = {set.source(options)};
  session.conclude(result, sink, ctx);
}

const Task& vibration_task() {
  static const Task task{.name = "vibration",
                         .subject = "recordings of vibration",
                         .advice = "Leave it out",
                         .kind = Kind::waveform,
                         .takes = is_of_vibration,
                         .run = run_vibration,
                         .saved = [](const Reader& in) { return saved_kind(in) == Kind::waveform; },
                         .load = [](const Reader& in, const NeuralOptions& /*options*/,
                                    const Context& /*ctx*/) { return VibrationTaskModel::of(vibration_model_in(in)); },
                         .describe = describe_recordings};
  return task;
}

}  // namespace andon
