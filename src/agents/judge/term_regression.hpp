// Ridge regression on named terms, each of which is there or not. It keeps its examples, set by set, and is solved anew
// for each weighting of the sets (Cleveland and Devlin, 1988).
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "core/archive.hpp"

namespace andon {

/// The first term is the one by which errors are told apart.
using Terms = std::vector<std::string>;

class TermRegression {
 public:
  /// With `own_levels`, each set has an intercept, so that only differences within a set count.
  explicit TermRegression(bool own_levels) : own_levels_(own_levels) {}
  TermRegression(bool own_levels, const Reader& in, std::size_t sets);
  void save(Writer out) const;

  void begin_set() { sets_.emplace_back(); }
  void add(const Terms& terms, double value);

  class Fit {
   public:
    /// An unknown term counts as an average one.
    double operator()(const Terms& terms) const;
    /// Gives the deviation of a new set's value from the prediction.
    double deviation(const Terms& terms) const;
    /// Says whether the first term has examples.
    bool knows(const Terms& terms) const;

   private:
    friend TermRegression;
    const TermRegression* source_ = nullptr;
    double level_ = 0;
    double variance_ = 0;  // of all values about the level
    std::vector<double> effects_;
    std::vector<double> squared_errors_;  // summed by first term
    std::vector<double> weights_;         // likewise
  };

  /// `weights` has one per set. The fit must not outlive this.
  Fit solve(std::span<const double> weights, double ridge) const;

 private:
  struct Example {
    std::vector<std::uint32_t> terms;
    float value = 0;
  };
  using Set = std::vector<Example>;

  std::vector<double> effects(std::span<const double> weights, double ridge) const;

  bool own_levels_;
  std::map<std::string, std::uint32_t, std::less<>> numbers_;
  std::vector<Set> sets_;
};

}  // namespace andon
