#include "tasks/images/photo_file.hpp"

#include <fmt/core.h>

#include "core/error.hpp"
#include "core/file.hpp"
#include "core/hash.hpp"
#include "data/limits.hpp"

namespace andon {

PhotoFile read_photo(const std::filesystem::path& path) {
  image_tools();  // a missing module is no fault of the file
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);  // which a pipe or a device does not have
  if (error) return {.fault = "The file cannot be opened: " + error.message()};
  if (size > data::kMaxImageBytes) return {.fault = fmt::format("The file is over {} MB", data::kMaxImageBytes >> 20U)};
  try {
    std::string bytes = read_file(path, data::kMaxImageBytes, ErrorCode::bad_data);
    PhotoFile file = photo_in(bytes);
    file.bytes = std::move(bytes);
    return file;
  } catch (const Error&) {
    return {.fault = "The file cannot be opened"};
  }
}

PhotoFile photo_in(std::string_view bytes) {
  const ImageTools& tools = image_tools();
  PhotoFile file{.sha256 = sha256(bytes)};
  try {
    file.photo = tools.decode(bytes);
  } catch (const Error& refusal) {
    file.fault = refusal.what();
    file.fault.pop_back();
  }
  return file;
}

std::unique_ptr<const Photo> reread_photo(const std::filesystem::path& path) {
  PhotoFile file = read_photo(path);
  if (file.photo) return std::move(file.photo);
  throw Error(ErrorCode::bad_data, fmt::format("{} changed during the run: {}", path.string(), file.fault),
              "Run on a copy of the folder");
}

Picture fitted(const Photo& photo, const Box& box, std::size_t side, Exposure exposure) {
  const std::size_t longer = std::max(box.width, box.height);
  const auto scaled = [&](std::size_t pixels) { return (pixels * side + longer - 1) / longer; };
  return exposed(photo.part(box, scaled(box.width), scaled(box.height)), exposure);
}

Picture fitted(const Photo& photo, std::size_t side, Exposure exposure) {
  return fitted(photo, {0, 0, photo.format().width, photo.format().height}, side, exposure);
}

Source source_of(const ImageSet& set, std::span<const std::string> hashes) {
  Sha256 hash;
  for (std::size_t i = 0; i < set.files.size(); ++i) hash.add(fmt::format("{}  {}\n", hashes[i], set.files[i].id));
  return {.name = set.name,
          .format = "images",
          .sha256 = hash.hex(),
          .rows = set.files.size(),
          .unread_rows = set.unread_files.size()};
}

}  // namespace andon
