#include "serve/guard.hpp"

#include <gtest/gtest.h>

#include "support/support.hpp"

namespace andon::testing {
namespace {

TEST(Guard, TakesTheLinkUntilTenMinutesAfterItsFirstUse) {
  const TempFolder folder;
  serve::Guard guard("127.0.0.1", "", {});
  guard.ensure_token(folder.path() + "/token");
  const serve::Call call{
      .header = [&](std::string_view name) { return name == "Authorization" ? "Bearer " + guard.link_code() : ""; }};
  EXPECT_NO_THROW(guard.sign_in(call, 1e6));
  EXPECT_NO_THROW(guard.sign_in(call, 1e6 + 599));
  EXPECT_THROW(guard.sign_in(call, 1e6 + 601), serve::HttpError);
}

}  // namespace
}  // namespace andon::testing
