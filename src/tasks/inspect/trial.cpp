#include "tasks/inspect/trial.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "core/text.hpp"

namespace andon::inspection {
namespace {

constexpr std::size_t kTrialSide = 384;
constexpr double kDiscRadius = 0.4;  // of the side

using Paint = std::array<float, 3>;

constexpr Paint kBackdrop{0.1F, 0.1F, 0.1F};
constexpr Paint kSteel{0.72F, 0.74F, 0.76F};
constexpr Paint kBrass{0.8F, 0.68F, 0.35F};
constexpr Paint kBlue{0.45F, 0.6F, 0.85F};
constexpr Paint kGreen{0.5F, 0.75F, 0.55F};

/// A ragged stroke. Its ends and its width are shares of the side.
struct Flaw {
  std::string_view name;
  Paint paint{};
  std::array<double, 4> ends{};  // x and y of each
  double width = 0;

  bool covers(double x, double y) const {
    const auto [x0, y0, x1, y1] = ends;
    x += 0.01 * std::sin(70 * y) - x0;
    y += 0.01 * std::sin(53 * x) - y0;
    const double along =
        std::clamp((x * (x1 - x0) + y * (y1 - y0)) / std::pow(std::hypot(x1 - x0, y1 - y0), 2), 0.0, 1.0);
    return std::hypot(x - along * (x1 - x0), y - along * (y1 - y0)) < width / 2;
  }
};

struct Disc {
  Paint paint;
  std::optional<Flaw> flaw;
};

// A model that guesses gets all eight right once in 256 trials.
constexpr std::array<Disc, 8> kDiscs{{
    {kSteel, Flaw{"a crack", kBackdrop, {0.25, 0.2, 0.55, 0.6}, 0.012}},
    {kSteel, {}},
    {kBrass, {}},
    {kBlue, Flaw{"a stain", {0.5F, 0.2F, 0.08F}, {0.6, 0.35, 0.66, 0.4}, 0.09}},
    {kBrass, Flaw{"a piece broken off", kBackdrop, {0.74, 0.68, 0.86, 0.8}, 0.16}},
    {kBlue, {}},
    {kGreen, Flaw{"a scratch", {1, 1, 1}, {0.3, 0.68, 0.6, 0.58}, 0.012}},
    {kGreen, {}},
}};

Picture drawn(const Disc& disc) {
  Picture picture(kTrialSide, kTrialSide, 3);
  for (std::size_t pixel = 0; pixel < kTrialSide * kTrialSide; ++pixel) {
    const std::size_t row = pixel / kTrialSide;
    const double x = static_cast<double>(pixel % kTrialSide) / kTrialSide;
    const double y = static_cast<double>(row) / kTrialSide;
    const Paint& paint = disc.flaw && disc.flaw->covers(x, y) ? disc.flaw->paint : disc.paint;
    // The rim is softened over a pixel, so that its steps are not taken for burrs.
    const auto inside =
        static_cast<float>(std::clamp((kDiscRadius - std::hypot(x - 0.5, y - 0.5)) * kTrialSide, 0.0, 1.0));
    for (std::size_t c = 0; c < 3; ++c) picture.values[3 * pixel + c] = std::lerp(kBackdrop[c], paint[c], inside);
  }
  return picture;
}

}  // namespace

std::string failure_in_trial(VisionModelClient& vision_model, const Context& ctx) try {
  const Json schema =
      schemas::object({{"reason", schemas::words(160)}, {"verdict", schemas::one_of({"normal", "anomalous"})}});
  for (const Disc& disc : kDiscs) {
    const Json answer = vision_model.ask({"trial", {{"part", "disc"}}, schema, {}, {chat_image(drawn(disc))}}, ctx);
    if (fold(text_at(answer, "/verdict")) == (disc.flaw ? "anomalous" : "normal")) continue;
    return disc.flaw ? fmt::format("It did not reject a disc with {}.", disc.flaw->name)
                     : "It did not pass a flawless disc.";
  }
  return "";
} catch (const ServiceError& error) {
  return error.what();
}

}  // namespace andon::inspection
