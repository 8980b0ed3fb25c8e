#include "tasks/inspect/templates.hpp"

#include "support/support.hpp"
#include "tasks/inspect/prepare.hpp"

namespace andon::testing {
namespace {

using namespace inspection;

TEST(Rules, ReadAlikeHoweverTheyWereTyped) {
  const TempFolder folder;
  for (const char* text :
       {"one label\n2.5 mm rim", "\uFEFFone label\r\n\r\n2.5 mm rim\r\n", "one label\r2.5 mm rim\r",
        "Rules\n=====\n\n1. one label\n---\n#2 2.5 mm rim\n", "# Rules\n - one label \n• 2.5 mm rim\n* one label"}) {
    EXPECT_THAT(read_rules(folder.write("rules.txt", text)), ElementsAre("one label", "2.5 mm rim")) << text;
  }
}

TEST(Rules, KeepTheLineThatLeadsThem) {
  const TempFolder folder;
  EXPECT_THAT(read_rules(folder.write("r.txt", "It has none of these:\n- rust\nShape:\n- round")),
              ElementsAre("It has none of these: rust", "Shape: round"));
}

TEST(Rules, AreRefusedWithTheCause) {
  const TempFolder folder;
  const auto refused = [&](const std::string& text) {
    return refusal([&] { read_rules(folder.write("r.txt", text)); });
  };
  EXPECT_THAT(refused("\n# none\n"), HasSubstr("holds no rule"));
  EXPECT_THAT(refused("fine\nEtikett mittig gekl\xE4"
                      "bt"),
              HasSubstr("line 2: this is not UTF-8"));
  EXPECT_THAT(refused(std::string("o\0n\0e\0", 6)), HasSubstr("not UTF-8"));
  EXPECT_THAT(refused(std::string(501, 'x')), HasSubstr("over 500 bytes"));
  std::string many;
  for (int rule = 0; rule <= 50; ++rule) many += "rule " + std::to_string(rule) + '\n';
  EXPECT_THAT(refused(many), HasSubstr("over 50 rules"));
}

TEST(Candidates, OpenAsTheyWereStoredOrTyped) {
  const TempFolder folder;
  const Sides awkward{{"[normal]", "# 3 missing", "1. hole blocked"}, {"- even -"}};
  EXPECT_EQ(read_candidates(folder.write("c.txt", candidates_text(awkward, "a\n[normal]"))).all(), awkward.all());
  for (const std::string& file :
       {std::string(ANDON_SOURCE_DIR "/tests/formats/1/inspect/candidates.txt"),
        folder.write("c.txt", "NORMAL:\r\nan even grey surface\r\n[ Anomalous ]\r\na red spot")}) {
    EXPECT_THAT(read_candidates(file).anomalous, ElementsAre("a red spot"));
    EXPECT_THAT(read_candidates(file).normal, ElementsAre("an even grey surface"));
  }
  EXPECT_THAT(refusal([&] { read_candidates(folder.write("c.txt", "[anomalous]\ndent")); }),
              HasSubstr("no normal phrase"));
  EXPECT_THAT(refusal([&] { read_candidates(folder.write("c.txt", "dent")); }), HasSubstr("line 1"));
  EXPECT_THAT(refusal([&] { read_candidates(folder.write("c.txt", "## Normal\nshiny\n[Defects]\ndent")); }),
              HasSubstr("line 3: this heading is unknown"));
}

TEST(Parts, EachGetASafeFolder) {
  EXPECT_EQ(folder_of("/store", " Juice Bottle"), folder_of("/store", "juice bottle"));
  EXPECT_NE(folder_of("/store", "螺丝"), folder_of("/store", "螺母"));
  EXPECT_EQ(folder_of("/store", "../../x").parent_path(), "/store");
}

}  // namespace
}  // namespace andon::testing
