// A channel of Slack, through an incoming webhook.
#include <fmt/core.h>

#include "core/text.hpp"
#include "line/state_store.hpp"
#include "plant/receiver_type.hpp"
#include "services/http.hpp"

namespace andon::plant {
namespace {

constexpr double kSlackGapSeconds = 1;

/// Slack reads mentions and links between angle brackets.
std::string slack_text(const std::string& text) {
  return replaced(replaced(replaced(text, "&", "&amp;"), "<", "&lt;"), ">", "&gt;");
}

class SlackReceiver final : public line::Receiver {
 public:
  explicit SlackReceiver(const ConfigSection& section) : target_(section, "Slack") {}

  line::Refusal send(const std::string& body, bool /*is_scores*/, const Context& ctx) override {
    wait(std::min(kSlackGapSeconds, posted_at_ + kSlackGapSeconds - line::now()), ctx);
    posted_at_ = line::now();
    const Notice notice = notice_of(Json::parse(body));
    const std::string text = slack_text(fmt::format("{}\n{}\n{}", notice.title, notice.text, notice.link));
    return target_.post(compact({{"text", text}, {"mrkdwn", false}, {"unfurl_links", false}}), ctx);
  }

  std::string check(const Context& ctx) override { return target_.check(ctx); }

 private:
  WebTarget target_;
  double posted_at_ = 0;
};

}  // namespace

ReceiverType slack_receiver() {
  return {"slack", Audience::people, {"url_env", "url_file"}, make_receiver<SlackReceiver>};
}

}  // namespace andon::plant
