// What the sources have sent and the watches have not yet stored. A source's connection serves many assets, so it
// cannot wait for any of them. It puts their messages here, in the state's database, and a watch removes its own in the
// transaction that stores their outcome. So no kill, reload or failing asset loses a message.
#pragma once

#include <array>

#include "line/feed.hpp"
#include "line/state_store.hpp"
#include "plant/source.hpp"

namespace andon::plant {

/// One source's way in. Nothing is stored before `commit`.
class Inbox {
 public:
  /// `state_store` outlives it.
  Inbox(const line::StateStore& state_store, std::string source)
      : state_store_(state_store), source_(std::move(source)) {}

  const line::StateStore& state_store() const { return state_store_; }
  const std::string& source() const { return source_; }

  void add_message(const AssetConfig& asset, const line::Message& message);
  /// Takes an object whose keys are the asset's columns.
  void add_row(const AssetConfig& asset, const Json& row);
  /// Each reading's tag is one of the asset's columns.
  void add_readings(const AssetConfig& asset, std::span<const Reading> readings);
  /// Tells the watch of so many readings or messages that cannot be read. `cause` ends with a full stop.
  void add_loss(const AssetConfig& asset, std::size_t count, const std::string& what, const std::string& cause);
  /// Tells it of so many that it will never get, which always raises an event.
  void add_gap(const AssetConfig& asset, std::size_t count, const std::string& sentences);
  /// Tells it that the next message is the first since a connection to the source ended.
  void add_break(const AssetConfig& asset, bool is_kept);

  /// Says how far the source has come for the asset. It is null at first, and after the asset's place has changed.
  Json position(const AssetConfig& asset) const;
  void set_position(const AssetConfig& asset, const Json& position);
  /// The asset is not green until an empty text replaces this one.
  void set_trouble(const std::string& asset, const std::string& text);

  /// Call this when the source's assets change, since the service then removes troubles too.
  void forget_troubles() { stored_troubles_.clear(); }

  void commit();
  void discard();

 private:
  struct Entry {
    std::string asset;
    const char* kind;
    std::string topic;
    double arrival;
    std::string body;
  };

  const line::StateStore& state_store_;
  std::string source_;
  std::vector<Entry> entries_;
  std::vector<std::array<std::string, 3>> positions_;
  std::map<std::string, std::string> stored_troubles_;
  std::map<std::string, std::string> new_troubles_;
};

/// `state_store` outlives the feed.
std::unique_ptr<line::Feed> inbox_feed(const line::StateStore& state_store, const std::string& asset);

/// Gives the assets that have got a message since `serial`, and advances that.
std::vector<std::string> assets_with_news(const line::StateStore& state_store, std::string& serial);

/// Drops the oldest messages of each asset that has more than `most_bytes` waiting, and tells its watch so.
void trim_inbox(const line::StateStore& state_store, std::size_t most_bytes);

}  // namespace andon::plant
