// A file that grows, a folder of daily files, or a camera's folder. Each watch reads its own.
#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "core/text.hpp"
#include "plant/source.hpp"

namespace andon::plant {
namespace {

class FilesSource final : public Source {
 public:
  explicit FilesSource(const ConfigSection& section)
      : folder_(section.path("folder")), read_{.encoding = section.text("encoding", "utf-8")} {
    const auto chosen = [&](const char* key, const std::vector<std::string>& choices) {
      return section.has(key) ? choices[section.choice(key, choices)] : "";
    };
    read_.date_order = chosen("date_order", {"dmy", "mdy", "ymd"});
    read_.decimal = chosen("decimal", {"point", "comma"});
  }

  void read_asset(const ConfigSection& section, AssetConfig& asset) const override {
    const std::string path = section.required_text("path", "Name the asset's file or folder");
    asset.place = folder_.empty() ? section.path("path") : (folder_ / path).string();
    asset.read = read_;
  }

  std::string check(const Assets& assets, const Context& /*ctx*/) const override {
    for (const AssetPtr& asset : assets) {
      if (::access(asset->place.c_str(), R_OK) != 0)
        throw Error(ErrorCode::bad_data, fmt::format("{} of '{}' cannot be read", asset->place, asset->name),
                    "Check the path");
    }
    return counted(assets.size(), "path") + " can be read";
  }

  std::unique_ptr<Collector> collector(Inbox& /*inbox*/, const Context& /*ctx*/) const override { return nullptr; }

 private:
  std::filesystem::path folder_;
  ReadOptions read_;
};

}  // namespace

SourceType files_source() {
  return {.name = "files",
          .keys = {"folder", "encoding", "date_order", "decimal"},
          .asset_keys = {"path"},
          .make = make_source<FilesSource>,
          .is_files = true};
}

}  // namespace andon::plant
