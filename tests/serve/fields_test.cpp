
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "serve/router.hpp"
#include "serve/tensors.hpp"

namespace andon::testing {
namespace {

RC_GTEST_PROP(Fields, OfAnyValueAreTakenOrNamed, ()) {
  static const serve::Router router;
  const Json value = *rc::gen::element<Json>(nullptr, true, -1, 0.5, 1e300, UINT64_MAX, "", "fault",
                                             Json::array({"a", 1}), Json::object());
  for (const serve::Router::Route& route : router.routes()) {
    for (const Json& schema : {route.query, route.body.is_null() ? route.query : route.body}) {
      for (const auto& [name, property] : schema["properties"].items()) {
        try {
          RC_ASSERT(serve::checked_fields({{name, value}}, {{"properties", schema["properties"]}}).size() ==
                    (value.is_null() ? 0U : 1U));
        } catch (const serve::HttpError& error) {
          RC_ASSERT(error.field == name);
        }
      }
    }
  }
}

RC_GTEST_PROP(Tensors, OfAnyBytesHaveTheirShapeOrAreRefused, (const std::string& bytes, std::uint8_t stated)) {
  const auto rows = *rc::gen::inRange<std::size_t>(1, 4);
  const Json input{{"name", "x"},
                   {"datatype", *rc::gen::element<std::string>("BYTES", "FP64", "INT16", "BOOL")},
                   {"shape", Json::array({rows})},
                   {"parameters", {{"binary_data_size", stated % 20U}}}};
  try {
    RC_ASSERT(serve::tensors_in({{"inputs", Json::array({input})}}, bytes)[0].size() == rows);
  } catch (const serve::HttpError& error) {
    RC_ASSERT(error.status == 400);
  }
}

}  // namespace
}  // namespace andon::testing
