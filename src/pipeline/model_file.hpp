// model.andon: a line "andon-model FORMAT SHA256", then an archive (core/archive.hpp) with that checksum.
#pragma once

#include <string>
#include <string_view>

#include "pipeline/model.hpp"

namespace andon {

inline constexpr int kModelFormat = 1;

std::string serialise(const Model& model);

/// Throws ErrorCode::bad_model, calling the file `name`.
Model parse_model(std::string_view bytes, const std::string& name);

Model load_model(const std::string& path);

}  // namespace andon
