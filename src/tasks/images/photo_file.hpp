#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "data/image_set.hpp"
#include "methods/image/extractor.hpp"

namespace andon {

struct PhotoFile {
  std::unique_ptr<const Photo> photo;  // null if the file cannot be read
  std::string fault;                   // then why not, without the file's name
  std::string sha256;
  std::string bytes;  // only from `read_photo`
};

PhotoFile read_photo(const std::filesystem::path& path);
PhotoFile photo_in(std::string_view bytes);

/// Reads a file that was read before. Throws ErrorCode::bad_data.
std::unique_ptr<const Photo> reread_photo(const std::filesystem::path& path);

/// Gives the part in `box`, in its own proportions, with `side` pixels along its longer side.
Picture fitted(const Photo& photo, const Box& box, std::size_t side, Exposure exposure);
Picture fitted(const Photo& photo, std::size_t side, Exposure exposure);

/// `hashes` are of the files' bytes, and the source's is of those and their ids.
Source source_of(const ImageSet& set, std::span<const std::string> hashes);

}  // namespace andon
