// Prometheus's Alertmanager. Each case is an alert, which fires until the case ends, or is shelved or dismissed.
#include "line/state_store.hpp"
#include "plant/receiver_type.hpp"

namespace andon::plant {
namespace {

class AlertmanagerReceiver final : public line::Receiver {
 public:
  explicit AlertmanagerReceiver(const ConfigSection& section) : target_(section, "Alertmanager", "/api/v2/alerts") {}

  line::Refusal send(const std::string& body, bool /*is_scores*/, const Context& ctx) override {
    const Json message = Json::parse(body);
    const Notice notice = notice_of(message);
    // The labels are an alert's identity, so the severity, which can rise, is not one of them.
    Json alert{
        {"labels",
         {{"alertname", "Andon"}, {"asset", message["asset"]}, {"kind", message["kind"]}, {"id", message["id"]}}},
        {"annotations",
         {{"summary", notice.title}, {"description", notice.text}, {"severity", text_at(message, "/severity")}}},
        {"startsAt", message["raised"]},
        {"generatorURL", notice.link}};
    if (is_over(message)) alert["endsAt"] = std::max(text_at(message, "/raised"), line::utc_text(line::now()));
    return target_.post(compact(Json::array({alert})), ctx);
  }

  std::string check(const Context& ctx) override { return target_.check(ctx); }

 private:
  WebTarget target_;
};

}  // namespace

ReceiverType alertmanager_receiver() {
  return {"alertmanager",
          Audience::alerts,
          {"url", "url_env", "url_file", "token_env", "token_file"},
          make_receiver<AlertmanagerReceiver>};
}

}  // namespace andon::plant
