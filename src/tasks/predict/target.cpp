#include "tasks/predict/target.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <unordered_map>

#include "core/error.hpp"
#include "core/text.hpp"
#include "data/cells/number.hpp"
#include "data/cells/words.hpp"
#include "data/columns/labels.hpp"
#include "data/columns/sentinels.hpp"
#include "methods/supervised/predictor.hpp"
#include "numeric/statistics.hpp"

namespace andon {
namespace {

constexpr std::size_t kLeastLabelledRows = 20;
constexpr std::size_t kMostCodes = 10;  // whole numbers that are classes whatever the column's name
constexpr std::size_t kFewExamples = 10;
constexpr double kLargestNumber = 1e100;
constexpr std::string_view kClassWords = "class label code type fault mode category state cause kind klasse";

double number_in(std::string_view cell) {
  const double number = data::plain_number(cell, data::Decimal::point);
  return std::abs(number) < kLargestNumber ? number : NAN;
}

/// Gives what all spellings of a class share. It is empty for a blank.
std::string key_of(std::string_view cell) {
  if (data::is_blank_label(cell)) return "";
  if (const double number = number_in(cell); !std::isnan(number)) return fmt::format("{}", number + 0.0);
  std::string key = fold(cell);
  key.erase(std::ranges::unique(key, [](char a, char b) { return a == ' ' && b == ' '; }).begin(), key.end());
  return key;
}

struct Value {
  std::string spelling;
  double number = NAN;
  std::size_t rows = 0;
  std::size_t rows_spelled_so = 0;
};

/// Numbers first and rising, then words. Blanks are left out.
std::vector<Value> values_in(std::span<const std::string> cells) {
  std::map<std::string_view, std::size_t> spellings;
  for (const std::string& cell : cells) ++spellings[cell];
  std::map<std::pair<double, std::string>, Value> by_key;
  for (const auto& [spelling, rows] : spellings) {
    std::string key = key_of(spelling);
    if (key.empty()) continue;
    const double number = number_in(spelling);
    Value& value = by_key[{std::isnan(number) ? HUGE_VAL : number, std::move(key)}];
    if (rows > value.rows_spelled_so) value = {std::string(trim(spelling)), number, value.rows, rows};
    value.rows += rows;
  }
  std::vector<Value> values;
  values.reserve(by_key.size());
  for (auto& entry : by_key) values.push_back(std::move(entry.second));
  return values;
}

std::size_t rows_of(std::span<const Value> values) {
  std::size_t rows = 0;
  for (const Value& value : values) rows += value.rows;
  return rows;
}

template <class Test>
std::vector<Value> those(std::span<const Value> values, Test test) {
  std::vector<Value> chosen;
  std::ranges::copy_if(values, std::back_inserter(chosen), test);
  return chosen;
}

bool is_word(const Value& value) { return std::isnan(value.number); }

std::string list_of(std::span<const Value> values) {
  std::vector<std::string> names;
  for (const Value& value : values) names.push_back(data::excerpt(value.spelling));
  return quoted_list(names);
}

bool holds_numbers(const std::string& name, std::span<const Value> values) {
  const std::vector<Value> numbers = those(values, std::not_fn(is_word));
  if (numbers.size() <= 2 || 2 * rows_of(numbers) < rows_of(values)) return false;
  const bool whole = std::ranges::all_of(numbers, [](const Value& v) { return v.number == std::floor(v.number); });
  return !whole || numbers.size() > (data::has_word(name, kClassWords) ? kMostClasses : kMostCodes);
}

void put_fault_last(const std::string& name, std::vector<Value>& pair, const Context& ctx) {
  const auto guilt = [&](const Value& value) {
    const std::optional<bool> faulty = data::means_faulty(value.spelling, name);
    return faulty ? 2 * static_cast<int>(*faulty) : 1;
  };
  if (guilt(pair[0]) > guilt(pair[1])) std::swap(pair[0], pair[1]);
  if (guilt(pair[0]) != guilt(pair[1])) return;
  if (pair[0].rows < pair[1].rows) std::swap(pair[0], pair[1]);
  ctx.warn(fmt::format(
      "In the target '{}', '{}' is taken as the fault, since it is no commoner than '{}'. If that is wrong, "
      "call the classes 'ok' and 'fault'.",
      name, data::excerpt(pair[1].spelling), data::excerpt(pair[0].spelling)));
}

Target classes_of(const std::string& name, std::span<const Value> values, const Context& ctx) {
  if (values.size() > kMostClasses) {
    throw Error(
        ErrorCode::bad_data,
        fmt::format("the target '{}' has {} different values, such as {}", name, values.size(), list_of(values)),
        fmt::format("Give numbers, or group them into at most {} classes", kMostClasses));
  }
  std::vector<Value> classes = those(values, [](const Value& value) { return value.rows > 1; });
  const std::vector<Value> lone = those(values, [](const Value& value) { return value.rows == 1; });
  if (classes.size() < 2) {
    throw Error(ErrorCode::bad_data,
                lone.empty() ? fmt::format("the target '{}' holds nothing but {}", name, list_of(values))
                             : fmt::format("the target '{}' has only one example of {}", name, list_of(lone)),
                "Give at least two examples of each of two classes, or leave out --target to learn what is healthy");
  }
  if (!lone.empty()) {
    ctx.warn(
        fmt::format("The target '{}' has only one example of {}, too few to learn from, so that is never predicted.",
                    name, list_of(lone)));
  }
  if (const auto few = those(classes, [](const Value& value) { return value.rows < kFewExamples; }); !few.empty()) {
    ctx.warn(fmt::format("The target '{}' has fewer than {} examples of {}, so the figures for that are rough.", name,
                         kFewExamples, list_of(few)));
  }
  if (classes.size() == 2) put_fault_last(name, classes, ctx);
  if (classes.size() > 2 && std::ranges::none_of(classes, is_word)) {
    ctx.warn(fmt::format("The target '{}' holds only {} whole numbers, which are taken as classes in no order.", name,
                         values.size()));
  }
  Target target{.name = name};
  for (const Value& value : classes) {
    target.classes.push_back(value.spelling);
    target.shares.push_back(static_cast<double>(value.rows) / static_cast<double>(rows_of(classes)));
  }
  return target;
}

Answers numbers_in(std::span<const std::string> cells) {
  Answers numbers(cells.size());
  std::ranges::transform(cells, numbers.begin(), number_in);
  ColumnSpec spec;
  data::find_sentinels(numbers, spec);
  for (double& number : numbers) {
    if (data::is_sentinel(number, NAN, spec)) number = NAN;
  }
  return numbers;
}

}  // namespace

std::size_t Target::choose(std::span<const float> chances) const {
  std::size_t best = 0;
  for (std::size_t c = 1; c < classes.size(); ++c) {
    if (chances[c] / std::sqrt(shares[c]) > chances[best] / std::sqrt(shares[best])) best = c;
  }
  return best;
}

void Target::save(Writer out) const {
  out.text("name", name);
  out.texts("classes", classes);
  out.array("shares", shares);
  out.number("mean", mean);
  out.number("deviation", deviation);
}

Target Target::load(const Reader& in) {
  Target target{in.text("name"), in.texts("classes"), {}, in.number("mean"), in.number("deviation")};
  target.shares = in.array<double>("shares", target.classes.size());
  Reader::require(target.classes.size() != 1 && target.classes.size() <= kMostClasses, "classes");
  Reader::require(std::ranges::all_of(target.shares, [](double share) { return share > 0 && share < 1; }), "shares");
  return target;
}

std::optional<std::string> only_class(std::span<const std::string> cells) {
  const std::vector<Value> values = values_in(cells);
  return values.size() == 1 ? std::optional(values[0].spelling) : std::nullopt;
}

Target recognise_target(const std::string& name, std::span<const std::string> cells, const Context& ctx) {
  const std::vector<Value> values = values_in(cells);
  const std::size_t labelled = rows_of(values);
  if (labelled < kLeastLabelledRows) {
    throw Error(
        ErrorCode::bad_data,
        labelled == 0 ? fmt::format("the target '{}' holds nothing but blanks", name)
                      : fmt::format("the target '{}' is filled in only {}", name, counted(labelled, "row")),
        fmt::format("Label at least {} rows, or leave out --target to learn what is healthy", kLeastLabelledRows));
  }
  if (labelled < cells.size()) {
    ctx.warn(fmt::format("The target '{}' is blank in {} of {}. Those are not learnt from.", name,
                         counted(cells.size() - labelled, "row"), cells.size()));
  }
  if (!holds_numbers(name, values)) return classes_of(name, values, ctx);
  const auto [mean, deviation] = moments(readings(numbers_in(cells)));
  Target target{.name = name, .mean = mean, .deviation = deviation > 0 ? deviation : 1};
  StrangeAnswers(target).add(cells).warn(ctx);
  return target;
}

Answers answers_in(const Target& target, std::span<const std::string> cells) {
  if (target.is_number()) return numbers_in(cells);
  std::vector<std::string> keys(target.classes.size());
  std::ranges::transform(target.classes, keys.begin(), key_of);
  std::unordered_map<std::string_view, double> known;
  Answers answers;
  answers.reserve(cells.size());
  for (const std::string& cell : cells) {
    const auto [entry, added] = known.try_emplace(cell, NAN);
    if (const std::string key = added ? key_of(cell) : ""; !key.empty()) {
      entry->second = static_cast<double>(std::ranges::find(keys, key) - keys.begin());
    }
    answers.push_back(entry->second);
  }
  return answers;
}

StrangeAnswers& StrangeAnswers::add(std::span<const std::string> cells) {
  const Answers answers = answers_in(target_, cells);
  for (std::size_t row = 0; row < cells.size(); ++row) {
    const bool strange = target_.is_number() ? std::isnan(answers[row]) && !data::is_blank_label(cells[row])
                                             : answers[row] == static_cast<double>(target_.classes.size());
    if (!strange) continue;
    ++rows_;
    if (examples_.size() < kMostClasses && std::ranges::count(examples_, cells[row]) == 0)
      examples_.push_back(cells[row]);
  }
  return *this;
}

void StrangeAnswers::warn(const Context& ctx) const {
  if (rows_ == 0) return;
  ctx.warn(fmt::format("The target '{}' holds {} in {}{}", target_.name, list_of(values_in(examples_)),
                       counted(rows_, "row"),
                       target_.is_number() ? ", which is read as a blank."
                                           : ". The model has not learnt that class, so those predictions are wrong."));
}

}  // namespace andon
