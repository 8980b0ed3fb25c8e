#pragma once

#include "baseline/baseline.hpp"

namespace andon {

struct BaselineOptions {
  double rows_a_year = 0;
  double false_cases = kUsualFalseCases;
  double longest_pause = 0;
  bool is_vouched_for = true;  // the user said that the rows are healthy
  /// What sister machines have taught. It is used, with this machine's own offsets, if it validates better.
  const ExpectedValues* shared = nullptr;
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
std::optional<ExpectedValues> fit_shared_values(std::span<const MachineHistory> histories, const Roles& roles,
                                                const BaselineOptions& options, const Context& ctx);

}  // namespace andon
