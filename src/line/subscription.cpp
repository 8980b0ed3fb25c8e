#include "line/subscription.hpp"

#include <fmt/core.h>

#include <random>

#include "core/hash.hpp"

namespace andon::line {
namespace {

constexpr double kBriefConnectionSeconds = 5;
constexpr int kEvictionsByTwin = 3;

std::string new_salt() {
  std::random_device device;
  return fmt::format("{:08x}{:08x}", device(), device());
}

/// A state that was moved keeps its session, and a copy must not take it from the original.
bool is_copy(const StateStore& state_store, const std::filesystem::path& first_folder) {
  std::error_code absent;
  return !first_folder.empty() && std::filesystem::exists(first_folder / "line.sqlite", absent) &&
         !std::filesystem::equivalent(first_folder, state_store.folder(), absent);
}

}  // namespace

void RedeliveryFilter::connected(bool has_resumed_session) {
  expects_old_ = has_resumed_session;
  if (!has_resumed_session) db_.run("DELETE FROM received WHERE asset = ?", {asset_});
}

bool RedeliveryFilter::is_redelivered(const MqttMessage& message) {
  if (message.packet_id == 0) return false;
  const std::string digest = sha256(message.topic + '\n' + message.payload).substr(0, 16);
  expects_old_ = expects_old_ && !db_.run("SELECT 1 FROM received WHERE asset = ? AND packet = ? AND digest = ?",
                                          {asset_, std::to_string(message.packet_id), digest})
                                      .empty();
  if (!expects_old_) unstored_.push_back(Json::array({message.packet_id, digest}));
  return expects_old_;
}

void RedeliveryFilter::store() {
  if (unstored_.empty()) return;
  const std::string pairs = compact(std::exchange(unstored_, Json::array()));
  db_.run("PRAGMA synchronous = NORMAL");  // the watch's next store syncs this too
  db_.transaction([&] {
    db_.run("REPLACE INTO received SELECT ?, value ->> 0, value ->> 1 FROM json_each(?)", {asset_, pairs});
    // Packet ids wrap around after 65,535, so each is forgotten well before a new message can have it.
    db_.run(
        "DELETE FROM received WHERE asset = ? AND packet IN (SELECT ((value ->> 0) + 32767) % 65535 + 1 FROM "
        "json_each(?))",
        {asset_, pairs});
  });
  db_.run("PRAGMA synchronous = FULL");
}

Subscription::Subscription(MqttAddress address, const StateStore& state_store, std::string asset, const Context& ctx)
    : address_(std::move(address)),
      topics_{address_.topic},
      state_store_(state_store),
      asset_(std::move(asset)),
      ctx_(ctx) {
  const auto stored = state_store.db().run("SELECT salt, folder FROM subscriptions WHERE asset = ?", {asset_});
  has_had_session_ = !stored.empty();
  use_salt(stored.empty() || is_copy(state_store, stored[0][1]) ? new_salt() : stored[0][0]);
}

void Subscription::use_salt(std::string salt) {
  salt_ = std::move(salt);
  state_store_.db().run("REPLACE INTO subscriptions VALUES (?, ?, ?, ?)",
                        {asset_, salt_, state_store_.folder().string(), trouble_});
}

void Subscription::set_topics(std::set<std::string> topics) {
  const std::set<std::string> before = std::exchange(topics_, std::move(topics));
  if (!connection_) return;
  attempt([&] {
    for (const std::string& topic : topics_) {
      if (!before.contains(topic) || connection_->refused_topics().contains(topic)) connection_->subscribe(topic);
    }
    for (const std::string& topic : before) {
      if (!topics_.contains(topic)) connection_->unsubscribe(topic);
    }
  });
}

std::string Subscription::trouble_of(const std::string& topic) const {
  if (!connection_ || !connection_->refused_topics().contains(topic)) return trouble_;
  return fmt::format("The broker refuses the subscription to the topic: {}.", connection_->refused_topics().at(topic));
}

void Subscription::publish(const std::string& topic, std::string_view payload) {
  if (connection_) attempt([&] { connection_->publish(topic, payload, false); });
}

Progress Subscription::poll(double seconds, const Take& take) {
  std::vector<MqttMessage> messages;
  attempt([&] {
    if (!connection_ && outage_.may_try()) {
      // Every broker takes a client id of 23 letters and digits.
      connection_.emplace(address_, "andon" + sha256(asset_ + '\n' + address_.topic + salt_).substr(0, 18), ctx_);
      connected_at_ = now();
      redeliveries_.connected(connection_->has_resumed_session());
      ++connections_;
      has_lost_session_ = !connection_->has_resumed_session() || (has_break_ && has_lost_session_);
      has_break_ = std::exchange(has_had_session_, true);
      for (const std::string& topic : topics_) connection_->subscribe(topic);
    }
    if (!connection_) return;
    for (MqttMessage& message : connection_->read(seconds)) {
      if (!redeliveries_.is_redelivered(message)) messages.push_back(std::move(message));
    }
  });
  if (!connection_) {
    pause(seconds / 2);
  } else if (connection_->is_subscribed()) {
    outage_.over("The source's broker is back.", ctx_);
    note_trouble("");
  }
  for (const MqttMessage& message : messages) {
    take({.topic = message.topic,
          .text = message.payload,
          .arrival = now(),
          .retained = message.retained,
          .follows_break = !message.retained && std::exchange(has_break_, false),
          .is_kept = message.packet_id != 0 && !has_lost_session_});
  }
  return Progress::caught_up;
}

void Subscription::acknowledge() {
  redeliveries_.store();
  if (connection_) attempt([&] { connection_->write(); });
}

void Subscription::attempt(const std::function<void()>& work) {
  try {
    work();
  } catch (const ServiceError& error) {
    if (has_twin()) {
      ctx_.warn(
          "Another watch uses the same session at the broker, and has had some of the messages. This one takes a new "
          "session.");
      use_salt(new_salt());
    }
    connection_.reset();
    outage_.failed(error.what(), ctx_);
    note_trouble(error.what());
  }
}

/// Not every broker says why it hangs up. An id without a salt is the same in every state, so there a few brief
/// connections in a row are evidence enough.
bool Subscription::has_twin() {
  const bool was_brief = connection_ && connection_->is_subscribed() && now() - connected_at_ < kBriefConnectionSeconds;
  brief_connections_ = was_brief ? brief_connections_ + 1 : 0;
  return (connection_ && connection_->was_taken_over()) || (salt_.empty() && brief_connections_ >= kEvictionsByTwin);
}

void Subscription::note_trouble(const std::string& trouble) {
  if (std::exchange(trouble_, trouble) != trouble)
    state_store_.db().run("UPDATE subscriptions SET trouble = ? WHERE asset = ?", {trouble, asset_});
}

std::unique_ptr<Feed> mqtt_feed(const std::string& url, const StateStore& state_store, const std::string& asset,
                                const Context& ctx) {
  return std::make_unique<Subscription>(MqttAddress(url, true), state_store, asset, ctx);
}

}  // namespace andon::line
