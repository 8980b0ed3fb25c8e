#include "tasks/inspect/visual_tools.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "numeric/random.hpp"
#include "numeric/statistics.hpp"
#include "support/support.hpp"

namespace andon::testing {
namespace {

using namespace inspection;

constexpr std::array kOffered{Tool::zoom, Tool::super_resolution};

class VisualTools : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!has_neural_module()) GTEST_SKIP() << "this build has no neural module";
  }

  static std::unique_ptr<const Photo> grey(std::size_t side, const std::function<double(double x, double y)>& shade) {
    Picture picture(side, side);
    for (std::size_t y = 0; y < side; ++y) {
      for (std::size_t x = 0; x < side; ++x)
        picture.at(x, y) = static_cast<float>(shade(static_cast<double>(x), static_cast<double>(y)));
    }
    return image_tools().decode(image_tools().png(picture, side, side));
  }

  static Picture after(const ToolCall& call, const Photo& photo) {
    return apply_tool(call, photo, {}, nullptr).picture;
  }

  static double deviation(const Picture& picture, const Box& box) {
    const Picture part = cropped(picture, box);
    return moments(std::vector<double>(part.values.begin(), part.values.end())).deviation;
  }

  static double bright_pixels(const Picture& picture) {
    return static_cast<double>(std::ranges::count_if(picture.values, [](float value) { return value > 0.5; })) / 3;
  }
};

TEST_F(VisualTools, DenoiseRemovesNoiseAndKeepsAnEdge) {
  Random random(1);
  const auto photo = grey(64, [&](double x, double /*y*/) { return (x < 32 ? 0.3 : 0.7) + 0.03 * random.normal(); });
  const Picture clean = after({Tool::denoise}, *photo);
  EXPECT_LT(deviation(clean, {0, 0, 28, 64}), 0.03 / 4);
  EXPECT_NEAR(clean.at(32, 30) - clean.at(31, 30), 0.4, 0.05);
}

TEST_F(VisualTools, DeblurRaisesAWaveAsAnUnsharpMaskDoes) {
  const auto photo = grey(64, [](double x, double /*y*/) { return 0.5 + 0.15 * std::cos(x); });
  const Box middle{10, 0, 44, 64};
  EXPECT_NEAR(deviation(after({Tool::deblur}, *photo), middle) / deviation(photo->resized(64, 64), middle),
              1 + 1.5 * (1 - std::exp(-0.5)), 0.01);
}

TEST_F(VisualTools, BrightnessRaisesTheContrastOfADarkImage) {
  Random random(2);
  const auto photo = grey(256, [&](double /*x*/, double /*y*/) { return 0.12 + 0.01 * random.normal(); });
  const Box all{0, 0, 256, 256};
  const double usual = deviation(after({Tool::brightness}, *photo), all);
  EXPECT_GT(usual, 0.02);
  EXPECT_GT(deviation(after({.tool = Tool::brightness, .strength = 3}, *photo), all), 1.5 * usual);
}

TEST_F(VisualTools, ZoomShowsThePlaceFromTheOriginalsPixels) {
  const auto photo =
      grey(2000, [](double x, double y) { return x >= 1497 && x < 1503 && y >= 497 && y < 503 ? 1 : 0; });
  const inspection::View view = apply_tool({Tool::zoom, 0.75, 0.25, 0.2}, *photo, {}, nullptr);
  EXPECT_EQ(view.picture.width, 800);
  EXPECT_GT(view.picture.at(400, 400), 0.9);
  EXPECT_NEAR(bright_pixels(view.picture), 4 * 36, 4);
  EXPECT_EQ(view.description, "From 65% to 85% across and 15% to 35% down of the photograph, zoomed.");

  const inspection::View again =
      apply_tool({.tool = Tool::zoom, .size = 0.5, .on_last_view = true}, *photo, {}, &view.picture);
  EXPECT_NEAR(bright_pixels(again.picture), 16 * 36, 24);
  EXPECT_THAT(again.description, HasSubstr("previous view"));
}

TEST_F(VisualTools, SuperResolutionEnlargesASmallPlaceAndSaysThatItResampled) {
  const auto photo = grey(400, [](double x, double /*y*/) { return x < 200 ? 1 : 0; });
  const inspection::View resampled = apply_tool({Tool::super_resolution}, *photo, {}, nullptr);
  EXPECT_EQ(bright_pixels(resampled.picture), 320 * 640);
  EXPECT_THAT(resampled.description, AllOf(HasSubstr("30% to 70% across"), HasSubstr("by resampling")));
}

TEST(ToolCalls, AreClampedAndNeverNameAToolThatIsNotOffered) {
  const ToolCall call = tool_call_in(
      Json::parse(R"({"name": "Super-Resolution", "x": -4, "y": 1e300, "size": 1e-9, "strength": 99, "query": 7})"),
      kOffered);
  EXPECT_EQ(std::tuple(call.tool, call.x, call.y, call.size, call.strength, call.query),
            std::tuple(Tool::super_resolution, 0, 1, 0.02, 3, ""));
  EXPECT_EQ(tool_call_in({{"name", "zoom"}, {"size", "big"}}, kOffered).size, 1);
  EXPECT_EQ(tool_call_in({{"name", "heat_map"}}, kOffered).tool, Tool::none);
}

RC_GTEST_PROP(ToolCalls, GiveARegionInsideTheImage, (double x, double y, double size)) {
  const std::size_t width = *rc::gen::inRange(1, 5000);
  const std::size_t height = *rc::gen::inRange(1, 50);
  const Box box =
      region_of(tool_call_in({{"name", "zoom"}, {"x", x}, {"y", y}, {"size", size}}, kOffered), width, height);
  RC_ASSERT(box.width > 0U && box.height > 0U && box.x + box.width <= width && box.y + box.height <= height);
}

}  // namespace
}  // namespace andon::testing
