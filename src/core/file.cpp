#include "core/file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "core/descriptor.hpp"

namespace andon {
namespace {

namespace fs = std::filesystem;

std::error_code last_error() { return {errno, std::generic_category()}; }

/// Some file systems cannot sync a folder, and say so with EINVAL.
std::error_code sync_folder(const fs::path& folder) {
  const Descriptor opened(::open((folder / ".").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  return ::fsync(opened.get()) == 0 || errno == EINVAL ? std::error_code() : last_error();
}

std::error_code write_file(const fs::path& path, std::string_view bytes, bool is_state) {
  const int file = ::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, is_state ? 0600 : 0666);
  if (file < 0) return last_error();
  std::error_code error;
  while (!bytes.empty() && !error) {
    if (const ssize_t count = ::write(file, bytes.data(), bytes.size()); count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno != EINTR) {
      error = last_error();
    }
  }
  if (!error && is_state && ::fsync(file) != 0) error = last_error();
  return ::close(file) != 0 && !error ? last_error() : error;
}

void write_and_rename(const fs::path& path, std::string_view bytes, bool is_state) {
  const fs::path staged = path.parent_path() / fmt::format(".{}.{}", path.filename().string(), gettid());
  std::error_code error;
  if (path.has_parent_path()) fs::create_directories(path.parent_path(), error);
  if (!error) error = write_file(staged, bytes, is_state);
  if (!error) fs::rename(staged, path, error);
  if (!error && is_state) error = sync_folder(path.parent_path());
  if (!error) return;
  std::error_code ignored;
  fs::remove(staged, ignored);
  throw Error(ErrorCode::bad_output, fmt::format("Cannot write {}: {}", path.string(), error.message()),
              "Check the folder's permissions and free space");
}

}  // namespace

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

void replace_file(const fs::path& path, std::string_view bytes) { write_and_rename(path, bytes, false); }

void store_file(const fs::path& path, std::string_view bytes) { write_and_rename(path, bytes, true); }

void make_private_folder(const fs::path& path, std::error_code& error) {
  if (fs::is_directory(path, error)) return close_to_others(path);
  const fs::path folder = path.has_filename() ? path : path.parent_path();
  fs::create_directories(folder.parent_path() / ".", error);
  if (!error && ::mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) error = last_error();
  if (!error) error = sync_folder(folder.parent_path());
}

void close_to_others(const fs::path& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0 || (status.st_mode & S_IRWXO) == 0) return;
  const mode_t closed = (status.st_mode & S_IWGRP) != 0 ? S_IRWXO : S_IRWXO | S_IRWXG;
  ::chmod(path.c_str(), status.st_mode & ALLPERMS & ~closed);
}

}  // namespace andon
