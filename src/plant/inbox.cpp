#include "plant/inbox.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "line/board.hpp"

namespace andon::plant {
namespace {

// The kinds of entry. A loss or a gap has its count as its arrival, and a break has 1 if messages are kept through it.
constexpr const char* kMessageEntry = "message";
constexpr const char* kRetainedEntry = "retained";
constexpr const char* kReadingsEntry = "readings";
constexpr const char* kLossEntry = "loss";
constexpr const char* kGapEntry = "gap";
constexpr const char* kBreakEntry = "break";

constexpr std::size_t kEntriesAtOnce = 200;
constexpr std::size_t kReadingsPerEntry = 500;

std::string position_key(const AssetConfig& asset) { return compact({asset.source, asset.place, asset.match}); }

class InboxFeed final : public line::Feed {
 public:
  InboxFeed(const line::StateStore& state_store, std::string asset) : db_(state_store.db()), asset_(std::move(asset)) {}

  line::Progress poll(double /*seconds*/, const Take& take) override {
    static const std::string sql = fmt::format(
        "SELECT serial, kind, topic, arrival, body FROM inbox INDEXED BY inbox_of_asset WHERE asset = ? AND serial > ?"
        " ORDER BY serial LIMIT {}",
        kEntriesAtOnce);
    const std::vector<Database::Row> entries = db_.run(sql.c_str(), {asset_, taken_});
    for (const Database::Row& entry : entries) {
      taken_ = entry[0];
      const double arrival = std::stod(entry[3]);
      if (entry[1] == kLossEntry) {
        take({.topic = entry[2], .text = entry[4], .lost = static_cast<std::size_t>(arrival)});
      } else if (entry[1] == kGapEntry) {
        take({.text = entry[4], .gap = static_cast<std::size_t>(arrival)});
      } else if (entry[1] == kBreakEntry) {
        take({.follows_break = true, .is_kept = arrival > 0});
      } else if (entry[1] == kReadingsEntry) {
        hand_over_readings(entry[4], take);
      } else {
        take({.topic = entry[2],
              .text = entry[4],
              .arrival = arrival,
              .starts_file = std::exchange(follows_other_source_, false),
              .retained = entry[1] == kRetainedEntry});
      }
    }
    return entries.size() == kEntriesAtOnce ? line::Progress::more : line::Progress::caught_up;
  }

  void store() override {
    db_.run("DELETE FROM inbox INDEXED BY inbox_of_asset WHERE asset = ? AND serial <= ?", {asset_, taken_});
  }
  void save(Writer& out) const override {
    if (!follows_other_source_) out.count("inbox", 1);
  }
  void load(const Reader& in) override { follows_other_source_ = !in.has("inbox"); }

 private:
  /// Each reading goes to the reader as a broker's message would, on a topic that is its column.
  static void hand_over_readings(const std::string& body, const Take& take) {
    for (const Json& reading : Json::parse(body)) {
      const std::string payload = reading[2].is_null() ? R"({"value":0,"quality":"bad"})"
                                                       : fmt::format(R"({{"value":{}}})", compact(reading[2]));
      take({.topic = reading[0].get_ref<const std::string&>(),
            .text = payload,
            .arrival = reading[1],
            .retained = reading[3]});
    }
  }

  const Database& db_;
  std::string asset_;
  std::string taken_ = "0";
  bool follows_other_source_ = false;  // whose header does not hold for these rows
};

}  // namespace

void Inbox::add_message(const AssetConfig& asset, const line::Message& message) {
  entries_.push_back({asset.name, message.retained ? kRetainedEntry : kMessageEntry, std::string(message.topic),
                      message.arrival, std::string(message.text)});
}

void Inbox::add_row(const AssetConfig& asset, const Json& row) {
  entries_.push_back({asset.name, kMessageEntry, "@rows", line::now(), compact(row)});
}

void Inbox::add_readings(const AssetConfig& asset, std::span<const Reading> readings) {
  while (!readings.empty()) {
    const std::span<const Reading> part = readings.first(std::min(readings.size(), kReadingsPerEntry));
    Json body = Json::array();
    for (const Reading& reading : part)
      body.push_back(Json::array(
          {reading.tag, reading.time, reading.value ? Json(*reading.value) : Json(), reading.is_last_known}));
    entries_.push_back({asset.name, kReadingsEntry, "", 0, compact(body)});
    readings = readings.subspan(part.size());
  }
}

void Inbox::add_loss(const AssetConfig& asset, std::size_t count, const std::string& what, const std::string& cause) {
  if (count > 0) entries_.push_back({asset.name, kLossEntry, what, static_cast<double>(count), cause});
}

void Inbox::add_gap(const AssetConfig& asset, std::size_t count, const std::string& sentences) {
  if (count > 0) entries_.push_back({asset.name, kGapEntry, "", static_cast<double>(count), sentences});
}

void Inbox::add_break(const AssetConfig& asset, bool is_kept) {
  entries_.push_back({asset.name, kBreakEntry, "", is_kept ? 1.0 : 0.0, ""});
}

Json Inbox::position(const AssetConfig& asset) const {
  const auto stored = state_store_.db().run("SELECT position FROM positions WHERE asset = ? AND origin = ?",
                                            {asset.name, position_key(asset)});
  return stored.empty() ? Json() : Json::parse(stored[0][0]);
}

void Inbox::set_position(const AssetConfig& asset, const Json& position) {
  positions_.push_back({asset.name, position_key(asset), compact(position)});
}

void Inbox::set_trouble(const std::string& asset, const std::string& text) {
  if (const auto stored = stored_troubles_.find(asset); stored != stored_troubles_.end() && stored->second == text) {
    new_troubles_.erase(asset);
  } else {
    new_troubles_[asset] = text;
  }
}

void Inbox::commit() {
  if (entries_.empty() && positions_.empty() && new_troubles_.empty()) return;
  const Database& db = state_store_.db();
  db.transaction([&] {
    for (const Entry& entry : entries_) {
      db.run("INSERT INTO inbox (asset, kind, topic, arrival, body) VALUES (?, ?, ?, ?, CAST(? AS BLOB))",
             {entry.asset, entry.kind, entry.topic, fmt::format("{}", entry.arrival), entry.body});
    }
    for (const auto& [asset, origin, position] : positions_)
      db.run("REPLACE INTO positions VALUES (?, ?, ?)", {asset, origin, position});
    for (const auto& [asset, text] : new_troubles_) line::set_trouble(state_store_, asset, line::kOfSource, text);
  });
  for (const auto& [asset, text] : new_troubles_) stored_troubles_[asset] = text;
  discard();
}

void Inbox::discard() {
  entries_.clear();
  positions_.clear();
  new_troubles_.clear();
}

std::unique_ptr<line::Feed> inbox_feed(const line::StateStore& state_store, const std::string& asset) {
  return std::make_unique<InboxFeed>(state_store, asset);
}

std::vector<std::string> assets_with_news(const line::StateStore& state_store, std::string& serial) {
  std::vector<std::string> assets;
  for (Database::Row& row : state_store.db().run(
           "SELECT asset, max(serial) FROM inbox NOT INDEXED WHERE serial > ? GROUP BY asset ORDER BY 2", {serial})) {
    assets.push_back(std::move(row[0]));
    serial = row[1];
  }
  return assets;
}

void trim_inbox(const line::StateStore& state_store, std::size_t most_bytes) {
  const Database& db = state_store.db();
  const std::string most = std::to_string(most_bytes);
  for (const Database::Row& full :
       db.run("SELECT asset FROM inbox GROUP BY asset HAVING sum(length(body)) > CAST(? AS INTEGER)", {most})) {
    db.transaction([&] {
      const Database::Row old = db.run(
          "SELECT max(serial), sum(iif(kind IN (?3, ?4), arrival, 1)) FROM (SELECT serial, kind, arrival,"
          " sum(length(body)) OVER (ORDER BY serial DESC) AS bytes FROM inbox WHERE asset = ?1)"
          " WHERE bytes > CAST(?2 AS INTEGER)",
          {full[0], most, kLossEntry, kGapEntry})[0];
      if (old[0].empty()) return;
      db.run("DELETE FROM inbox WHERE asset = ? AND serial <= ?", {full[0], old[0]});
      db.run("INSERT INTO inbox VALUES (?, ?, ?, '', ?, ?)",
             {old[0], full[0], kGapEntry, old[1],
              fmt::format("Over {} MB waited for the watch, so the oldest messages were dropped.", most_bytes >> 20U)});
    });
  }
}

}  // namespace andon::plant
