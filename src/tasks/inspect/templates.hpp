// The template tools: equations 2, 4, 5, 12, 14 and 15 of AnomalyAgent. Every embedding has a length of 1.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "numeric/matrix.hpp"

namespace andon::inspection {

inline constexpr double kNeutralWeight = 0.5;

struct Sides {
  std::vector<std::string> anomalous;
  std::vector<std::string> normal;

  /// Gives the anomalous ones first. Candidates are numbered in this order.
  std::vector<std::string> all() const;
};

/// Gives the sentences whose means are the general prototypes, after WinCLIP's ensembles. A `step` above 1 takes
/// fewer scenes.
Sides general_sentences(const std::string& part, std::size_t step = 1);

/// Gives the mean of the rows, scaled to a length of 1.
std::vector<float> prototype_of(MatrixView embeddings);

double cosine(std::span<const float> a, std::span<const float> b);

struct Templates {
  std::vector<float> anomalous_prototype;
  std::vector<float> normal_prototype;
  Sides candidates;
  Matrix embeddings;  // of the candidates
};

/// `embed` gives a row for each text. There may be no candidates at all.
Templates templates_of(const Sides& general, Sides candidates,
                       const std::function<Matrix(std::span<const std::string>)>& embed);

struct Match {
  std::size_t candidate = 0;
  double similarity = 0;
  double logit = 0;  // equation 14
};

struct CaptionEvidence {
  double general_margin = 0;  // the cosine to the anomalous prototype, less that to the normal one
  double soft_score = 0;
  std::vector<Match> anomalous;  // these two are the top K, best first
  std::vector<Match> normal;
  double margin = 0;  // equation 15, which is equation 5 while the weights are neutral
  double strength = 0;
};

/// Means over the captions.
struct Evidence {
  std::vector<CaptionEvidence> captions;
  double general_margin = 0;
  double soft_score = 0;
  double margin = 0;
  double spread = 0;  // the deviation of the general margins

  /// Gives "low", "moderate" or "high".
  std::string_view uncertainty() const;
};

/// `weights` has one per candidate, or is empty for neutral ones. With a text-image encoder, the image itself can stand
/// in for the captions.
Evidence weigh(MatrixView captions, const Templates& templates, std::span<const double> weights, std::size_t top_k);

/// Applies Equation 12 to each candidate.
std::vector<double> matching_strengths(MatrixView captions, const Templates& templates);

// The two files that users type, a phrase to a line: rules and candidates. Both readers throw ErrorCode::bad_usage.

inline constexpr std::size_t kMostPhraseBytes = 500;

std::vector<std::string> read_rules(const std::string& file);

Sides read_candidates(const std::string& file);
std::string candidates_text(const Sides& candidates, const std::string& part);

}  // namespace andon::inspection
