// One asset's readings in a database's table or view, in time order.
#pragma once

#include "plant/odbc.hpp"
#include "plant/source.hpp"

namespace andon::plant {

/// The names of the columns. A long table has a line for each reading, and a wide one has neither `tag` nor `value`.
struct SqlLayout {
  std::string time;
  std::string tag;
  std::string value;
  std::string quality;
  std::vector<std::string> good_qualities;

  bool is_long() const { return !tag.empty(); }
};

class SqlTable {
 public:
  struct Line {
    double time = 0;
    SqlRow cells;  // but the time

    /// It changes with the time and with any cell.
    std::uint64_t digest() const;
  };
  struct Page {
    std::vector<Line> lines;     // with every line of each time that it has
    std::optional<double> next;  // the time from which more lines follow, if any do
  };

  /// The arguments outlive it. Everything throws as the connection does.
  SqlTable(OdbcConnection& connection, const SqlLayout& layout, const AssetConfig& asset);

  /// A period that starts here has no start, and unlike infinity JSON can hold it.
  static constexpr double kFromTheFirst = -1e18;

  /// A line that is dated after this has a wrong time, and would make all that follow it late.
  static double latest_sound_time();
  /// Gives nothing while it has no line with a sound time.
  std::optional<double> newest_time();
  Page page_of(const Period& period, std::size_t extra_lines = 0);
  /// Gives a text that changes with the lines and the columns that it selects.
  std::string selection() const;
  /// Lists a long table's tags, or a wide one's columns.
  std::vector<std::string> tags();

  /// This is for a wide table.
  const std::vector<std::string>& column_names() const { return names_; }
  /// These two are for a long one. The second gives each named tag's last reading before that time.
  std::vector<Reading> readings_of(const Line& line) const;
  std::vector<Reading> readings_before(double time);

 private:
  SqlResult select(const std::string& columns, const std::string& rest, std::vector<SqlValue> values, std::size_t most);
  SqlValue bound(double time) const;
  double time_of(const std::string& text);

  OdbcConnection& connection_;
  const SqlLayout& layout_;
  const AssetConfig& asset_;
  std::string time_;  // these three are parts of a statement
  std::string columns_;
  std::string filter_;
  std::vector<SqlValue> filter_values_;
  std::vector<std::string> names_;
  SqlType time_type_ = SqlType::timestamp;
  double units_ = 0;  // in a second, where times are numbers; 0 until one has been seen
};

}  // namespace andon::plant
