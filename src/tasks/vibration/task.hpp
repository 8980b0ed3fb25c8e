// Judges rotating machines by recordings of their vibration. See docs/vibration.md.
#pragma once

#include "tasks/fitted_model.hpp"
#include "tasks/task.hpp"
#include "tasks/vibration/session.hpp"

namespace andon {

class VibrationTaskModel final : public FittedModel<VibrationModel, VibrationTaskModel> {
 public:
  using FittedModel::FittedModel;

  Kind kind() const override { return Kind::waveform; }
  const Schema& inputs() const override { return fitted().channels; }
  ImageSet files_in(const std::string& path, const Context& ctx) const override {
    return list_recordings(path, fitted().table_rate.has_value(), ctx);
  }
  Output outputs() const override { return ItemFindings::outputs(kind()); }
  Json settings() const override;
  std::unique_ptr<Session> start() const override { return std::make_unique<VibrationSession>(fitted()); }

 private:
  void score_source(const std::string& path, const ReadOptions& options, OutputSink& sink, ScoreResult& result,
                    const Context& ctx) const override;
};

RunResult run_vibration(const RunRequest& request, const Context& ctx);

}  // namespace andon
