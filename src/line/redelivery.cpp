#include "line/redelivery.hpp"

#include "core/hash.hpp"

namespace andon::line {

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

}  // namespace andon::line
