// Cross-fitting: every healthy row is scored by a detector that did not see it, and those scores calibrate the model.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/detector_model.hpp"

namespace andon {

struct FittedBaseline;

inline constexpr std::size_t kLeastHealthyRows = 20;

/// A longer history is sampled.
std::size_t most_fitting_rows(std::size_t columns);

/// Those of `rows` to fit on: the ones with a reading, and of a long history a sample.
/// Throws ErrorCode::bad_data if they are too few.
std::vector<std::size_t> fitting_rows(const Table& table, std::span<const std::size_t> rows, Kind kind,
                                      const std::string& file, const Context& ctx);

/// Those of `rows` that are not marked; all of them, if the rest would be no majority or too few to learn from.
std::vector<std::size_t> unmarked(std::span<const std::size_t> rows, const std::vector<bool>& marked);

/// A series starts afresh after a longer pause. It is far beyond the healthy rows' spacing, uneven as that may be.
double longest_pause(std::span<const double> times, double usual_step);

struct CrossFitted {
  DetectorModel model;
  /// The same model with each detector fitted without one fold.
  std::vector<DetectorModel> without_fold;
  std::vector<std::size_t> rows;    // of the table, rising
  std::vector<std::uint8_t> folds;  // of those rows
  /// Per member, those rows' held-out scores before calibration.
  std::vector<std::vector<float>> held_out;

  /// As DetectorModel::score on the table that was fitted on, except that a fitted row is scored without its own fold.
  ScoredRows score_out_of_fold(const Table& table, std::size_t begin, std::size_t end, ModelState& state,
                               const Context& ctx) const;
};

class Trainer final : public PlanFitter {
 public:
  /// `healthy` holds the `rows` that fitting_rows chose from a table. Any `baseline` has them as its sample.
  Trainer(const Table& healthy, const std::vector<std::size_t>& rows, Kind kind, const Context& ctx,
          const FittedBaseline* baseline = nullptr);

  void add(const Plan& plan, const Context& ctx) override;
  /// For a graph, before any plan is added.
  void describe_nodes(const NodeFeatures& features) { fitted_.model.nodes = features; }
  /// For a series. `rows` are all the healthy ones of `table`, and not only those that are fitted on.
  void learn_calendar(const Table& table, std::span<const std::size_t> rows, const Context& ctx);
  /// Needs at least one plan.
  CrossFitted finish(double false_alarm_rate) &&;

 private:
  void break_at_switches();
  Training without_fold(const Training& training, std::size_t fold) const;
  void score_fold(const Scorer& detector, const Training& training, std::size_t fold, std::span<float> scores,
                  const Context& ctx) const;
  double correlation_rows(std::span<const float> scores) const;

  CrossFitted fitted_;
  Training encoded_;
  std::shared_ptr<const Surroundings> surroundings_;  // these two are of a graph
  std::vector<std::uint64_t> row_numbers_;
  std::vector<std::vector<Member>> fold_members_ = std::vector<std::vector<Member>>(kFolds);
};

}  // namespace andon
