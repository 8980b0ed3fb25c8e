#include "engine/any_model.hpp"

#include "engine/model_file.hpp"

namespace andon {

std::string serialise(const AnyModel& model) {
  return std::visit([](const auto& own) { return serialise(own); }, model);
}

AnyModel load_any_model(const std::string& path, const NeuralOptions& options, const Context& ctx) {
  return parse_any_model(read_model_file(path), path, options, ctx);
}

AnyModel parse_any_model(std::string_view bytes, const std::string& name, const NeuralOptions& options,
                         const Context& ctx) {
  std::optional<AnyModel> model;
  std::optional<Reader> images;
  unseal(bytes, name, [&](const Reader& in) {
    if (saved_kind(in) == Kind::image) {
      images = in;
    } else if (in.has("horizon")) {
      model = forecast_model_in(in);
    } else if (in.has("targets")) {
      model = labelled_model_in(in);
    } else {
      model = model_in(in);
    }
  });
  if (!images) return std::move(*model);
  try {
    return image_model_in(*images, options, ctx);
  } catch (const Error& error) {
    throw error.in(name);  // missing weights are no fault of the file
  }
}

}  // namespace andon
