#include "tasks/inspect/subject.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "tasks/inspect/templates.hpp"
#include "tasks/inspect/visual_tools.hpp"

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

Json Kit::brief() const {
  Json json{{"part", settings.part}};
  if (!settings.task.empty()) json["what_counts_as_a_defect"] = settings.task;
  return json;
}

Subject::Subject(const std::filesystem::path& path, const Kit& kit) : file(read_photo(path)) {
  if (!file.photo) throw Error(ErrorCode::bad_data, "The image could no longer be read. " + file.fault, "");
  exposure = kit.exposure_for(*file.photo);
  const PhotoFormat format = file.photo->format();
  image = chat_image(fitted(*file.photo, std::min(std::max(format.width, format.height), kMostViewSide), exposure));
  if (kit.likeness) look = (*kit.likeness)(*file.photo, exposure);
}

}  // namespace andon::inspection
