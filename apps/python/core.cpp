// andon._core, which python/andon/_core.pyi describes. The package around it checks types and converts tables.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <cstring>

#include "api/calls.hpp"
#include "api/fleet/fleet.hpp"
#include "api/options.hpp"
#include "core/file.hpp"
#include "core/text.hpp"
#include "core/version.hpp"
#include "data/groups.hpp"
#include "engine/array_fit.hpp"
#include "engine/model_file.hpp"
#include "methods/catalogue.hpp"
#include "tasks/detect/task.hpp"
#include "unlocked.hpp"

namespace py = pybind11;

namespace andon::api {
namespace {

struct HeldModel {
  ModelPtr model;
};

/// Paths and ids need not be UTF-8.
py::str text_of(std::string_view bytes) {
  PyObject* text = PyUnicode_DecodeUTF8(bytes.data(), static_cast<Py_ssize_t>(bytes.size()), "replace");
  if (text == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::str>(text);
}

py::list texts_of(std::span<const std::string> texts) {
  py::list list;
  for (const std::string& text : texts) list.append(text_of(text));
  return list;
}

template <class Number>
py::bytearray bytes_of(const std::vector<Number>& numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(Number)};
}

/// Of each column: its name, its type, its doubles and its texts.
using GivenColumn = std::tuple<std::string, int, py::buffer, std::vector<std::string>>;
using GivenFrames = std::map<std::string, std::pair<bool, std::vector<GivenColumn>>>;

FrameColumn column_of(GivenColumn& given) {
  auto& [name, type, buffer, texts] = given;
  const py::buffer_info cells = buffer.request();
  if (cells.ndim != 1 || cells.format != "d" || type < 0 || type > static_cast<int>(FrameColumn::Type::text))
    throw py::type_error("A column is a row of doubles");
  FrameColumn column{std::move(name), static_cast<FrameColumn::Type>(type), std::vector<double>(cells.shape[0]),
                     std::move(texts)};
  for (py::ssize_t row = 0; row < cells.shape[0]; ++row)
    std::memcpy(&column.values[row], static_cast<const char*>(cells.ptr) + row * cells.strides[0], sizeof(double));
  return column;
}

/// A frame counts rows from 0, and has times only where they are dates.
py::tuple column_tuple(const OutputColumn& column) {
  using Type = OutputColumn::Type;
  py::bytearray bytes = bytes_of(column.values);
  if (column.type == Type::row) {
    for (double& row : std::span(reinterpret_cast<double*>(PyByteArray_AsString(bytes.ptr())), column.values.size()))
      row -= 1;
  }
  auto type = column.type == Type::text ? FrameColumn::Type::text : FrameColumn::Type::number;
  if (column.type == Type::time && column.clock == Clock::calendar) type = FrameColumn::Type::time;
  return py::make_tuple(text_of(column.name), static_cast<int>(type), bytes, texts_of(column.texts));
}

py::dict tables_of(const Outcome& outcome) {
  py::dict tables;
  for (const OutputTable& table : outcome.output.tables) {
    py::list columns;
    for (const std::optional<OutputColumn>* key : {&table.row, &table.id, &table.time}) {
      if (*key) columns.append(column_tuple(**key));
    }
    for (const OutputColumn& column : table.columns) columns.append(column_tuple(column));
    tables[table.name.c_str()] = columns;
  }
  return tables;
}

/// Does `work` without the GIL, and cancels it if a signal's handler raises.
template <class Work>
auto interruptibly(const std::string& fields, GivenFrames frames, Work work) {
  Call call{.fields = Json::parse(fields)};
  for (auto& [name, given] : frames) {
    Frame& frame = call.frames[name] = {.plain = given.first};
    for (GivenColumn& column : given.second) frame.columns.push_back(column_of(column));
  }
  std::invoke_result_t<Work, Call> result;
  work_unlocked([&](const std::function<bool()>& cancelled) {
    call.cancelled = cancelled;
    result = work(std::move(call));
  });
  return result;
}

template <class Work>
py::str text_from(Work work) {
  std::string text;
  work_unlocked([&](const std::function<bool()>& /*cancelled*/) { text = work(); });
  return text_of(text);
}

ArrayView array_of(const py::buffer_info& cells) {
  constexpr py::ssize_t kSize = sizeof(double);
  if (cells.ndim != 2 || cells.format != "d" || cells.shape[1] == 0 || cells.strides[0] % kSize != 0 ||
      cells.strides[1] % kSize != 0)
    throw py::type_error("An array is rows of aligned doubles");
  return {static_cast<const double*>(cells.ptr), static_cast<std::size_t>(cells.shape[0]),
          static_cast<std::size_t>(cells.shape[1]), cells.strides[0] / kSize, cells.strides[1] / kSize};
}

/// As interruptibly(), for work that takes the fields as a request and a context.
template <class Work>
auto with_request(const std::string& fields, Work work) {
  return interruptibly(fields, {}, [&](const Call& call) {
    const Request request = with_fields(default_request(), call.fields);
    return work(
        request.run,
        Context{.seed = request.seed, .threads = static_cast<int>(request.threads), .cancelled = call.cancelled});
  });
}

std::optional<ArrayFit> fit_array(const py::buffer& buffer, const std::vector<std::string>& names,
                                  const std::string& fields) {
  const py::buffer_info cells = buffer.request();
  const ArrayView array = array_of(cells);
  if (names.size() != array.cols) throw py::type_error("Each column has a name");
  return with_request(fields, [&](const RunRequest& request, const Context& ctx) {
    const Profile profile{
        .task_type = std::string(kUnsupervised), .rows = array.rows, .columns = std::vector<ColumnProfile>(array.cols)};
    Plan plan = plan_around(method_named(request.method.value_or(""), Role::detector), profile);
    for (const auto& [name, value] : request.method_params.values) plan.detector.params.values[name] = value;
    return ArrayFit::of(array, names, validated(std::move(plan), Kind::table), request.alarm_rate(), ctx);
  });
}

std::optional<py::bytearray> array_scores(const HeldModel& held, const py::buffer& buffer, const std::string& fields) {
  const py::buffer_info cells = buffer.request();
  const ArrayView array = array_of(cells);
  const DetectorModel* model = fitted_in<DetectionModel>(*held.model);
  if (model == nullptr) return std::nullopt;
  const auto scores = with_request(
      fields, [&](const RunRequest& /*request*/, const Context& ctx) { return score_array(*model, array, ctx); });
  return scores ? std::optional(bytes_of(*scores)) : std::nullopt;
}

void bind_array_fit(py::module_& module) {
  module.def("fit_array", fit_array);
  py::class_<ArrayFit>(module, "ArrayFit")
      .def("model", [](const ArrayFit& fit) { return HeldModel{std::make_shared<DetectionModel>(fit.model())}; })
      .def("plan", [](const ArrayFit& fit) { return text_of(compact(Json(fit.model()->members.front().plan))); })
      .def("held_out_scores", [](const ArrayFit& fit, const std::string& fields) {
        return bytes_of(with_request(
            fields, [&](const RunRequest& /*request*/, const Context& ctx) { return fit.held_out_scores(ctx); }));
      });
}

void raise_error(std::exception_ptr thrown) {
  try {
    if (thrown) std::rethrow_exception(std::move(thrown));
  } catch (const Error& error) {
    const ErrorCode code = error.code();
    const bool of_input =
        code != ErrorCode::bad_output && code != ErrorCode::unavailable && code != ErrorCode::cancelled;
    const py::object type = py::module_::import("andon._errors").attr(of_input ? "InputError" : "Error");
    PyErr_SetObject(type.ptr(), text_of(with_field_names(error.what())).ptr());
  }
}

void bind_model(py::module_& module) {
  py::class_<HeldModel>(module, "Model")
      .def(py::init([](const std::string& bytes, const std::string& name, const std::string& fields) {
        return interruptibly(fields, {},
                             [&](Call call) { return HeldModel{load_model(bytes, name, std::move(call))}; });
      }))
      .def_static("read", [](const std::string& path) { return py::bytes(read_model_file(path)); })
      .def("write", [](const HeldModel& held, const std::string& path) { replace_file(path, held.model->save()); })
      .def("to_bytes", [](const HeldModel& held) { return py::bytes(held.model->save()); })
      .def("kind", [](const HeldModel& held) { return name_of(held.model->kind()); })
      .def("detects", [](const HeldModel& held) { return held.model->detects(); })
      .def("score",
           [](const HeldModel& held, const std::string& fields, GivenFrames frames) {
             return interruptibly(fields, std::move(frames),
                                  [&](Call call) { return score(held.model, std::move(call)); });
           })
      .def("array_scores", array_scores)
      .def("plain_scores", [](const HeldModel& held, const std::string& fields, GivenFrames frames) {
        return bytes_of(interruptibly(fields, std::move(frames),
                                      [&](Call call) { return plain_scores(*held.model, std::move(call)); }));
      });
}

void bind_outcome(py::module_& module) {
  py::class_<Outcome>(module, "Outcome")
      .def_property_readonly("found", [](const Outcome& outcome) { return outcome.result.verdict.found; })
      .def_property_readonly("clear", [](const Outcome& outcome) { return outcome.result.verdict.is_clear(); })
      .def("summary", [](const Outcome& outcome) { return text_of(outcome.result.summary); })
      .def("warnings", [](const Outcome& outcome) { return texts_of(outcome.result.warnings); })
      .def("tables", tables_of)
      .def(
          "model",
          [](const Outcome& outcome) { return outcome.model ? std::optional(HeldModel{outcome.model}) : std::nullopt; })
      .def("json", [](const Outcome& outcome) { return text_from([&] { return outcome.json(); }); })
      .def("report", [](const Outcome& outcome) { return text_from([&] { return outcome.report(); }); })
      .def("standing", [](const Outcome& outcome) { return text_of(compact(outcome.asset_summary())); });
}

void bind_calls(py::module_& module) {
  module.def("version", [] { return std::string(version()); });
  module.def("fold", fold);
  module.def("group_key", group_key);
  module.def("run", [](const std::string& fields, GivenFrames frames) {
    return interruptibly(fields, std::move(frames), [](Call call) { return run(std::move(call)); });
  });
  module.def("run_fleet", [](const std::string& fields, GivenFrames frames) {
    return texts_of(
        interruptibly(fields, std::move(frames), [](Call call) { return run_fleet(std::move(call)).warnings; }));
  });
  module.def("score_fleet", [](const std::string& models, const std::string& fields, GivenFrames frames) {
    return texts_of(interruptibly(fields, std::move(frames),
                                  [&](Call call) { return score_fleet(models, std::move(call)).warnings; }));
  });
  module.def("allow_for_chance", [](const std::string& json, std::size_t fleet_size) {
    std::vector<fleet::AssetSummary> assets = Json::parse(json);
    fleet::allow_for_chance(assets, fleet_size);
    return text_of(compact(assets));
  });
  module.def("describe_fleet", [](const std::string& json) {
    fleet::Result result = fleet::parse_fleet(json);
    result.has_folders = false;
    return std::pair(text_of(fleet::summary(result)), text_of(fleet::fleet_page(result)));
  });
}

}  // namespace
}  // namespace andon::api

PYBIND11_MODULE(_core, module) {
  using namespace andon::api;
  py::register_local_exception_translator(raise_error);
  end_work_at_exit();
  bind_model(module);
  bind_array_fit(module);
  bind_outcome(module);
  bind_calls(module);
}
