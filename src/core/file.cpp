#include "core/file.hpp"

#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <system_error>

namespace andon {

std::string read_file(const std::string& path, std::size_t most_bytes, ErrorCode code) {
  const auto refuse = [&](const std::string& cause) {
    throw Error(code, fmt::format("Cannot read {}: {}", path, cause), "Check that this is the right file");
  };
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!file) refuse(std::generic_category().message(errno));

  std::error_code not_regular;
  const std::uintmax_t size = std::filesystem::file_size(path, not_regular);
  std::string bytes;
  std::array<char, 65536> block{};
  while (const std::size_t count = std::fread(block.data(), 1, block.size(), file.get())) {
    bytes.append(block.data(), count);
    if ((not_regular ? bytes.size() : size) > most_bytes) refuse(fmt::format("it is over {} MB", most_bytes >> 20U));
  }
  if (std::ferror(file.get()) != 0) refuse(std::generic_category().message(errno));
  return bytes;
}

}  // namespace andon
