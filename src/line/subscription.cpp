#include "line/subscription.hpp"

#include <fmt/core.h>

#include <random>

#include "core/hash.hpp"
#include "line/feed.hpp"
#include "line/outage.hpp"
#include "line/state_store.hpp"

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

class Subscription final : public Feed {
 public:
  /// Throws ErrorCode::bad_usage for the address. `state_store` and `ctx` outlive it.
  Subscription(const std::string& url, const StateStore& state_store, std::string asset, const Context& ctx);

  /// It leaves out the messages that were acknowledged before.
  Progress poll(double seconds, const Take& take) override;
  bool forgets() const override { return true; }
  void acknowledge() override;

 private:
  void attempt(const std::function<void()>& work);
  bool has_twin();
  void use_salt(std::string salt);
  void note_trouble(const std::string& trouble);

  MqttAddress address_;
  const StateStore& state_store_;
  std::string asset_;
  const Context& ctx_;
  std::string salt_;  // tells this state's client id from that of another state with the same asset
  std::optional<MqttConnection> connection_;
  double connected_at_ = 0;
  int brief_connections_ = 0;  // in a row
  std::string trouble_;
  Outage outage_;
  RedeliveryFilter redeliveries_{state_store_, asset_};
};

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

Subscription::Subscription(const std::string& url, const StateStore& state_store, std::string asset, const Context& ctx)
    : address_(url, true), state_store_(state_store), asset_(std::move(asset)), ctx_(ctx) {
  const auto stored = state_store.db().run("SELECT salt, folder FROM subscriptions WHERE asset = ?", {asset_});
  use_salt(stored.empty() || is_copy(state_store, stored[0][1]) ? new_salt() : stored[0][0]);
}

void Subscription::use_salt(std::string salt) {
  salt_ = std::move(salt);
  state_store_.db().run("REPLACE INTO subscriptions VALUES (?, ?, ?, ?)",
                        {asset_, salt_, state_store_.folder().string(), trouble_});
}

Progress Subscription::poll(double seconds, const Take& take) {
  std::vector<MqttMessage> messages;
  attempt([&] {
    if (!connection_ && outage_.may_try()) {
      // Every broker takes a client id of 23 letters and digits.
      connection_.emplace(address_, "andon" + sha256(asset_ + '\n' + address_.topic + salt_).substr(0, 18), ctx_);
      connected_at_ = now();
      redeliveries_.connected(connection_->has_resumed_session());
      connection_->subscribe(address_.topic);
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
  for (const MqttMessage& message : messages)
    take({.topic = message.topic, .text = message.payload, .arrival = now(), .retained = message.retained});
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
  return std::make_unique<Subscription>(url, state_store, asset, ctx);
}

}  // namespace andon::line
