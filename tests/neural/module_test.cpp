#include <cmath>

#include "methods/catalogue.hpp"
#include "methods/image/extractor.hpp"
#include "neural/waves.hpp"
#include "numeric/neighbours.hpp"
#include "numeric/random.hpp"
#include "services/safetensors.hpp"
#include "support/support.hpp"
#include "tasks/images/inspect_folder.hpp"

namespace andon::testing {
namespace {

/// `expected` is what timm or transformers gives for the first channels of the second row's third patch.
void expect_features(std::string_view name, std::size_t layer, const std::vector<double>& expected) {
  const ImageFeatures& features = *method_named(name).image_features;
  Weights weights;
  const std::string trouble = refusal([&] { weights = neural_module().weights(features.repository, "", {}, {}); });
  if (!trouble.empty()) GTEST_SKIP() << trouble;
  for (const bool own_kernels : {true, false}) {
    const auto backbone = neural_module().backbone(features.architecture, weights, {.own_kernels = own_kernels}, {});
    const PatchGrid grid = backbone->layers(waves(5 * features.unit, 3 * features.unit), layer, layer).at(0);
    for (std::size_t c = 0; c < expected.size(); ++c) EXPECT_NEAR(grid.at(2, 1)[c], expected[c], 1e-3) << c;
  }
}

TEST(Backbones, Resnet18MatchesTimm) {
  expect_features("resnet18", 3, {0, 8.6293, 2.2630, 2.1426, 0, 3.4734, 0, 0.9440, 3.0047, 4.4946});
}
TEST(Backbones, Resnet50MatchesTimm) {
  expect_features("resnet50", 3, {0, 0, 3.0497, 0, 0, 0, 0, 0, 11.0331, 0.0909, 0, 4.7985});
}
TEST(Backbones, Dinov2MatchesTransformers) {
  expect_features("dinov2_small", 12, {0.3658, 0.2440, 0.1998, -0.8124, 0.9715, -0.0226, 0.4855, -0.4897, 2.4167});
}

TEST(Backbones, Dinov2InIntegersKeepsEachPatchToAThousandth) {
  const ImageFeatures& features = *method_named("dinov2_small").image_features;
  Weights weights;
  const std::string trouble = refusal([&] { weights = neural_module().weights(features.repository, "", {}, {}); });
  if (!trouble.empty()) GTEST_SKIP() << trouble;
  const auto patches = [&](bool integers) {
    const auto backbone = neural_module().backbone(features.architecture, weights, {.integer_products = integers}, {});
    return features.extract(waves(112, 84), backbone.get(), {}).patches;
  };
  const Matrix floats = patches(false);
  const Matrix integers = patches(true);
  const double error =
      std::sqrt(squared_distance(floats.values(), integers.values()) / static_cast<double>(floats.rows()));
  EXPECT_GT(error, 0);
  EXPECT_LT(error, 2e-3);
}

std::unique_ptr<const Photo> photo_of(const Picture& picture) {
  return image_tools().decode(image_tools().png(picture, picture.width, picture.height));
}

PatchGrid filtered(const Picture& picture, double size, double tile) {
  return Extractor(method_named("filter_bank"), {{{"size", size}, {"tile", tile}}}, "", {}, {})(*photo_of(picture), {});
}

TEST(Extractor, TilesGiveEachPatchOnceAndInItsPlace) {
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    Random random(seed);
    const Picture picture = waves(8 * (17 + random.below(60)), 8 * (17 + random.below(60)));
    const double size = std::sqrt(picture.width * picture.height);
    const PatchGrid whole = filtered(picture, size, 1024);
    const PatchGrid tiled = filtered(picture, size, 128 + static_cast<double>(random.below(100)));
    ASSERT_EQ(std::pair(tiled.width, tiled.height), std::pair(picture.width / 8, picture.height / 8));
    for (std::size_t p = 0; p < whole.patches.rows(); ++p) {
      for (std::size_t c = 0; c < 30; ++c) ASSERT_NEAR(tiled.patches(p, c), whole.patches(p, c), 0.02) << seed;
    }
  }
}

TEST(Extractor, FilterBankMeasuresColourAndSlope) {
  constexpr float kSlope = 1.0F / 255;
  Picture ramp(128, 128, 3);
  for (std::size_t i = 0; i < ramp.values.size(); ++i)
    ramp.values[i] = kSlope * static_cast<float>(i / 3 % 128 + (i % 3 == 0 ? 30 : 0));
  const PatchGrid grid = filtered(ramp, 128, 448);
  const std::span<const float> patch = grid.at(8, 8);
  EXPECT_NEAR(patch[0], kSlope * (67.5 + 10), 1e-4);
  EXPECT_NEAR(patch[1], 2 * 30 * kSlope, 1e-4);
  EXPECT_NEAR(patch[4], 0.8 * 2 * kSlope, 1e-4);
  EXPECT_NEAR(patch[5], 0, 1e-4);
}

TEST(Defects, AreBoxedInTheOriginalsPixels) {
  Picture heat(10, 10);
  heat.at(9, 9) = 3;
  heat.at(1, 2) = heat.at(2, 3) = 2;
  heat.at(5, 5) = 0.9F;
  const std::vector<Defect> defects = defects_in(heat, 1000, 500);
  ASSERT_EQ(defects.size(), 2);
  EXPECT_THAT(defects[0].box, ::testing::FieldsAre(900, 450, 100, 50));
  EXPECT_THAT(defects[1].box, ::testing::FieldsAre(100, 100, 200, 100));
}

TEST(Photos, CutShortAnywhereAreRefused) {
  for (const std::string& bytes : {image_tools().jpeg(waves(40, 30), 82), image_tools().png(waves(40, 30), 40, 30)}) {
    EXPECT_EQ(image_tools().decode(bytes)->format().width, 40);
    for (std::size_t kept = 0; kept < bytes.size(); kept += 97) {
      EXPECT_THAT(refusal([&] { image_tools().decode(bytes.substr(0, kept)); }), Not(IsEmpty())) << kept;
    }
  }
}

std::string safetensors(const std::string& header, std::size_t data) {
  const std::uint64_t length = header.size();
  return std::string(reinterpret_cast<const char*>(&length), sizeof length) + header + std::string(data, 'x');
}

TEST(Safetensors, AreReadOrRefusedByName) {
  const std::string header =
      R"({"__metadata__":{"a":"b"},"w":{"dtype":"BF16","shape":[2,3],"data_offsets":[8,20]},)"
      R"("none":{"dtype":"F32","shape":[0],"data_offsets":[8,8]},"n":{"dtype":"I64","shape":[],"data_offsets":[0,8]}}  )";
  const std::string file = safetensors(header, 20);
  const auto tensors = parse_safetensors(file, "w.st");
  EXPECT_THAT(tensors.at("w").shape, ElementsAre(2, 3));
  EXPECT_EQ(tensors.at("w").bytes.data(), &file[file.size() - 12]);

  const auto refused = [](const std::string& bytes) { return refusal([&] { parse_safetensors(bytes, "w.st"); }); };
  for (std::size_t kept = 0; kept < file.size(); ++kept) EXPECT_THAT(refused(file.substr(0, kept)), HasSubstr("w.st"));
  EXPECT_THAT(refused(file + 'x'), HasSubstr("gap"));
  EXPECT_THAT(refused(safetensors(R"({"w":{"dtype":"F32","shape":[-1,-1],"data_offsets":[0,4]}})", 4)),
              HasSubstr("shape"));
  EXPECT_THAT(refused(safetensors(R"({"w":[[[[[[[[1]]]]]]]]})", 0)), HasSubstr("header"));
}

}  // namespace
}  // namespace andon::testing
