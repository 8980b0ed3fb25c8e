#include "tasks/images/heat.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/hash.hpp"
#include "core/text.hpp"

namespace andon {
namespace {

constexpr std::size_t kMostDefects = 10;
constexpr std::size_t kFineness = 4;  // heat pixels along a patch
constexpr double kBlur = 0.625 * kFineness;

}  // namespace

Picture softened(const Picture& heat) {
  return image_tools().blurred(image_tools().resized(heat, kFineness * heat.width, kFineness * heat.height), kBlur);
}

std::string heat_map_png(Picture heat, const PhotoFormat& format) {
  for (float& value : heat.values) value /= 2;
  return image_tools().png(heat, format.width, format.height);
}

std::string derived_name(const ImageFile& file) {
  constexpr std::size_t kLongestName = 250;  // bytes, so that an extension still fits
  std::filesystem::path path = file.id;
  if (path.filename().native().size() > kLongestName) path.replace_filename(sha256(path.filename().native()));
  return path;
}

std::vector<Defect> defects_in(const Picture& heat, std::size_t width, std::size_t height) {
  // Above the limit of good images, but within the upper half of a strong defect and around the peak of a weak one.
  const float peak = std::ranges::max(heat.values);
  const Regions regions = image_tools().regions_above(heat, std::max(std::min(1.0F, 0.8F * peak), 0.5F * peak));
  std::vector<Defect> defects;
  for (const Box& box : regions.boxes) {
    const std::size_t left = box.x * width / heat.width;
    const std::size_t top = box.y * height / heat.height;
    const std::size_t right = ((box.x + box.width) * width + heat.width - 1) / heat.width;
    const std::size_t bottom = ((box.y + box.height) * height + heat.height - 1) / heat.height;
    defects.push_back({{left, top, right - left, bottom - top}});
  }
  for (std::size_t pixel = 0; pixel < heat.values.size(); ++pixel) {
    if (const std::int32_t region = regions.of_pixel[pixel]; region != 0) {
      defects[region - 1].heat = std::max(defects[region - 1].heat, heat.values[pixel]);
    }
  }
  std::ranges::stable_sort(defects, std::greater{}, &Defect::heat);
  defects.resize(std::min(defects.size(), kMostDefects));
  return defects;
}

std::string_view place_of(const Box& box, const PhotoFormat& format) {
  constexpr std::array<std::string_view, 9> kPlaces{"at the top left",    "at the top",    "at the top right",
                                                    "at the left",        "in the middle", "at the right",
                                                    "at the bottom left", "at the bottom", "at the bottom right"};
  if (3 * box.width * box.height > format.width * format.height) return "over much of the image";
  return kPlaces.at(3 * (box.y + box.height / 2) / format.height * 3 + 3 * (box.x + box.width / 2) / format.width);
}

std::string finding_in_words(const ImageFinding& finding) {
  if (finding.defects.empty()) return "";
  const std::size_t others = finding.defects.size() - 1;
  return fmt::format("{} {}{}", finding.cause, place_of(finding.defects[0].box, finding.format),
                     others > 0 ? ", and in " + counted(others, "other place") : "");
}

}  // namespace andon
