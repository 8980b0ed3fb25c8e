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

}  // namespace

std::int8_t LabelReader::read(std::string_view cell) {
  if (const auto known = seen_.find(cell); known != seen_.end()) return known->second;
  std::string word = fold(cell);
  const auto number = parse_number(cell, Decimal::either);
  const bool blank = word.empty() || spells_nothing(word) || listed(word, "na - ? unknown unlabelled unlabeled");
  std::erase_if(word, [](char c) { return c == ' ' || c == '.' || c == '_' || c == '-'; });
  const bool yes = number ? *number >= 1 && *number == std::floor(*number) : listed(word, "true t yes y ja wahr");
  const bool no = number ? *number == 0 : listed(word, "false f no n nein falsch");

  const bool faulty = yes || listed(word, kFaulty);
  if (unclear_.empty() && (yes || no) && listed(fold(column_), kHealthy)) {
    unclear_ = fmt::format("holds '{}', which under that name could mean healthy or faulty", excerpt(cell));
  }
  if (unclear_.empty() && !blank && !faulty && !no && !listed(word, kHealthy)) {
    unclear_ = fmt::format("holds '{}', whose meaning is unclear", excerpt(cell));
  }
  const std::int8_t label = blank ? kUnlabelled : static_cast<std::int8_t>(faulty);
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
