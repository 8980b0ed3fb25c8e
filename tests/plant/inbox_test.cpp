#include "plant/inbox.hpp"

#include <gmock/gmock.h>

#include "services/mail.hpp"
#include "support/support.hpp"

namespace andon::testing {
namespace {

std::vector<std::string> messages_of(line::Feed& feed) {
  std::vector<std::string> texts;
  feed.poll(0, [&](const line::Message& own) {
    texts.push_back(own.gap > 0 ? std::to_string(own.gap) + " lost" : std::string(own.text));
  });
  return texts;
}

TEST(Inbox, KeepsAMessageUntilItsWatchHasStoredItAndCountsWhatItDrops) {
  const TempFolder folder;
  const line::StateStore state_store(folder.path());
  plant::Inbox inbox(state_store, "broker");
  for (const char* text : {"a1", "a2", "a3", "a4"}) inbox.add_message({.name = "pump"}, {.topic = "t", .text = text});
  inbox.add_message({.name = "fan"}, {.topic = "t", .text = "b1"});
  inbox.commit();
  EXPECT_EQ(messages_of(*plant::inbox_feed(state_store, "pump")).size(), 4);

  plant::trim_inbox(state_store, 4);
  const auto feed = plant::inbox_feed(state_store, "pump");
  EXPECT_THAT(messages_of(*feed), ::testing::ElementsAre("2 lost", "a3", "a4"));
  inbox.add_message({.name = "pump"}, {.topic = "t", .text = "a5"});
  inbox.commit();
  feed->store();
  EXPECT_THAT(messages_of(*plant::inbox_feed(state_store, "pump")), ::testing::ElementsAre("a5"));
  EXPECT_THAT(messages_of(*plant::inbox_feed(state_store, "fan")), ::testing::ElementsAre("b1"));
}

TEST(Mail, NoTextAddsAHeaderOrEndsTheMessage) {
  const std::string hostile = "x\r\nBcc: other@plant.example\r\n.\r\n" + std::string(300, 'y');
  const std::string message = mail_message({"a@plant.example", {"b@plant.example"}, "1", hostile, hostile}, 0);
  EXPECT_THAT(message, ::testing::StartsWith("Date: Thu, 01 Jan 1970 00:00:00 +0000\r\n"));
  EXPECT_THAT(message, ::testing::Not(::testing::AnyOf(::testing::HasSubstr("Bcc"), ::testing::HasSubstr("\n."),
                                                       ::testing::ContainsRegex("[^\r\n]{77}"))));
}

}  // namespace
}  // namespace andon::testing
