// A historian's table, through ODBC. Times tie and commits are slow, so a time alone cannot say which lines are new.
// Each query therefore starts among the latest lines, which are known by their digests.
#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <set>

#include "core/hash.hpp"
#include "core/text.hpp"
#include "data/time.hpp"
#include "plant/inbox.hpp"
#include "plant/sql_table.hpp"

namespace andon::plant {
namespace {

constexpr std::size_t kRememberedLines = 200;
constexpr double kSqlPauseSeconds = 0.05;
constexpr double kLeapSeconds = 600;

struct SqlSettings {
  OdbcAddress address;
  SqlLayout layout;
  std::string table;
  double poll_seconds = 0;
  double lag_seconds = 0;  // for which a new line waits for any that were committed more slowly
};

/// Follows one asset.
class SqlFollower {
 public:
  SqlFollower(AssetPtr asset, OdbcConnection& connection, const SqlSettings& settings, Inbox& inbox)
      : asset_(std::move(asset)), settings_(settings), inbox_(inbox), table_(connection, settings.layout, *asset_) {
    if (const Json position = inbox.position(*asset_); !position.is_null()) {
      from_ = position["from"];
      position["seen"].get_to(seen_);
    } else if (const std::optional<double> start = asset_->start ? asset_->start : table_.newest_time()) {
      from_ = *start;
      inbox.add_readings(*asset_, table_.readings_before(from_));
      store_position();
    } else {
      store_position();
    }
  }

  /// Says whether more lines wait.
  bool poll() {
    SqlTable::Page page = table_.page_from(from_ == kFromTheFirst ? -HUGE_VAL : from_, seen_.size());
    std::multiset<Seen> known(seen_.begin(), seen_.end());
    std::vector<std::pair<SqlTable::Line, std::string>> fresh;
    for (SqlTable::Line& own : page.lines) {
      if (own.time > SqlTable::latest_sound_time()) break;
      std::string digest = digest_of(own);
      if (known.extract({own.time, digest}).empty()) fresh.emplace_back(std::move(own), std::move(digest));
    }
    if (!page.next) hold_back_leap(fresh);
    if (fresh.empty()) return false;
    const double horizon = page.next ? HUGE_VAL : horizon_after(fresh.back().first.time);
    std::erase_if(fresh, [&](const auto& entry) { return entry.first.time > horizon; });
    if (!fresh.empty()) hand_over(fresh);
    return page.next.has_value();
  }

 private:
  using Seen = std::pair<double, std::string>;
  static constexpr double kFromTheFirst = -1e18;

  /// A line stays the same if it is updated, or if the asset gains a column.
  std::string digest_of(const SqlTable::Line& own) const {
    return settings_.layout.is_long() ? sha256(own.cells[0].value_or("")).substr(0, 8) : "";
  }

  /// One line with a wrong date would make all that follow it late. The table may be in local time, so a last line that
  /// is ahead of the clock waits only if it also leaps ahead of the others.
  void hold_back_leap(std::vector<std::pair<SqlTable::Line, std::string>>& fresh) const {
    if (fresh.empty()) return;
    const double last = fresh.back().first.time;
    double before = seen_.empty() ? -HUGE_VAL : seen_.back().first;
    for (const auto& [own, digest] : fresh) before = own.time < last ? std::max(before, own.time) : before;
    if (last > std::max(line::now(), before) + kLeapSeconds)
      std::erase_if(fresh, [&](const auto& entry) { return entry.first.time == last; });
  }

  /// Gives the latest time that the table had reached the lag ago.
  double horizon_after(double newest) {
    reached_.emplace_back(line::now(), newest);
    for (; !reached_.empty() && std::abs(line::now() - reached_.front().first) >= settings_.lag_seconds;
         reached_.pop_front())
      horizon_ = reached_.front().second;
    return horizon_;
  }

  void hand_over(const std::vector<std::pair<SqlTable::Line, std::string>>& fresh) {
    const double newest = seen_.empty() ? -HUGE_VAL : seen_.back().first;
    std::vector<Reading> readings;
    std::size_t late = 0;
    for (const auto& [own, digest] : fresh) {
      seen_.emplace_back(own.time, digest);
      if (own.time < newest - asset_->lateness) {
        ++late;
      } else if (settings_.layout.is_long()) {
        std::ranges::move(table_.readings_of(own), std::back_inserter(readings));
      } else {
        Json row{{settings_.layout.time, format_time(own.time, Clock::calendar)}};
        for (std::size_t j = 0; j < own.cells.size(); ++j)
          row[table_.column_names()[j]] = own.cells[j] ? Json(*own.cells[j]) : Json();
        inbox_.add_row(*asset_, row);
      }
    }
    inbox_.add_readings(*asset_, readings);
    inbox_.add_loss(*asset_, late, "A line of the table",
                    "it was written after later ones had been scored. A longer `lag` waits for such lines.");
    std::ranges::sort(seen_);
    if (seen_.size() > kRememberedLines) from_ = seen_[seen_.size() - kRememberedLines].first;
    std::erase_if(seen_, [&](const Seen& own) { return own.first < from_; });
    store_position();
  }

  void store_position() { inbox_.set_position(*asset_, {{"from", from_}, {"seen", seen_}}); }

  AssetPtr asset_;
  const SqlSettings& settings_;
  Inbox& inbox_;
  SqlTable table_;
  double from_ = kFromTheFirst;
  std::vector<Seen> seen_;                         // every line that was handed over from that time on, in time order
  std::deque<std::pair<double, double>> reached_;  // by this computer's clock, the table's latest time
  double horizon_ = -HUGE_VAL;
};

class SqlCollector final : public Collector {
 public:
  SqlCollector(const SqlSettings& settings, Inbox& inbox)
      : settings_(settings), inbox_(inbox), connection_(settings.address, OdbcConnection::Access::read) {}

  void follow(const Assets& assets) override {
    turns_.clear();
    for (const AssetPtr& asset : assets) turns_.push_back({asset});
  }

  /// It takes one asset at a time, so that each one's lines are stored before the next query.
  void poll() override {
    const auto turn = std::ranges::min_element(turns_, {}, &Turn::due);
    if (turn == turns_.end() || (turn->due > line::now() && turn->due <= line::now() + settings_.poll_seconds))
      return line::pause(kSqlPauseSeconds);
    turn->due = line::now() + settings_.poll_seconds;
    try {
      if (!turn->follower) {
        turn->follower = std::make_unique<SqlFollower>(turn->asset, connection_, settings_, inbox_);
        inbox_.commit();
      }
      if (turn->follower->poll()) turn->due = line::now();
      inbox_.set_trouble(turn->asset->name, "");
    } catch (const Error& error) {
      if (error.code() != ErrorCode::bad_data) throw;
      turn->follower.reset();
      inbox_.set_trouble(turn->asset->name, error.what());
    }
  }

 private:
  struct Turn {
    AssetPtr asset;
    std::unique_ptr<SqlFollower> follower;
    double due = 0;
  };

  const SqlSettings& settings_;
  Inbox& inbox_;
  OdbcConnection connection_;
  std::vector<Turn> turns_;
};

class SqlSource final : public Source {
 public:
  explicit SqlSource(const ConfigSection& section)
      : settings_{OdbcAddress(section),
                  {section.required_text("time_column", "Name the column that has each line's time"),
                   section.text("tag_column"), section.text("value_column"), section.text("quality_column"),
                   section.texts("good_quality")},
                  section.text("table"),
                  section.number("poll", 0.1, 3600).value_or(5),
                  section.number("lag", 0, 86400).value_or(5)} {
    const SqlLayout& layout = settings_.layout;
    section.require(layout.tag.empty() == layout.value.empty() && (layout.is_long() || layout.quality.empty()),
                    layout.is_long() ? "value_column" : "tag_column", "is missing",
                    "A long table needs tag_column and value_column");
    section.require(layout.quality.empty() == layout.good_qualities.empty(),
                    layout.quality.empty() ? "quality_column" : "good_quality", "is missing",
                    "Name the column, and list its values that mean good, such as [\"192\"]");
  }

  void read_asset(const ConfigSection& section, AssetConfig& asset) const override {
    asset.place = section.text("table", settings_.table);
    section.require(!asset.place.empty(), "table", "is missing", "Name it here, or for the whole source");
  }

  std::string check(const Assets& assets, const Context& ctx) const override {
    OdbcConnection connection(settings_.address, OdbcConnection::Access::read);
    for (const AssetPtr& asset : assets) {
      ctx.throw_if_cancelled();
      try {
        SqlTable table(connection, settings_.layout, *asset);
        if (!table.newest_time())
          throw Error(ErrorCode::bad_data, "The table has no line of it", "Check its `tags` and `match`");
        const std::vector<Reading> known = table.readings_before(SqlTable::latest_sound_time());
        for (const Tag& tag : asset->tags) {
          if (settings_.layout.is_long() && std::ranges::count(known, tag.column, &Reading::tag) == 0)
            throw Error(ErrorCode::bad_data, fmt::format("The table has no reading of '{}'", shortened(tag.address)),
                        "");
        }
      } catch (const Error& error) {
        throw error.in(asset->name);
      }
    }
    return fmt::format("{} has the readings of {}", connection.product(), counted(assets.size(), "asset"));
  }

  std::unique_ptr<Collector> collector(Inbox& inbox, const Context& /*ctx*/) const override {
    return std::make_unique<SqlCollector>(settings_, inbox);
  }

  void write_history(const AssetConfig& asset, const Period& period, std::ostream& out,
                     const Context& ctx) const override {
    OdbcConnection connection(settings_.address, OdbcConnection::Access::read);
    SqlTable table(connection, settings_.layout, asset);
    std::vector<std::string> cells = table.column_names();
    cells.insert(cells.begin(), settings_.layout.time);
    settings_.layout.is_long() ? write_readings_header(out) : write_csv_line(out, cells);
    for (std::optional<double> from = period.from; from && *from < period.to;) {
      ctx.progress("Fetching the history of " + asset.name);
      const SqlTable::Page page = table.page_from(*from);
      from = page.next;
      for (const SqlTable::Line& own : page.lines) {
        if (own.time >= period.to) break;
        if (settings_.layout.is_long()) {
          for (const Reading& reading : table.readings_of(own)) write_reading(out, reading);
          continue;
        }
        cells[0] = format_time(own.time, Clock::calendar);
        std::ranges::transform(own.cells, cells.begin() + 1, [](const auto& cell) { return cell.value_or(""); });
        write_csv_line(out, cells);
      }
    }
  }

  std::vector<Tag> list_tags(const std::string& place, const Context& /*ctx*/) const override {
    const AssetConfig all{.place = place.empty() ? settings_.table : place};
    if (all.place.empty()) throw Error(ErrorCode::bad_usage, "The source has no table of its own", "Name one");
    OdbcConnection connection(settings_.address, OdbcConnection::Access::read);
    std::vector<Tag> tags;
    for (const std::string& name : SqlTable(connection, settings_.layout, all).tags()) tags.push_back({name, name});
    return tags;
  }

 private:
  SqlSettings settings_;
};

}  // namespace

SourceType sql_source() {
  return {.name = "sql",
          .keys = OdbcAddress::keys(
              {"table", "time_column", "tag_column", "value_column", "quality_column", "good_quality", "poll", "lag"}),
          .asset_keys = {"table", "tags", "match", "start"},
          .make = make_source<SqlSource>,
          .has_history = true};
}

}  // namespace andon::plant
