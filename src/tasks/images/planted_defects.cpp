#include "tasks/images/planted_defects.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "numeric/random.hpp"
#include "tasks/images/photo_file.hpp"

namespace andon {
namespace {

constexpr double kSmallestPlanted = 13;  // pixels, as the features see the image
constexpr double kLargestPlanted = 0.24;
constexpr float kPlantedContrast = 0.25F;
constexpr double kPlantingBorder = 0.1;

struct Blemish {
  double across = 0.5;  // these two are shares of the width and the height
  double down = 0.5;
  double slant = 0;
  double size = 0;
  bool is_scratch = false;
  float shade = 0;  // that it adds

  void operator()(Picture& picture) const {
    const auto width = static_cast<double>(picture.width);
    const auto height = static_cast<double>(picture.height);
    const double radius = size * std::sqrt(width * height) / 2;
    const double cosine = std::cos(slant);
    const double sine = std::sin(slant);
    for (std::size_t y = 0; y < picture.height; ++y) {
      for (std::size_t x = 0; x < picture.width; ++x) {
        const double right = static_cast<double>(x) - across * width;
        const double below = static_cast<double>(y) - down * height;
        if (std::max(std::abs(right), std::abs(below)) > 1.2 * radius + 2) continue;
        const double along = right * cosine + below * sine;
        const double aside = below * cosine - right * sine;
        const double outside =
            is_scratch ? std::hypot(std::max(std::abs(along) - radius, 0.0), aside - along * along / (4 * radius)) -
                             std::max(0.8, radius / 12)
                       : std::hypot(along, aside / 0.7) - radius;
        const auto cover = static_cast<float>(std::clamp(0.5 - outside / 1.5, 0.0, 1.0));
        for (std::size_t c = 0; c < picture.channels; ++c) picture.at(x, y, c) += cover * shade;
      }
    }
  }
};

/// Puts it where the picture has structure, since that is more likely the part than its background.
Blemish blemish_on(const Photo& photo, const ImageModel& model, Random& random) {
  const Picture grey = exposed(grey_copy(photo), model.exposure);
  const auto side = static_cast<double>(grey.width);
  Picture structure = image_tools().blurred(grey, side / 60);
  std::ranges::transform(grey.values, structure.values, structure.values.begin(),
                         [](float value, float around) { return std::abs(value - around); });
  structure = image_tools().blurred(structure, side / 40);
  const Picture ignored = model.focus.ignored(grey.width, grey.height, side * kPlantingBorder);
  const auto share = [&](std::size_t pixels) { return (static_cast<double>(pixels) + 0.5) / side; };
  std::vector<double> sums(grey.values.size());
  for (std::size_t p = 0; p < sums.size(); ++p) {
    const bool is_inside =
        std::max(std::abs(share(p % grey.width) - 0.5), std::abs(share(p / grey.width) - 0.5)) < 0.5 - kPlantingBorder;
    // A narrow window in a mask has no place that is far from its edge.
    const double clear = ignored.values[p] == 0 && is_inside ? 1 : 1e-6 * std::max(0.5 - ignored.values[p], 0.0);
    sums[p] = clear * (std::pow(structure.values[p], 2) + 1e-12);
  }
  std::partial_sum(sums.begin(), sums.end(), sums.begin());
  const auto place =
      static_cast<std::size_t>(std::ranges::lower_bound(sums, random.uniform() * sums.back()) - sums.begin());
  return {.across = share(place % grey.width),
          .down = share(place / grey.width),
          .slant = std::numbers::pi * random.uniform(),
          .shade = grey.values[place] < 0.5F ? kPlantedContrast : -kPlantedContrast};
}

}  // namespace

std::vector<PlantedDefect> plant_defects(const ImageModel& model, const GoodImages& good, const Context& ctx) {
  const double smallest = std::min(kSmallestPlanted / model.resolution(), kLargestPlanted / 2);
  const double least_defect = model.focus.least_defect / model.side();
  const double largest = std::max(kLargestPlanted, 2 * least_defect);
  std::vector<PlantedDefect> planted(kPlantedSizes * kPlantedOfEachSize);
  parallel_task(ctx, "Planting defects", planted.size(), [&](std::size_t i) {
    const std::unique_ptr<const Photo> photo = reread_photo(good.files[i * 7 % good.files.size()].path);
    Random random(ctx.seed, i);
    Blemish blemish = blemish_on(FocusedPhoto(model.focus, *photo).shown(), model, random);
    const std::size_t step = i / kPlantedOfEachSize;
    blemish.size = smallest * std::pow(largest / smallest, static_cast<double>(step) / (kPlantedSizes - 1));
    blemish.is_scratch = i % kPlantedOfEachSize == 1;
    planted[i] = {static_cast<float>(blemish.size), model.inspect(*photo, ctx, blemish).part()};
  });
  return planted;
}

}  // namespace andon
