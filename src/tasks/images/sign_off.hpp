// What a batch's verdicts are worth, in words, in JSON and in the report. `run`, `score` and `inspect` share it.
#pragma once

#include "report/page.hpp"
#include "services/service.hpp"
#include "tasks/images/image_model.hpp"

namespace andon {

/// Counts a batch's verdicts, by the labels that its folders give.
class PartTally {
 public:
  void add(PartVerdict verdict, std::int8_t label);

  std::size_t count(PartVerdict verdict) const;
  std::size_t escapes() const { return bad_[0]; }
  /// Gives words such as "Of 16 images: 6 anomalous, 9 normal, and 1 for a person to review."
  std::string counts_in_words() const;
  /// Tells of the escapes and false rejects, as far as labels or the model's known bad parts show them. The model may
  /// be null.
  std::string risks_in_words(const ImageModel* model) const;
  /// `unread` counts the files that have no verdict.
  report::Signal signal(std::size_t unread, const ImageModel* model) const;
  report::Html tiles() const;
  /// Gives the keys that a verdict in run.json gains.
  Json json() const;

 private:
  using Counts = std::array<std::size_t, kPartVerdictNames.size()>;  // by verdict

  std::string labels_in_words() const;

  Counts good_{};
  Counts bad_{};
  Counts unlabelled_{};
};

/// Gives the limits, the rates that they should give, and the smallest defect. It is null for a model of the first
/// release.
Json limits_json(const ImageModel& model);

namespace report {

/// Shows the scores of the good, the known bad and the `scored` parts against the limits, and what moving one would
/// cost.
Html limits_section(const ImageModel& model, std::span<const float> scored);

const char* tone_of(PartVerdict verdict);

}  // namespace report
}  // namespace andon
