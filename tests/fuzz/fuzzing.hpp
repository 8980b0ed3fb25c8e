#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "core/error.hpp"

namespace andon::fuzzing {

/// A reader may refuse its input with an Error. Any other exception is a finding.
template <class Read>
int feed(const std::uint8_t* data, std::size_t size, Read read) try {
  read(std::string_view(reinterpret_cast<const char*>(data), size));
  return 0;
} catch (const Error&) {
  return 0;
}

}  // namespace andon::fuzzing
