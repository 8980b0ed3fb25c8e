#include "tasks/inspect/templates.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/text.hpp"
#include "methods/image/patch_grid.hpp"
#include "numeric/statistics.hpp"

namespace andon::inspection {
namespace {

// The temperatures, the bands of the spread and the sizes of the ensembles are those of the authors' code.
constexpr double kScoreTemperature = 0.3;
constexpr double kCandidateTemperature = 0.1;
constexpr double kLowSpread = 0.05;
constexpr double kModerateSpread = 0.1;

constexpr std::array kNormalStates{"sound @",
                                   "intact @",
                                   "clean, whole @",
                                   "well-made @",
                                   "@ in good order",
                                   "@ that looks as it should",
                                   "@ with an even, regular finish"};
constexpr std::array kAnomalousStates{"faulty @", "broken or scratched @", "@ with a visible defect",
                                      "@ that is deformed, soiled or incomplete"};
constexpr std::array kScenes{"The image shows a @.",
                             "A @ on the line.",
                             "A @ at the inspection station.",
                             "A @ seen from above.",
                             "A @ seen from the side.",
                             "A @ seen close up.",
                             "A @ seen from afar.",
                             "A @ under bright light.",
                             "A @ in dim light.",
                             "A @ against a dark background.",
                             "A @ against a pale background.",
                             "A @, slightly out of focus.",
                             "A @, in sharp focus.",
                             "A @, lying at an angle.",
                             "A @, partly out of the frame.",
                             "A @ that fills the frame.",
                             "A grainy picture of a @.",
                             "A grey picture of a @.",
                             "A camera frame of a @.",
                             "The surface of a @.",
                             "A detail of a @.",
                             "This is a @."};

std::vector<std::string> sentences_of(std::span<const char* const> states, const std::string& part) {
  std::vector<std::string> sentences;
  for (const char* state : states) {
    for (const char* scene : kScenes) sentences.push_back(replaced(replaced(scene, "@", state), "@", part));
  }
  return sentences;
}

std::vector<Match> best_of(std::span<const Match> matches, std::size_t top_k) {
  std::vector<Match> best(matches.begin(), matches.end());
  std::ranges::stable_sort(best, std::greater{}, &Match::logit);
  best.resize(std::min(best.size(), top_k));
  return best;
}

double log_sum_exp(std::span<const Match> matches) {
  double sum = 0;
  for (const Match& match : matches) sum += std::exp(match.logit);
  return std::log(sum);
}

CaptionEvidence weigh_caption(std::span<const float> caption, const Templates& templates,
                              std::span<const double> weights, std::size_t top_k) {
  std::vector<Match> matches(templates.embeddings.rows());
  for (std::size_t c = 0; c < matches.size(); ++c) {
    const double similarity = cosine(caption, templates.embeddings.row(c));
    matches[c] = {c, similarity,
                  similarity / kCandidateTemperature + (weights.empty() ? 0 : weights[c] - kNeutralWeight)};
  }
  const std::size_t anomalous = templates.candidates.anomalous.size();
  CaptionEvidence evidence{
      .general_margin = cosine(caption, templates.anomalous_prototype) - cosine(caption, templates.normal_prototype),
      .anomalous = best_of(std::span(matches).first(anomalous), top_k),
      .normal = best_of(std::span(matches).subspan(anomalous), top_k)};
  evidence.soft_score = 1 / (1 + std::exp(-evidence.general_margin / kScoreTemperature));
  evidence.margin = kCandidateTemperature * (evidence.anomalous[0].logit - evidence.normal[0].logit);
  evidence.strength = log_sum_exp(evidence.anomalous) - log_sum_exp(evidence.normal);
  return evidence;
}

}  // namespace

std::vector<std::string> Sides::all() const {
  std::vector<std::string> texts = anomalous;
  texts.insert(texts.end(), normal.begin(), normal.end());
  return texts;
}

Sides general_sentences(const std::string& part) {
  return {sentences_of(kAnomalousStates, part), sentences_of(kNormalStates, part)};
}

std::vector<float> prototype_of(MatrixView embeddings) {
  Matrix sum(1, embeddings.cols);
  for (std::size_t i = 0; i < embeddings.rows; ++i)
    std::ranges::transform(sum.values(), embeddings.row(i), sum.values().begin(), std::plus{});
  normalise_rows(sum);
  return {sum.values().begin(), sum.values().end()};
}

double cosine(std::span<const float> a, std::span<const float> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

std::string_view Evidence::uncertainty() const {
  if (spread < kLowSpread) return "low";
  return spread < kModerateSpread ? "moderate" : "high";
}

Evidence weigh(MatrixView captions, const Templates& templates, std::span<const double> weights, std::size_t top_k) {
  Evidence evidence;
  std::vector<double> general_margins;
  for (std::size_t j = 0; j < captions.rows; ++j) {
    const CaptionEvidence& one =
        evidence.captions.emplace_back(weigh_caption(captions.row(j), templates, weights, top_k));
    general_margins.push_back(one.general_margin);
    evidence.soft_score += one.soft_score / static_cast<double>(captions.rows);
    evidence.margin += one.margin / static_cast<double>(captions.rows);
  }
  const Moments general = moments(general_margins);
  evidence.general_margin = general.mean;
  evidence.spread = general.deviation;
  return evidence;
}

std::vector<double> matching_strengths(MatrixView captions, const Templates& templates) {
  std::vector<double> strengths(templates.embeddings.rows(), -1);
  for (std::size_t c = 0; c < strengths.size(); ++c) {
    for (std::size_t j = 0; j < captions.rows; ++j)
      strengths[c] = std::max(strengths[c], cosine(captions.row(j), templates.embeddings.row(c)));
  }
  return strengths;
}

}  // namespace andon::inspection
