#include "agents/judge/embeddings.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "methods/neural/pretrained.hpp"

namespace andon {

Matrix Embeddings::of(std::span<const std::string> texts, const Context& ctx) {
  const std::scoped_lock lock(mutex_);
  if (!encoder_) {
    if (!has_neural_module()) {
      throw Error(ErrorCode::unavailable, "The semantic judge needs Andon's neural module",
                  "Run `make` in Andon's source folder, or use --judge profile");
    }
    encoder_ = sentence_encoder(options_, ctx);
  }
  std::vector<std::vector<float>> fresh(texts.size());
  parallel_each(ctx, texts.size(), [&](std::size_t t) {
    if (!known_.contains(texts[t])) fresh[t] = encoder_->embed(texts[t]);
  });
  Matrix rows(texts.size(), kEmbeddingSize);
  for (std::size_t t = 0; t < texts.size(); ++t)
    std::ranges::copy(known_.try_emplace(texts[t], std::move(fresh[t])).first->second, rows.row(t).begin());
  return rows;
}

}  // namespace andon
