// The safetensors format: a length, a JSON header, and the tensors' bytes.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace andon {

struct StoredTensor {
  std::string type;  // as the format names it: "F32"
  std::vector<std::int64_t> shape;
  std::string_view bytes;  // inside the file's, and perhaps not aligned
};

/// Throws ErrorCode::bad_model, calling the file `name`.
std::map<std::string, StoredTensor> parse_safetensors(std::string_view file, const std::string& name);

}  // namespace andon
