// Tables of scores and of expected values in a database, from which Grafana can draw.
#include <fmt/format.h>

#include <ranges>

#include "core/text.hpp"
#include "data/time.hpp"
#include "line/state_store.hpp"
#include "plant/odbc.hpp"
#include "plant/receiver_type.hpp"
#include "plant/source.hpp"

namespace andon::plant {
namespace {

constexpr std::size_t kMostBoundValues = 900;  // in one statement, which every database takes

SqlValue sql_number(const Json& number) {
  return {number.is_number() ? std::optional(compact(number)) : std::nullopt, SqlType::real};
}

/// The first three columns tell a line from all others, so a line that is sent again replaces itself.
struct SqlOutput {
  std::string table;
  std::vector<std::string> columns;

  std::string column_list(const OdbcConnection& connection) const {
    std::vector<std::string> quoted;
    quoted.reserve(columns.size());
    for (const std::string& column : columns) quoted.push_back(connection.quoted_column(column));
    return fmt::format("{}", fmt::join(quoted, ", "));
  }

  void write(OdbcConnection& connection, const std::vector<std::vector<SqlValue>>& lines) const {
    const std::string same = fmt::format("({} = ? AND {} = ? AND {} = ?)", connection.quoted_column(columns[0]),
                                         connection.quoted_column(columns[1]), connection.quoted_column(columns[2]));
    const std::string places = fmt::format("({})", fmt::join(std::vector(columns.size(), '?'), ", "));
    for (std::span rest(lines); !rest.empty();) {
      const std::size_t count = std::min(rest.size(), kMostBoundValues / columns.size());
      std::vector<SqlValue> keys;
      std::vector<SqlValue> values;
      for (const std::vector<SqlValue>& own : rest.first(count)) {
        keys.insert(keys.end(), own.begin(), own.begin() + 3);
        values.insert(values.end(), own.begin(), own.end());
      }
      const std::string name = connection.quoted_table(table);
      connection.execute(fmt::format("DELETE FROM {} WHERE {}", name, fmt::join(std::vector(count, same), " OR ")),
                         keys);
      connection.execute(fmt::format("INSERT INTO {} ({}) VALUES {}", name, column_list(connection),
                                     fmt::join(std::vector(count, places), ", ")),
                         values);
      rest = rest.subspan(count);
    }
  }
};

class SqlReceiver final : public line::Receiver {
 public:
  explicit SqlReceiver(const ConfigSection& section)
      : address_(section),
        scores_{section.required_text("scores_table", "Name the table for the scores"),
                {"asset", "time", "item", "score", "alarm", "cause"}},
        expected_{section.text("expected_table"), {"asset", "time", "sensor", "actual", "expected", "band"}} {}

  line::Refusal send(const std::string& body, bool /*is_scores*/, const Context& /*ctx*/) override try {
    std::map<std::string, std::vector<SqlValue>>
        scores;  // by their keys, since a watch may repeat itself after a failure
    std::map<std::string, std::vector<SqlValue>> expected;
    for (const auto& text : std::views::split(trim(body), '\n')) {
      const Json own = Json::parse(text.begin(), text.end(), nullptr, false);
      const SqlValue asset{text_at(own, "/asset")};
      const SqlValue time{format_time(time_in(text_at(own, "/time")).value_or(line::now()), Clock::calendar),
                          SqlType::timestamp};
      const auto key = [&](const std::string& third) { return compact({*asset.text, *time.text, third}); };
      if (text_at(own, "/type") == "score") {
        const std::string item = text_at(own, "/id");
        scores[key(item)] = {asset,
                             time,
                             {item},
                             sql_number(own["score"]),
                             {own["alarm"] == 0 ? "0" : "1", SqlType::integer},
                             {text_at(own, "/cause")}};
      } else if (text_at(own, "/type") == "expected" && !expected_.table.empty()) {
        for (const Json& sensor : own["sensors"])
          expected[key(sensor[0])] = {asset,
                                      time,
                                      {sensor[0].get<std::string>()},
                                      sql_number(sensor[1]),
                                      sql_number(sensor[2]),
                                      sql_number(sensor[3])};
      }
    }
    if (!connection_) connection_.emplace(address_, OdbcConnection::Access::write);
    for (const auto& [output, lines] : {std::pair{&scores_, &scores}, {&expected_, &expected}}) {
      const auto values = std::views::values(*lines);
      output->write(*connection_, {values.begin(), values.end()});
    }
    connection_->commit();
    return {};
  } catch (const Error& error) {
    if (error.code() == ErrorCode::bad_data) return {error.what()};
    connection_.reset();
    throw;
  }

  std::string check(const Context& /*ctx*/) override {
    OdbcConnection connection(address_, OdbcConnection::Access::read);
    for (const SqlOutput* output : {&scores_, &expected_}) {
      if (!output->table.empty())
        connection.select(fmt::format("SELECT {} FROM {} WHERE 1 = 0", output->column_list(connection),
                                      connection.quoted_table(output->table)),
                          {}, 1);
    }
    return connection.product() + " has the tables and their columns";
  }

 private:
  OdbcAddress address_;
  SqlOutput scores_;
  SqlOutput expected_;
  std::optional<OdbcConnection> connection_;
};

}  // namespace

ReceiverType sql_receiver() {
  return {"sql", Audience::scores, OdbcAddress::keys({"scores_table", "expected_table"}), make_receiver<SqlReceiver>};
}

}  // namespace andon::plant
