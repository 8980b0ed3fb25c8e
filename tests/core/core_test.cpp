#include <algorithm>
#include <atomic>

#include "core/archive.hpp"
#include "core/file.hpp"
#include "core/hash.hpp"
#include "core/text.hpp"
#include "support/support.hpp"

namespace andon::testing {
namespace {

template <class Action>
auto throws(const Action& action, ErrorCode code) {
  try {
    action();
  } catch (const Error& error) {
    return ::testing::AssertionResult(error.code() == code) << error.what();
  }
  return ::testing::AssertionFailure() << "nothing was thrown";
}

std::string sample_archive() {
  Writer out;
  out.number("third", 1.0 / 3);
  out.count("large", SIZE_MAX);
  out.text("name", "Öl\n\"druck\"");
  out.texts("tags", {"a", ""});
  out.array("empty", std::vector<float>());
  out.child("inner").array("bytes", std::vector<std::uint8_t>{'\n', 0, 255});
  for (const double value : {1.5, -2.5}) out.append("items").array("values", std::vector{value});
  return out.serialise();
}

void expect_sample(const Reader& in) {
  EXPECT_EQ(in.number("third"), 1.0 / 3);
  EXPECT_EQ(in.count("large"), SIZE_MAX);
  EXPECT_EQ(in.text("name"), "Öl\n\"druck\"");
  EXPECT_THAT(in.texts("tags"), ElementsAre("a", ""));
  EXPECT_THAT(in.array<float>("empty"), IsEmpty());
  EXPECT_THAT(in.child("inner").array<std::uint8_t>("bytes", 3), ElementsAre('\n', 0, 255));
  EXPECT_THAT(in.list("items").at(1).array<double>("values"), ElementsAre(-2.5));
  EXPECT_THAT(in.list("absent"), IsEmpty());
}

TEST(Archive, GivesBackWhatWasWritten) { expect_sample(Reader(sample_archive())); }

TEST(Archive, RefusesAnotherTypeOrSize) {
  const Reader in(sample_archive());
  const std::vector<std::function<void()>> misreadings{[&] { in.number("absent"); },
                                                       [&] { in.number("name"); },
                                                       [&] { in.count("third"); },
                                                       [&] { in.count("large", 9); },
                                                       [&] { in.text("tags"); },
                                                       [&] { in.texts("items"); },
                                                       [&] { in.child("items"); },
                                                       [&] { in.list("tags"); },
                                                       [&] { in.array<float>("empty", 1); },
                                                       [&] { in.child("inner").array<float>("bytes"); }};
  for (const auto& misread : misreadings) EXPECT_TRUE(throws(misread, ErrorCode::bad_model));
  EXPECT_THAT(refusal([&] { in.number("absent"); }), HasSubstr("'absent'"));
}

TEST(Archive, RefusesEveryTruncation) {
  const std::string whole = sample_archive();
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_TRUE(throws([&] { expect_sample(Reader(whole.substr(0, size))); }, ErrorCode::bad_model)) << size;
  }
}

TEST(Archive, RefusesArraysOutsideItsBytes) {
  for (const std::string place : {R"("offset":5,"bytes":0)", R"("offset":-1,"bytes":1)", R"("offset":0,"bytes":1e30)",
                                  R"("offset":2,"bytes":18446744073709551615)"}) {
    EXPECT_TRUE(throws([&] { Reader("{\"a\":{" + place + "}}\nabcd").array<char>("a"); }, ErrorCode::bad_model));
  }
}

TEST(Archive, ReadsOrRefusesAnyDamagedByte) {
  const std::string whole = sample_archive();
  for (std::size_t at = 0; at < whole.size(); ++at) {
    for (const char damage : {'9', '-', '"', '\n', '\xff'}) {
      std::string bytes = whole;
      bytes[at] = damage;
      EXPECT_NO_THROW(refusal([&] {
        const Reader in(bytes);
        in.texts("tags");
        for (const Reader& item : in.list("items")) item.array<double>("values");
      }));
    }
  }
}

TEST(ParallelBlocks, CoverEachItemOnceInBlocksThatIgnoreTheThreadCount) {
  for (const int threads : {1, 3}) {
    for (const std::size_t count : {0, 1, 7, 8, 100}) {
      std::vector<std::atomic<int>> visits(count);
      parallel_blocks({.threads = threads}, count, 7, [&](std::size_t begin, std::size_t end) {
        EXPECT_EQ(begin % 7, 0);
        EXPECT_EQ(end, std::min(count, begin + 7));
        parallel_each({.threads = threads}, end - begin, [&](std::size_t i) { ++visits[begin + i]; });
      });
      EXPECT_EQ(std::count(visits.begin(), visits.end(), 1), count);
    }
  }
}

TEST(ParallelBlocks, RethrowTheEarliestFailure) {
  const auto fail_from_five = [](std::size_t i) {
    if (i >= 5) throw Error(ErrorCode::bad_data, std::to_string(i), "");
  };
  for (const int threads : {1, 4}) {
    EXPECT_EQ(refusal([&] { parallel_each({.threads = threads}, 200, fail_from_five); }), "5.");
  }
}

TEST(ParallelBlocks, StopWhenCancelled) {
  for (const int threads : {1, 4}) {
    std::atomic<int> done = 0;
    const Context ctx{.threads = threads, .cancelled = [&] { return done >= 10; }};
    EXPECT_TRUE(throws([&] { parallel_each(ctx, 1000, [&](std::size_t) { ++done; }); }, ErrorCode::cancelled));
    EXPECT_LT(done, 10 + threads);
  }
}

TEST(Context, RecordsEachWarningOnce) {
  std::vector<std::string> shown;
  std::vector<std::string> recorded;
  const Context ctx = recording_warnings(collecting(shown), recorded);
  for (const char* text : {"a", "b", "a"}) ctx.warn(text);
  EXPECT_THAT(recorded, ElementsAre("a", "b"));
  EXPECT_EQ(shown, recorded);
}

TEST(Sha256, MatchesThePublishedVectors) {
  EXPECT_EQ(sha256(""), "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855");
  EXPECT_EQ(sha256("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  Sha256 hash;
  for (int piece = 0; piece < 10; ++piece) {
    EXPECT_EQ(hash.hex().size(), 64);
    hash.add(std::string(100000, 'a'));
  }
  EXPECT_EQ(hash.hex(), "cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0");
}

TEST(Text, FoldsCaseWidthAndComposition) {
  EXPECT_EQ(fold(" Straße\t"), "strasse");
  EXPECT_EQ(fold("O\u0308L"), "öl");
  EXPECT_EQ(fold("\uFEFFＦｌｏｗ\u00A0"), "flow");
  EXPECT_EQ(fold(" A\xff "), "A\xff");
  EXPECT_EQ(fold({}), "");
}

TEST(Text, CountsAndLists) {
  EXPECT_EQ(counted(0, "row"), "0 rows");
  EXPECT_EQ(counted(1, "row"), "1 row");
  EXPECT_EQ(counted(999, "row"), "999 rows");
  EXPECT_EQ(counted(1234567, "row"), "1,234,567 rows");
  const std::vector<std::string> names{"a", "b", "c"};
  EXPECT_EQ(quoted_list(names), "'a', 'b' and 'c'");
  EXPECT_EQ(quoted_list(names, 2), "'a', 'b' and 1 more");
}

TEST(ReadFile, ReadsUpToItsLimitAndNamesWhatItRefuses) {
  const TempFolder folder;
  const std::string bytes = std::string(1U << 20U, '\0');
  const std::string path = folder.write("whole", bytes);
  EXPECT_TRUE(read_file(path, bytes.size(), ErrorCode::bad_plan) == bytes);
  EXPECT_EQ(read_file(folder.write("empty", ""), 0, ErrorCode::bad_plan), "");
  for (const std::string& bad : {folder.write("large", bytes + "x"), folder.path("absent"), folder.path()}) {
    const auto read = [&] { read_file(bad, bytes.size(), ErrorCode::bad_plan); };
    EXPECT_TRUE(throws(read, ErrorCode::bad_plan));
    EXPECT_THAT(refusal(read), HasSubstr(bad));
  }
}

}  // namespace
}  // namespace andon::testing
