// What a watch has found: its counts, its open events, and all that is yet to be printed and stored.
#pragma once

#include <functional>
#include <map>

#include "core/archive.hpp"
#include "core/context.hpp"
#include "engine/output.hpp"
#include "line/event_store.hpp"

namespace andon {
struct JudgedRow;
}  // namespace andon

namespace andon::line {

inline constexpr std::string_view kExpectedLine = R"({"type":"expected",)";

/// A scored item, as an event names it.
struct Mark {
  std::size_t position = 0;
  std::uint64_t row = 0;
  std::string time;  // empty without one
};

Mark mark_of(const Moment& moment, const Schema& schema);
/// Gives null for a mark without a time.
Json time_json(const Mark& mark);

struct Tally {
  std::size_t rows = 0;
  std::size_t alarms = 0;
  std::size_t events = 0;
  std::size_t malformed = 0;
  std::size_t late = 0;
  std::size_t repeated = 0;
};

class EventLog {
 public:
  EventLog(std::string asset, bool prints_scores, bool prints_events, const Context& ctx)
      : asset_(std::move(asset)), prints_scores_(prints_scores), prints_events_(prints_events), ctx_(ctx) {}

  /// Returns the item's position. A NaN score is of an item that could not be judged.
  std::size_t score(std::string_view id, float score, bool alarm, std::string_view cause, const Mark& mark);
  /// Prints each sensor's reading, expected value and band, if those are wanted.
  void expected_values(const JudgedRow& row, const Schema& schema);
  /// Counts an item as `score` does, where its records are printed by themselves.
  std::size_t count(float score, bool alarm, const Mark& mark);
  /// Prints a table's lines along with the scores. Their type is the table's name in the singular.
  void print(const OutputTable& table);
  /// These count what was not scored. More than a few items that are `lost` raise an event.
  void malformed(const std::string& where, const std::string& cause, std::size_t lost);
  void late(std::size_t count);
  void missing(std::size_t count, const std::string& cause);
  /// Raises that event at once, for a stretch that may hold more than its count says.
  void gap(std::size_t count, const std::string& cause);

  /// `key` tells the open events apart, and starts with the kind, as in "stuck/Flow". `salt` goes into the id.
  StoredEvent& open(const std::string& key, const Mark& start, std::string_view salt = "");
  /// Opens and announces an event at the last item, unless one with this key is open.
  void raise(const std::string& key, std::string_view text, std::string_view salt = "");
  StoredEvent* find(const std::string& key);
  /// Announces it as open, or if it has been, as updated.
  void announce(StoredEvent& event);
  /// Prints and delivers a message that is no event, and so is not stored as one.
  void tell(Json body);
  /// Gives an id that is the same for the same `identity`, and unique among assets.
  std::string id_of(std::string_view identity) const;
  /// Does nothing unless it is open.
  void close(const std::string& key, const Mark& end);
  void close_all();

  const std::string& asset() const { return asset_; }
  const Mark& last() const { return last_; }
  const std::map<std::string, StoredEvent>& open_events() const { return open_; }
  Json status() const;
  void save(Writer out) const;
  void load(const Reader& in);

  Tally tally;
  bool prints_expected_values = false;
  std::optional<double> arrival;  // of the item that is being scored, if its lines are to say that
  std::function<bool(const std::string& id)> is_dismissed;
  std::size_t version = 0;  // of the model; 0 if it is not stored
  std::string lines;        // these two are the caller's to clear
  std::vector<StoredEvent> announced;

 private:
  void note_skipped(std::size_t count, const std::string& cause, bool is_gap = false);
  bool may_log();

  std::string asset_;
  bool prints_scores_;
  bool prints_events_;
  const Context& ctx_;
  Mark last_;
  std::map<std::string, StoredEvent> open_;
  std::vector<float> recent_;  // a ring of scores, by position
  std::size_t logged_ = 0;
  double last_logged_ = 0;
  double skipped_ = 0;  // lately: it falls by one in kSkipMemory scored items
  std::size_t scored_since_skip_ = 0;
};

}  // namespace andon::line
