#include "monitor/courier.hpp"

#include <fmt/core.h>

#include <ranges>

#include "core/text.hpp"
#include "services/http.hpp"

namespace andon::monitor {
namespace {

constexpr std::size_t kMostScoreBytes = std::size_t{16} << 20U;
constexpr double kReplySeconds = 10;
constexpr std::chrono::milliseconds kRound(200);

/// Without its path, which is often the secret.
std::string receiver_at(const std::string& url) { return "The webhook at " + origin_of(url); }

}  // namespace

void post(const Home& home, const std::string& asset, const Json& event) {
  home.db().run("INSERT INTO outbox (asset, body) VALUES (?, ?)", {asset, compact(event)});
}

std::size_t undelivered(const Home& home, const std::string& asset) {
  return std::stoull(home.db().run("SELECT count(*) FROM outbox WHERE asset = ?", {asset})[0][0]);
}

Courier::Courier(const std::string& url, const Home& home, std::string asset, const Context& ctx)
    : url_(url), token_(key_in("ANDON_WEBHOOK_TOKEN")), home_(home.folder()), asset_(std::move(asset)), ctx_(ctx) {
  if (is_mqtt_url(url)) {
    broker_.emplace(url, false);
  } else if (!is_plain_url(url.substr(0, url.find('?')))) {
    throw Error(ErrorCode::bad_usage, "--to is no mqtt://, mqtts://, http:// or https:// address, or holds a password",
                "Give a webhook's token as $ANDON_WEBHOOK_TOKEN");
  }
  thread_ = std::jthread([this](const std::stop_token& stop) { work(stop); });
}

void Courier::hand_over(std::string_view scores) {
  const std::scoped_lock lock(mutex_);
  if (scores_.size() < kMostScoreBytes) scores_ += scores;
  called_ = true;
  wake_.notify_one();
}

bool Courier::has_scores() const {
  const std::scoped_lock lock(mutex_);
  return sending_scores_ || !scores_.empty();
}

void Courier::work(const std::stop_token& stop) {
  Context ctx = ctx_;
  ctx.cancelled = [&] { return stop.stop_requested(); };
  for (bool more = false; !stop.stop_requested();) {
    std::unique_lock lock(mutex_);
    sending_scores_ = false;
    if (!more) wake_.wait_for(lock, stop, kRound, [&] { return std::exchange(called_, false); });
    const std::string scores = std::exchange(scores_, {});
    sending_scores_ = !scores.empty();
    lock.unlock();
    try {
      more = outage_.may_try() && deliver(scores, ctx);
    } catch (const std::exception& error) {
      more = false;
      connection_.reset();
      if (!stop.stop_requested())
        outage_.failed(fmt::format("{} Events are stored until it is back.", error.what()), ctx);
    }
  }
}

bool Courier::deliver(std::string_view scores, const Context& ctx) {
  const auto events =
      home_.db().run("SELECT serial, body FROM outbox WHERE asset = ? ORDER BY serial LIMIT 100", {asset_});
  if (broker_) {
    publish(events, scores, ctx);
  } else if (events.empty() && scores.empty()) {
    return false;
  } else {
    for (const Database::Row& event : events) {
      call(event[1], ctx);
      strike(event[0]);
    }
    if (!scores.empty()) call('[' + replaced(std::string(trim(scores)), "\n", ",") + ']', ctx);
  }
  outage_.over("Events are being delivered again.", ctx);
  return !events.empty();
}

void Courier::publish(const std::vector<Database::Row>& events, std::string_view scores, const Context& ctx) {
  if (!connection_) connection_.emplace(*broker_, "", ctx);
  for (const Database::Row& event : events) connection_->publish(broker_->topic + "/events", event[1], true);
  for (const auto& line : std::views::split(trim(scores), '\n'))
    connection_->publish(broker_->topic + "/scores", {line.begin(), line.end()}, false);
  connection_->read(0);
  connection_->write();
  for (const double deadline = now() + kReplySeconds; connection_->under_way() > 0; connection_->write()) {
    ctx.throw_if_cancelled();
    if (now() > deadline) throw ServiceError("The receiving broker confirms nothing.");
    connection_->read(0.02);
  }
  if (!events.empty()) strike(events.back()[0]);
}

void Courier::call(const std::string& json, const Context& ctx) const {
  ApiRequest request{.url = url_, .json = json, .seconds = kReplySeconds};
  if (!token_.empty()) request.headers = {"Authorization: Bearer " + token_};
  const HttpReply reply = send(request, ctx);
  if (reply.status / 100 == 2 || reply.status == 409) return;
  if (reply.status == 400 || reply.status == 413 || reply.status == 422) {  // it would hold up all later ones for good
    return ctx.warn(fmt::format("{} refuses this message with status {}, and does not get it again: {}",
                                receiver_at(url_), reply.status, shortened(json, 120)));
  }
  throw ServiceError(reply.status == 0 ? fmt::format("{} is out of reach: {}.", receiver_at(url_), reply.failure)
                                       : fmt::format("{} answers with status {}.", receiver_at(url_), reply.status));
}

void Courier::strike(const std::string& serial) const {
  home_.db().run("DELETE FROM outbox WHERE asset = ? AND serial <= ?", {asset_, serial});
}

}  // namespace andon::monitor
