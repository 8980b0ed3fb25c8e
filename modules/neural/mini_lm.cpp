// all-MiniLM-L6-v2 (Reimers and Gurevych, 2019; Wang et al., 2020): six BERT layers, and the mean of the tokens.
#include <ATen/ops/gelu.h>
#include <c10/core/InferenceMode.h>
#include <fmt/core.h>

#include "core/error.hpp"
#include "core/file.hpp"
#include "parts.hpp"
#include "services/word_pieces.hpp"
#include "transformer.hpp"

namespace andon::neural {
namespace {

constexpr std::int64_t kTextWidth = 384;
constexpr std::int64_t kTextHeads = 12;
constexpr int kLayers = 6;
constexpr std::int64_t kWords = 30522;
constexpr std::int64_t kPlaces = 512;
constexpr std::size_t kMostTokens = 256;
constexpr double kTextEpsilon = 1e-12;

class Layer {
 public:
  Layer(const Checkpoint& weights, const std::string& name)
      : products_(weights.products()),
        query_(linear(weights, name + "attention.self.query", kTextWidth, kTextWidth)),
        key_(linear(weights, name + "attention.self.key", kTextWidth, kTextWidth)),
        value_(linear(weights, name + "attention.self.value", kTextWidth, kTextWidth)),
        merge_(linear(weights, name + "attention.output.dense", kTextWidth, kTextWidth)),
        after_attention_(weights, name + "attention.output.LayerNorm", kTextWidth, kTextEpsilon),
        widen_(linear(weights, name + "intermediate.dense", kTextWidth, 4 * kTextWidth)),
        narrow_(linear(weights, name + "output.dense", 4 * kTextWidth, kTextWidth)),
        after_narrowing_(weights, name + "output.LayerNorm", kTextWidth, kTextEpsilon) {}

  at::Tensor operator()(const at::Tensor& tokens) const {
    const at::Tensor heard = attend(query_(tokens), key_(tokens), value_(tokens), kTextHeads, products_);
    const at::Tensor mixed = after_attention_(merge_(heard).add_(tokens));
    return after_narrowing_(narrow_(at::gelu(widen_(mixed))).add_(mixed));
  }

 private:
  Products products_;
  Linear query_;
  Linear key_;
  Linear value_;
  Linear merge_;
  Norm after_attention_;
  Linear widen_;
  Linear narrow_;
  Norm after_narrowing_;
};

class MiniLm final : public SentenceEncoder {
 public:
  MiniLm(const Checkpoint& weights, WordPieces pieces)
      : pieces_(std::move(pieces)),
        words_(weights("embeddings.word_embeddings.weight", {kWords, kTextWidth})),
        places_(weights("embeddings.position_embeddings.weight", {kPlaces, kTextWidth})
                    .add_(weights("embeddings.token_type_embeddings.weight", {2, kTextWidth})[0])),
        norm_(weights, "embeddings.LayerNorm", kTextWidth, kTextEpsilon) {
    for (int index = 0; index < kLayers; ++index)
      layers_.emplace_back(weights, fmt::format("encoder.layer.{}.", index));
  }

  std::vector<float> embed(std::string_view text) const override {
    const c10::InferenceMode inference;
    const std::vector<std::int64_t> ids = pieces_.tokens(text, kMostTokens);
    at::Tensor tokens = places_.slice(0, 0, std::ssize(ids)).clone();
    for (std::int64_t place = 0; place < std::ssize(ids); ++place) tokens[place].add_(words_[ids[place]]);
    tokens = norm_(tokens);
    for (const Layer& layer : layers_) tokens = layer(tokens);
    const at::Tensor sum = tokens.sum(0);
    const at::Tensor unit = sum.div(sum.norm()).cpu();
    return {unit.data_ptr<float>(), unit.data_ptr<float>() + kTextWidth};
  }

 private:
  WordPieces pieces_;
  at::Tensor words_;
  at::Tensor places_;
  Norm norm_;
  std::vector<Layer> layers_;
};

}  // namespace

std::unique_ptr<const SentenceEncoder> load_mini_lm(const Weights& weights, const Weights& vocabulary,
                                                    const NeuralOptions& options) {
  WordPieces pieces(read_file(vocabulary.path, kMostWeightBytes, ErrorCode::bad_model));
  if (pieces.size() != kWords || !pieces.has_marks()) {
    throw Error(ErrorCode::bad_model, vocabulary.path + " is damaged, or the vocabulary of another model",
                "Delete that file, and get it again with `andon fetch semantic`");
  }
  return std::make_unique<MiniLm>(Checkpoint(weights.path, options), std::move(pieces));
}

}  // namespace andon::neural
