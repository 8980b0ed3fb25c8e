// The judge of DMAIC-IAD, 3.5. It reads only the texts of plan and task.
#pragma once

#include <map>
#include <mutex>

#include "agents/judge/trained_judge.hpp"
#include "agents/judge/utility_mlp.hpp"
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

/// Gives a plan in words, as this judge reads it. The steps that all plans share are left out.
std::string plan_text(const Plan& plan);
/// Gives the task, and the data's profile in words.
std::string task_text(const Brief& brief);

class SemanticJudge final : public TrainedJudge {
 public:
  SemanticJudge(JudgeTrainingOptions training_options, const SetList& sets, std::shared_ptr<Embeddings> embeddings,
                const Context& ctx);
  SemanticJudge(JudgeTrainingOptions training_options, const Reader& in, std::shared_ptr<Embeddings> embeddings);

  /// Gives the utility of each. A plan may be any text, whether or not the catalogue has its methods.
  std::vector<double> rate(std::span<const std::string> plans, const std::string& task, const Context& ctx) const;
  std::vector<Candidate> rank(std::span<const Plan> plans, const Brief& brief, const Context& ctx) const override;

 private:
  void save(Writer out) const override { head_.save(out); }

  std::shared_ptr<Embeddings> embeddings_;
  UtilityMlp head_;
};

}  // namespace andon
