// One image under inspection, and what the agent has at hand for it.
#pragma once

#include "tasks/images/photo_file.hpp"
#include "tasks/inspect/detectors.hpp"
#include "tasks/inspect/examples.hpp"
#include "tasks/inspect/likeness.hpp"
#include "tasks/inspect/settings.hpp"
#include "tasks/inspect/templates.hpp"
#include "tasks/inspect/vision_model_client.hpp"

namespace andon::inspection {

/// It is shared by all images, and so by threads.
struct Kit {
  const Settings& settings;
  VisionModelClient& vision_model;
  std::optional<Exposure> exposure;  // of the good images
  std::optional<Templates> templates;
  std::optional<Likeness> likeness;
  std::vector<Example> examples;
  std::unique_ptr<const Upscaler> upscaler;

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
