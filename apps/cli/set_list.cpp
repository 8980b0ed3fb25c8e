#include "set_list.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "core/file.hpp"
#include "core/parsing.hpp"

namespace andon::cli {
namespace {

constexpr std::size_t kMostBytes = std::size_t{16} << 20U;

LabelledSet set_in(const nlohmann::ordered_json& json, LabelledSet set, const std::filesystem::path& folder) {
  RunRequest& request = set.request;
  const auto path = [&](const nlohmann::ordered_json& value) { return (folder / value.get<std::string>()).string(); };
  request.data = path(json.at("data"));
  for (const auto& [key, value] : json.items()) {
    if (key == "test") {
      request.test = path(value);
    } else if (key == "edges") {
      request.read.edges = path(value);
    } else if (key == "healthy") {
      request.healthy =
          value.is_number_unsigned() ? std::to_string(value.get<std::size_t>()) : value.get<std::string>();
    } else if (key == "task") {
      request.task = value;
    } else if (key == "label") {
      request.read.label = value;
    } else if (key == "ignore") {
      request.read.ignore = value.is_string() ? nlohmann::ordered_json::array({value}) : value;
    } else if (key == "kind" && kind_named(value.get<std::string>())) {
      request.kind = kind_named(value.get<std::string>());
    } else if (key == "name") {
      set.collection.name = value;
    } else if (key == "group") {
      set.collection.group = value;
    } else if (key == "generated") {
      set.collection.generated = value;
    } else if (key != "data") {
      throw std::invalid_argument(fmt::format("'{}' is not understood", key));
    }
  }
  return set;
}

}  // namespace

std::vector<LabelledSet> read_set_list(const std::string& path, const LabelledSet& defaults) {
  const std::string text = read_file(path, kMostBytes, ErrorCode::bad_data);
  std::vector<LabelledSet> sets;
  std::string place;
  try {
    const nlohmann::ordered_json list = parse_json(text);
    if (!list.is_array() || list.empty()) throw std::invalid_argument("it is not a list of sets");
    for (const nlohmann::ordered_json& json : list) {
      place = fmt::format(", set {}", sets.size() + 1);
      sets.push_back(set_in(json, defaults, std::filesystem::path(path).parent_path()));
    }
  } catch (const std::exception& error) {
    throw Error(ErrorCode::bad_data, fmt::format("{}{}: {}", path, place, cause_of(error)),
                R"(It looks like [{"data": "good.csv", "test": "march.csv", "label": "fault", "task": "Feed pump"}])");
  }
  return sets;
}

}  // namespace andon::cli
