#include "tasks/inspect/visual_tools.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "tasks/images/photo_file.hpp"
#include "tasks/inspect/vision_model_client.hpp"

namespace andon::inspection {
namespace {

constexpr double kDenoising = 10;
constexpr double kUnsharpDeviation = 1;
constexpr double kUnsharpAmount = 1.5;
constexpr double kClipLimit = 2;
constexpr std::size_t kZoom = 2;
constexpr std::size_t kUpscale = 4;

constexpr double kLeastShare = 0.02;
constexpr double kLeastStrength = 0.25;
constexpr double kMostStrength = 3;
constexpr std::size_t kLeastRegion = 8;  // these are in pixels
constexpr std::size_t kLeastZoomed = 512;
constexpr std::size_t kMostUpscaled = 160;
constexpr std::size_t kBar = 8;

/// This lets a tool work on another's result.
class HeldPhoto final : public Photo {
 public:
  explicit HeldPhoto(const Picture& picture) : picture_(picture) {}
  PhotoFormat format() const override { return {picture_.width, picture_.height, 8, true}; }
  Picture part(const Box& box, std::size_t width, std::size_t height) const override {
    return image_tools().resized(cropped(picture_, box), width, height);
  }

 private:
  const Picture& picture_;
};

std::size_t longer_side(const Box& box) { return std::max(box.width, box.height); }

Picture sharpened(Picture picture, double amount) {
  const Picture blurred = image_tools().blurred(picture, kUnsharpDeviation);
  for (std::size_t i = 0; i < picture.values.size(); ++i)
    picture.values[i] += static_cast<float>(amount) * (picture.values[i] - blurred.values[i]);
  return picture;
}

Box narrowed(Box box, std::size_t most) {
  const std::size_t width = std::min(box.width, most);
  const std::size_t height = std::min(box.height, most);
  return {box.x + (box.width - width) / 2, box.y + (box.height - height) / 2, width, height};
}

View processed(const ToolCall& call, const Photo& photo, const Box& box, Exposure exposure) {
  const ImageTools& tools = image_tools();
  const auto as_it_is = [&] { return fitted(photo, box, std::min(longer_side(box), kMostViewSide), exposure); };
  switch (call.tool) {
    case Tool::denoise:
      return {tools.denoised(as_it_is(), call.strength * kDenoising), "denoised"};
    case Tool::deblur:
      return {sharpened(as_it_is(), call.strength * kUnsharpAmount), "sharpened"};
    case Tool::brightness:
      return {tools.equalised(as_it_is(), call.strength * kClipLimit), "with more local contrast"};
    case Tool::super_resolution:
      return {fitted(photo, box, kUpscale * longer_side(box), exposure), "enlarged 4 times by resampling"};
    default:
      return {zoomed(photo, box, exposure), "zoomed"};
  }
}

}  // namespace

ToolCall tool_call_in(const Json& json, std::span<const Tool> offered) {
  const std::string name = replaced(replaced(fold(text_at(json, "/name")), "-", "_"), " ", "_");
  const auto tool = std::ranges::find(offered, name, [](Tool known) { return name_of(known); });
  if (tool == offered.end()) return {};
  const double size = number_at(json, "size", 0, 1, 0);
  const double strength = number_at(json, "strength", 0, kMostStrength, 0);
  return {*tool,
          number_at(json, "x", 0, 1, 0.5),
          number_at(json, "y", 0, 1, 0.5),
          size == 0 ? 1 : std::max(size, kLeastShare),
          strength == 0 ? 1 : std::max(strength, kLeastStrength),
          json.contains("on_last_view") && json["on_last_view"] == true,
          words_at(json, "/query", 200),
          std::ranges::any_of(std::array{"x", "y", "size"},
                              [&](const char* key) { return number_at(json, key, 0, 2, 0) > 1; })};
}

Box region_of(const ToolCall& call, std::size_t width, std::size_t height) {
  const auto along = [&](double centre, std::size_t whole) {
    const auto pixels = static_cast<double>(whole);
    const double length = std::min(pixels, std::max<double>(std::round(call.size * pixels), kLeastRegion));
    const double start = std::clamp(std::round(centre * pixels - length / 2), 0.0, pixels - length);
    return std::pair(static_cast<std::size_t>(start), static_cast<std::size_t>(length));
  };
  const auto [x, across] = along(call.x, width);
  const auto [y, down] = along(call.y, height);
  return {x, y, across, down};
}

Picture zoomed(const Photo& photo, const Box& box, Exposure exposure) {
  return fitted(photo, box, std::clamp(kZoom * longer_side(box), kLeastZoomed, kMostViewSide), exposure);
}

View apply_tool(const ToolCall& call, const Photo& photo, Exposure exposure, const Picture* last) {
  std::optional<HeldPhoto> held;
  if (call.on_last_view && last != nullptr) held.emplace(*last);
  const Photo& source = held ? *held : photo;
  const PhotoFormat format = source.format();
  Box box = region_of(call, format.width, format.height);
  if (call.tool == Tool::super_resolution) box = narrowed(box, kMostUpscaled);
  View view = processed(call, source, box, held ? Exposure() : exposure);

  const auto share = [](std::size_t part, std::size_t whole) { return 100 * part / whole; };
  const std::string where = box.width == format.width && box.height == format.height
                                ? "All"
                                : fmt::format("From {}% to {}% across and {}% to {}% down", share(box.x, format.width),
                                              share(box.x + box.width, format.width), share(box.y, format.height),
                                              share(box.y + box.height, format.height));
  view.description = fmt::format("{} of the {}, {}.", where, held ? "previous view" : "photograph", view.description);
  return view;
}

Picture side_by_side(std::span<const Picture> pictures) {
  const std::size_t height = pictures[0].height;
  const auto width_of = [&](const Picture& picture) {
    return std::clamp<std::size_t>(picture.width * height / picture.height, 1, kMostViewSide);
  };
  std::size_t width = 0;
  for (const Picture& picture : pictures) width += width_of(picture) + kBar;
  Picture joined(width - kBar, height, 3);
  std::ranges::fill(joined.values, 1.0F);
  std::size_t left = 0;
  for (const Picture& picture : pictures) {
    const Picture scaled = image_tools().resized(picture, width_of(picture), height);
    for (std::size_t y = 0; y < height; ++y)
      std::copy_n(&scaled.values[3 * y * scaled.width], 3 * scaled.width, &joined.at(left, y));
    left += scaled.width + kBar;
  }
  return joined;
}

}  // namespace andon::inspection
