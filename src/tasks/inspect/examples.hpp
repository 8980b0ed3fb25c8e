// The retrieval tool's earlier examples: the good images, and any that the user has sorted into folders.
#pragma once

#include "data/image_set.hpp"
#include "numeric/matrix.hpp"

namespace andon::inspection {

struct Example {
  std::filesystem::path path;
  std::string sha256;
  std::string description;
  std::vector<float> look;     // these two are embeddings, of the image
  std::vector<float> meaning;  // and of the description, if texts are embedded
};

/// Gives what the user filed it under: "hairline_crack/7.png" is "hairline crack". A file's own name is never told.
std::string description_of(const ImageFile& file);

/// Gives the best two: by the text if there is one, and else by the image, which also parts equal descriptions. The
/// image itself is left out.
std::vector<const Example*> retrieve(std::span<const Example> examples, const std::string& sha256,
                                     std::span<const float> look, std::span<const float> meaning);

}  // namespace andon::inspection
