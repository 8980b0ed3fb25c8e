// The baseline of a series, as a run, a retraining and a fleet learn it.
#pragma once

#include "agents/request.hpp"
#include "baseline/fit.hpp"

namespace andon {

/// What a fleet's sister machines have taught together.
struct SharedBaseline {
  Schema schema;
  Roles roles;
  SisterFit fit;

  /// Whether another machine's columns are these, so that the baseline can judge it.
  bool suits(const Schema& other) const;
};

/// The roles that the request names, and those that the Inspector infers.
Roles roles_for(const RunRequest& request, const Table& table, std::span<const std::size_t> healthy,
                const std::map<std::string, std::string>& meanings, const Context& ctx);

/// Gives the roles as the options of a run would name them.
Json roles_json(const Roles& roles, const Schema& schema);

/// Those of the healthy rows in which the machine runs. Throws ErrorCode::bad_usage if they are too few.
std::vector<std::size_t> running_rows(const Table& table, std::span<const std::size_t> healthy, const Roles& roles);

/// `sample` has the running rows that the plans are fitted on. The times of `options` are filled in here.
FittedBaseline learn_baseline(const Table& table, std::span<const std::size_t> healthy,
                              std::span<const std::size_t> sample, const Roles& roles, BaselineOptions options,
                              const Context& ctx);

/// Those of `rows` that are left once the stretches are set aside in which a residual leaves its usual level.
std::vector<std::size_t> without_residual_faults(const Table& table, std::span<const std::size_t> rows,
                                                 const FittedBaseline& baseline, const Context& ctx);

/// Gives a sentence for the verdict if a sensor drifted from its expected value within the rows that were learnt from.
std::optional<std::string> doubt_of_drift(const Schema& schema, const FittedBaseline& baseline);

/// Each request is of one machine. Returns null unless they are series with context, and some rows are named healthy.
std::shared_ptr<const SharedBaseline> learn_shared_baseline(std::span<const RunRequest> sisters, const Context& ctx);

}  // namespace andon
