// A connection to a database, on unixODBC. Values are always bound and names always quoted, so neither is read as SQL.
#pragma once

#include <functional>
#include <span>

#include "services/config_section.hpp"

namespace andon::plant {

struct OdbcAddress {
  explicit OdbcAddress(const ConfigSection& section);
  /// Gives the keys that the constructor reads, and these others.
  static std::vector<std::string> keys(std::vector<std::string> others);

  std::string connection;  // with any user and password
  std::string password;
};

enum class SqlType { text, timestamp, integer, real };

struct SqlValue {
  std::optional<std::string> text;  // none for NULL
  SqlType type = SqlType::text;
};

struct SqlColumn {
  std::string name;
  SqlType type = SqlType::text;
};

using SqlRow = std::vector<std::optional<std::string>>;

struct SqlResult {
  std::vector<SqlColumn> columns;
  std::vector<SqlRow> rows;
};

/// Everything throws ServiceError if the database is out of reach, and ErrorCode::bad_data if it refuses a statement.
class OdbcConnection {
 public:
  enum class Access { read, write };

  OdbcConnection(const OdbcAddress& address, Access access);

  std::string quoted_column(const std::string& name) const;
  /// A dot parts a schema from its table.
  std::string quoted_table(const std::string& name) const;
  const std::string& product() const { return product_; }

  /// Gives at most `most` rows. Each is a transaction of its own, which is rolled back.
  SqlResult select(std::string sql, std::span<const SqlValue> values, std::size_t most);
  /// Nothing of this is kept before `commit`.
  void execute(const std::string& sql, std::span<const SqlValue> values = {});
  void commit();

 private:
  using Handle = std::unique_ptr<void, std::function<void(void*)>>;

  Handle allocate(short type, void* parent) const;
  Handle run(const std::string& sql, std::span<const SqlValue> values, std::size_t most);
  std::optional<std::string> cell(void* statement, unsigned short column);
  void check(short status, short type, void* handle);

  std::string password_;
  Handle environment_;
  Handle connection_;
  Handle session_;  // ends it before the connection's handle is freed
  std::string product_;
  std::string quote_;
};

}  // namespace andon::plant
