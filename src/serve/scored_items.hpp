#pragma once

#include "engine/images/image_model.hpp"
#include "engine/images/photo_file.hpp"
#include "engine/model.hpp"

namespace andon::serve {

/// As the columns of scores.csv.
struct ScoredItems {
  std::vector<float> score;
  std::vector<bool> alarm;
  std::vector<std::string> cause;

  /// A series starts afresh.
  ScoredItems(const Model& model, const Table& table, const Context& ctx);
  ScoredItems(const ImageModel& model, std::size_t count, const std::function<PhotoFile(std::size_t)>& read,
              const Context& ctx);
};

}  // namespace andon::serve
