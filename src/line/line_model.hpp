// What a line does with an asset's model: how it is watched, and how it learns from an operator's answers.
#pragma once

#include "line/live_scorer.hpp"
#include "line/promotion_test.hpp"
#include "line/teaching.hpp"

namespace andon::line {

/// An asset in its store, for the length of one call.
struct Asset {
  const StateStore& state_store;
  std::string name;
  const Context& ctx;
};

/// This class watches any model of rows by its verdicts, and learns nothing. Detectors of rows and of images derive
/// from it, since they learn from answers.
class LineModel {
 public:
  struct Abilities {
    bool learns = false;    // from the answer to an anomaly
    bool retrains = false;  // on the asset's kept rows, from which it also learns downtime
    bool watches_folder = false;
    std::size_t kept_events = 10'000;  // of those that are neither notable nor answered
    bool has_cases = false;
  };

  LineModel(ModelPtr model, Abilities own) : abilities(own), model_(std::move(model)) {}
  virtual ~LineModel() = default;

  /// `teach` and `carry_over` replace it with a copy that has their lessons.
  const ModelPtr& model() const { return model_; }
  /// `event_log` and `ctx` outlive the scorer.
  virtual std::unique_ptr<LiveScorer> live_scorer(const LiveScorerOptions& options, EventLog& event_log,
                                                  const Context& ctx) const;
  /// Throws ErrorCode::bad_usage unless the model retrains.
  virtual const DetectorModel& retrainable(const std::string& asset) const;

  /// Packs the rows that an answered event keeps. They are empty if the asset keeps no rows.
  virtual std::string rows_of(const Asset& /*asset*/, const StoredEvent& /*event*/) const { return ""; }
  /// Learns the event's answer in place of any earlier one. `same_fit` says whether the model has the fit that raised
  /// the event. Returns false if what the lesson needs is no longer kept.
  virtual bool teach(const Asset& /*asset*/, const StoredEvent& /*event*/, bool /*same_fit*/) { return false; }
  /// Says whether the event's answer is only noted for now, and learnt by the next retraining.
  virtual bool awaits_retraining(const StoredEvent& /*event*/) const { return false; }
  /// Warns where an answer that was taught will not have the effect that the operator expects.
  virtual void check_lesson(const Asset& /*asset*/, const StoredEvent& /*event*/) const {}
  /// Learns the lessons that the asset's model `before` had.
  virtual CarriedOver carry_over(const Asset& /*asset*/, const Model& /*before*/) { return {}; }
  /// Makes its lessons those of the cases and offsets as they are now stored, and forgets what was taken back. Offsets
  /// from before version `fitted` are a part of its fit.
  virtual void follow_store(const Asset& /*asset*/, std::size_t /*fitted*/) {}
  /// Tries the model on the asset's healthy items and confirmed faults. A `pending` answer counts as if it were stored.
  virtual PromotionTest test(const Asset& /*asset*/, const StoredEvent* /*pending*/) const { return {}; }
  /// Gives the id of a fault's case that may still be going on, and that this model does not raise on the kept rows.
  virtual std::string missed_case(const Asset& /*asset*/) const { return ""; }
  /// Writes how well each plan tells the asset's confirmed faults from its healthy items, as experience for the judge.
  virtual void record_outcomes(const Asset& /*asset*/, const std::filesystem::path& /*folder*/) const {}

  const Abilities abilities;

 protected:
  ModelPtr model_;
};

std::unique_ptr<LineModel> line_model(ModelPtr model);
/// These three return null for a model that is not theirs.
std::unique_ptr<LineModel> line_detector(const ModelPtr& model);
std::unique_ptr<LineModel> line_images(const ModelPtr& model);
std::unique_ptr<LineModel> line_curves(const ModelPtr& model);

/// The asset's version that was made from these bytes. If it has none, they become one with the asset's lessons, which
/// is promoted if it passes the promotion test.
Version adopt(const StateStore& state_store, const std::string& asset, std::string_view bytes,
              const std::string& origin, const NeuralOptions& options, const Context& ctx);

}  // namespace andon::line
