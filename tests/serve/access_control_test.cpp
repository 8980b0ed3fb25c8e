#include "serve/access_control.hpp"

#include <gtest/gtest.h>

#include "support/support.hpp"

namespace andon::testing {
namespace {

TEST(AccessControl, TakesTheLinkUntilTenMinutesAfterItsFirstUse) {
  const TempFolder folder;
  serve::AccessControl access("127.0.0.1", "", {});
  access.ensure_token(folder.path() + "/token");
  const serve::Call call{
      .header = [&](std::string_view name) { return name == "Authorization" ? "Bearer " + access.link_code() : ""; }};
  EXPECT_NO_THROW(access.sign_in(call, 1e6));
  EXPECT_NO_THROW(access.sign_in(call, 1e6 + 599));
  EXPECT_THROW(access.sign_in(call, 1e6 + 601), serve::HttpError);
}

}  // namespace
}  // namespace andon::testing
