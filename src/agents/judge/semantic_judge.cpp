#include "agents/judge/semantic_judge.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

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
  std::vector<const Step*> steps{&plan.detector, &plan.features};
  for (const Step& step : plan.prepare) {
    if (step.method == scaling_of(plan)) steps.push_back(&step);
  }
  std::string text;
  for (const Step* step : steps) {
    if (step->invention) {
      text += fmt::format("{}: {} ", step->invention->name, step->invention->idea);
    } else if (step->method != Plan().features.method) {
      const Method& method = method_named(step->method);
      text += fmt::format("{}: {} ", step->method, method.summary);
      for (const ParamSpec& spec : method.params) {
        const auto given = step->params.values.find(spec.name);
        if (given != step->params.values.end() && given->second != spec.preset)
          text += fmt::format("Its {} is {} than usual. ", spec.name, given->second > spec.preset ? "higher" : "lower");
      }
    }
  }
  std::ranges::replace(text, '_', ' ');
  return std::string(trim(text));
}

std::string task_text(const Brief& brief) {
  struct Remark {
    const char* figure;
    double least;
    const char* words;
  };
  constexpr std::array<Remark, 7> kRemarks{{{"columns", 1.3, "There are many columns."},
                                            {"coupling", 0.5, "The columns follow each other closely."},
                                            {"discreteness", 0.5, "Most columns are flags or categories."},
                                            {"tails", 1, "Wild values are common."},
                                            {"period", 0.3, "The signal repeats."},
                                            {"wandering", 0.3, "The levels wander."},
                                            {"drift", 0, "The relations drift."}}};
  const Profile& profile = brief.profile;
  std::string text =
      fmt::format("{}. Kind of data: {}, {}.", brief.task, name_of(profile.kind),
                  profile.task_type == kUnsupervised ? "with faults mixed in" : "with a healthy history");
  for (const auto& [figure, least, words] : kRemarks) {
    if (profile.figures.contains(figure) && profile.figures.at(figure) >= least) text += fmt::format(" {}", words);
  }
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
  // How hard a set is says nothing of its plans, so all sets are moved to one level.
  double level = 0;
  for (const Experience* set : sets) level += set->usual_utility() / static_cast<double>(sets.size());
  for (std::size_t s = 0; s < sets.size(); ++s) {
    const std::size_t task = tasks.index_of(task_text(sets[s]->brief));
    const double usual = sets[s]->usual_utility();
    for (const Record& record : sets[s]->records) {
      examples.push_back({plans.index_of(plan_text(record.plan)), task,
                          static_cast<float>(level + sets[s]->lead(record, usual)), static_cast<float>(weights[s])});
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
  if (trim(brief.task).empty()) ctx.warn("The semantic judge knows the data mostly by --task, and none was given.");
  std::vector<std::string> texts(plans.size());
  std::ranges::transform(plans, texts.begin(), plan_text);
  const std::vector<double> utilities = rate(texts, task_text(brief), ctx);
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
