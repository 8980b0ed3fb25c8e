// The Open Inference Protocol (KServe v2).
#include <fmt/core.h>
#include <openssl/evp.h>

#include <algorithm>
#include <charconv>
#include <numeric>

#include "core/text.hpp"
#include "core/version.hpp"
#include "data/frame.hpp"
#include "data/layout/roles.hpp"
#include "data/time.hpp"
#include "serve/router.hpp"
#include "serve/server_state.hpp"
#include "serve/tensors.hpp"

namespace andon::serve {
namespace {

constexpr std::size_t kMostInferBytes = 32 * kMebibytes;
Json tensor_json(std::string_view name, std::string_view type, const Json& rows) {
  return {{"name", name}, {"datatype", type}, {"shape", Json::array({rows})}};
}

Json inputs_of(const Model& model) {
  if (comes_in_files(model.kind())) return Json::array({tensor_json(name_of(model.kind()), "BYTES", -1)});
  Json inputs = Json::array();
  if (const Schema& schema = model.inputs(); schema.has_cycles && schema.id)
    inputs.push_back(tensor_json(*schema.id, "BYTES", -1));
  for (const ColumnSpec& spec : model.inputs().columns)
    inputs.push_back(tensor_json(spec.name, spec.type == ColumnType::category ? "BYTES" : "FP64", -1));
  return inputs;
}

/// Gives a tensor for each column, by its name. Tables such as events, whose lines are of no single item, are left out
/// unless there is no other. An image's boxes are kept, under names that start with "defect_".
Json tensors_of(const Output& output) {
  using Type = OutputColumn::Type;
  const bool has_items =
      std::ranges::any_of(output.tables, [](const OutputTable& table) { return table.row.has_value(); });
  Json tensors = Json::object();
  for (const OutputTable& table : output.tables) {
    const bool has_boxes = table.name == "defects";
    if (!table.row && has_items && !has_boxes) continue;
    for (const OutputColumn& column : table.columns) {
      const std::string name = has_boxes ? "defect_" + column.name : column.name;
      const bool is_text = column.type == Type::text || column.type == Type::time;
      const char* number = column.digits > 7 ? "FP64" : "FP32";
      Json& tensor = tensors[name] = tensor_json(name,
                                                 is_text                     ? "BYTES"
                                                 : column.type == Type::flag ? "BOOL"
                                                                             : number,
                                                 table.size);
      Json& data = tensor["data"] = Json::array();
      for (std::size_t i = 0; i < table.size; ++i)
        data.push_back(is_text                     ? Json(column.text(i))
                       : column.type == Type::flag ? Json(column.values[i] != 0)
                                                   : Json(column.values[i]));
    }
  }
  return tensors;
}

std::vector<double> times_in(const Tensor& tensor, const Schema& schema) {
  std::vector<double> times = tensor.numbers;
  for (const std::string& text : tensor.texts) times.push_back(parse_time_bound(text, schema, false).value_or(NAN));
  if (!std::ranges::all_of(times, [](double time) { return std::isfinite(time); }) || !std::ranges::is_sorted(times))
    throw HttpError(400, fmt::format("The input '{}' must hold times, in order.", tensor.name), tensor.name);
  return times;
}

/// Without such an input, the rows are one cycle.
std::vector<std::string> cycle_ids(const std::vector<Tensor>& tensors, const std::string& name, std::size_t rows) {
  const std::optional<std::size_t> place = data::NameIndex::of(tensors).find(name);
  std::vector<std::string> ids(rows, "1");
  if (!place) return ids;
  const Tensor& given = tensors[*place];
  if (given.size() != rows)
    throw HttpError(400, fmt::format("The input '{}' has another 'shape' than the others.", given.name), "shape");
  for (std::size_t i = 0; i < rows; ++i) ids[i] = given.is_text ? given.texts[i] : fmt::format("{}", given.numbers[i]);
  return ids;
}

/// Takes one input per column by name, or a single input of [rows, columns] in the order of the metadata.
Table rows_in(const std::vector<Tensor>& tensors, const Schema& schema, const Context& ctx) {
  const std::vector<ColumnSpec>& columns = schema.columns;
  const data::NameIndex names = data::NameIndex::of(tensors);
  const Tensor* time = nullptr;
  if (const auto place = names.find(schema.time.value_or(TimeSpec()).name); place && schema.time)
    time = &tensors[*place];
  const Tensor& first = time == tensors.data() ? tensors.back() : tensors.front();
  const bool is_matrix =
      tensors.size() == (time != nullptr ? 2U : 1U) && (first.shape.size() == 2 || columns.size() == 1);
  const std::size_t rows = first.shape[0];
  if (is_matrix && first.size() != rows * columns.size())
    throw HttpError(
        400, fmt::format("The input's 'shape' must be [rows, {}], as the model's metadata lists.", columns.size()),
        "shape");
  const auto require_rows = [&](const Tensor& tensor) {
    if (tensor.size() != rows)
      throw HttpError(400, fmt::format("The input '{}' has another 'shape' than '{}'.", tensor.name, first.name),
                      "shape");
  };

  Frame frame;
  for (std::size_t j = 0; j < columns.size(); ++j) {
    const std::optional<std::size_t> own = names.find(columns[j].name);
    if (!is_matrix && !own)
      throw HttpError(400, fmt::format("The input '{}' is missing.", columns[j].name), columns[j].name);
    const Tensor& tensor = is_matrix ? first : tensors[*own];
    if (!is_matrix) require_rows(tensor);
    FrameColumn& column = frame.columns.emplace_back(
        FrameColumn{columns[j].name, tensor.is_text ? FrameColumn::Type::text : FrameColumn::Type::number});
    for (std::size_t i = 0; i < rows; ++i) {
      const std::size_t at = is_matrix ? i * columns.size() + j : i;
      column.values.push_back(tensor.is_text ? static_cast<double>(i) : tensor.numbers[at]);
      if (tensor.is_text) column.texts.push_back(tensor.texts[at]);
    }
  }
  ReadOptions options;
  add_frame(options, "the request", std::move(frame));
  Table table = read_table("the request", schema, options, {.cancelled = ctx.cancelled}).table;
  if (schema.has_cycles && schema.id) table.ids = cycle_ids(tensors, *schema.id, table.rows());
  if (time != nullptr) {
    require_rows(*time);
    table.schema.time = schema.time;
    table.times = times_in(*time, schema);
  }
  return table;
}

std::string from_base64(const std::string& text) {
  std::string bytes(text.size() / 4 * 3 + 3, '\0');
  const int size = EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                                   reinterpret_cast<const unsigned char*>(text.data()), static_cast<int>(text.size()));
  if (size < 0) throw HttpError(400, "A file in 'data' is not base64.", "data");
  bytes.resize(static_cast<std::size_t>(size) -
               std::min<std::size_t>(size, text.size() - 1 - text.find_last_not_of('=')));
  return bytes;
}

Output infer_with(const Model& model, const std::vector<Tensor>& tensors, const Context& ctx) {
  if (model.kind() == Kind::graph)
    throw HttpError(400, "A graph is no set of tensors. Send its two files to /api/models/NAME/score.", "inputs");
  Output output;
  const std::unique_ptr<Session> session = model.start();
  if (comes_in_files(model.kind())) {
    const Tensor& images = tensors[0];
    if (tensors.size() > 1 || !images.is_text)
      throw HttpError(400, "The 'inputs' must be one of the 'datatype' BYTES, with whole files.", "inputs");
    for (std::size_t i = 0; i < images.texts.size(); ++i) {
      const std::string bytes = images.was_binary ? images.texts[i] : from_base64(images.texts[i]);
      session->push_file({.id = std::to_string(i + 1), .bytes = bytes}, output, ctx);
    }
  } else {
    session->push(rows_in(tensors, model.inputs(), ctx), output, ctx);
    session->flush(Lull::input_ended, output, ctx);
  }
  ScoreResult result;
  session->conclude(result, output, ctx);
  return output.tables.empty() ? model.outputs() : output;
}

Json outputs_of(const Output& output, const Json& wanted) {
  const Json all = tensors_of(output);
  std::vector<std::string> names;
  for (const auto& tensor : all.items()) names.push_back(tensor.key());
  if (wanted.size() > all.size())
    throw HttpError(400, fmt::format("There are only {} 'outputs'.", all.size()), "outputs");
  Json outputs = Json::array();
  for (const Json& one : wanted.empty() ? all : wanted) {
    const std::string name = text_at(one, "/name");
    if (!all.contains(name))
      throw HttpError(400, fmt::format("'outputs' has no '{}'; there are {}.", shortened(name), quoted_list(names)),
                      "outputs");
    outputs.push_back(all[name]);
  }
  return outputs;
}

Reply infer(ServerState& server, const Call& call) {
  const auto found = server.model(call);
  const std::string body = call.body(kMostInferBytes);
  std::size_t json_bytes = body.size();
  if (const std::string stated = call.header("Inference-Header-Content-Length"); !stated.empty()) {
    if (std::from_chars(stated.data(), stated.data() + stated.size(), json_bytes).ec != std::errc() ||
        json_bytes > body.size())
      throw HttpError(400, "Inference-Header-Content-Length is no length within the body.",
                      "Inference-Header-Content-Length");
  }
  return server.in_turn([&](const Context& ctx) {
    const Json request = json_body(std::string_view(body).substr(0, json_bytes));
    const std::vector<Tensor> tensors = tensors_in(request, std::string_view(body).substr(json_bytes));
    const Output output = infer_with(*found.second, tensors, ctx);
    return Json{{"model_name", call.path.at("name")},
                {"model_version", std::to_string(found.first.number)},
                {"id", text_at(request, "/id")},
                {"outputs", outputs_of(output, list_at(request, "/outputs"))}};
  });
}

Json metadata(ServerState& server, const Call& call) {
  const std::string& name = call.path.at("name");
  const ModelPtr model = server.model(call).second;
  Json json{{"name", name}, {"platform", "andon"}, {"inputs", inputs_of(*model)}};
  for (const Json& tensor : tensors_of(model->outputs()))
    json["outputs"].push_back(tensor_json(text_at(tensor, "/name"), text_at(tensor, "/datatype"), -1));
  for (const line::Version& version : versions_of(server.state_store(), name))
    json["versions"].push_back(std::to_string(version.number));
  return json;
}

}  // namespace

void add_kserve_routes(Handlers& handlers, ServerState& server) {
  handlers["serverLive"] = [](const Call&) { return Json{{"live", true}}; };
  handlers["serverReady"] = handlers["health"] = [&server](const Call&) {
    server.state_store();
    return Json{{"ready", true}};
  };
  handlers["serverMetadata"] = [](const Call&) {
    return Json{{"name", "andon"}, {"version", version()}, {"extensions", {"binary_tensor_data"}}};
  };
  handlers["modelMetadata"] =
      handlers["versionMetadata"] = [&server](const Call& call) { return metadata(server, call); };
  handlers["modelReady"] = handlers["versionReady"] = [&server](const Call& call) {
    server.model(call);
    return Json{{"name", call.path.at("name")}, {"ready", true}};
  };
  handlers["infer"] = handlers["inferWithVersion"] = [&server](const Call& call) { return infer(server, call); };
}

}  // namespace andon::serve
