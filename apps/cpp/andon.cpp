#include "api/calls.hpp"  // before the public header, whose names would clash with those that it uses

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "core/file.hpp"
#include "engine/model_file.hpp"
// clang-format off
#include "andon/andon.hpp"
// clang-format on

namespace andon::v1 {
namespace {

template <class Action>
auto translating_errors(Action action) {
  try {
    return action();
  } catch (const ::andon::Error& error) {
    throw Error(error.what());
  }
}

FrameColumn frame_column(const Column& given) {
  if (const auto* numbers = std::get_if<std::vector<double>>(&given.values))
    return {given.name, FrameColumn::Type::number, *numbers};
  FrameColumn column{given.name, FrameColumn::Type::text};
  std::unordered_map<std::string_view, std::size_t> places;
  for (const std::string& text : std::get<std::vector<std::string>>(given.values)) {
    const auto [place, fresh] = places.try_emplace(text, places.size());
    if (fresh) column.texts.push_back(text);
    column.values.push_back(static_cast<double>(place->second));
  }
  return column;
}

void add_data(api::Call& call, const std::string& field, const Data& data) {
  if (const auto* path = std::get_if<std::filesystem::path>(&data)) {
    call.fields[field] = path->string();
    return;
  }
  const std::string name = "<" + field + ">";
  call.fields[field] = name;
  Frame& frame = call.frames[name];
  for (const Column& column : std::get<std::vector<Column>>(data)) frame.columns.push_back(frame_column(column));
}

api::Call call_of(const Data& data, const ScoreOptions& options) {
  api::Call call{.fields = {{"threads", options.threads}}, .cancelled = options.cancelled};
  add_data(call, "data", data);
  if (options.edges) add_data(call, "edges", *options.edges);
  if (!options.encoding.empty()) call.fields["encoding"] = options.encoding;
  if (!options.date_order.empty()) call.fields["date_order"] = options.date_order;
  if (!options.decimal.empty()) call.fields["decimal"] = options.decimal;
  if (options.false_alarm_rate) call.fields["false_alarm_rate"] = *options.false_alarm_rate;
  if (!options.out.empty()) call.fields["out"] = options.out.string();
  return call;
}

const FrameColumn* column_named(const Frame& frame, std::string_view name) {
  const auto found = std::ranges::find(frame.columns, name, &FrameColumn::name);
  return found == frame.columns.end() ? nullptr : &*found;
}

std::string text_in(const FrameColumn* column, std::size_t row) {
  if (column == nullptr || std::isnan(column->values[row])) return "";
  return column->texts[static_cast<std::size_t>(column->values[row])];
}

std::vector<Score> scores_in(const Frame& frame) {
  const auto [row, id, score, alarm, cause] =
      std::array{column_named(frame, "row"), column_named(frame, "id"), column_named(frame, "score"),
                 column_named(frame, "alarm"), column_named(frame, "cause")};
  std::vector<Score> scores(frame.rows());
  for (std::size_t i = 0; i < scores.size(); ++i)
    scores[i] = {static_cast<std::size_t>(row->values[i]), text_in(id, i), score->values[i], alarm->values[i] != 0,
                 text_in(cause, i)};
  return scores;
}

std::vector<Event> events_in(const Frame& frame) {
  std::vector<Event> events(frame.rows());
  for (std::size_t i = 0; i < events.size(); ++i) {
    const auto number = [&](const char* name) { return column_named(frame, name)->values[i]; };
    events[i] = {static_cast<std::size_t>(number("start_row")), static_cast<std::size_t>(number("end_row")),
                 number("peak_score"), number("beyond_chance") != 0, text_in(column_named(frame, "sensor_1"), i)};
  }
  return events;
}

Result result_of(api::Outcome& outcome) {
  return {outcome.found,
          std::move(outcome.summary),
          std::move(outcome.warnings),
          scores_in(outcome.frames["scores"]),
          events_in(outcome.frames["events"]),
          std::nullopt,
          outcome.clear};
}

}  // namespace

struct Model::Fitted {
  AnyModel model;
};

Model Model::load(const std::filesystem::path& file) {
  return translating_errors(
      [&] { return Model(std::make_shared<const Fitted>(Fitted{api::load_model(read_model_file(file), file, {})})); });
}

void Model::save(const std::filesystem::path& file) const {
  translating_errors([&] { replace_file(file, serialise(fitted_->model)); });
}

Result Model::score(const Data& data, const ScoreOptions& options) const {
  api::Outcome outcome = translating_errors([&] { return api::score(fitted_->model, call_of(data, options)); });
  return result_of(outcome);
}

Result run(const Data& data, const Options& options) {
  api::Call call = call_of(data, options);
  Json& fields = call.fields;
  fields.update({{"task", options.task},
                 {"healthy", options.healthy},
                 {"label", options.label},
                 {"target", options.target},
                 {"kind", options.kind},
                 {"time", options.time},
                 {"id", options.id},
                 {"ignore", options.ignore},
                 {"method", options.method},
                 {"seed", options.seed},
                 {"offline", options.offline},
                 {"no_memory", options.no_memory}});
  if (options.test) add_data(call, "test", *options.test);
  if (options.forecast) fields["forecast"] = *options.forecast;
  if (!options.plan.empty()) fields["plan"] = options.plan;
  if (options.top) fields["top"] = *options.top;
  if (options.budget) fields["budget"] = *options.budget;

  api::Outcome outcome = translating_errors([&] { return api::run(std::move(call)); });
  Result result = result_of(outcome);
  if (outcome.model) result.model = Model(std::make_shared<const Model::Fitted>(Model::Fitted{*outcome.model}));
  return result;
}

}  // namespace andon::v1
