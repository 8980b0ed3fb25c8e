#include "core/archive.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <bit>

#include "core/error.hpp"

namespace andon {

static_assert(std::endian::native == std::endian::little, "arrays are saved as they lie in memory");

struct Archive {  // NOLINT(bugprone-exception-escape): json's destructor allocates
  nlohmann::json manifest = nlohmann::json::object();
  std::string arrays;
};

Writer::Writer() : archive_(std::make_shared<Archive>()), node_(&archive_->manifest) {}

void Writer::number(std::string_view key, double value) { (*node_)[key] = value; }
void Writer::count(std::string_view key, std::size_t value) { (*node_)[key] = value; }
void Writer::text(std::string_view key, std::string_view value) { (*node_)[key] = value; }
void Writer::texts(std::string_view key, const std::vector<std::string>& values) { (*node_)[key] = values; }

void Writer::bytes(std::string_view key, std::span<const std::byte> data) {
  Writer place = child(key);
  place.count("offset", archive_->arrays.size());
  place.count("bytes", data.size());
  archive_->arrays.append(reinterpret_cast<const char*>(data.data()), data.size());
}

Writer Writer::child(std::string_view key) { return {archive_, &((*node_)[key] = nlohmann::json::object())}; }

Writer Writer::append(std::string_view key) {
  return {archive_, &(*node_)[key].emplace_back(nlohmann::json::object())};
}

std::string Writer::serialise() const {
  return archive_->manifest.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n' + archive_->arrays;
}

Reader::Reader(std::string_view serialised) {
  const std::size_t end = serialised.find('\n');
  require(end != std::string_view::npos, "manifest");
  auto archive = std::make_shared<Archive>();
  archive->manifest = nlohmann::json::parse(serialised.substr(0, end), nullptr, false);
  require(archive->manifest.is_object(), "manifest");
  archive->arrays = serialised.substr(end + 1);
  node_ = &archive->manifest;
  archive_ = std::move(archive);
}

void Reader::require(bool valid, std::string_view key) {
  if (!valid) throw Error(ErrorCode::bad_model, fmt::format("Its entry '{}' is missing or invalid", key), "");
}

bool Reader::has(std::string_view key) const { return node_->contains(key); }

const nlohmann::json& Reader::at(std::string_view key) const {
  require(has(key), key);
  return node_->at(key);
}

double Reader::number(std::string_view key) const {
  require(at(key).is_number(), key);
  return at(key).get<double>();
}

std::size_t Reader::count(std::string_view key, std::size_t most) const {
  require(at(key).is_number_unsigned() && at(key).get<std::size_t>() <= most, key);
  return at(key).get<std::size_t>();
}

std::string Reader::text(std::string_view key) const {
  require(at(key).is_string(), key);
  return at(key).get<std::string>();
}

std::vector<std::string> Reader::texts(std::string_view key) const {
  require(at(key).is_array(), key);
  std::vector<std::string> values;
  for (const auto& value : at(key)) {
    require(value.is_string(), key);
    values.push_back(value.get<std::string>());
  }
  return values;
}

std::string_view Reader::bytes(std::string_view key) const {
  const Reader place = child(key);
  const std::string_view all = archive_->arrays;
  const std::size_t offset = place.count("offset", all.size());
  return all.substr(offset, place.count("bytes", all.size() - offset));
}

Reader Reader::child(std::string_view key) const {
  require(at(key).is_object(), key);
  return {archive_, &at(key)};
}

std::vector<Reader> Reader::list(std::string_view key) const {
  std::vector<Reader> items;
  if (!has(key)) return items;
  require(at(key).is_array(), key);
  for (const auto& item : at(key)) {
    require(item.is_object(), key);
    items.push_back({archive_, &item});
  }
  return items;
}

}  // namespace andon
