// `andon inspect`: a verdict and a reason for each image of a batch. See docs/inspect.md.
#pragma once

#include "engine/metrics.hpp"
#include "tasks/images/sign_off.hpp"
#include "tasks/inspect/decision.hpp"
#include "tasks/inspect/prepare.hpp"
#include "tasks/inspect/request.hpp"

namespace andon::inspection {

/// So many of the worst images keep small copies of their tools' pictures.
inline constexpr std::size_t kMostShown = 300;

struct Record {
  Decision decision;
  PhotoFormat format;
  std::optional<Detection> detection;
  std::vector<Step> steps;  // a view is here a small copy, or empty
};

struct Result {
  ImageSet set;
  std::vector<Record> records;  // file for file with the set
  std::vector<Source> sources;
  std::optional<ImageModel> detectors;
  bool passes_by_limits = false;  // no part passes unless the detectors' limits let it
  bool unaided = false;           // by good images and by a vision model
  bool failed_trial = false;      // the vision model did, and so judged no image
  std::optional<Exposure> exposure;
  Sides candidates;
  Knowledge knowledge;
  Json models;  // by job; null without any
  Usage usage;
  std::optional<Metrics> metrics;
  std::optional<double> verdict_auroc;  // of the hard labels, as the paper has it
  std::vector<std::string> warnings;
  std::vector<std::pair<std::string, double>> seconds;

  std::size_t count(Outcome outcome) const;
  PartTally tally() const;
  /// Gives the detectors if what they know of escapes holds for the verdicts, and else null.
  const ImageModel* sole_judge() const;
  /// Orders anomalous images first, then those for review, then the normal ones, each by falling score.
  bool is_worse(std::size_t a, std::size_t b) const;
};

/// One image's failure is in its record. Throws Error for what would fail them all.
Result inspect(const Request& request, const Context& ctx);

}  // namespace andon::inspection
