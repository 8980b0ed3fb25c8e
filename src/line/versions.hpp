// An asset's models. None is ever changed or removed, and one is in use.
#pragma once

#include "engine/learnt_feedback.hpp"
#include "engine/model.hpp"
#include "line/state_store.hpp"
#include "methods/neural/options.hpp"

namespace andon::line {

struct Version {
  std::size_t number = 0;  // from 1
  std::string sha256;
  std::string fit;  // the SHA-256 of its model as it came, and so the same for versions that differ only in lessons
  std::string created;
  std::string origin;  // in words
  bool promoted = false;
  std::string reason;  // for that
};

/// Throws ErrorCode::bad_model.
ModelPtr load_version(const StateStore& state_store, const Version& version, const NeuralOptions& options,
                      const Context& ctx);

/// Reads them without loading the model.
LearntFeedback lessons_in(const StateStore& state_store, const Version& version);

std::vector<std::string> asset_names(const StateStore& state_store);
bool has_asset(const StateStore& state_store, const std::string& asset);

/// These two throw NotFound. Number 0 is the version in use.
std::vector<Version> versions_of(const StateStore& state_store, const std::string& asset);
Version version_of(const StateStore& state_store, const std::string& asset, std::size_t number = 0);
/// Gives the version with which that fit came.
std::optional<Version> first_with_fit(const StateStore& state_store, const std::string& asset, const std::string& fit);

/// Call this inside a transaction, with the asset's claim_versions.
void put_in_use(const StateStore& state_store, const std::string& asset, std::size_t number);
/// Sets its number, hash and date, and an empty `fit`. The caller holds the asset's claim_versions.
Version add_version(const StateStore& state_store, const std::string& asset, std::string_view bytes, Version version);

Json version_json(const Version& version);
/// Describes the asset's model with all its versions.
Json model_json(const StateStore& state_store, const std::string& asset);

}  // namespace andon::line
