// model.andon: a line "andon-model FORMAT SHA256", then an archive (core/archive.hpp) with that checksum.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "engine/detector_model.hpp"

namespace andon {

inline constexpr int kModelFormat = 2;

/// Begun with what every sort of model has, and with what those of rows have too.
Writer model_archive(Kind kind);
Writer model_archive(Kind kind, const Schema& schema, const Encoder& encoder);

/// The bytes of a model file that holds this archive.
std::string sealed(const Writer& out);

/// Checks a model file's bytes and hands its archive to `read`. Throws ErrorCode::bad_model, calling the file `name`.
void unseal(std::string_view bytes, const std::string& name, const std::function<void(const Reader&)>& read);

std::string read_model_file(const std::string& path);
Kind saved_kind(const Reader& in);
DetectorModel detector_model_in(const Reader& in);

std::string serialise(const DetectorModel& model);

}  // namespace andon
