// A live source as the rows of a model's table. See docs/line.md.
#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "data/columns/convert.hpp"
#include "data/columns/time_order.hpp"
#include "data/pivot.hpp"
#include "data/stream/repeat_filter.hpp"
#include "data/stream/sequencer.hpp"
#include "data/stream/text_window.hpp"
#include "data/stream/topics.hpp"

namespace andon::data {

struct StreamOptions {
  std::string name;      // of the source
  ReadOptions read;      // of which the date order, the decimal mark and `is_by_exception` count
  bool ordered = true;   // false where the order of rows does not matter
  double time_step = 0;  // the model's, or 0
  double lateness = 0;   // in the same unit
  bool is_file = false;  // whose rows so far can be read at once, and so be put in order
  std::string topic;     // the filter of a subscription to a broker, whose stray messages must not stop a watch
  /// Told of each line that cannot be read. It is `lost` unless its topic has never held readings.
  std::function<void(const std::string& place, const std::string& cause, bool lost)> on_rejected;
};

class RowStream {
 public:
  /// What has happened since the caller last took these.
  struct Counts {
    std::size_t readings = 0;  // rows and single readings that were new
    std::size_t late = 0;
    std::size_t repeated = 0;
    std::size_t clock_changes = 0;
    std::size_t missing = 0;  // by their times, from the end of a file that could not be found, or as asked for
  };

  /// `ctx` outlives it.
  RowStream(const Schema& schema, StreamOptions options, const Context& ctx);
  RowStream(const RowStream&) = delete;
  RowStream& operator=(const RowStream&) = delete;

  /// With the levels that have come since.
  const Schema& schema() const { return schema_; }

  /// The lines that follow are of a new file, which may start with rows that the stream has had.
  void start_file(bool lacks_old_end = false);
  /// Counts the rows that are missing from here on, up to the first that comes after the clock has passed `until`.
  void count_missing_rows(double until);
  void add_line(std::string_view text, std::size_t number, bool ended = true);
  /// A reading without a time takes its `arrival`, in seconds since 1970.
  void add_message(std::string_view topic, std::string_view payload, double arrival, bool retained);
  /// Makes rows of all that need not wait for more. Throws ErrorCode::bad_data if a file's start cannot be read.
  void read(Progress progress, double now);
  /// Stops holding back the first rows of a new file, at the end of what a source has so far.
  void stop_holding();
  bool is_holding() const { return repeats_.is_holding() || !fresh_.empty(); }

  /// Whole rows, for the caller to take.
  std::deque<StreamRow>& rows() { return rows_; }
  Counts take_counts();

  /// Once the rows are taken.
  void save(Writer out) const;
  void load(const Reader& in);

 private:
  TextWindow::Listener listener();
  void add_text(std::string_view text, LineOrigin origin, bool ended = true);
  void add_payload(std::string_view payload, const LineOrigin& origin, double arrival);
  bool admits_object(std::string_view text, const LineOrigin& origin);
  void reject(const LineOrigin& origin, const std::string& cause, bool lost = false);
  void pass_over(const std::string& tag);
  void take(StreamRow row, const LineOrigin& origin);
  bool has_backlog_to_sort() const;
  void sort_backlog();
  void gather();
  void add_instant(const std::optional<Pivot::Instant>& instant);
  void finish_row(StreamRow row);

  Schema schema_;
  StreamOptions options_;
  const Context& ctx_;
  TextWindow text_;
  TextWindow readings_;  // from topics that hold one tag each
  TopicMap topics_;
  std::set<std::string, std::less<>> good_topics_;
  bool warned_of_tags_ = false;
  bool warned_of_keys_ = false;
  StampResolver days_{Clock::time_of_day, DateOrder::day_first};
  double last_time_ = NAN;
  RepeatFilter repeats_{schema_.has_cycles};
  Pivot pivot_;
  Sequencer sequencer_;
  std::vector<GapFinder> gaps_;
  double unread_after_ = NAN;  // the time from which missing rows are counted
  double counts_missing_until_ = 0;
  double missing_rows_ = 0;
  std::size_t new_readings_ = 0;
  double heard_ = NAN;  // when the last of them came
  std::uint64_t numbered_ = 0;
  std::deque<StreamRow> fresh_;  // new rows, in the order in which they came
  std::deque<StreamRow> in_order_;
  std::deque<StreamRow> rows_;
};

}  // namespace andon::data
