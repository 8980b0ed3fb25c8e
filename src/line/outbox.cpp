#include "line/outbox.hpp"

#include <fmt/core.h>

#include <ranges>

#include "core/parsing.hpp"
#include "core/text.hpp"
#include "line/state_store.hpp"
#include "services/http.hpp"
#include "services/mqtt.hpp"

namespace andon::line {
namespace {

constexpr double kReplySeconds = 10;

class BrokerReceiver final : public Receiver {
 public:
  explicit BrokerReceiver(const std::string& url) : address_(url, false) {}

  Refusal send(const std::string& body, bool is_scores, const Context& ctx) override try {
    idle();
    if (!connection_) connect(ctx);
    if (is_scores) {
      for (const auto& line : std::views::split(trim(body), '\n'))
        connection_->publish(address_.topic + "/scores", {line.begin(), line.end()}, false);
    } else {
      connection_->publish(address_.topic + "/events", body, true);
    }
    for (const double deadline = now() + kReplySeconds; connection_->under_way() > 0;) {
      ctx.throw_if_cancelled();
      if (now() > deadline) throw ServiceError("The receiving broker confirms nothing.");
      connection_->write();
      if (connection_->under_way() > 0) connection_->read(0.02);
    }
    const std::string reason = connection_->take_refusal();
    if (reason.empty()) return {};
    return {fmt::format("The broker at {}:{} refuses a message on '{}': {}.", address_.host, address_.port,
                        address_.topic, reason)};
  } catch (...) {
    connection_.reset();
    throw;
  }

  void idle() override try {
    if (!connection_) return;
    connection_->read(0);
    connection_->write();
  } catch (const ServiceError&) {
    connection_.reset();
  }

 private:
  void connect(const Context& ctx) {
    connection_.emplace(address_, "", ctx);
    if (connection_->tells_of_refusals() || std::exchange(has_warned_, true)) return;
    ctx.warn(
        "The receiving broker lacks MQTT 5, and so confirms even an event that its access rules drop. Check that "
        "the first event arrives.");
  }

  MqttAddress address_;
  std::optional<MqttConnection> connection_;
  bool has_warned_ = false;
};

/// Some chat services give the wait only in the body.
double wait_in_body(const std::string& body) try {
  return parse_json(body).value("retry_after", 0.0);
} catch (const std::exception&) {
  return 0;
}

class WebhookReceiver final : public Receiver {
 public:
  explicit WebhookReceiver(std::string url) : url_(std::move(url)) {}

  Refusal send(const std::string& body, bool is_scores, const Context& ctx) override {
    ApiRequest request{.url = url_,
                       .json = is_scores ? '[' + replaced(std::string(trim(body)), "\n", ",") + ']' : body,
                       .seconds = kReplySeconds};
    if (!token_.empty()) request.headers = {"Authorization: Bearer " + token_};
    const HttpReply reply = andon::send(request, ctx);
    const long status = reply.status;
    if (status / 100 == 2) return {};
    const std::string name = "The webhook at " + origin_of(url_);  // its path is often the secret
    if (status == 0) throw ServiceError(fmt::format("{} is out of reach: {}.", name, reply.failure));
    if (status / 100 == 3) {
      return {fmt::format("{} redirects with status {}. Give its new address as --to.", name, status),
              asked_wait(reply).value_or(0), false};
    }
    const bool is_busy = status == 408 || status == 429 || (status >= 502 && status <= 504);
    return {fmt::format("{} answers with status {}.", name, status),
            asked_wait(reply).value_or(wait_in_body(reply.body)), !is_busy};
  }

 private:
  std::string url_;
  std::string token_ = key_in("ANDON_WEBHOOK_TOKEN");
};

}  // namespace

void post(const StateStore& state_store, const std::string& asset, const Json& event) {
  Outbox(state_store, asset, false).add(compact(event));
}

std::size_t undelivered(const StateStore& state_store, const std::string& asset) {
  return Outbox(state_store, asset, false).size();
}

void Outbox::add(std::string_view body) const {
  db_.run("INSERT INTO outbox (asset, scores, queued, body) VALUES (?, ?, ?, ?)",
          {asset_, scores_, std::to_string(now()), body});
}

std::size_t Outbox::size() const {
  return std::stoull(db_.run("SELECT count(*) FROM outbox WHERE asset = ? AND scores = ?", {asset_, scores_})[0][0]);
}

std::size_t Outbox::bytes() const {
  return std::stoull(
      db_.run("SELECT coalesce(sum(length(CAST(body AS BLOB))), 0) FROM outbox WHERE asset = ? AND scores = ?",
              {asset_, scores_})[0][0]);
}

std::optional<Outbox::Entry> Outbox::first_by(const char* order) const {
  const std::vector<Database::Row> rows = db_.run(
      fmt::format("SELECT serial, body, refusals FROM outbox WHERE asset = ? AND scores = ? ORDER BY {} LIMIT 1", order)
          .c_str(),
      {asset_, scores_});
  if (rows.empty()) return {};
  return Entry{rows[0][0], rows[0][1], std::stoull(rows[0][2])};
}

std::optional<Outbox::Entry> Outbox::oldest() const { return first_by("serial"); }

std::optional<Outbox::Entry> Outbox::least_refused() const { return first_by("refusals, serial"); }

void Outbox::count_refusal(const Entry& entry) const {
  db_.run("UPDATE outbox SET refusals = refusals + 1 WHERE serial = ?", {entry.serial});
}

void Outbox::remove(const Entry& entry) const { db_.run("DELETE FROM outbox WHERE serial = ?", {entry.serial}); }

std::unique_ptr<Receiver> receiver_at(const std::string& url) {
  if (is_mqtt_url(url)) return std::make_unique<BrokerReceiver>(url);
  if (is_plain_url(url.substr(0, url.find('?')))) return std::make_unique<WebhookReceiver>(url);
  throw Error(ErrorCode::bad_usage, "--to is no mqtt://, mqtts://, http:// or https:// address, or holds a password",
              "Give a webhook's token as $ANDON_WEBHOOK_TOKEN");
}

}  // namespace andon::line
