#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <type_traits>

namespace andon {

struct ParamSpec {
  std::string_view name;
  double preset = 0;
  double least = 0;
  double most = 0;
  bool whole = false;
  std::string_view doc;
};

/// A method's parameter, declared once: validation, help and plans all read this.
template <class T>
struct Param {
  std::string_view name;
  T preset;
  T least;
  T most;
  std::string_view doc;

  constexpr operator ParamSpec() const {
    return {
        name, static_cast<double>(preset), static_cast<double>(least), static_cast<double>(most), std::is_integral_v<T>,
        doc};
  }
};

struct Params {
  std::map<std::string, double, std::less<>> values;

  template <class T>
  T operator[](const Param<T>& param) const {
    const auto found = values.find(param.name);
    return found == values.end() ? param.preset : static_cast<T>(found->second);
  }
  bool operator==(const Params&) const = default;
};

}  // namespace andon
