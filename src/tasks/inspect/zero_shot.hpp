// Inspection with no good images and no vision model. SigLIP matches each picture to the templates, and the detectors
// compare it with the rest of its batch. Neither shows that a part is good, since a whole batch may be bad.
#pragma once

#include <map>

#include "tasks/inspect/decision.hpp"

namespace andon::inspection {

/// Once it is made, threads may share it.
class ZeroShot {
 public:
  /// Reads the whole batch. Throws ErrorCode::unavailable if it can neither match the pictures nor compare them.
  ZeroShot(const Request& request, const ImageSet& batch, const ImageSet& examples, const Context& ctx);

  /// Gives the models' names by their job.
  Json models() const;
  const Sides& candidates() const { return templates_.candidates; }
  /// It is null if the pictures are not compared.
  const ImageModel* detectors() const { return fit_ ? &fit_->model : nullptr; }

  /// Says whether the batch had these bytes when it was read. The next two take only such a file.
  bool has_seen(const PhotoFile& file) const { return pictures_.contains(file.sha256); }
  /// Compares it with the others by a fit that has not seen it. It needs the detectors.
  Inspection compare(const PhotoFile& file, const Context& ctx) const;
  /// The outcome is never normal. `detection` is null without the detectors.
  Decision decide(const PhotoFile& file, const Detection* detection) const;

 private:
  struct Seen {
    std::filesystem::path path;
    float log_odds = 0;                   // of a defect, by the templates
    std::string matches;                  // what it matches, in sentences
    std::optional<std::size_t> held_out;  // its place among the scores of `fit_`, if it was learnt from
  };

  void load_templates(const ImageSet& examples, const Context& ctx);
  Seen matched(const PhotoFile& file) const;
  void read(const ImageSet& batch, const Context& ctx);
  void fit(const std::string& name, const Context& ctx);

  const Request& request_;
  std::unique_ptr<const TextImageEncoder> siglip_;  // null without the templates
  Templates templates_;
  std::vector<Example> examples_;
  std::map<std::string, Seen> pictures_;  // by SHA-256, so copies count once and no name or folder shapes a score
  std::optional<ImageFit> fit_;
  Calibration among_batch_;  // of the log odds
};

}  // namespace andon::inspection
