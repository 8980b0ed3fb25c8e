#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "data/columns/labels.hpp"
#include "data/columns/raw_table.hpp"
#include "data/columns/time_order.hpp"
#include "data/layout/roles.hpp"
#include "data/reader.hpp"

namespace andon::data {

/// Dates whose day and month could be either way round. Later rows of a stream may settle it.
class AmbiguousDates : public Error {
 public:
  explicit AmbiguousDates(const Error& error) : Error(error) {}
};

/// Parses a file's records into a RawTable. All arguments outlive it.
class RawReader {
 public:
  /// `model` is null where the schema is yet to be inferred.
  RawReader(const InputFile& file, const ReadOptions& options, const Schema* model, const Context& ctx);

  /// Adds up to `most` rows to table(). The first call settles the date order and trend(): if rows remain, by a pass
  /// over the whole file's times.
  void read(std::size_t most);
  bool ended() const { return ended_; }

  RawTable& table() { return table_; }
  const Records& records() const { return records_; }
  const Roles& roles() const { return roles_; }
  /// Known after the first read().
  const std::optional<TimeSpec>& time() const { return time_; }
  const Trend& trend() const { return verdict_.trend; }
  /// As Source::format has it.
  std::string format(bool long_form) const;

 private:
  /// How often something happened, and where first.
  struct Incident {
    void note(const Row& row, std::size_t column);
    std::size_t count = 0;
    std::size_t line = 0;
    std::string cell;
  };

  void add_row();
  double read_unusual(std::size_t column, std::string_view cell);
  bool is_foreign_object() const;
  void note_offset(double time, double offset);
  void reserve(std::size_t most);
  void settle_time();
  void resolve_stamps();
  void report() const;

  const InputFile& file_;
  const ReadOptions& options_;
  const Schema* model_;
  const Context& ctx_;
  Records records_;
  Roles roles_;
  RawTable table_;
  Row row_;
  std::size_t rows_read_ = 0;
  bool ended_ = false;
  std::optional<LabelReader> labels_;

  std::vector<Stamp> stamps_;  // of the rows that have no time yet
  std::optional<TimeSpec> time_;
  TimeSurvey::Verdict verdict_;
  std::optional<StampResolver> resolver_;
  double last_time_ = 0;
  std::size_t untimed_rows_ = 0;
  Incident unreadable_time_;
  Incident open_date_;
  Incident shifted_time_;
  std::optional<std::pair<double, double>> last_offset_;  // as TimeSpec::offsets has them
};

}  // namespace andon::data
