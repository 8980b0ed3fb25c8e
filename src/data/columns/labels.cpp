#include "data/columns/labels.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/text.hpp"
#include "data/cells/number.hpp"
#include "data/cells/words.hpp"
#include "data/table.hpp"

namespace andon::data {
namespace {

constexpr std::size_t kMostRemembered = 1000;
constexpr std::string_view kHealthy =
    "normal ok okay good pass passed healthy nominal benign inlier valid accept accepted io gut nofault nofailure "
    "noanomaly faultfree";
constexpr std::string_view kFaulty =
    "anomaly anomalous abnormal fault faulty failure fail failed attack bad nok notok ng nio defect defective outlier "
    "broken error alarm reject rejected scrap malicious unhealthy schlecht fehler";

/// 0, 1, true, no and the like.
std::optional<bool> yes_or_no(std::string_view cell, std::string_view word) {
  const auto number = parse_number(cell, Decimal::either);
  if (number ? *number >= 1 && *number == std::floor(*number) : listed(word, "true t yes y ja wahr")) return true;
  if (number ? *number == 0 : listed(word, "false f no n nein falsch")) return false;
  return std::nullopt;
}

std::string bare(std::string_view cell) {
  std::string word = fold(cell);
  std::erase_if(word, [](char c) { return c == ' ' || c == '.' || c == '_' || c == '-'; });
  return word;
}

}  // namespace

bool is_blank_label(std::string_view cell) {
  const std::string word = fold(cell);
  return word.empty() || spells_nothing(word) || listed(word, "na - ? unknown unlabelled unlabeled");
}

std::optional<bool> means_faulty(std::string_view cell, std::string_view column) {
  const std::string word = bare(cell);
  if (const auto yes = yes_or_no(cell, word)) return listed(fold(column), kHealthy) ? std::nullopt : yes;
  if (listed(word, kFaulty)) return true;
  return listed(word, kHealthy) ? std::optional(false) : std::nullopt;
}

std::int8_t LabelReader::read(std::string_view cell) {
  if (const auto known = seen_.find(cell); known != seen_.end()) return known->second;
  const bool blank = is_blank_label(cell);
  const std::optional<bool> faulty = means_faulty(cell, column_);
  if (unclear_.empty() && !blank && !faulty) {
    unclear_ = fmt::format("holds '{}', {}", excerpt(cell),
                           yes_or_no(cell, bare(cell)) ? "which under that name could mean healthy or faulty"
                                                       : "whose meaning is unclear");
  }
  const std::int8_t label = blank ? kUnlabelled : static_cast<std::int8_t>(faulty.value_or(false));
  if (seen_.size() < kMostRemembered) seen_.emplace(cell, label);
  return label;
}

void LabelReader::check(bool at_end) const {
  if (!unclear_.empty()) refuse(unclear_);
  if (!at_end) return;
  std::set<double> codes;
  for (const auto& [cell, label] : seen_) {
    if (label == 0) return;
    if (const auto code = parse_number(cell, Decimal::either)) codes.insert(*code);
  }
  if (codes.size() > 1) refuse("holds several codes but no 0, so it is unclear which is healthy");
}

void LabelReader::refuse(const std::string& cause) const {
  std::vector<std::string> values;
  for (const auto& entry : seen_) {
    if (!entry.first.empty()) values.push_back(excerpt(entry.first));
  }
  file_.refuse(
      fmt::format("the label column '{}' {} (its values are {})", column_, cause, quoted_list(values)),
      "Write 0 or 'normal' for healthy rows and 1 or 'fault' for faulty ones, in a column with a name such as 'fault'");
}

}  // namespace andon::data
