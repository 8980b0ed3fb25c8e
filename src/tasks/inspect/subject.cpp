#include "tasks/inspect/subject.hpp"

#include <algorithm>

#include "tasks/inspect/visual_tools.hpp"

namespace andon::inspection {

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
