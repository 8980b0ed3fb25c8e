#pragma once

#include <memory>
#include <vector>

#include "engine/calibration.hpp"
#include "engine/plan.hpp"
#include "methods/stage.hpp"

namespace andon {

/// One fitted plan.
struct Member {
  Plan plan;
  std::vector<std::shared_ptr<const Transform>> transforms;  // preparation, then features
  std::shared_ptr<const Scorer> detector;
  std::shared_ptr<const Smoother> smoother;  // may be null
  Calibration calibration;

  /// In the order of the plan's steps.
  std::vector<const Stage*> stages() const;
  std::vector<State> start() const;
  /// As Method::convolves.
  bool convolves() const;
  /// Calibrated scores, and blame on the columns of `rows`. Only a member that convolves looks at `convolved`.
  Evidence score(MatrixView rows, MatrixView convolved, std::vector<State>& states, const Context& ctx) const;

  void save(Writer out) const;
  static Member load(const Reader& in, Kind kind, std::size_t inputs);
};

/// The score, then the blame: what a Smoother works on.
Matrix joined(const Evidence& evidence);

}  // namespace andon
