// bench/backbones.py generates the same weights and vocabulary, and prints what transformers gives with them.
#include <fmt/format.h>

#include <bit>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>

#include "methods/neural/pretrained.hpp"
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

/// Two layers in each tower, of two heads each.
Shapes siglip_shapes() {
  Shapes shapes{{"logit_bias", {1}},
                {"logit_scale", {1}},
                {"text_model.embeddings.position_embedding.weight", {64, 128}},
                {"text_model.embeddings.token_embedding.weight", {12, 128}},
                {"vision_model.embeddings.position_embedding.weight", {196, 128}},
                {"vision_model.head.attention.in_proj_bias", {384}},
                {"vision_model.head.attention.in_proj_weight", {384, 128}},
                {"vision_model.head.probe", {1, 1, 128}}};
  add_layer(shapes, "vision_model.embeddings.patch_embedding", {128, 3, 16, 16});
  for (const char* name : {"text_model.head", "vision_model.head.attention.out_proj"})
    add_layer(shapes, name, {128, 128});
  for (const char* name : {"text_model.final_layer_norm", "vision_model.post_layernorm", "vision_model.head.layernorm"})
    add_layer(shapes, name, {128});
  const auto add_mlp = [&](const std::string& block) {
    add_layer(shapes, block + "mlp.fc1", {512, 128});
    add_layer(shapes, block + "mlp.fc2", {128, 512});
  };
  add_mlp("vision_model.head.");
  for (int index = 0; index < 4; ++index) {
    const std::string block = fmt::format("{}_model.encoder.layers.{}.", index < 2 ? "text" : "vision", index % 2);
    for (const char* part : {"q", "k", "v", "out"})
      add_layer(shapes, block + "self_attn." + part + "_proj", {128, 128});
    for (const char* norm : {"layer_norm1", "layer_norm2"}) add_layer(shapes, block + norm, {128});
    add_mlp(block);
  }
  return shapes;
}

/// Writes SentencePiece's protocol buffer. Each piece has its text, a score of -1, and its kind.
Weights vocabulary_of(const std::vector<std::string>& words, const TempFolder& folder) {
  std::vector<std::pair<std::string, char>> pieces{{"<pad>", 3}, {"</s>", 3}, {"<unk>", 2}};
  for (const std::string& word : words) pieces.emplace_back(word, 1);
  const auto first_field = [](const std::string& bytes) {
    return std::string{'\n', static_cast<char>(bytes.size())} + bytes;
  };
  std::ofstream file(folder.path("vocabulary"), std::ios::binary);
  for (const auto& [text, kind] : pieces)
    file << first_field(first_field(text) + std::string{'\x15', 0, 0, '\x80', '\xBF', '\x18', kind});
  return {.path = folder.path("vocabulary")};
}

Weights usual_vocabulary(const TempFolder& folder) {
  return vocabulary_of({"▁", "▁a", "▁bent", "▁nut", "s", "é", "n", "u", "t"}, folder);
}

/// `expected` has every twentieth value, for a picture, for an untidy text, and for one that is too long.
void expect_embeddings(const TextImageEncoder& encoder, const std::array<std::array<double, 6>, 3>& expected) {
  std::string long_text;
  for (int copy = 0; copy < 40; ++copy) long_text += "a nut ";
  const std::array embeddings{encoder.embed(waves(kSiglipSide, kSiglipSide)), encoder.embed("A BENT,\tnut's É 7?"),
                              encoder.embed(long_text)};
  for (std::size_t e = 0; e < embeddings.size(); ++e) {
    for (std::size_t i = 0; i < 6; ++i) EXPECT_NEAR(embeddings.at(e).at(20 * i), expected.at(e).at(i), 1e-5) << e;
  }
}

TEST(Siglip, MatchesTransformersOnGeneratedWeights) {
  const TempFolder folder;
  const Weights weights = generated(siglip_shapes(), folder);
  for (const bool own_kernels : {true, false}) {
    const auto encoder = neural_module().siglip(weights, usual_vocabulary(folder), {.own_kernels = own_kernels});
    expect_embeddings(*encoder, {{{-0.044819, -0.077302, 0.065473, 0.032756, 0.141261, 0.079217},
                                  {0.044189, -0.011617, 0.037306, -0.056313, 0.124466, -0.103779},
                                  {0.023648, -0.144927, -0.052061, 0.006472, 0.070826, 0.084606}}});
    EXPECT_NEAR(encoder->logit_scale(), 1.032499, 1e-5);
    EXPECT_EQ(encoder->embed("a \xFFnut\xC3"), encoder->embed("a nut"));
  }
}

TEST(Siglip, MatchesTransformersOnThePublishedWeights) {
  std::unique_ptr<const TextImageEncoder> encoder;
  try {
    encoder = text_image_encoder({.offline = true}, {});
  } catch (const Error& error) {
    ASSERT_EQ(error.code(), ErrorCode::unavailable) << error.what();
    GTEST_SKIP() << "No test downloads these 813 MB; `andon fetch siglip` does. " << error.what();
  }
  expect_embeddings(*encoder, {{{0.017711, -0.029518, -0.040998, 0.006548, -0.016338, 0.006443},
                                {0.000908, 0.042244, 0.023614, 0.048606, -0.004748, 0.010506},
                                {-0.005904, 0.021171, -0.001982, -0.010099, -0.001632, -0.023051}}});
  EXPECT_NEAR(encoder->logit_scale(), 117.3308, 1e-3);
}

TEST(Siglip, RefusesWeightsThatLackALayerByItsName) {
  const TempFolder folder;
  for (const char* lacking : {"text_model.head.", "text_model.encoder.layers.0.", "vision_model.encoder.layers."}) {
    Shapes shapes = siglip_shapes();
    std::erase_if(shapes, [&](const auto& tensor) { return tensor.first.starts_with(lacking); });
    EXPECT_THAT(refusal([&] { neural_module().siglip(generated(shapes, folder), usual_vocabulary(folder), {}); }),
                HasSubstr(std::string("'") + lacking));
  }
}

TEST(Siglip, RefusesAnotherModelsVocabulary) {
  const TempFolder folder;
  const Weights weights = generated(siglip_shapes(), folder);
  for (const Weights& vocabulary : {vocabulary_of({"▁a"}, folder), weights})
    EXPECT_THAT(refusal([&] { neural_module().siglip(weights, vocabulary, {}); }), HasSubstr("another model"));
}

}  // namespace
}  // namespace andon::testing
