#include "serve/datasets.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <ranges>

#include "core/file.hpp"
#include "core/text.hpp"
#include "data/formats/line_reader.hpp"
#include "serve/access_control.hpp"

namespace andon::serve {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostFiles = 20'000;
constexpr std::size_t kMostDepth = 8;
constexpr std::size_t kMostPartBytes = 200;
constexpr const char* kByExceptionMark = "by-exception";
constexpr std::size_t kIdBytes = 16;
constexpr std::array<std::string_view, 5> kFileFields{"data", "test", "edges", "bad", "mask"};

fs::path datasets_in(const line::StateStore& state_store) { return state_store.folder() / "datasets"; }

fs::path safe_name(std::string name, const std::string& field) {
  std::ranges::replace(name, '\\', '/');
  fs::path path;
  std::size_t depth = 0;
  for (const auto& piece : std::views::split(name, '/')) {
    const std::string_view part(piece.begin(), piece.end());
    if (part.empty() || part == "." || part == "..") continue;
    if (++depth > kMostDepth || part.size() > kMostPartBytes || !data::is_utf8(part) ||
        std::ranges::any_of(part, [](unsigned char c) { return c < ' '; }))
      throw HttpError(400, fmt::format("A file's name in '{}' is too long, too deep, or not UTF-8.", field), field);
    path /= part;
  }
  return path.empty() ? "upload" : path;
}

/// Gives the one file, or the deepest folder that holds them all.
std::optional<std::string> content_of(fs::path path) {
  if (!fs::exists(path)) return {};
  while (fs::is_directory(path) && std::distance(fs::directory_iterator(path), {}) == 1)
    path = fs::directory_iterator(path)->path();
  return path;
}

}  // namespace

Upload::Upload(const line::StateStore& state_store, std::string id)
    : id_(std::move(id)), folder_(datasets_in(state_store) / id_) {}

Upload::Upload(const line::StateStore& state_store, const Call& call, std::size_t most_bytes, bool expects_image)
    : Upload(state_store, random_id()) {
  std::ofstream file;
  const auto finish_file = [&] {
    if (file.is_open() && !file.flush())
      throw HttpError(507, "The upload cannot be stored. Check the server's free space.");
    file.close();
  };
  const Call::NextPart next_part = [&](const std::string& field, const std::string& name) {
    if (std::ranges::count(kFileFields, field) == 0)
      throw HttpError(400,
                      fmt::format("The field '{}' is unknown. There are 'data', 'test', 'edges', 'bad' and 'mask'.",
                                  shortened(field)),
                      shortened(field));
    if (++files_ > kMostFiles)
      throw HttpError(413, fmt::format("There are over {}.", counted(kMostFiles, "file")), field);
    finish_file();
    const fs::path path = folder_ / field / safe_name(name, field);
    std::error_code error;
    fs::create_directories(path.parent_path(), error);
    if (fs::exists(path, error))
      throw HttpError(400, fmt::format("'{}' has two files called '{}'.", field, shortened(name)), field);
    file.open(path, std::ios::binary);
    if (!file.is_open())
      throw HttpError(400, fmt::format("'{}' in '{}' cannot be stored.", shortened(name), field), field);
  };
  const std::string type = call.header("Content-Type");
  const bool is_form = type.starts_with("multipart/form-data");
  const char* const bare_name = expects_image || type.starts_with("image/") ? "image.png"
                                : type.starts_with("audio/")                ? "recording.wav"
                                                                            : "upload";
  if (!is_form) next_part("data", bare_name);  // the content decides the format
  call.read(most_bytes, [&](std::string_view piece) { file << piece; }, is_form ? next_part : Call::NextPart());
  finish_file();
  if (!fs::exists(folder_ / "data")) throw HttpError(400, "The field 'data' is missing.", "data");
}

Upload::Upload(const line::StateStore& state_store, const std::string& name, bool is_by_exception,
               const std::function<void(const fs::path&)>& write)
    : Upload(state_store, random_id()) {
  fs::create_directories(folder_ / "data");
  write(folder_ / "data" / name);
  if (is_by_exception) replace_file(folder_ / kByExceptionMark, "");
  files_ = 1;
}

Upload::~Upload() {
  if (std::error_code ignored; !folder_.empty()) fs::remove_all(folder_, ignored);
}

RunRequest with_dataset(RunRequest request, const line::StateStore& state_store, const std::string& id) {
  const fs::path folder = datasets_in(state_store) / id;
  if (id.size() != kIdBytes || id.find_first_not_of("0123456789abcdef") != std::string::npos ||
      !fs::exists(folder / "data"))
    throw HttpError(404, fmt::format("There is no dataset '{}'. Uploads are kept for a day.", shortened(id)),
                    "dataset");
  request.data = *content_of(folder / "data");
  request.shown = [own = state_store.folder()](std::string text) { return without_folders(std::move(text), own); };
  request.read.is_by_exception = fs::exists(folder / kByExceptionMark);
  request.test = content_of(folder / "test");
  request.read.edges = content_of(folder / "edges");
  request.pictures.bad = content_of(folder / "bad");
  request.pictures.mask = content_of(folder / "mask");
  const auto is_item = [&](const fs::directory_entry& entry) {
    return entry.is_regular_file() &&
           (holds_images(entry.path()) || holds_recordings(entry.path()) || request.vibration.sample_rate);
  };
  if (fs::is_directory(request.data) && std::ranges::none_of(fs::recursive_directory_iterator(request.data), is_item))
    throw HttpError(400, "'data' holds several files, and none is an image or a recording. Give one table, or those.",
                    "data");
  return request;
}

std::string without_folders(std::string text, const std::filesystem::path& state_store) {
  const std::string prefix = (state_store / "datasets/").string();
  for (std::size_t at = 0; (at = text.find(prefix, at)) != std::string::npos;) {
    text.erase(at, prefix.size() + kIdBytes + 1);
    for (const std::string_view field : kFileFields) {
      if (!std::string_view(text).substr(at).starts_with(fmt::format("{}/", field))) continue;
      text.erase(at, field.size() + 1);
      break;
    }
  }
  return text;
}

void remove_old_datasets(const line::StateStore& state_store) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(datasets_in(state_store), ignored)) {
    if (fs::file_time_type::clock::now() - entry.last_write_time(ignored) < std::chrono::days(1)) continue;
    if (state_store.db()
            .run("SELECT 1 FROM runs WHERE dataset = ? AND status IN ('queued', 'running')",
                 {entry.path().filename().string()})
            .empty())
      fs::remove_all(entry.path(), ignored);
  }
}

}  // namespace andon::serve
