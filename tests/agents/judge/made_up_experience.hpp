// Experience in which it is known what a judge should learn.
#pragma once

#include <fmt/core.h>

#include "agents/judge/judge_trainer.hpp"

namespace andon::testing {

inline Plan plan_of(const char* detector) { return validated({.detector = {detector}}, Kind::table); }

inline Brief brief_with(double correlation) {
  return {.task = correlation > 0.5 ? "linked" : "loose",
          .profile = {.task_type = std::string(kOneClass), .figures = {{"correlation", correlation}, {"rows", 3}}},
          .fitting = {1000, 10},
          .scored_rows = 1000,
          .budget_seconds = 60,
          .candidates = 3,
          .shortlist = 3};
}

/// `pca` is best where columns are linked, `hbos` where they are not, and `knn` is always second. An average reaches
/// the mean of its members, and `gain` more if they are `pca` and `knn`.
inline Experience made_up_set(double correlation, double gain = 0) {
  const std::string name = fmt::format("set {}", correlation);
  Experience set{
      .name = name, .group = name, .inputs = name, .false_alarm_rate = 0.01, .brief = brief_with(correlation)};
  const double lead = correlation > 0.5 ? 0.1 : -0.1;
  for (const auto& [detector, auroc] : {std::pair{"hbos", 0.75 - lead}, {"knn", 0.77}, {"pca", 0.75 + lead}})
    set.records.push_back({.plan = plan_of(detector), .auroc = auroc, .auprc = auroc});
  for (const std::vector<std::size_t>& members : {std::vector<std::size_t>{0, 1}, {0, 2}, {1, 2}, {0, 1, 2}}) {
    Average& average = set.averages.emplace_back(members, members == std::vector<std::size_t>{1, 2} ? gain : 0);
    for (const std::size_t member : members) average.auroc += set.records[member].auroc / std::ssize(members);
  }
  return set;
}

struct MadeUpSets {
  explicit MadeUpSets(double gain = 0) {
    for (const double correlation : {0.1, 0.12, 0.14, 0.16, 0.84, 0.86, 0.88, 0.9})
      owned.push_back(made_up_set(correlation, gain));
    for (const Experience& set : owned) all.push_back(&set);
  }

  std::vector<Experience> owned;
  SetList all;
};

/// One place for each word that these tests turn on.
class KeywordEncoder final : public SentenceEncoder {
 public:
  std::vector<float> embed(std::string_view text) const override {
    std::vector<float> embedding;
    for (const char* word : {"linked", "loose", "hbos:", "knn:", "pca:"})
      embedding.push_back(text.starts_with(word) ? 1 : 0);
    embedding.resize(kEmbeddingSize);
    return embedding;
  }
};

inline JudgeTrainer keyword_trainer() {
  return JudgeTrainer(std::make_shared<Embeddings>(std::make_unique<KeywordEncoder>()));
}

}  // namespace andon::testing
