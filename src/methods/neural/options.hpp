#pragma once

#include <optional>
#include <string>

namespace andon {

/// Where pretrained weights come from, and where networks run.
struct NeuralOptions {
  std::optional<std::string> weights;  // a folder; nothing is then downloaded
  bool offline = false;
  std::string device = "cpu";  // or "cuda", "cuda:1"
  /// Whether a processor multiplies with numeric/kernels. Without, it takes the path that a GPU does.
  bool own_kernels = true;
  /// Whether those kernels give a transformer products in 16-bit integers. A plan decides this, and no user.
  bool integer_products = false;
};

}  // namespace andon
