// CLIP and Real-ESRGAN on generated weights. bench/backbones.py generates the same, and prints the expected values.
#include <fmt/format.h>

#include <bit>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>

#include "methods/neural/module.hpp"
#include "neural/waves.hpp"
#include "numeric/random.hpp"
#include "support/support.hpp"

namespace andon::testing {
namespace {

using Shape = std::vector<std::size_t>;
using Shapes = std::map<std::string, Shape>;

void add_layer(Shapes& shapes, const std::string& name, const Shape& shape) {
  shapes[name + ".weight"] = shape;
  shapes[name + ".bias"] = {shape[0]};
}

/// In BF16, followed by a tensor of integers that no network reads.
Weights generated(const Shapes& shapes, const TempFolder& folder) {
  nlohmann::json header;
  std::vector<std::uint16_t> data;
  for (const auto& [name, shape] : shapes) {
    Random random(0, header.size());
    const std::size_t inputs = std::reduce(shape.begin() + 1, shape.end(), std::size_t{1}, std::multiplies());
    const double centre = shape.size() == 1 && name.ends_with(".weight") ? 1 : 0;
    const double spread = shape.size() > 1 ? 1 / std::sqrt(inputs) : 0.2;
    const std::size_t start = data.size();
    data.resize(start + shape[0] * inputs);
    for (std::uint16_t& half : std::span(data).subspan(start))
      half = std::bit_cast<std::uint32_t>(static_cast<float>(centre + spread * (2 * random.uniform() - 1))) >> 16U;
    header[name] = {{"dtype", "BF16"}, {"shape", shape}, {"data_offsets", {2 * start, 2 * data.size()}}};
  }
  const std::size_t end = 2 * data.size();
  header["position_ids"] = {{"dtype", "I64"}, {"shape", {1, 1}}, {"data_offsets", {end, end + 8}}};
  const std::string text = header.dump();
  const std::uint64_t length = text.size();
  std::ofstream(folder.path("weights"), std::ios::binary)
      << std::string_view(reinterpret_cast<const char*>(&length), sizeof length) << text
      << std::string_view(reinterpret_cast<const char*>(data.data()), end) << std::string(8, '\0');
  return {.path = folder.path("weights")};
}

Shapes clip_shapes() {
  Shapes shapes{{"vision_model.embeddings.class_embedding", {768}},
                {"vision_model.embeddings.patch_embedding.weight", {768, 3, 32, 32}},
                {"vision_model.embeddings.position_embedding.weight", {50, 768}},
                {"visual_projection.weight", {512, 768}}};
  add_layer(shapes, "vision_model.pre_layrnorm", {768});
  add_layer(shapes, "vision_model.post_layernorm", {768});
  for (int index = 0; index < 12; ++index) {
    const std::string block = fmt::format("vision_model.encoder.layers.{}.", index);
    for (const char* part : {"q", "k", "v", "out"})
      add_layer(shapes, block + "self_attn." + part + "_proj", {768, 768});
    for (const char* norm : {"layer_norm1", "layer_norm2"}) add_layer(shapes, block + norm, {768});
    add_layer(shapes, block + "mlp.fc1", {3072, 768});
    add_layer(shapes, block + "mlp.fc2", {768, 3072});
  }
  return shapes;
}

Shapes real_esrgan_shapes(const std::vector<int>& blocks) {
  Shapes shapes;
  add_layer(shapes, "conv_first", {64, 3, 3, 3});
  add_layer(shapes, "conv_last", {3, 64, 3, 3});
  for (const char* name : {"conv_body", "conv_up1", "conv_up2", "conv_hr"}) add_layer(shapes, name, {64, 64, 3, 3});
  for (const int block : blocks) {
    for (int dense = 1; dense <= 3; ++dense) {
      for (std::size_t layer = 1; layer <= 5; ++layer) {
        add_layer(shapes, fmt::format("body.{}.rdb{}.conv{}", block, dense, layer),
                  {layer == 5 ? 64U : 32U, 32 + 32 * layer, 3, 3});
      }
    }
  }
  return shapes;
}

void expect_every(std::size_t step, const std::vector<float>& values, const std::vector<double>& expected) {
  for (std::size_t i = 0; i < expected.size(); ++i) EXPECT_NEAR(values.at(i * step), expected[i], 1e-5) << i;
}

TEST(Clip, MatchesTransformers) {
  const TempFolder folder;
  const Weights weights = generated(clip_shapes(), folder);
  for (const bool own_kernels : {true, false}) {
    const auto embedding =
        neural_module().clip(weights, {.own_kernels = own_kernels})->embed(waves(kClipSide, kClipSide));
    ASSERT_EQ(embedding.size(), 512);
    expect_every(73, embedding, {0.003297, 0.083175, 0.008089, -0.037596, -0.093388, 0.051036, -0.065968, -0.092488});
  }
}

void expect_enlargement(int depth, const std::vector<double>& expected) {
  std::vector<int> blocks(depth);
  std::iota(blocks.begin(), blocks.end(), 0);
  const TempFolder folder;
  const Weights weights = generated(real_esrgan_shapes(blocks), folder);
  for (const bool own_kernels : {true, false}) {
    const Picture large = neural_module().real_esrgan(weights, {.own_kernels = own_kernels})->enlarged(waves(13, 9));
    EXPECT_THAT(large, ::testing::FieldsAre(52, 36, 3, ::testing::Each(AllOf(::testing::Ge(0), ::testing::Le(1)))));
    expect_every(401, large.values, expected);
  }
}

TEST(RealEsrgan, MatchesSpandrelWithSixBlocks) {
  expect_enlargement(6, {0.04403, 0.007873, 0, 0.055998, 0, 0, 0.059145, 0, 0, 0.069843, 0, 0, 0.065895});
}
TEST(RealEsrgan, MatchesSpandrelWithAllBlocks) {
  expect_enlargement(23, {0, 0.440532, 0, 0, 0.871916, 0, 0, 0.298042, 0, 0, 0.824249, 0, 0, 0.880665, 0.093186});
}

TEST(VisionWeights, ThatLackALayerAreRefusedByItsName) {
  const TempFolder folder;
  const auto refused = [&](const std::vector<int>& blocks) {
    return refusal([&] { neural_module().real_esrgan(generated(real_esrgan_shapes(blocks), folder), {}); });
  };
  EXPECT_THAT(refused({}), HasSubstr("'body.0."));
  EXPECT_THAT(refused({0, 2}), HasSubstr("'body.1."));
  EXPECT_THAT(refusal([&] { neural_module().clip({.path = folder.path("weights")}, {}); }),
              HasSubstr("'vision_model."));
}

}  // namespace
}  // namespace andon::testing
