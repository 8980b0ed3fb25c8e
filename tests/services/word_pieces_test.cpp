#include "services/word_pieces.hpp"

#include "support/support.hpp"

namespace andon::testing {
namespace {

TEST(WordPieces, TakesTheLongestPiecesOfFoldedWords) {
  const WordPieces pieces("[UNK]\n[CLS]\n[SEP]\npump\n##s\npu\n,\nol\n冷\n[\n");
  EXPECT_THAT(pieces.tokens(" PUMPS,\tÖl", 99), ElementsAre(1, 3, 4, 6, 7, 2));
  EXPECT_THAT(pieces.tokens("pumpx冷却", 99), ElementsAre(1, 0, 8, 0, 2));
  EXPECT_THAT(pieces.tokens("[SEP]", 99), ElementsAre(1, 9, 0, 0, 2));
  EXPECT_THAT(pieces.tokens("pump pump pump", 4), ElementsAre(1, 3, 3, 2));
  EXPECT_THAT(pieces.tokens("", 99), ElementsAre(1, 2));
}

}  // namespace
}  // namespace andon::testing
