// The inputs of a KServe v2 request, in JSON or in Triton's binary extension.
#pragma once

#include "serve/exchange.hpp"

namespace andon::serve {

struct Tensor {
  std::string name;
  std::vector<std::size_t> shape;
  bool is_text = false;
  bool was_binary = false;
  std::vector<double> numbers;  // one of these two, flat
  std::vector<std::string> texts;

  std::size_t size() const { return is_text ? texts.size() : numbers.size(); }
};

/// `binary` is the body after the JSON. Throws HttpError 400.
std::vector<Tensor> tensors_in(const Json& request, std::string_view binary);

}  // namespace andon::serve
