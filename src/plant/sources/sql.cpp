// A historian's table, through ODBC. Times tie and commits are slow, so a time alone cannot say which lines are new.
// Each query therefore starts among the latest lines, which are known by their digests. A ledger keeps track of
// those before them.
#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <map>

#include "core/hash.hpp"
#include "core/text.hpp"
#include "data/time.hpp"
#include "plant/inbox.hpp"
#include "plant/sql_ledger.hpp"

namespace andon::plant {
namespace {

constexpr std::size_t kRememberedLines = 200;
constexpr double kSqlPauseSeconds = 0.05;
constexpr double kLeapSeconds = 600;
constexpr double kAuditShare = 0.05;  // of the connection's time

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
      is_other_selection_ = position["selection"] != table_.selection();
      if (!is_other_selection_) ledger_ = SqlLedger(position["ledger"]);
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
    SqlTable::Page page = table_.page_of({from_}, seen_.size());
    std::erase_if(page.lines, [](const SqlTable::Line& own) { return own.time > SqlTable::latest_sound_time(); });
    Lines fresh = unseen_among(std::move(page.lines));
    if (!page.next) hold_back_leap(fresh);
    if (fresh.empty()) return false;
    const double horizon = page.next ? HUGE_VAL : horizon_after(fresh.back().time);
    std::erase_if(fresh, [&](const SqlTable::Line& own) { return own.time > horizon; });
    if (!fresh.empty()) hand_over(fresh);
    return page.next.has_value();
  }

  void audit() {
    const std::optional<SqlLedger::Difference> difference = ledger_.audit(table_);
    if (!difference) return;
    const auto [period, added] = *difference;
    added > 0 ? tell_of_late(added, period) : tell_of_changed(1, period);
    store_position();
  }

 private:
  using Lines = std::vector<SqlTable::Line>;
  using Place = std::pair<double, std::string>;  // a line's time, and in a long table a digest of its tag
  using Seen = std::pair<Place, std::uint64_t>;  // with the digest of all the line

  Seen seen_of(const SqlTable::Line& own) const {
    return {{own.time, settings_.layout.is_long() ? sha256(own.cells[0].value_or("")).substr(0, 8) : ""}, own.digest()};
  }
  double newest_seen() const { return seen_.empty() ? -HUGE_VAL : seen_.back().first.first; }

  /// It tells of the lines that have changed since they were seen, unless the asset has got other tags.
  Lines unseen_among(Lines lines) {
    std::multimap<Seen, std::size_t> known;  // with their places in `seen_`
    for (std::size_t i = 0; i < seen_.size(); ++i) known.emplace(seen_[i], i);
    std::erase_if(lines, [&](const SqlTable::Line& own) { return !known.extract(seen_of(own)).empty(); });
    const double newest = newest_seen();
    std::vector<double> changed;
    std::erase_if(lines, [&](const SqlTable::Line& own) {
      const Seen now = seen_of(own);
      if (const auto before = known.lower_bound({now.first, 0});
          before != known.end() && before->first.first == now.first) {
        seen_[known.extract(before).mapped()] = now;
      } else if (is_other_selection_ && own.time < newest) {
        seen_.push_back(now);
      } else {
        return false;
      }
      changed.push_back(own.time);
      return true;
    });
    if (!changed.empty() && !is_other_selection_) tell_of_changed(changed.size(), {changed.front(), changed.back()});
    if (std::exchange(is_other_selection_, false)) {
      for (const auto& [gone, place] : known) std::erase(seen_, gone);
    } else if (changed.empty()) {
      return lines;
    }
    std::ranges::sort(seen_);
    store_position();
    return lines;
  }

  static std::string in_words(const Period& period) {
    const std::string to = format_time(period.to, Clock::calendar);
    if (period.from == SqlTable::kFromTheFirst) return "before " + to;
    return period.from == period.to ? "at " + to
                                    : fmt::format("between {} and {}", format_time(period.from, Clock::calendar), to);
  }

  void tell_of_late(std::size_t count, const Period& period) {
    inbox_.add_gap(*asset_, count,
                   fmt::format("The table has gained {} {}, after later ones had been scored. `andon score` can check "
                               "that time, and a longer `lag` waits for such lines.",
                               counted(count, "line"), in_words(period)));
  }

  void tell_of_changed(std::size_t count, const Period& period) {
    inbox_.add_gap(
        *asset_, count,
        fmt::format(
            "The table's readings {} were changed after they had been scored. `andon score` can check that time.",
            in_words(period)));
  }

  /// One line with a wrong date would make all that follow it late. The table may be in local time, so a last line that
  /// is ahead of the clock waits only if it also leaps ahead of the others.
  void hold_back_leap(Lines& fresh) const {
    if (fresh.empty()) return;
    const double last = fresh.back().time;
    double before = newest_seen();
    for (const SqlTable::Line& own : fresh) before = own.time < last ? std::max(before, own.time) : before;
    if (last > std::max(line::now(), before) + kLeapSeconds)
      std::erase_if(fresh, [&](const SqlTable::Line& own) { return own.time == last; });
  }

  /// Gives the latest time that the table had reached the lag ago.
  double horizon_after(double newest) {
    reached_.emplace_back(line::now(), newest);
    for (; !reached_.empty() && std::abs(line::now() - reached_.front().first) >= settings_.lag_seconds;
         reached_.pop_front())
      horizon_ = reached_.front().second;
    return horizon_;
  }

  void hand_over(const Lines& fresh) {
    const double newest = newest_seen();
    std::vector<Reading> readings;
    std::vector<double> late;
    for (const SqlTable::Line& own : fresh) {
      seen_.push_back(seen_of(own));
      if (own.time < newest - asset_->lateness) {
        late.push_back(own.time);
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
    if (!late.empty()) tell_of_late(late.size(), {late.front(), late.back()});
    std::ranges::sort(seen_);
    if (seen_.size() > kRememberedLines) move_on_to(seen_[seen_.size() - kRememberedLines].first.first);
    store_position();
  }

  void move_on_to(double time) {
    if (time == from_) return;
    SqlLedger::Checksum passed;
    for (const auto& [place, digest] : seen_) {
      if (place.first < time) passed.add(digest);
    }
    seen_.erase(seen_.begin(), seen_.begin() + static_cast<std::ptrdiff_t>(passed.lines));
    ledger_.append({std::exchange(from_, time), time}, passed);
  }

  void store_position() {
    inbox_.set_position(
        *asset_, {{"from", from_}, {"seen", seen_}, {"ledger", ledger_.json()}, {"selection", table_.selection()}});
  }

  AssetPtr asset_;
  const SqlSettings& settings_;
  Inbox& inbox_;
  SqlTable table_;
  double from_ = SqlTable::kFromTheFirst;
  std::vector<Seen> seen_;                         // every line that was handed over from that time on, in time order
  SqlLedger ledger_;                               // of those before
  bool is_other_selection_ = false;                // than when `seen_` was read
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
    if (audit()) return;
    const auto turn = std::ranges::min_element(turns_, {}, &Turn::due);
    if (turn == turns_.end() || (turn->due > line::now() && turn->due <= line::now() + settings_.poll_seconds))
      return line::pause(kSqlPauseSeconds);
    turn->due = line::now() + settings_.poll_seconds;
    attempt(*turn, [&] {
      if (!turn->follower) {
        turn->follower = std::make_unique<SqlFollower>(turn->asset, connection_, settings_, inbox_);
        inbox_.commit();
      }
      if (turn->follower->poll()) turn->due = line::now();
      turn->may_audit = true;
      inbox_.set_trouble(turn->asset->name, "");
    });
  }

 private:
  struct Turn {
    AssetPtr asset;
    std::unique_ptr<SqlFollower> follower;
    double due = 0;
    bool may_audit = false;  // once for each query
  };

  void attempt(Turn& turn, const std::function<void()>& work) {
    try {
      work();
    } catch (const Error& error) {
      if (error.code() != ErrorCode::bad_data) throw;
      turn.follower.reset();
      inbox_.set_trouble(turn.asset->name, error.what());
    }
  }

  /// Says whether an asset had its turn to be audited.
  bool audit() {
    const double start = line::now();
    if (std::abs(start - audited_at_) < audit_seconds_ / kAuditShare) return false;
    for (std::size_t left = turns_.size(); left > 0; --left) {
      Turn& turn = turns_[++audits_ % turns_.size()];
      if (!std::exchange(turn.may_audit, false) || !turn.follower) continue;
      attempt(turn, [&] { turn.follower->audit(); });
      audited_at_ = start;
      audit_seconds_ = line::now() - start;
      return true;
    }
    return false;
  }

  const SqlSettings& settings_;
  Inbox& inbox_;
  OdbcConnection connection_;
  std::vector<Turn> turns_;
  std::size_t audits_ = 0;
  double audited_at_ = 0;
  double audit_seconds_ = 0;  // that the last took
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
    for (std::optional<double> from = period.from; from;) {
      ctx.progress("Fetching the history of " + asset.name);
      const SqlTable::Page page = table.page_of({*from, period.to});
      from = page.next;
      for (const SqlTable::Line& own : page.lines) {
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
