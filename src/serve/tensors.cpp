#include "serve/tensors.hpp"

#include <fmt/core.h>

#include <cmath>
#include <cstring>

#include "core/text.hpp"

namespace andon::serve {
namespace {

constexpr double kMostElements = 1e7;

[[noreturn]] void refuse_tensor(const Tensor& tensor, const std::string& field, const std::string& fault) {
  throw HttpError(400, fmt::format("The input '{}': its '{}' {}.", shortened(tensor.name), field, fault), field);
}

template <class T>
void read_numbers(std::string_view bytes, Tensor& tensor) {
  if (bytes.size() % sizeof(T) != 0) refuse_tensor(tensor, "binary_data_size", "is no whole number of elements");
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(T)) {
    T value;
    std::memcpy(&value, bytes.data() + at, sizeof value);
    tensor.numbers.push_back(static_cast<double>(value));
  }
}

/// Each text follows its length, which takes four bytes.
void read_texts(std::string_view bytes, Tensor& tensor) {
  while (!bytes.empty()) {
    std::uint32_t size = 0;
    if (bytes.size() >= sizeof size) std::memcpy(&size, bytes.data(), sizeof size);
    if (bytes.size() < sizeof size + size) refuse_tensor(tensor, "binary_data_size", "ends within an element");
    tensor.texts.emplace_back(bytes.substr(sizeof size, size));
    bytes.remove_prefix(sizeof size + size);
  }
}

const std::map<std::string, void (*)(std::string_view, Tensor&)>& tensor_readers() {
  static const std::map<std::string, void (*)(std::string_view, Tensor&)> readers{
      {"BOOL", read_numbers<std::uint8_t>},    {"UINT8", read_numbers<std::uint8_t>},
      {"UINT16", read_numbers<std::uint16_t>}, {"UINT32", read_numbers<std::uint32_t>},
      {"UINT64", read_numbers<std::uint64_t>}, {"INT8", read_numbers<std::int8_t>},
      {"INT16", read_numbers<std::int16_t>},   {"INT32", read_numbers<std::int32_t>},
      {"INT64", read_numbers<std::int64_t>},   {"FP32", read_numbers<float>},
      {"FP64", read_numbers<double>},          {"BYTES", read_texts}};
  return readers;
}

void read_nested(const Json& data, Tensor& tensor) {
  if (data.is_array()) {
    for (const Json& item : data) read_nested(item, tensor);
  } else if (tensor.is_text ? !data.is_string() : !data.is_number() && !data.is_boolean() && !data.is_null()) {
    refuse_tensor(tensor, "data", "has an element of another type than its 'datatype'");
  } else if (tensor.is_text) {
    tensor.texts.push_back(data);
  } else if (data.is_boolean()) {
    tensor.numbers.push_back(data == true ? 1 : 0);
  } else {
    tensor.numbers.push_back(data.is_null() ? NAN : data.get<double>());
  }
}

Tensor tensor_in(const Json& input, std::string_view& binary) {
  Tensor tensor{text_at(input, "/name")};
  const std::string type = text_at(input, "/datatype");
  if (!tensor_readers().contains(type))
    refuse_tensor(tensor, "datatype", "is not FP32, FP64, BYTES, BOOL or an integer type");
  tensor.is_text = type == "BYTES";
  double elements = 1;
  for (const Json& side : list_at(input, "/shape")) {
    if (!side.is_number_unsigned() || side == 0) refuse_tensor(tensor, "shape", "is not of whole numbers from 1");
    tensor.shape.push_back(side);
    elements *= side.get<double>();
  }
  if (tensor.shape.empty() || tensor.shape.size() > 2 || elements > kMostElements)
    refuse_tensor(tensor, "shape", "needs one or two sides, and at most ten million elements");
  if (const std::size_t bytes = count_at(input, "/parameters/binary_data_size"); bytes > 0) {
    if (bytes > binary.size()) refuse_tensor(tensor, "binary_data_size", "is more than the body holds");
    tensor_readers().at(type)(binary.substr(0, bytes), tensor);
    tensor.was_binary = true;
    binary.remove_prefix(bytes);
  } else {
    read_nested(list_at(input, "/data"), tensor);
  }
  if (static_cast<double>(tensor.size()) != elements)
    refuse_tensor(tensor, "data",
                  fmt::format("has {}, and its 'shape' {}", counted(tensor.size(), "element"), elements));
  return tensor;
}

}  // namespace

std::vector<Tensor> tensors_in(const Json& request, std::string_view binary) {
  std::vector<Tensor> tensors;
  for (const Json& input : list_at(request, "/inputs")) tensors.push_back(tensor_in(input, binary));
  if (tensors.empty()) throw HttpError(400, "The field 'inputs' is missing or empty.", "inputs");
  return tensors;
}

}  // namespace andon::serve
