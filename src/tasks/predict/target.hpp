// What a labelled task predicts, recognised from its cells by the Inspector's rules (DMAIC-IAD, I.1).
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/context.hpp"
#include "data/table.hpp"

namespace andon {

struct Target {
  std::string name;
  /// Each class is as it is most often spelled, and a number has none. Of two classes, the second is the fault.
  std::vector<std::string> classes;
  std::vector<double> shares;  // of the labelled rows, per class
  double mean = 0;             // of a number
  double deviation = 1;

  bool is_number() const { return classes.empty(); }
  bool is_binary() const { return classes.size() == 2; }
  /// Gives the class to name. Chances are divided by the root of their class's share, or a rare one would never be
  /// named.
  std::size_t choose(std::span<const float> chances) const;

  void save(Writer out) const;
  static Target load(const Reader& in);
};

/// Each row has a number, a class's index, or NaN for no answer. A class that was not learnt is one past the last.
using Answers = std::vector<double>;

/// Gives the one class that all labelled cells hold, or nothing if they hold none or several.
std::optional<std::string> only_class(std::span<const std::string> cells);

/// Warns of whatever it guesses or leaves out. Throws ErrorCode::bad_data if there is too little to learn from.
Target recognise_target(const std::string& name, std::span<const std::string> cells, const Context& ctx);

Answers answers_in(const Target& target, std::span<const std::string> cells);

/// Gathers the cells that hold a class that was not learnt, or no number where one is due.
class StrangeAnswers {
 public:
  explicit StrangeAnswers(const Target& target) : target_(target) {}

  StrangeAnswers& add(std::span<const std::string> cells);
  void warn(const Context& ctx) const;

 private:
  const Target& target_;
  std::size_t rows_ = 0;
  std::vector<std::string> examples_;  // the first few spellings
};

}  // namespace andon
