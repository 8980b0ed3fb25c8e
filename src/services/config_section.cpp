#include "services/config_section.hpp"

#include <fmt/core.h>
#include <toml++/toml.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <ranges>
#include <sstream>

#include "core/environment.hpp"
#include "core/file.hpp"
#include "core/hash.hpp"
#include "core/text.hpp"

namespace andon {
namespace {

constexpr std::ptrdiff_t kMostDots = 1000;  // in a line: the parser's stack grows with the parts of a key
constexpr std::size_t kMostSecretBytes = 8192;

toml::table document_of(const std::string& text, const std::string& file) try {
  std::size_t number = 0;
  for (const auto& line : std::views::split(text, '\n')) {
    ++number;
    if (std::ranges::count(line, '.') <= kMostDots) continue;
    throw Error(ErrorCode::bad_usage, fmt::format("{}, line {}: it has over {} dots", file, number, kMostDots),
                "Break a long list into several lines");
  }
  return toml::parse(text);
} catch (const toml::parse_error& error) {
  throw Error(ErrorCode::bad_usage,
              fmt::format("{}, line {}, column {}: this is not TOML", file, error.source().begin.line,
                          error.source().begin.column),
              "Put text in straight quotes, give each key once, and save it as UTF-8");
}

}  // namespace

struct ConfigSection::Place {
  std::shared_ptr<const toml::table> table;  // which keeps the whole document
  std::string name;
  std::string file;

  [[noreturn]] void refuse(const toml::node& node, const std::string& cause, const std::string& remedy) const {
    throw Error(ErrorCode::bad_usage,
                file.empty() ? cause : fmt::format("{}, line {}: {}", file, node.source().begin.line, cause), remedy);
  }
};

ConfigSection ConfigSection::of_file(const std::string& file, std::size_t most_bytes) {
  return of_text(read_file(file, most_bytes, ErrorCode::bad_usage), file);
}

ConfigSection ConfigSection::of_text(const std::string& text, const std::string& name) {
  return ConfigSection(
      std::make_shared<Place>(Place{std::make_shared<toml::table>(document_of(text, name)), "", name}));
}

void ConfigSection::require(bool valid, std::string_view key, std::string_view fault, const std::string& remedy) const {
  if (valid) return;
  const std::string table = place_->name.empty() ? "" : fmt::format(" of [{}]", shortened(place_->name));
  place_->refuse(has(key) ? place_->table->at(key) : *place_->table,
                 fmt::format("'{}'{} {}", shortened(key), table, fault), remedy);
}

void ConfigSection::allow_only(const std::vector<std::string>& keys) const {
  for (const auto& [key, node] : *place_->table) {
    if (std::ranges::count(keys, key.str()) > 0) continue;
    require(std::ranges::count(keys, std::string(key.str()) + "_file") == 0, key.str(),
            "is a secret, which does not belong in this file",
            fmt::format("Name a variable as {0}_env, or a file as {0}_file", key.str()));
    place_->refuse(node, fmt::format("'{}' is not understood", shortened(key.str(), 24)),
                   "Choose from " + quoted_list(keys, keys.size()));
  }
}

bool ConfigSection::has(std::string_view key) const { return place_->table->contains(key); }

std::optional<ConfigSection> ConfigSection::child(std::string_view key) const {
  const toml::node* node = place_->table->get(key);
  if (node == nullptr) return {};
  const std::string name = (place_->name.empty() ? "" : place_->name + '.') + std::string(key);
  if (!node->is_table())
    place_->refuse(*node, fmt::format("'{}' is not a table", name), fmt::format("Start it with [{}]", name));
  return ConfigSection(std::make_shared<Place>(Place{{place_->table, node->as_table()}, name, place_->file}));
}

std::map<std::string, ConfigSection> ConfigSection::children(std::string_view key) const {
  std::map<std::string, ConfigSection> sections;
  if (const std::optional<ConfigSection> parent = child(key)) {
    for (const auto& [name, node] : *parent->place_->table) sections.emplace(name.str(), *parent->child(name.str()));
  }
  return sections;
}

std::string ConfigSection::text(std::string_view key, const std::string& otherwise) const {
  require(!has(key) || place_->table->at(key).is_string(), key, "is not text", "Put it in quotes");
  const std::string value = (*place_->table)[key].value_or(otherwise);
  require(value.find('\0') == std::string::npos, key, "holds a NUL", "");
  return std::string(trim(value));
}

std::string ConfigSection::required_text(std::string_view key, const std::string& remedy) const {
  std::string value = text(key);
  require(!value.empty(), key, "is missing", remedy);
  return value;
}

std::vector<std::string> ConfigSection::texts(std::string_view key) const {
  const toml::array* list = (*place_->table)[key].as_array();
  if (list == nullptr) return has(key) ? std::vector{text(key)} : std::vector<std::string>();
  std::vector<std::string> texts;
  for (const toml::node& item : *list) {
    texts.emplace_back(trim(item.value_or(std::string())));
    require(!texts.back().empty() && texts.back().find('\0') == std::string::npos, key,
            "has an item that is empty, or no text", "Put each in quotes");
  }
  return texts;
}

std::vector<std::pair<std::string, std::string>> ConfigSection::named_texts(std::string_view key) const {
  std::vector<std::pair<std::string, std::string>> named;
  if (!(*place_->table)[key].is_table()) {
    for (const std::string& own : texts(key)) named.emplace_back(own, own);
    return named;
  }
  const ConfigSection table = *child(key);
  const toml::table& nodes = *table.place_->table;
  for (const auto& [name, node] : nodes) named.emplace_back(name.str(), table.required_text(name.str(), "Give a text"));
  std::ranges::sort(named, {}, [&](const auto& entry) {
    const toml::source_position begin = nodes.at(entry.first).source().begin;
    return std::pair(begin.line, begin.column);
  });
  return named;
}

std::size_t ConfigSection::choice(std::string_view key, const std::vector<std::string>& choices,
                                  std::optional<std::size_t> otherwise) const {
  if (otherwise && !has(key)) return *otherwise;
  auto found = std::ranges::find(choices, text(key));
  if (found == choices.end()) found = std::ranges::find(choices, fold(text(key)));
  require(found != choices.end(), key, has(key) ? "is unknown" : "is missing",
          choices.empty() ? "There is none to choose from" : "Choose from " + quoted_list(choices, 12));
  return found - choices.begin();
}

std::optional<double> ConfigSection::number(std::string_view key, double least, double most) const {
  const std::optional<double> value = (*place_->table)[key].value<double>();
  require(!has(key) || (value >= least && value <= most), key, "is in quotes, or out of range",
          fmt::format("Give a number from {} to {}", least, most));
  return value;
}

bool ConfigSection::flag(std::string_view key) const {
  require(!has(key) || place_->table->at(key).is_boolean(), key, "is neither true nor false", "Leave out any quotes");
  return (*place_->table)[key].value_or(false);
}

std::string ConfigSection::path(std::string_view key) const {
  if (!has(key)) return "";
  return (std::filesystem::absolute(place_->file).parent_path() / required_text(key, "Give a path")).lexically_normal();
}

std::string ConfigSection::readable_file(std::string_view key) const {
  std::string file = path(key);
  std::error_code ignored;
  require(file.empty() || (::access(file.c_str(), R_OK) == 0 && !std::filesystem::is_directory(file, ignored)), key,
          "names no file that can be read", "Check its path and its permissions");
  return file;
}

std::string ConfigSection::secret(const std::string& key) const {
  const std::string variable = key + "_env";
  const std::string file = key + "_file";
  require(!has(variable) || !has(file), file, fmt::format("excludes '{}'", variable), "Give one of them");
  if (!has(variable) && !has(file)) return "";
  std::string value = has(file) ? read_file(readable_file(file), kMostSecretBytes, ErrorCode::bad_usage)
                                : environment(text(variable).c_str());
  if (value.starts_with("\xEF\xBB\xBF")) value.erase(0, 3);
  value.erase(value.find_last_not_of("\r\n") + 1);
  const std::string& given = has(file) ? file : variable;
  require(!value.empty(), given, has(file) ? "names an empty file" : "names a variable that is not set",
          "Put the secret there, and only its name here");
  require(std::ranges::none_of(value, [](unsigned char c) { return c < ' '; }), given,
          "holds several lines, or a control character", "Keep only the secret there");
  return value;
}

std::string ConfigSection::digest() const {
  std::ostringstream all;
  all << *place_->table;
  for (const auto& [name, node] : *place_->table) {
    const std::string_view key = name.str();
    if (key.ends_with("_file")) all << '\n' << secret(std::string(key.substr(0, key.rfind('_'))));
  }
  return sha256(all.str());
}

}  // namespace andon
