#include <rapidcheck.h>

#include <random>

#include "data/reading.hpp"

namespace andon::testing {
namespace {

/// A random table, as text in a random dialect and as shown() should give it.
struct Sample {
  explicit Sample(std::uint32_t seed) : random(seed) {
    separator = ",;\t|"[pick(4)];
    line_end = std::array{"\n", "\r\n", "\r"}.at(pick(3));
    quote_all = pick(2) == 0;
    const bool decimal_comma = pick(2) == 0;
    if (pick(2) == 0) text = "Line report" + line_end + line_end;
    add_row({"time", "kind", "first", "second"});
    expected = "time,kind,first,second";
    const std::size_t rows = 1 + pick(40);
    for (std::size_t row = 0; row < rows; ++row) {
      std::vector<std::string> cells{at(60.0 * row),
                                     std::array{"matt", "a,b;c", "say \"x\"", "two\nlines"}.at(pick(4))};
      expected += "|" + cells[0] + "," + cells[1];
      for (int column = 0; column < 2; ++column) {
        const bool gap = row > 0 && pick(8) == 0;
        std::string number = fmt::format("{}", static_cast<double>(pick(4000)) / 4 - 50);
        expected += "," + (gap ? "_" : number);
        if (decimal_comma) std::ranges::replace(number, '.', ',');
        cells.push_back(gap ? std::array{"", "NaN"}.at(pick(2)) : number);
      }
      add_row(cells);
    }
  }

  std::size_t pick(std::size_t count) { return random() % count; }

  void add_row(const std::vector<std::string>& cells) {
    for (const std::string& cell : cells) {
      const bool quoted = quote_all || cell.find_first_of(std::string("\"\n") + separator) != std::string::npos;
      if (&cell != cells.data()) text += separator;
      if (quoted) text += '"';
      for (const char c : cell) text += std::string(c == '"' ? 2 : 1, c);
      if (quoted) text += '"';
    }
    text += line_end;
  }

  std::mt19937 random;
  char separator = ',';
  std::string line_end;
  bool quote_all = false;
  std::string text;
  std::string expected;
};

using Properties = Reading;

TEST_F(Properties, AnyDialectRoundTrips) {
  EXPECT_TRUE(rc::check([&](std::uint32_t seed) {
    const Sample sample(seed);
    RC_LOG() << sample.text;
    RC_ASSERT(shown(read(sample.text)) == sample.expected);
  }));
}

TEST_F(Properties, ChunkingChangesNothing) {
  EXPECT_TRUE(rc::check([&](std::uint32_t seed) {
    Sample sample(seed);
    const Table whole = read(sample.text);
    const Table streamed = stream(sample.text, whole.schema, {.chunk_rows = 1 + sample.pick(9)});
    RC_ASSERT(shown(streamed) == shown(whole));
    RC_ASSERT(streamed.row_numbers == whole.row_numbers);
  }));
}

TEST_F(Properties, DamagedBytesGiveATableOrAnError) {
  EXPECT_TRUE(rc::check([&](std::uint32_t seed) {
    Sample sample(seed);
    const Schema schema = read(sample.text).schema;
    std::string bytes = sample.pick(8) == 0 ? gzipped(sample.text) : sample.text;
    for (std::size_t edits = 1 + sample.pick(4); edits > 0 && !bytes.empty(); --edits) {
      const auto byte = sample.pick(4) == 0 ? static_cast<char>(sample.pick(256)) : "\n\",;-: 9{"[sample.pick(9)];
      bytes.replace(sample.pick(bytes.size()), sample.pick(30), sample.pick(3), byte);
    }
    refusal([&] { shown(read(bytes)); });
    refusal([&] { shown(stream(bytes, schema, {.chunk_rows = 3})); });
  }));
}

TEST_F(Properties, PublicDataSetsKeepAllTheirColumns) {
  const std::filesystem::path shared = ANDON_SOURCE_DIR "/../shared/data";
  if (!std::filesystem::exists(shared)) GTEST_SKIP() << "the public data sets are not at " << shared;
  for (const char* kind : {"tabular", "timeseries"}) {
    for (const auto& entry : std::filesystem::directory_iterator(shared / kind)) {
      const Schema schema = read_table(entry.path() / "train.csv.gz", {}, {}).table.schema;
      EXPECT_TRUE(schema.unused.empty() && !schema.id) << entry.path();
      for (const ColumnSpec& column : schema.columns) {
        EXPECT_TRUE(column.name != "timestamp" && column.sentinels.empty()) << entry.path() << column.name;
      }
    }
  }
}

}  // namespace
}  // namespace andon::testing
