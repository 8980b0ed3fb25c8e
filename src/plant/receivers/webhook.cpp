// A web address that gets each event and case as JSON, and scores as arrays.
#include "core/text.hpp"
#include "plant/receiver_type.hpp"

namespace andon::plant {
namespace {

class WebhookReceiver final : public line::Receiver {
 public:
  explicit WebhookReceiver(const std::string& url) : target_(url, kName, key_in("ANDON_WEBHOOK_TOKEN")) {}
  explicit WebhookReceiver(const ConfigSection& section) : target_(section, kName) {}

  line::Refusal send(const std::string& body, bool is_scores, const Context& ctx) override {
    return target_.post(is_scores ? '[' + replaced(std::string(trim(body)), "\n", ",") + ']' : body, ctx);
  }
  std::string check(const Context& ctx) override { return target_.check(ctx); }

 private:
  static constexpr const char* kName = "The webhook";

  WebTarget target_;
};

}  // namespace

std::shared_ptr<line::Receiver> webhook_receiver_at(const std::string& url) {
  return std::make_shared<WebhookReceiver>(url);
}

ReceiverType webhook_receiver() {
  return {"webhook",
          Audience::programs,
          {"url", "url_env", "url_file", "token_env", "token_file", "scores"},
          make_receiver<WebhookReceiver>};
}

}  // namespace andon::plant
