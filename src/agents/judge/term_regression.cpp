#include "agents/judge/term_regression.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "numeric/linalg.hpp"

namespace andon {
namespace {

constexpr std::size_t kMostTerms = 4096;
constexpr double kPriorExamples = 0.5;  // that err as an unknown plan would

double sum_over(std::span<const std::uint32_t> terms, std::span<const double> effects) {
  return std::accumulate(terms.begin(), terms.end(), 0.0, [&](double sum, auto term) { return sum + effects[term]; });
}

}  // namespace

TermRegression::TermRegression(bool own_levels, const Reader& in, std::size_t sets) : own_levels_(own_levels) {
  for (const std::string& term : in.texts("names")) numbers_.emplace(term, numbers_.size());
  Reader::require(numbers_.size() <= kMostTerms, "names");
  const auto values = in.array<float>("values");
  const auto lengths = in.array<std::uint8_t>("lengths", values.size());
  const auto terms = in.array<std::uint32_t>("terms", std::accumulate(lengths.begin(), lengths.end(), std::size_t{0}));
  Reader::require(std::ranges::all_of(terms, [&](auto term) { return term < numbers_.size(); }), "terms");
  auto term = terms.begin();
  std::size_t next = 0;
  for (const std::uint32_t size : in.array<std::uint32_t>("sizes", sets)) {
    begin_set();
    for (const std::size_t end = next + size; next < end; term += lengths[next++]) {
      Reader::require(next < values.size() && lengths[next] > 0 && std::abs(values[next]) <= 2, "values");
      sets_.back().push_back({{term, term + lengths[next]}, values[next]});
    }
  }
}

void TermRegression::save(Writer out) const {
  std::vector<std::string> names(numbers_.size());
  for (const auto& [name, number] : numbers_) names[number] = name;
  std::vector<std::uint32_t> sizes;
  std::vector<float> values;
  std::vector<std::uint8_t> lengths;
  std::vector<std::uint32_t> terms;
  for (const Set& set : sets_) {
    sizes.push_back(set.size());
    for (const Example& example : set) {
      values.push_back(example.value);
      lengths.push_back(example.terms.size());
      terms.insert(terms.end(), example.terms.begin(), example.terms.end());
    }
  }
  out.texts("names", names);
  out.array("sizes", sizes);
  out.array("values", values);
  out.array("lengths", lengths);
  out.array("terms", terms);
}

void TermRegression::add(const Terms& terms, double value) {
  Example example{.value = static_cast<float>(value)};
  for (const std::string& term : terms) {
    if (numbers_.size() < kMostTerms) numbers_.emplace(term, numbers_.size());
    if (const auto known = numbers_.find(term); known != numbers_.end()) example.terms.push_back(known->second);
  }
  if (!example.terms.empty()) sets_.back().push_back(std::move(example));
}

std::vector<double> TermRegression::effects(std::span<const double> weights, double ridge) const {
  const std::size_t size = numbers_.size();
  if (size == 0) return {};
  Dense products(size, size);
  std::vector<double> moments(size);
  std::vector<double> counts(size);
  for (std::size_t s = 0; s < sets_.size(); ++s) {
    std::vector<std::uint32_t> present;
    double sum = 0;
    for (const Example& example : sets_[s]) {
      sum += example.value;
      for (const std::uint32_t a : example.terms) {
        if (own_levels_ && counts[a]++ == 0) present.push_back(a);
        moments[a] += weights[s] * example.value;
        for (const std::uint32_t b : example.terms) products(a, b) += weights[s];
      }
    }
    for (const std::uint32_t a : present) {
      const double share = weights[s] * counts[a] / static_cast<double>(sets_[s].size());
      moments[a] -= share * sum;
      for (const std::uint32_t b : present) products(a, b) -= share * counts[b];
    }
    for (const std::uint32_t a : present) counts[a] = 0;
  }
  for (std::size_t term = 0; term < size; ++term) products(term, term) += ridge;
  return andon::solve(products, std::move(moments));
}

TermRegression::Fit TermRegression::solve(std::span<const double> weights, double ridge) const {
  Fit fit;
  fit.source_ = this;
  fit.effects_ = effects(weights, ridge);
  fit.squared_errors_.resize(numbers_.size());
  fit.weights_.resize(numbers_.size());
  // Visits each example, with its weight if every set's examples are to count as one.
  const auto each = [&](auto visit) {
    double total = 1e-12;
    for (std::size_t s = 0; s < sets_.size(); ++s) total += sets_[s].empty() ? 0 : weights[s];
    for (std::size_t s = 0; s < sets_.size(); ++s) {
      for (const Example& example : sets_[s]) visit(example, weights[s], weights[s] / total / std::ssize(sets_[s]));
    }
  };
  each([&](const Example& example, double /*weight*/, double share) {
    if (own_levels_) fit.level_ += share * (example.value - sum_over(example.terms, fit.effects_));
  });
  each([&](const Example& example, double weight, double share) {
    const double error = example.value - fit.level_ - sum_over(example.terms, fit.effects_);
    fit.squared_errors_[example.terms[0]] += weight * error * error;
    fit.weights_[example.terms[0]] += weight;
    fit.variance_ += share * std::pow(example.value - fit.level_, 2);
  });
  return fit;
}

double TermRegression::Fit::operator()(const Terms& terms) const {
  double value = level_;
  for (const std::string& term : terms) {
    if (const auto known = source_->numbers_.find(term); known != source_->numbers_.end())
      value += effects_[known->second];
  }
  return value;
}

bool TermRegression::Fit::knows(const Terms& terms) const { return source_->numbers_.contains(terms[0]); }

double TermRegression::Fit::deviation(const Terms& terms) const {
  if (!knows(terms)) return std::sqrt(variance_);
  const std::uint32_t first = source_->numbers_.find(terms[0])->second;
  return std::sqrt((squared_errors_[first] + kPriorExamples * variance_) / (weights_[first] + kPriorExamples));
}

}  // namespace andon
