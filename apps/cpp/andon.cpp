#include "api/calls.hpp"  // before the public header, whose names would clash with those that it uses

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "api/options.hpp"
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
    throw Error(api::with_field_names(error.what()));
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
  api::Call call{.fields = {{"threads", options.threads},
                            {"encoding", options.encoding},
                            {"date_order", options.date_order},
                            {"decimal", options.decimal},
                            {"expected_values", options.expected_values},
                            {"out", options.out.string()}},
                 .cancelled = options.cancelled};
  add_data(call, "data", data);
  if (options.edges) add_data(call, "edges", *options.edges);
  if (options.false_alarm_rate) call.fields["false_alarm_rate"] = *options.false_alarm_rate;
  return call;
}

std::vector<Score> scores_in(const OutputTable* table) {
  if (table == nullptr) return {};
  const auto [score, alarm, cause] = std::array{table->find("score"), table->find("alarm"), table->find("cause")};
  std::vector<Score> scores(table->size);
  for (std::size_t i = 0; i < scores.size(); ++i)
    scores[i] = {static_cast<std::size_t>(table->row->values[i]) - 1, table->id ? table->id->text(i) : "",
                 score->values[i], alarm->values[i] != 0, cause->text(i)};
  return scores;
}

std::vector<Event> events_in(const OutputTable* table) {
  std::vector<Event> events(table == nullptr ? 0 : table->size);
  for (std::size_t i = 0; i < events.size(); ++i) {
    const auto number = [&](const char* name) { return table->find(name)->values[i]; };
    events[i] = {static_cast<std::size_t>(number("start_row")) - 1, static_cast<std::size_t>(number("end_row")) - 1,
                 number("peak_score"), number("beyond_chance") != 0, table->find("sensor_1")->text(i)};
  }
  return events;
}

std::vector<Case> cases_in(const OutputTable* table) {
  std::vector<Case> cases(table == nullptr ? 0 : table->size);
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const auto text = [&](const char* name) { return table->find(name)->text(i); };
    cases[i] = {text("kind"), text("severity"), static_cast<std::size_t>(table->find("opened_row")->values[i]) - 1,
                text("sensor_1"), text("text")};
  }
  return cases;
}

Result result_of(api::Outcome& outcome) {
  return {outcome.result.verdict.found,
          std::move(outcome.result.summary),
          std::move(outcome.result.warnings),
          scores_in(outcome.output.find("scores")),
          events_in(outcome.output.find("events")),
          std::nullopt,
          outcome.result.verdict.is_clear(),
          cases_in(outcome.output.find("cases"))};
}

}  // namespace

struct Model::Fitted {
  ModelPtr model;
};

Model Model::load(const std::filesystem::path& file) {
  return translating_errors(
      [&] { return Model(std::make_shared<const Fitted>(Fitted{api::load_model(read_model_file(file), file, {})})); });
}

void Model::save(const std::filesystem::path& file) const {
  translating_errors([&] { replace_file(file, fitted_->model->save()); });
}

Result Model::score(const Data& data, const ScoreOptions& options) const {
  api::Outcome outcome = translating_errors([&] { return api::score(fitted_->model, call_of(data, options)); });
  return result_of(outcome);
}

Result run(const Data& data, const Options& options) {
  api::Call call = call_of(data, options);
  Json& fields = call.fields;
  std::vector<std::string> healthy = options.more_healthy;
  if (!options.healthy.empty()) healthy.insert(healthy.begin(), options.healthy);
  fields.update({{"task", options.task},
                 {"healthy", healthy},
                 {"exclude", options.exclude},
                 {"label", options.label},
                 {"target", options.target},
                 {"kind", options.kind},
                 {"time", options.time},
                 {"id", options.id},
                 {"ignore", options.ignore},
                 {"context", options.context},
                 {"running", options.running},
                 {"mode", options.mode},
                 {"limit", options.limit},
                 {"method", options.method},
                 {"seed", options.seed},
                 {"offline", options.offline},
                 {"no_memory", options.no_memory}});
  if (options.test) add_data(call, "test", *options.test);
  if (options.forecast) fields["forecast"] = *options.forecast;
  if (!options.plan.empty()) fields["plan"] = translating_errors([&] { return Json(parse_plans(options.plan)); });
  if (options.false_cases) fields["false_cases"] = *options.false_cases;
  if (options.top) fields["top"] = *options.top;
  if (options.budget) fields["budget"] = *options.budget;

  api::Outcome outcome = translating_errors([&] { return api::run(std::move(call)); });
  Result result = result_of(outcome);
  if (outcome.model) result.model = Model(std::make_shared<const Model::Fitted>(Model::Fitted{outcome.model}));
  return result;
}

}  // namespace andon::v1
