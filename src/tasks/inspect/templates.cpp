#include "tasks/inspect/templates.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <regex>
#include <sstream>

#include "core/file.hpp"
#include "core/text.hpp"
#include "data/cells/words.hpp"
#include "data/formats/line_reader.hpp"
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

std::vector<std::string> sentences_of(std::span<const char* const> states, const std::string& part, std::size_t step) {
  std::vector<std::string> sentences;
  for (const char* state : states) {
    for (std::size_t scene = 0; scene < kScenes.size(); scene += step)
      sentences.push_back(replaced(replaced(kScenes.at(scene), "@", state), "@", part));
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
  if (matches.empty()) return evidence;
  evidence.margin = kCandidateTemperature * (evidence.anomalous[0].logit - evidence.normal[0].logit);
  evidence.strength = log_sum_exp(evidence.anomalous) - log_sum_exp(evidence.normal);
  return evidence;
}

constexpr std::size_t kMostFileBytes = std::size_t{1} << 20U;
constexpr std::size_t kMostRules = 50;
constexpr std::size_t kMostCandidates = 200;

struct Line {
  std::size_t number = 0;
  std::string text;
  bool listed = false;  // after a bullet or a number
};

[[noreturn]] void refuse(const std::string& file, const Line& line, std::string_view fault, const std::string& remedy) {
  throw Error(ErrorCode::bad_usage, fmt::format("{}, line {}: {}", file, line.number, fault), remedy);
}

bool is_comment(std::string_view text) {
  return text.starts_with('#') && (text.size() == 1 || !data::is_digit(text[1]));
}

/// Leaves out blank lines and rulers, and the other lines' bullets or numbers.
std::vector<Line> lines_of(const std::string& file) {
  static const std::regex bullet(R"(^(-|\*|•|–|#?\d{1,3}[.)]|#\d{1,3})\s+)");
  const std::string whole = replaced(read_file(file, kMostFileBytes, ErrorCode::bad_usage), data::kByteOrderMark, "");
  std::istringstream stream(replaced(replaced(whole, "\r\n", "\n"), "\r", "\n"));
  std::vector<Line> lines;
  for (Line line{1}; std::getline(stream, line.text); ++line.number) {
    if (!data::is_utf8(line.text) || line.text.find('\0') != std::string::npos || line.text.starts_with("{\\rtf"))
      refuse(file, line, "this is not UTF-8 text", "Save it as plain text in UTF-8");
    const std::string text(trim(line.text));
    if (text.find_first_not_of("-=_*~ ") == std::string::npos) {
      const bool underlines =
          text.size() > 2 && text[0] == '=' && !lines.empty() && lines.back().number + 1 == line.number;
      if (underlines) lines.back().text.insert(0, "# ");
      continue;
    }
    if (text.size() > kMostPhraseBytes && !is_comment(text))
      refuse(file, line, fmt::format("it has over {} bytes", kMostPhraseBytes), "Put each sentence on its own line");
    const bool listed = text.size() <= kMostPhraseBytes && std::regex_search(text, bullet);
    lines.push_back({line.number, listed ? std::regex_replace(text, bullet, "") : text, listed});
  }
  return lines;
}

}  // namespace

std::vector<std::string> Sides::all() const {
  std::vector<std::string> texts = anomalous;
  texts.insert(texts.end(), normal.begin(), normal.end());
  return texts;
}

Sides general_sentences(const std::string& part, std::size_t step) {
  return {sentences_of(kAnomalousStates, part, step), sentences_of(kNormalStates, part, step)};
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

Templates templates_of(const Sides& general, Sides candidates,
                       const std::function<Matrix(std::span<const std::string>)>& embed) {
  Matrix embeddings = embed(candidates.all());
  return {prototype_of(embed(general.anomalous)), prototype_of(embed(general.normal)), std::move(candidates),
          std::move(embeddings)};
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

std::vector<std::string> read_rules(const std::string& file) {
  std::vector<std::string> rules;
  std::string lead;  // as in "It has none of these:", which the lines under it complete
  for (const Line& line : lines_of(file)) {
    if (!line.listed && is_comment(line.text)) continue;
    if (line.text.ends_with(':')) {
      lead = line.text + ' ';
      continue;
    }
    if (std::ranges::count(rules, lead + line.text) == 0) rules.push_back(lead + line.text);
    if (rules.size() > kMostRules)
      refuse(file, line, fmt::format("there are over {} rules", kMostRules), "Keep those that a photograph can show");
  }
  if (rules.empty())
    throw Error(ErrorCode::bad_usage, file + " holds no rule",
                "Write one to a line, such as: exactly one label, centred");
  return rules;
}

Sides read_candidates(const std::string& file) {
  const std::string remedy = "Write [anomalous] and [normal], each followed by its phrases, one to a line";
  Sides sides;
  std::vector<std::string>* side = nullptr;
  for (const Line& line : lines_of(file)) {
    static const std::regex heading(R"(\[ *(anomalous|normal) *\]:?|(anomalous|normal) *:|#+ *(anomalous|normal):?)");
    if (const std::string folded = fold(shortened(line.text)); !line.listed && std::regex_match(folded, heading)) {
      side = folded.find("normal") == std::string::npos ? &sides.anomalous : &sides.normal;
      continue;
    }
    if (!line.listed && is_comment(line.text)) continue;
    if (!line.listed && (line.text.ends_with(':') || (line.text.starts_with('[') && line.text.ends_with(']'))))
      refuse(file, line, "this heading is unknown", remedy);
    if (side == nullptr) refuse(file, line, "this comes before any heading", remedy);
    side->push_back(line.text);
    if (side->size() > kMostCandidates)
      refuse(file, line, fmt::format("a side has over {} phrases", kMostCandidates), "Keep the likeliest");
  }
  if (sides.anomalous.empty() || sides.normal.empty()) {
    throw Error(ErrorCode::bad_usage,
                fmt::format("{} has no {} phrase", file, sides.anomalous.empty() ? "anomalous" : "normal"), remedy);
  }
  return sides;
}

std::string candidates_text(const Sides& candidates, const std::string& part) {
  std::string text = fmt::format(
      "# How \"{}\" looks when defective, and when good. Edit the phrases, or delete this file for new ones.\n",
      shortened(part));
  for (const auto& [heading, phrases] :
       {std::pair{"anomalous", &candidates.anomalous}, std::pair{"normal", &candidates.normal}}) {
    text += fmt::format("\n[{}]\n", heading);
    for (const std::string& phrase : *phrases) text += "- " + phrase + '\n';
  }
  return text;
}

}  // namespace andon::inspection
