#include "data/image_set.hpp"

#include "support/support.hpp"

namespace andon::testing {
namespace {

class ImageFolders : public ::testing::Test {
 protected:
  void make(std::initializer_list<std::string> names) const {
    for (const std::string& name : names) {
      std::filesystem::create_directories(std::filesystem::path(folder.path(name)).parent_path());
      folder.write(name, "");
    }
  }

  /// "id:label:masks"
  std::vector<std::string> listed(const std::string& name) {
    std::vector<std::string> lines;
    for (const ImageFile& file : list_images(folder.path(name), collecting(warnings)).files) {
      lines.push_back(file.id + (file.label == kUnlabelled
                                     ? ""
                                     : ':' + std::to_string(file.label) + ':' + std::to_string(file.masks.size())));
    }
    return lines;
  }

  TempFolder folder;
  std::vector<std::string> warnings;
};

TEST_F(ImageFolders, ListEveryImageOnceAndNoLitter) {
  make({"day/b.JPG", "day/a.png", "day/late/c.Tif", "day/phone.heic", "day/notes.txt", "day/Thumbs.db", "day/._a.png",
        "day/out/heatmaps/a.png.png", "day/out/heatmaps/.andon-heatmaps"});
  std::filesystem::create_directory_symlink(folder.path("day"), folder.path("day/late/again"));
  EXPECT_THAT(listed("day/"), ElementsAre("a.png", "b.JPG", "late/c.Tif", "phone.heic"));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("1 file not named like an image: 'notes.txt'")));
  EXPECT_THAT(listed("day/late/c.Tif"), ElementsAre("c.Tif"));
}

TEST_F(ImageFolders, TakeLabelsAndMasksFromAnMvtecLayout) {
  make({"Train/Good/0.png", "test/good/1.png", "test/dent/1.png", "test/dent/2.png", "test/swap/1.jpg",
        "test/loose.png", "ground_truth/dent/1_mask.png", "ground_truth/swap/1/0.png", "ground_truth/swap/1/1.png"});
  EXPECT_EQ(mvtec_layout(folder.path())->test, folder.path("test"));
  EXPECT_FALSE(mvtec_layout(folder.path("test")));
  EXPECT_THAT(listed("test"),
              ElementsAre("dent/1.png:1:1", "dent/2.png:1:0", "good/1.png:0:0", "loose.png", "swap/1.jpg:1:2"));
}

TEST_F(ImageFolders, WithoutImagesAreRefused) {
  make({"logs/pump.csv"});
  EXPECT_THAT(refusal([&] { listed("logs"); }), AllOf(HasSubstr("without images"), HasSubstr("pump.csv")));
  EXPECT_THAT(refusal([&] { listed("logs/pump.csv"); }), HasSubstr("neither a folder nor an image"));
  EXPECT_THAT(refusal([&] { listed("none"); }), HasSubstr("There is no folder"));
}

}  // namespace
}  // namespace andon::testing
