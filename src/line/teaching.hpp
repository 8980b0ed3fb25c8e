// Turns an answer into a model's lesson, and carries an asset's lessons over to a new fit.
#pragma once

#include "engine/detector_model.hpp"
#include "line/history.hpp"
#include "line/versions.hpp"

namespace andon::line {

/// Like stretches stay quiet for half as many rows again, and for a few more that chance may add.
constexpr std::size_t most_rows_after(std::size_t lasted) { return lasted + lasted / 2 + 3; }

std::vector<StoredEvent> answered_anomalies(const StateStore& state_store, const std::string& asset,
                                            std::string_view answer);

/// Gives the model the lesson of the event's answer, in place of any earlier one. `same_fit` says whether the model has
/// the fit that raised the event. Returns false if what the lesson needs is no longer kept.
bool teach(const StateStore& state_store, const StoredEvent& event, bool same_fit, const KeptRows& history,
           DetectorModel& model, const Context& ctx);

/// As LineModel::follow_store.
void teach_stored_answers(const StateStore& state_store, const std::string& asset, std::size_t fitted,
                          DetectorModel& model);

struct CarriedOver {
  std::size_t kept = 0;
  std::size_t lost = 0;

  /// Gives sentences to append to a version's reason.
  std::string in_words() const;
};

/// Gives `after` the asset's lessons. Each fit has its own scale, so a dismissal is measured again on its event's rows.
/// `judged` is the history as `after` scores it, for a new fit out of fold.
CarriedOver carry_over(const StateStore& state_store, const std::string& asset, const DetectorModel& before,
                       DetectorModel& after, const KeptRows& history, const ScoredRows& judged, const Context& ctx);

/// If the version in use has dismissals without a length, a new version gives them that of their events. The caller
/// holds the asset's claim_versions.
void limit_old_dismissals(const StateStore& state_store, const std::string& asset, const NeuralOptions& options,
                          const Context& ctx);

}  // namespace andon::line
