// A channel of Microsoft Teams, through the web address of a workflow.
#include <deque>

#include "line/state_store.hpp"
#include "plant/receiver_type.hpp"

namespace andon::plant {
namespace {

// A workflow accepts a post before it tries it, and so cannot say that it has had too many.
constexpr std::size_t kMostTeamsPosts = 25;
constexpr double kTeamsWindowSeconds = 300;

/// A TextBlock would read Markdown, and so make a link of a tag's name.
Json plain_block(const std::string& text, const char* weight) {
  return {{"type", "RichTextBlock"},
          {"inlines", Json::array({{{"type", "TextRun"}, {"text", text}, {"weight", weight}}})}};
}

class TeamsReceiver final : public line::Receiver {
 public:
  explicit TeamsReceiver(const ConfigSection& section) : target_(section, "Teams") {}

  line::Refusal send(const std::string& body, bool /*is_scores*/, const Context& ctx) override {
    while (!posted_.empty() && line::now() - posted_.front() >= kTeamsWindowSeconds) posted_.pop_front();
    if (posted_.size() >= kMostTeamsPosts)
      return {"Teams takes only 25 posts in five minutes.", posted_.front() + kTeamsWindowSeconds - line::now(), false};
    const Notice notice = notice_of(Json::parse(body));
    const Json card{
        {"type", "AdaptiveCard"},
        {"version", "1.4"},
        {"body", Json::array({plain_block(notice.title, "Bolder"), plain_block(notice.text, "Default")})},
        {"actions", Json::array({{{"type", "Action.OpenUrl"}, {"title", "Open in Andon"}, {"url", notice.link}}})}};
    const Json attachment{{"contentType", "application/vnd.microsoft.card.adaptive"}, {"content", card}};
    line::Refusal refusal =
        target_.post(compact({{"type", "message"}, {"attachments", Json::array({attachment})}}), ctx);
    if (!refusal) posted_.push_back(line::now());
    return refusal;
  }

  std::string check(const Context& ctx) override { return target_.check(ctx); }

 private:
  WebTarget target_;
  std::deque<double> posted_;
};

}  // namespace

ReceiverType teams_receiver() {
  return {"teams", Audience::people, {"url_env", "url_file"}, make_receiver<TeamsReceiver>};
}

}  // namespace andon::plant
