#include "tasks/inspect/examples.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "tasks/inspect/templates.hpp"

namespace andon::inspection {
namespace {

constexpr std::size_t kRetrieved = 2;

}  // namespace

std::string description_of(const ImageFile& file) {
  const std::filesystem::path id = file.id;
  std::string words = id.parent_path();
  std::ranges::replace_if(words, [](char c) { return c == '_' || c == '-' || c == '/'; }, ' ');
  return trim(words).empty() ? "an earlier image" : shortened(trim(words));
}

std::vector<const Example*> retrieve(std::span<const Example> examples, const std::string& sha256,
                                     std::span<const float> look, std::span<const float> meaning) {
  std::vector<const Example*> found;
  for (const Example& example : examples) {
    if (example.sha256 != sha256) found.push_back(&example);
  }
  const auto relevance = [&](const Example* example) {
    return std::pair(cosine(meaning, example->meaning), cosine(look, example->look));
  };
  const auto best = found.begin() + static_cast<std::ptrdiff_t>(std::min(found.size(), kRetrieved));
  std::ranges::partial_sort(found, best, std::greater{}, relevance);
  return {found.begin(), best};
}

}  // namespace andon::inspection
