#include <rapidcheck.h>

#include <random>

#include "data/frame.hpp"
#include "data/groups.hpp"
#include "data/image_set.hpp"
#include "data/reading.hpp"

namespace andon::testing {
namespace {

using Stores = Reading;
using CellType = FrameColumn::Type;

/// The same random rows as a frame and as text. They may outnumber those that a reader samples.
struct TwoForms {
  explicit TwoForms(std::uint32_t seed) {
    std::mt19937 random(seed);
    frame.columns = {{"time", CellType::time}, {"mode", CellType::text, {}, {"idle", " Run", "run"}}, {"flow"}};
    const std::size_t rows = 5 + random() % 1500;
    for (std::size_t row = 0; row < rows; ++row) {
      const double seconds = 60.25 * static_cast<double>(row);
      const std::size_t mode = random() % 3;
      const double flow = std::array{NAN, HUGE_VALF, -9999.F, static_cast<float>(random() % 999) / 8}.at(
          std::min<std::size_t>(row < 3 ? 3 : random() % 40, 3));
      frame.columns[0].values.push_back(kMarch13 + seconds);
      frame.columns[1].values.push_back(static_cast<double>(mode));
      frame.columns[2].values.push_back(flow);
      text += fmt::format("{},{},{}\n", at(seconds), frame.columns[1].texts[mode],
                          std::isnan(flow) ? "" : fmt::format("{}", flow));
    }
  }

  Frame frame;
  std::string text = "time,mode,flow\n";
};

TEST_F(Stores, AFrameReadsAsItsFileDoes) {
  EXPECT_TRUE(rc::check([&](std::uint32_t seed) {
    const TwoForms given(seed);
    ReadOptions options{.chunk_rows = 1 + seed % 700};
    add_frame(options, "rows", given.frame);
    const Table expected = read(given.text);
    RC_ASSERT(shown(read_table("rows", options, {}).table) == shown(expected));
    RC_ASSERT(shown(read_table("rows", expected.schema, options, {}).table) == shown(expected));
  }));
}

TEST_F(Stores, AFaultyFrameIsRefusedByName) {
  const auto refusal_of = [](const Frame& frame) {
    ReadOptions options;
    return refusal([&] { add_frame(options, "rows", frame); });
  };
  EXPECT_THAT(refusal_of({}), HasSubstr("rows: the table is empty"));
  EXPECT_THAT(refusal_of({{{"a", CellType::number, {1, 2}}, {"b", CellType::number, {1}}}}),
              HasSubstr("'b' has 1 row, and 'a' has 2"));
  EXPECT_THAT(refusal_of({{{"a", CellType::text, {1}, {"x"}}}}), HasSubstr("a code without a text"));
  EXPECT_THAT(refusal_of({{{"a", CellType::text, {0}, {"\xFF"}}}}), HasSubstr("not UTF-8"));
  EXPECT_THAT(refusal_of({{{"a", CellType::number, {HUGE_VAL}}}, true}), HasSubstr("infinity"));
}

TEST_F(Stores, APlainFrameHasNoIdsTimesOrSentinels) {
  Frame frame{{{"id"}, {"time"}}, true};
  for (int row = 0; row < 30; ++row) {
    frame.columns[0].values.push_back(row);
    frame.columns[1].values.push_back(row == 7 ? -9999 : kMarch13 + row);
  }
  ReadOptions options;
  add_frame(options, "rows", frame);
  EXPECT_THAT(read_table("rows", options, {}).table.values,
              ElementsAre(frame.columns[0].values, frame.columns[1].values));
}

TEST_F(Stores, EachGroupReadsAsAFileOfItsOwnRows) {
  EXPECT_TRUE(rc::check([&](std::uint32_t seed) {
    std::mt19937 random(seed);
    const std::string head = "Export\npump;time;note;flow\n;;;m3/h\n";
    std::string all = head;
    std::map<std::string, std::string> own;
    for (int row = 0; row < 60; ++row) {
      const std::size_t pump = row < 6 ? row / 2 : random() % 3;
      const std::string cells =
          fmt::format(";{};{};{},5\n", at(row), std::string(random() % 2 == 0 ? 300 : 3, 'x'), random() % 90);
      all += fmt::format("{}{}{}", row < 6 || random() % 2 == 0 ? "P" : " p", pump, cells);
      own.try_emplace(fmt::format("P{}", pump), head).first->second += "P" + cells;
    }
    const std::vector<RowGroup> groups = read_groups(folder.write("all.csv", all), "Pump", {}, folder.path(), {});
    RC_ASSERT(groups.size() == own.size());
    for (const RowGroup& group : groups) {
      const Table table = read_table("group", {.ignore = {"pump"}, .stores = {{"group", group.store}}}, {}).table;
      RC_ASSERT(shown(table) == shown(read(own.at(group.name), {.ignore = {"pump"}})));
      RC_ASSERT(table.rows() == group.rows && table.schema.columns.back().unit == "m3/h");
    }
  }));
}

TEST_F(Stores, ImagesWithFilesBesideThemAreNoFolderOfTables) {
  EXPECT_FALSE(holds_tables(folder.path()));
  folder.write("a.txt", "");
  EXPECT_TRUE(holds_tables(folder.path()));
  for (const char* name : {"a.png", "a.csv", "labels.csv", "a.json", "notes.txt"}) folder.write(name, "");
  EXPECT_FALSE(holds_tables(folder.path()));
  folder.write("b.CSV", "");
  EXPECT_TRUE(holds_tables(folder.path()));
}

TEST_F(Stores, AGroupsDigestIsOfItsOwnRowsAlone) {
  const auto digest = [&](const std::string& text) {
    const auto groups = read_groups(folder.write("all.csv", text), "pump", {}, folder.path(), {});
    return input_sha256("a", {.stores = {{"a", groups.front().store}}});
  };
  EXPECT_EQ(digest("pump,flow\na,1\na,2\n"), digest("pump,flow\na,1\nb,7\na,2\n"));
  EXPECT_NE(digest("pump,flow\na,1\na,2\n"), digest("pump,flow\na,1\na,3\n"));
}

}  // namespace
}  // namespace andon::testing
