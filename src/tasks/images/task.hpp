// Learns from images of good parts, and finds defects in others. See docs/images.md.
#pragma once

#include "report/markup.hpp"
#include "tasks/fitted_model.hpp"
#include "tasks/images/image_model.hpp"
#include "tasks/images/inspect_folder.hpp"
#include "tasks/task.hpp"

namespace andon {

class ImageTaskModel final : public FittedModel<ImageModel, ImageTaskModel> {
 public:
  using FittedModel::FittedModel;

  Kind kind() const override { return Kind::image; }
  const Schema& inputs() const override;
  Output outputs() const override;
  Json settings() const override;
  std::unique_ptr<Session> start() const override;

 private:
  void score_source(const std::string& path, const ReadOptions& options, OutputSink& sink, ScoreResult& result,
                    const Context& ctx) const override;
};

struct ImageResult {
  ImageModel model;
  FolderFindings scored;
  /// For each of `scored.worst`, the good image that looks most like it.
  std::vector<std::optional<ImageFile>> nearest;
};

RunResult run_images(const RunRequest& request, const Context& ctx);
std::unique_ptr<PlanTrial> image_plan_trial(const RunRequest& request, const Context& ctx);
std::shared_ptr<const TaskResult> task_result(ImageResult images);

/// Gives the settings of a model of images, with its weights. The model may be null.
Json detectors_json(const ImageModel* model, double false_alarm_rate);
OutputTable score_table(const FolderFindings& found);
void write_defects(const std::string& id, std::span<const Defect> defects, OutputSink& sink);

namespace report {

/// Shows the worst images, each beside its heat map and the nearest good image.
Html gallery_section(const ImageResult& images);

}  // namespace report
}  // namespace andon
