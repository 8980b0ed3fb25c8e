#include "tasks/inspect/phrases.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <regex>
#include <sstream>

#include "core/file.hpp"
#include "core/text.hpp"
#include "data/cells/words.hpp"
#include "data/formats/line_reader.hpp"

namespace andon::inspection {
namespace {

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
