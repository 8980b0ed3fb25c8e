#include "services/safetensors.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "core/error.hpp"

namespace andon {
namespace {

constexpr std::uint64_t kMostHeaderBytes = 100'000'000;  // the format's own limit
constexpr int kMostDepth = 4;

[[noreturn]] void refuse(const std::string& name, const std::string& cause) {
  throw Error(ErrorCode::bad_model, fmt::format("The weights {} {}", name, cause),
              "Delete the file, and get it again with `andon fetch`");
}

/// Gives the digits after a type's letters, as in BF16 and F8_E4M3.
double bits_of(const std::string& type) {
  const std::size_t digits = type.find_first_of("0123456789");
  return digits == std::string::npos ? 8 : std::strtod(type.substr(digits, 2).c_str(), nullptr);
}

StoredTensor tensor_of(const std::string& key, const nlohmann::json& entry, std::string_view data,
                       const std::string& name) {
  StoredTensor tensor{entry.at("dtype"), entry.at("shape")};
  const std::uint64_t begin = entry.at("data_offsets").at(0);
  const std::uint64_t end = entry.at("data_offsets").at(1);
  if (end > data.size()) refuse(name, fmt::format("are cut short, inside '{}'", key));
  double bits = bits_of(tensor.type);
  for (const std::int64_t side : tensor.shape) bits *= side < 0 ? NAN : static_cast<double>(side);
  if (begin > end || bits != 8 * static_cast<double>(end - begin)) {
    refuse(name, fmt::format("are damaged: the bytes of '{}' do not match its shape", key));
  }
  tensor.bytes = data.substr(begin, end - begin);
  return tensor;
}

void require_tiling(const std::map<std::string, StoredTensor>& tensors, std::string_view data,
                    const std::string& name) {
  std::vector<std::pair<const char*, std::size_t>> ranges{{data.data() + data.size(), 0}};
  ranges.reserve(tensors.size() + 1);
  for (const auto& [key, tensor] : tensors) ranges.emplace_back(tensor.bytes.data(), tensor.bytes.size());
  std::ranges::sort(ranges);
  const char* next = data.data();
  for (const auto& [start, size] : ranges) {
    if (start != next) refuse(name, "are damaged: their tensors overlap or leave a gap");
    next += size;
  }
}

}  // namespace

std::map<std::string, StoredTensor> parse_safetensors(std::string_view file, const std::string& name) try {
  std::uint64_t length = 0;
  if (file.size() <= sizeof length || file[sizeof length] != '{') refuse(name, "are not a safetensors file");
  file.copy(reinterpret_cast<char*>(&length), sizeof length);
  file.remove_prefix(sizeof length);
  if (length > kMostHeaderBytes) refuse(name, "are not a safetensors file");
  if (length > file.size()) refuse(name, "are cut short, inside their header");

  const auto header = nlohmann::json::parse(file.substr(0, length), [&](int depth, auto /*event*/, auto& /*value*/) {
    if (depth > kMostDepth) refuse(name, "have a damaged header");
    return true;
  });
  std::map<std::string, StoredTensor> tensors;
  for (const auto& [key, entry] : header.items()) {
    if (key != "__metadata__") tensors[key] = tensor_of(key, entry, file.substr(length), name);
  }
  require_tiling(tensors, file.substr(length), name);
  return tensors;
} catch (const nlohmann::json::exception&) {
  refuse(name, "have a damaged header");
}

}  // namespace andon
