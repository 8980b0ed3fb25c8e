#pragma once

#include "baseline/baseline.hpp"

namespace andon {

/// What sister machines have taught.
struct SisterFit {
  ExpectedValues values;
  StopLimits stops;  // of the one that stopped most often
};

struct BaselineOptions {
  double rows_a_year = 0;
  double false_cases = kUsualFalseCases;
  double longest_pause = 0;
  bool is_vouched_for = true;  // the user said that the rows are healthy
  /// Their expected values are used, with this machine's own offsets, if they validate clearly better.
  const SisterFit* sisters = nullptr;
};

struct FittedBaseline {
  std::shared_ptr<const Baseline> baseline;
  /// As Expectations::residuals, but held out, for each row of the history's sample. It is empty unless the baseline
  /// explains anything.
  Matrix residuals;
};

FittedBaseline fit_baseline(const MachineHistory& history, const Roles& roles, const BaselineOptions& options,
                            const Context& ctx);

/// Fits one set of expected values on machines whose tables have one schema, with an offset for each.
std::optional<SisterFit> fit_sisters(std::span<const MachineHistory> histories, const Roles& roles,
                                     const BaselineOptions& options, const Context& ctx);

}  // namespace andon
