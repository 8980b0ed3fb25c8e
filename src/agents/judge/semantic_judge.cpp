#include "agents/judge/semantic_judge.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "agents/judge/shortlist.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "methods/catalogue.hpp"
#include "methods/generated/script.hpp"
#include "methods/neural/pretrained.hpp"

namespace andon {
namespace {

class DistinctTexts {
 public:
  std::size_t index_of(const std::string& text) {
    const auto [place, added] = indices_.try_emplace(text, texts_.size());
    if (added) texts_.push_back(text);
    return place->second;
  }
  std::span<const std::string> texts() const { return texts_; }

 private:
  std::map<std::string, std::size_t> indices_;
  std::vector<std::string> texts_;
};

}  // namespace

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

std::string plan_text(const Plan& plan) {
  std::string text;
  for (const Step* step : {&plan.detector, &plan.features}) {
    if (step->invention) {
      text += fmt::format("{}: {} ", step->invention->name, step->invention->idea);
    } else if (step->method != Plan().features.method) {
      text += fmt::format("{}: {} ", step->method, method_named(step->method).summary);
    }
  }
  text += "Steps: " + describe(plan);
  std::ranges::replace(text, '_', ' ');
  return text;
}

SemanticJudge::SemanticJudge(JudgeTrainingOptions training_options, const SetList& sets,
                             std::shared_ptr<Embeddings> embeddings, const Context& ctx)
    : TrainedJudge(std::move(training_options)),
      embeddings_(std::move(embeddings)),
      head_(kEmbeddingSize, this->training_options().width, this->training_options().seed) {
  DistinctTexts plans;
  DistinctTexts tasks;
  std::vector<UtilityMlp::Example> examples;
  const std::vector<double> weights = set_weights(sets);
  for (std::size_t s = 0; s < sets.size(); ++s) {
    for (const Record& record : sets[s]->records) {
      examples.push_back({plans.index_of(plan_text(record.plan)), tasks.index_of(sets[s]->brief.task),
                          static_cast<float>(sets[s]->utility(record)), static_cast<float>(weights[s])});
    }
  }
  if (!examples.empty())
    head_.train(embeddings_->of(plans.texts(), ctx), embeddings_->of(tasks.texts(), ctx), examples, ctx);
}

SemanticJudge::SemanticJudge(JudgeTrainingOptions training_options, const Reader& in,
                             std::shared_ptr<Embeddings> embeddings)
    : TrainedJudge(std::move(training_options)),
      embeddings_(std::move(embeddings)),
      head_(kEmbeddingSize, this->training_options().width, in) {}

std::vector<double> SemanticJudge::rate(std::span<const std::string> plans, const std::string& task,
                                        const Context& ctx) const {
  return head_.predict(embeddings_->of(plans, ctx), embeddings_->of({&task, 1}, ctx));
}

std::vector<Candidate> SemanticJudge::rank(std::span<const Plan> plans, const Brief& brief, const Context& ctx) const {
  if (trim(brief.task).empty()) ctx.warn("The semantic judge knows the data only by --task, and none was given.");
  std::vector<std::string> texts(plans.size());
  std::ranges::transform(plans, texts.begin(), plan_text);
  const std::vector<double> utilities = rate(texts, brief.task, ctx);
  std::vector<Candidate> candidates = costed(plans, brief);
  for (std::size_t c = 0; c < candidates.size(); ++c) candidates[c].utility = utilities[c];
  std::ranges::stable_sort(candidates, std::greater{}, &Candidate::utility);
  choose_in_order(candidates, brief, ctx);
  for (Candidate& candidate : candidates) {
    if (!candidate.why.empty()) continue;
    candidate.why = candidate.chosen ? "By the words of plan and task, it is among the best."
                                     : "By the words of plan and task, others should do better.";
  }
  return candidates;
}

}  // namespace andon
