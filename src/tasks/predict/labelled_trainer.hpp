// Cross-fits each plan for each target. The held-out answers calibrate the plans, weigh them and measure them; the
// model itself is then fitted on all rows.
#pragma once

#include <span>
#include <vector>

#include "tasks/predict/folds.hpp"
#include "tasks/predict/labelled_model.hpp"

namespace andon {

/// What cross-validation showed about one target.
struct Validated {
  std::vector<std::size_t> rows;  // of the table: those with an answer and a reading, rising
  Folds folds;                    // of those rows
  std::string unit_column;        // whose rows were held out together; empty if there is none
  std::vector<Blend> without_fold;
  std::vector<Share> importance;       // largest first
  std::vector<std::size_t> giveaways;  // schema columns that tell the answer by themselves
};

struct LabelledFit {
  LabelledModel model;
  std::vector<Validated> targets;

  /// Gives the blends that answer each labelled row of the fitted table without its own fold.
  FoldBlends out_of_fold(std::size_t rows) const;
};

class LabelledTrainer final : public PlanFitter {
 public:
  /// `units` are the columns that may name each row's unit.
  /// Warns of a column that gives a target away. Throws ErrorCode::bad_data if too few labelled rows have readings.
  LabelledTrainer(const Table& table, std::span<const Target> targets, std::span<const Units> units, Kind kind,
                  const Context& ctx);

  /// Gives the most rows that any target is fitted on. Of a long table that is a sample, which spares rare classes.
  std::size_t fitting_rows() const;
  void add(const Plan& plan, const Context& ctx) override;
  /// Needs at least one plan.
  LabelledFit finish(double false_alarm_rate, const Context& ctx) &&;

 private:
  struct TargetData {
    Training examples;                // encoded
    Folds folds;                      // of the examples
    std::vector<std::size_t> tested;  // examples in a fold that is a test
    std::vector<float> tested_answers;
    std::vector<double> skill;     // per input, by itself
    std::vector<Matrix> held_out;  // per plan, the estimates for the tested examples
  };
  struct Fitted {
    Blend::Part part;
    std::vector<PredictorPtr> without_fold;
    Matrix held_out;
  };

  void add_target(const Target& target, const Answers& answers, const Training& encoded,
                  std::span<const Units> candidates, const Context& ctx);
  Fitted fit(std::size_t target, const Plan& plan, const Context& ctx) const;
  Matrix weigh(std::size_t target);
  std::vector<double> importance(std::size_t target, const Context& ctx) const;
  void prepare_scores(const Matrix& held_out, std::span<const double> importance);

  LabelledFit fit_;
  std::vector<TargetData> target_data_;
};

}  // namespace andon
