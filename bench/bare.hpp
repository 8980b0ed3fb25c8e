// What the programs that run one bare method share.
#pragma once

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>

#include "methods/catalogue.hpp"

namespace andon {

inline Matrix read_rows(const std::filesystem::path& path, std::size_t cols) {
  Matrix rows(std::filesystem::file_size(path) / sizeof(float) / cols, cols);
  const auto bytes = static_cast<std::streamsize>(rows.values().size_bytes());
  if (!std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(rows.values().data()), bytes)) {
    throw std::runtime_error("Cannot read " + path.string());
  }
  return rows;
}

inline void write_floats(const std::string& path, std::span<const float> values) {
  const auto bytes = static_cast<std::streamsize>(values.size_bytes());
  if (!std::ofstream(path, std::ios::binary).write(reinterpret_cast<const char*>(values.data()), bytes).flush()) {
    throw std::runtime_error("Cannot write " + path);
  }
}

inline Params parse_params(const Method& method, std::span<const std::string> settings) {
  Params params;
  for (const std::string& setting : settings) {
    const std::string name = setting.substr(0, setting.find('='));
    const auto spec = std::ranges::find(method.params, name, &ParamSpec::name);
    const double value = std::stod(setting.substr(name.size() + 1));
    if (spec == method.params.end() || value < spec->least || value > spec->most) {
      throw std::runtime_error("Not a valid setting: " + setting);
    }
    params.values[name] = value;
  }
  return params;
}

inline double seconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace andon
