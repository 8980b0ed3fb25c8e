#include "core/hash.hpp"
#include "fuzzing.hpp"
#include "services/safetensors.hpp"

using namespace andon;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  return fuzzing::feed(data, size, [](std::string_view file) {
    for (const auto& [name, tensor] : parse_safetensors(file, "weights")) sha256(std::string(tensor.bytes));
  });
}
