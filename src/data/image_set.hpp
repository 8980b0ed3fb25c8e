// Folders of images or recordings, as lists of files. Nothing is decoded here.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/context.hpp"
#include "data/table.hpp"

namespace andon {

/// Marks a folder of Andon's own pictures, such as heat maps, which are never read as images.
inline constexpr std::string_view kHeatMapMark = ".andon-heatmaps";

/// Takes a PNG file and its path inside the folder of heat maps, from any thread.
using HeatMapSink = std::function<void(const std::string& name, std::string_view png)>;

struct ImageFile {
  std::filesystem::path path;
  std::string id;  // its path inside the folder
  /// These two are for metrics only.
  std::int8_t label = kUnlabelled;
  std::vector<std::filesystem::path> masks;
};

struct ImageSet {
  std::string name;
  std::vector<ImageFile> files;           // by id
  std::vector<std::string> unread_files;  // the ids of those beside them, which may be recordings of parts
};

/// Whether this is a folder, or a file named like an image.
bool holds_images(const std::string& path);

bool named_like_table(const std::filesystem::path& file);

/// Whether a file may hold readings, as far as its name shows. Notes, programs, images and hidden files do not.
bool may_hold_readings(const std::filesystem::path& file);

/// The files directly in a folder that are named like tables, in order.
std::vector<std::string> table_files(const std::string& folder);

/// Whether it is a folder of those, and any images in and below it are few beside them.
bool holds_tables(const std::string& path);

/// One image, or all in and below a folder. If it has a subfolder `good`, the images in subfolders are labelled, and
/// given any masks in `ground_truth`. Throws ErrorCode::bad_data if there is none.
ImageSet list_images(const std::string& path, const Context& ctx);

/// Whether all its files lie in a folder that is called `good` or the like, be that the set's own or its subfolder.
bool is_named_good(const ImageSet& set);

/// Whether it is a file named like a WAV or FLAC recording, or a folder with more of those than of tables or images.
bool holds_recordings(const std::string& path);

/// As list_images, in the order of the numbers in the files' names. With `are_tables`, it lists tables instead.
ImageSet list_recordings(const std::string& path, bool are_tables, const Context& ctx);

/// Gives the subfolders of a folder whose recordings all lie in two or more of those, none of which is `good`.
std::vector<std::string> recording_folders(const std::string& path, bool are_tables);

struct MvtecFolders {
  std::string train;
  std::optional<std::string> test;
};

/// If the folder has a `train/good`.
std::optional<MvtecFolders> mvtec_layout(const std::string& path);

}  // namespace andon
