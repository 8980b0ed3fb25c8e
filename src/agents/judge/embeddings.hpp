#pragma once

#include <map>
#include <mutex>

#include "methods/neural/module.hpp"
#include "numeric/matrix.hpp"

namespace andon {

inline constexpr std::size_t kEmbeddingSize = 384;

/// Sentence embeddings, each computed once. It may be shared between threads.
class Embeddings {
 public:
  explicit Embeddings(NeuralOptions options) : options_(std::move(options)) {}
  /// Uses another encoder than the usual one.
  explicit Embeddings(std::unique_ptr<const SentenceEncoder> encoder) : encoder_(std::move(encoder)) {}

  /// Gives a row for each text. The first call loads the model, and downloads it if need be. Throws
  /// ErrorCode::unavailable.
  Matrix of(std::span<const std::string> texts, const Context& ctx);

 private:
  NeuralOptions options_;
  std::mutex mutex_;
  std::unique_ptr<const SentenceEncoder> encoder_;
  std::map<std::string, std::vector<float>> known_;
};

}  // namespace andon
