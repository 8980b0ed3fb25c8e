#include "data/image_set.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <set>

#include "core/error.hpp"
#include "core/text.hpp"
#include "data/cells/words.hpp"
#include "data/limits.hpp"
#include "data/own_output.hpp"

namespace andon {
namespace {

namespace fs = std::filesystem;

// Formats that cannot be decoded are listed too, so that such a part is reported and does not pass unseen.
constexpr std::array<std::string_view, 22> kExtensions{
    ".png",  ".jpg",  ".jpeg", ".jpe", ".jfif", ".tif", ".tiff", ".bmp", ".dib", ".gif", ".webp",
    ".heic", ".heif", ".avif", ".jp2", ".pgm",  ".ppm", ".dng",  ".raw", ".cr2", ".nef", ".dcm"};
constexpr std::string_view kMasks = "ground_truth";

bool named_like_image(const fs::path& file) {
  return std::ranges::count(kExtensions, fold(file.extension().string())) > 0;
}

bool named_like_recording(const fs::path& file) {
  return data::listed(fold(file.extension().string()), ".wav .wave .flac .w64 .rf64 .aif .aiff");
}

struct FileType {
  bool (*has_name)(const fs::path& file);
  std::string_view noun;
  std::string_view with_article;
  std::string_view formats;
};
constexpr FileType kImages{named_like_image, "image", "an image", "PNG, JPEG, TIFF or BMP images"};
constexpr FileType kRecordings{named_like_recording, "recording", "a recording", "WAV or FLAC recordings"};
constexpr FileType kSampleTables{named_like_table, "table", "a table", "tables of samples"};

bool is_good(std::string_view folder) {
  const std::string name = fold(folder);
  return name == "good" || name == "ok" || name == "normal";
}

bool is_litter(const fs::path& path) {
  const std::string name = fold(path.filename().string());
  std::error_code ignored;
  return name.starts_with('.') || name.starts_with("~$") || name == "thumbs.db" || name == "desktop.ini" ||
         name == "__macosx" || fs::exists(path / kHeatMapMark, ignored);
}

std::optional<fs::path> subfolder(const fs::path& folder, const std::function<bool(std::string_view)>& wanted) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.is_directory(ignored) && wanted(entry.path().filename().string())) return entry.path();
  }
  return {};
}

std::optional<fs::path> subfolder(const fs::path& folder, std::string_view name) {
  return subfolder(folder, [&](std::string_view found) { return fold(found) == name; });
}

struct Listing {
  const FileType& type;
  std::vector<ImageFile> images;
  std::vector<std::string> others;
  std::vector<fs::path> open_folders;  // a link back to one of them is not followed

  void add(const fs::path& folder, const std::string& prefix) {
    if (std::ranges::any_of(open_folders, [&](const fs::path& open) { return fs::equivalent(open, folder); })) return;
    open_folders.push_back(folder);
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      const std::string name = entry.path().filename();
      std::error_code ignored;
      if (is_litter(entry.path())) continue;
      if (entry.is_directory(ignored)) {
        if (fold(name) != kMasks && (&type != &kSampleTables || !holds_own_results(entry.path())))
          add(entry.path(), prefix + name + '/');
      } else if (type.has_name(entry.path())) {
        images.push_back({entry.path(), prefix + name});
      } else {
        others.push_back(prefix + name);
      }
      if (images.size() + others.size() > data::kMaxImages) {
        throw Error(ErrorCode::bad_data,
                    fmt::format("{} holds over {}", open_folders[0].string(), counted(data::kMaxImages, "file")),
                    "Give one of its subfolders");
      }
    }
    open_folders.pop_back();
  }

  /// Tables and files that are named after an image hold labels or readings beside it, and are no parts.
  std::vector<std::string> unread_files() const {
    std::set<fs::path> stems;
    for (std::size_t i = 0; i < images.size() && !others.empty(); ++i)
      stems.insert(fs::path(images[i].id).replace_extension());
    std::vector<std::string> unread;
    std::ranges::copy_if(others, std::back_inserter(unread), [&](const fs::path& other) {
      const fs::path bare = fs::path(other).replace_extension();  // of 7.xmp, or of 7.png.xmp
      return may_hold_readings(other) && !named_like_table(other) && fold(other.extension().string()) != ".xml" &&
             !stems.contains(bare) && !type.has_name(bare);
    });
    return unread;
  }
};

/// The masks of `crack/007.png` are `crack/007.*`, `crack/007_mask.*` or, as in MVTec LOCO, all in `crack/007/`.
void attach_masks(std::vector<ImageFile>& files, const fs::path& folder) {
  constexpr std::string_view kSuffix = "_mask";
  Listing masks{kImages};
  masks.add(folder, "");
  std::map<std::string, std::vector<fs::path>> by_stem;
  for (const ImageFile& mask : masks.images) {
    std::string stem = fs::path(mask.id).replace_extension();
    if (stem.ends_with(kSuffix)) stem.resize(stem.size() - kSuffix.size());
    by_stem[stem].push_back(mask.path);
    by_stem[fs::path(mask.id).parent_path()].push_back(mask.path);
  }
  for (ImageFile& file : files) {
    const auto found = by_stem.find(fs::path(file.id).replace_extension());
    if (file.label == 1 && found != by_stem.end()) file.masks = found->second;
  }
}

void label(std::vector<ImageFile>& files, const fs::path& folder) {
  if (!subfolder(folder, is_good)) return;
  for (ImageFile& file : files) {
    const std::size_t slash = file.id.find('/');
    if (slash != std::string::npos) file.label = is_good(file.id.substr(0, slash)) ? 0 : 1;
  }
  std::optional<fs::path> masks = subfolder(folder, kMasks);
  if (!masks && fold(fs::canonical(folder).filename().string()) == "test") masks = subfolder(folder / "..", kMasks);
  if (masks) attach_masks(files, *masks);
}

ImageSet list_files(const std::string& path, const FileType& type, const Context& ctx) try {
  if (!fs::exists(path)) throw Error(ErrorCode::bad_data, "There is no folder or file " + path, "Check the path");
  if (!fs::is_directory(path)) return {path, {{path, fs::path(path).filename()}}};

  Listing listing{type};
  listing.add(path, "");
  std::ranges::sort(listing.images, {}, &ImageFile::id);
  std::ranges::sort(listing.others);
  if (listing.images.empty()) {
    throw Error(ErrorCode::bad_data,
                fmt::format("{} is a folder without {}s{}", path, type.noun,
                            listing.others.empty() ? "" : ": it holds " + quoted_list(listing.others, 3)),
                fmt::format("Give a folder of {}, or name one data file", type.formats));
  }
  if (!listing.others.empty()) {
    ctx.warn(fmt::format("{}: passed over {} not named like {}: {}.", path, counted(listing.others.size(), "file"),
                         type.with_article, quoted_list(listing.others, 5)));
  }
  label(listing.images, path);
  std::vector<std::string> unread = listing.unread_files();
  return {path, std::move(listing.images), std::move(unread)};
} catch (const fs::filesystem_error& error) {
  throw Error(ErrorCode::bad_data, fmt::format("Cannot read {}: {}", error.path1().string(), error.code().message()),
              "Check the folder and its permissions");
}

}  // namespace

bool holds_images(const std::string& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored) || named_like_image(path);
}

bool named_like_table(const fs::path& file) {
  return data::listed(fold(file.extension().string()),
                      ".csv .tsv .tab .dat .txt .log .jsonl .ndjson .json .xlsx .xls .gz .parquet");
}

bool may_hold_readings(const fs::path& file) {
  const std::string extension = fold(file.extension().string());
  const bool is_note = data::listed(extension,
                                    ".md .rst .pdf .doc .docx .odt .rtf .ppt .pptx .html .htm .svg .ini .cfg "
                                    ".toml .yaml .yml .py .ipynb .r .m .sh .bat .andon .crc .md5 .sha256") ||
                       data::has_word(file.stem().string(), "readme license licence success");
  return !is_note && !named_like_image(file) && !is_litter(file);
}

std::vector<std::string> table_files(const std::string& folder) {
  std::vector<std::string> files;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (named_like_table(entry.path()) && !is_litter(entry.path()) && !entry.is_directory(ignored))
      files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

bool holds_tables(const std::string& path) {
  const std::vector<std::string> tables = table_files(path);
  // Cameras leave notes and a file of labels or readings beside each image.
  const auto is_no_note = [](const fs::path& file) {
    return !data::listed(fold(file.extension().string()), ".txt .log .json");
  };
  const auto weighty = std::ranges::count_if(tables, is_no_note);
  std::ptrdiff_t images = 0;
  std::error_code error;
  fs::recursive_directory_iterator entry(path, fs::directory_options::skip_permission_denied, error);
  for (; !error && !tables.empty() && entry != fs::end(entry); entry.increment(error)) {
    if (named_like_image(entry->path()) && 2 * ++images >= weighty) return false;
  }
  return !tables.empty();
}

ImageSet list_images(const std::string& path, const Context& ctx) {
  if (std::error_code ignored; fs::exists(path, ignored) && !holds_images(path)) {
    throw Error(ErrorCode::bad_data, path + " is neither a folder nor an image",
                fmt::format("Give {}", kImages.formats));
  }
  return list_files(path, kImages, ctx);
}

bool is_named_good(const ImageSet& set) {
  const auto count = [&](int label) { return std::ranges::count(set.files, label, &ImageFile::label); };
  std::error_code ignored;
  return count(0) == std::ssize(set.files) ||
         (count(1) == 0 && is_good(fs::canonical(set.name, ignored).filename().string()));
}

bool holds_recordings(const std::string& path) {
  constexpr std::size_t kEnough = 2000;  // files to go by
  std::error_code error;
  if (!fs::is_directory(path, error)) return named_like_recording(path);
  std::size_t recordings = 0;
  std::size_t tables = 0;
  std::size_t images = 0;
  fs::recursive_directory_iterator entry(path, fs::directory_options::skip_permission_denied, error);
  for (; !error && entry != fs::end(entry) && recordings + tables + images < kEnough; entry.increment(error)) {
    recordings += named_like_recording(entry->path()) ? 1 : 0;
    tables += named_like_table(entry->path()) ? 1 : 0;
    images += named_like_image(entry->path()) ? 1 : 0;
  }
  // A logger may leave a table of readings beside each recording, and an index.
  return recordings > images && 2 * recordings >= tables;
}

ImageSet list_recordings(const std::string& path, bool are_tables, const Context& ctx) {
  ImageSet set = list_files(path, are_tables ? kSampleTables : kRecordings, ctx);
  std::ranges::stable_sort(set.files, [](const ImageFile& one, const ImageFile& other) {
    return ::strverscmp(one.id.c_str(), other.id.c_str()) < 0;
  });
  return set;
}

std::vector<std::string> recording_folders(const std::string& path, bool are_tables) try {
  if (!fs::is_directory(path) || subfolder(path, is_good) || !(are_tables || holds_recordings(path))) return {};
  Listing listing{are_tables ? kSampleTables : kRecordings};
  listing.add(path, "");
  std::set<std::string> folders;
  for (const ImageFile& file : listing.images) {
    if (file.id.find('/') == std::string::npos) return {};
    folders.insert(fs::path(path) / file.id.substr(0, file.id.find('/')));
  }
  return folders.size() < 2 ? std::vector<std::string>() : std::vector(folders.begin(), folders.end());
} catch (const fs::filesystem_error&) {
  return {};  // listing its recordings will say why
}

std::optional<MvtecFolders> mvtec_layout(const std::string& path) {
  const std::optional<fs::path> train = subfolder(path, "train");
  if (!train || (!subfolder(*train, is_good) && !subfolder(path, "test"))) return {};
  return MvtecFolders{*train, subfolder(path, "test")};
}

}  // namespace andon
