// One image under inspection, and what the agent has at hand for it.
#pragma once

#include "data/image_set.hpp"
#include "numeric/matrix.hpp"
#include "tasks/images/photo_file.hpp"
#include "tasks/inspect/detectors.hpp"
#include "tasks/inspect/request.hpp"
#include "tasks/inspect/templates.hpp"
#include "tasks/inspect/vision_model_client.hpp"

namespace andon::inspection {

// The retrieval tool's earlier examples: the good images, and any that the user has sorted into folders.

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

/// It is shared by all images, and so by threads.
struct Kit {
  const Settings& settings;
  VisionModelClient& vision_model;
  std::optional<Exposure> exposure;  // of the good images
  std::optional<Templates> templates;
  std::optional<Likeness> likeness;
  std::vector<Example> examples;

  Exposure exposure_for(const Photo& photo) const { return exposure ? *exposure : exposure_of(photo); }
  /// Gives what every question starts with.
  Json brief() const;
};

/// A model is never told the file's name, which may give the label away.
struct Subject {
  /// Throws ErrorCode::bad_data.
  Subject(const std::filesystem::path& path, const Kit& kit);

  PhotoFile file;
  Exposure exposure;
  ChatImage image;
  std::vector<float> look;               // empty without a likeness
  const Detection* detection = nullptr;  // if the heat map is in use
};

struct Step {
  std::string role;
  Json said;
  std::string view;  // a tool's picture, as the JPEG that was sent
};

}  // namespace andon::inspection
