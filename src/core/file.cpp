#include "core/file.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <fstream>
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

void replace_file(const std::filesystem::path& path, std::string_view bytes) {
  const std::filesystem::path staged = path.parent_path() / fmt::format(".{}.{}", path.filename().string(), gettid());
  std::error_code error;
  if (path.has_parent_path()) std::filesystem::create_directories(path.parent_path(), error);
  if (!error && !(std::ofstream(staged, std::ios::binary) << bytes).flush()) error = {errno, std::generic_category()};
  if (!error) std::filesystem::rename(staged, path, error);
  if (!error) return;
  std::error_code ignored;
  std::filesystem::remove(staged, ignored);
  throw Error(ErrorCode::bad_output, fmt::format("Cannot write {}: {}", path.string(), error.message()),
              "Check the folder's permissions and free space");
}

}  // namespace andon
