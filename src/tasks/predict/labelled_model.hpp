// The whole fitted pipeline of a labelled task. It is immutable, so threads may share it.
#pragma once

#include <string>
#include <vector>

#include "engine/detector_model.hpp"
#include "tasks/predict/blend.hpp"
#include "tasks/predict/causes.hpp"
#include "tasks/predict/range_clamp.hpp"
#include "tasks/predict/target.hpp"

namespace andon {

/// The share of numbers that their range is to hold.
inline constexpr double kCoverage = 0.9;

/// All that was learnt about one target.
struct Head {
  Target target;
  Blend blend;
  /// For a number, these two are added to an estimate to give the ends of its range, in the target's unit.
  double below = 0;
  double above = 0;
  bool only_guesses = false;  // on held-out rows it was not clearly better than guessing

  double number(float estimate) const { return target.mean + target.deviation * estimate; }
};

struct Predictions {
  /// Each target's estimates are as its Blend gives them. They are NaN in a row without readings.
  std::vector<Matrix> estimates;
  Scores scores;  // of a binary task only

  /// Adds to its counts of rows, alarms and unjudged rows.
  void count_into(Verdict& verdict) const;
};

/// Which blend answers for each row of a table, per target. Null, or no entry, stands for the model's own.
using FoldBlends = std::vector<std::vector<const Blend*>>;

struct LabelledModel {
  Kind kind;
  Schema schema;
  Encoder encoder;
  RangeClamp range_clamp;
  std::vector<Head> heads;
  double false_alarm_rate = 0;

  // For a binary task.
  Calibration calibration;  // of the log odds of held-out healthy rows
  double independent_rows = 0;
  CauseFinder suspects;

  bool is_binary() const { return heads.size() == 1 && heads[0].target.is_binary(); }
  std::vector<std::string> target_names() const;
  /// Gives the rows in which any target is predicted as another class than its healthy one.
  std::vector<std::size_t> faulty_rows(const Predictions& predictions) const;
  /// Says why these predictions cannot show that all is well, in whole sentences.
  std::vector<std::string> doubts(const Predictions& predictions) const;
  /// Warns if the healthy rows were too few to vouch for the false-alarm rate.
  void check_rate(const Context& ctx) const;
};

/// Predicts a file's tables one after another, and notices what is unlike the rows learnt from.
class PredictionPass {
 public:
  explicit PredictionPass(const LabelledModel& model)
      : model_(model), state_(model.encoder.start()), watch_(model.encoder, model.kind) {}

  Predictions operator()(const Table& table, const Context& ctx, const FoldBlends& fold_blends = {});
  void save(Writer out) const;
  void load(const Reader& in);
  /// Gives the warnings, and adds to the verdict what makes the predictions unsure.
  void finish(Verdict& verdict, const Context& ctx) { watch_.finish(model_.schema, verdict, ctx); }

 private:
  void answer(std::size_t head, const Blend& blend, MatrixView rows, std::span<const std::size_t> places,
              Predictions& into, const Context& ctx) const;

  const LabelledModel& model_;
  Encoder::State state_;
  ClampCounter watch_;
};

std::string serialise(const LabelledModel& model);

LabelledModel labelled_model_in(const Reader& in);

}  // namespace andon
