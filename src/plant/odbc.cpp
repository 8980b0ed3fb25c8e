#include "plant/odbc.hpp"

#include <fmt/format.h>
#include <sql.h>
#include <sqlext.h>

#include <array>
#include <ranges>
#include <regex>

#include "core/text.hpp"
#include "data/limits.hpp"
#include "services/service.hpp"

namespace andon::plant {
namespace {

constexpr SQLULEN kLoginSeconds = 10;
constexpr SQLULEN kStatementSeconds = 60;

// NOLINTNEXTLINE(performance-no-int-to-ptr)
SQLPOINTER as_attribute(SQLULEN value) { return reinterpret_cast<SQLPOINTER>(value); }
SQLCHAR* as_sql_text(const std::string& text) { return reinterpret_cast<SQLCHAR*>(const_cast<char*>(text.c_str())); }

std::string attribute_text(const std::string& value) {
  return value.find_first_of(";{}=%+ ") == std::string::npos ? value : '{' + replaced(value, "}", "}}") + '}';
}

SqlType sql_type_of(SQLSMALLINT code) {
  if (code == SQL_TYPE_TIMESTAMP || code == SQL_TYPE_DATE) return SqlType::timestamp;
  if (code == SQL_BIGINT || code == SQL_INTEGER) return SqlType::integer;
  const bool is_real = code == SQL_DOUBLE || code == SQL_FLOAT || code == SQL_NUMERIC || code == SQL_DECIMAL;
  return is_real ? SqlType::real : SqlType::text;
}

}  // namespace

std::vector<std::string> OdbcAddress::keys(std::vector<std::string> others) {
  others.insert(others.begin(), {"connection", "user", "password_env", "password_file"});
  return others;
}

OdbcAddress::OdbcAddress(const ConfigSection& section)
    : connection(section.required_text("connection", "Give an ODBC connection string, such as \"DSN=historian\"")),
      password(section.secret("password")) {
  static const std::regex secret(R"((^|[;\s{])(pwd|password)\s*=)", std::regex::icase);
  section.require(!std::regex_search(connection, secret), "connection", "holds a password",
                  "Name a variable as password_env, or a file as password_file");
  if (!connection.ends_with(';')) connection += ';';
  if (section.has("user")) connection += fmt::format("UID={};", attribute_text(section.text("user")));
  if (!password.empty()) connection += fmt::format("PWD={};", attribute_text(password));
}

OdbcConnection::Handle OdbcConnection::allocate(short type, void* parent) const {
  SQLHANDLE handle = nullptr;
  if (!SQL_SUCCEEDED(SQLAllocHandle(type, parent, &handle))) throw ServiceError("The database's driver has failed.");
  return {handle, [type](void* own) { SQLFreeHandle(type, own); }};
}

OdbcConnection::OdbcConnection(const OdbcAddress& address, Access access)
    : password_(address.password), environment_(allocate(SQL_HANDLE_ENV, nullptr)) {
  SQLSetEnvAttr(environment_.get(), SQL_ATTR_ODBC_VERSION, as_attribute(SQL_OV_ODBC3), 0);
  connection_ = allocate(SQL_HANDLE_DBC, environment_.get());
  void* const connection = connection_.get();
  SQLSetConnectAttr(connection, SQL_ATTR_LOGIN_TIMEOUT, as_attribute(kLoginSeconds), 0);
  if (access == Access::read) SQLSetConnectAttr(connection, SQL_ATTR_ACCESS_MODE, as_attribute(SQL_MODE_READ_ONLY), 0);
  check(SQLDriverConnect(connection, nullptr, as_sql_text(address.connection), SQL_NTS, nullptr, 0, nullptr,
                         SQL_DRIVER_NOPROMPT),
        SQL_HANDLE_DBC, connection);
  session_ = {connection, [](void* own) {
                SQLEndTran(SQL_HANDLE_DBC, own, SQL_ROLLBACK);
                SQLDisconnect(own);
              }};
  const auto fact = [&](SQLUSMALLINT which) {
    std::array<char, 100> text{};
    SQLGetInfo(connection, which, text.data(), text.size() - 1, nullptr);
    return std::string(trim(text.data()));
  };
  product_ = fact(SQL_DBMS_NAME);
  quote_ = fact(SQL_IDENTIFIER_QUOTE_CHAR);
  if (quote_.empty()) quote_ = "\"";
  if (product_ == "PostgreSQL") {
    execute("SET TIME ZONE 'UTC'");  // its driver drops a time's offset
    if (access == Access::read) execute("SET default_transaction_read_only = on");
  }
  SQLSetConnectAttr(connection, SQL_ATTR_AUTOCOMMIT, as_attribute(SQL_AUTOCOMMIT_OFF), 0);
}

void OdbcConnection::check(short status, short type, void* handle) {
  if (SQL_SUCCEEDED(status) || status == SQL_NO_DATA) return;
  std::array<SQLCHAR, 6> state{};
  std::array<SQLCHAR, 1024> message{};
  SQLGetDiagRec(type, handle, 1, state.data(), nullptr, message.data(), message.size() - 1, nullptr);
  std::string cause = reinterpret_cast<char*>(message.data());
  if (!password_.empty()) cause = replaced(cause, password_, "...");
  cause = shortened(cause.substr(0, cause.find('\n')), 300);
  cause.erase(cause.find_last_not_of(" ;.") + 1);
  // These classes of SQLSTATE are about the data, a constraint, or a name.
  const std::string kind(state.begin(), state.begin() + 2);
  if (!session_ || (kind != "22" && kind != "23" && kind != "42" && kind != "3F"))
    throw ServiceError(fmt::format("The database is out of reach: {}.", cause));
  SQLEndTran(SQL_HANDLE_DBC, connection_.get(), SQL_ROLLBACK);
  throw Error(ErrorCode::bad_data, "The database refuses: " + cause, "");
}

std::string OdbcConnection::quoted_column(const std::string& name) const {
  return quote_ + replaced(name, quote_, quote_ + quote_) + quote_;
}

std::string OdbcConnection::quoted_table(const std::string& name) const {
  std::vector<std::string> parts;
  for (const auto& part : std::views::split(name, '.')) parts.push_back(quoted_column({part.begin(), part.end()}));
  return fmt::format("{}", fmt::join(parts, "."));
}

OdbcConnection::Handle OdbcConnection::run(const std::string& sql, std::span<const SqlValue> values, std::size_t most) {
  Handle statement = allocate(SQL_HANDLE_STMT, connection_.get());
  SQLSetStmtAttr(statement.get(), SQL_ATTR_QUERY_TIMEOUT, as_attribute(kStatementSeconds), 0);
  SQLSetStmtAttr(statement.get(), SQL_ATTR_MAX_ROWS, as_attribute(most), 0);
  std::vector<SQLLEN> sizes(values.size());
  static const std::string nothing;
  for (std::size_t i = 0; i < values.size(); ++i) {
    constexpr std::array<SQLSMALLINT, 4> kCodes{SQL_VARCHAR, SQL_TYPE_TIMESTAMP, SQL_BIGINT, SQL_DOUBLE};
    const SqlValue& value = values[i];
    const std::string& text = value.text ? *value.text : nothing;
    const bool is_time = value.type == SqlType::timestamp;
    sizes[i] = value.text ? std::ssize(text) : SQL_NULL_DATA;
    check(SQLBindParameter(statement.get(), static_cast<SQLUSMALLINT>(i + 1), SQL_PARAM_INPUT, SQL_C_CHAR,
                           kCodes.at(static_cast<std::size_t>(value.type)),
                           is_time ? 26 : std::max<std::size_t>(text.size(), 1), is_time ? 6 : 0, as_sql_text(text),
                           std::ssize(text), &sizes[i]),
          SQL_HANDLE_STMT, statement.get());
  }
  check(SQLExecDirect(statement.get(), as_sql_text(sql), SQL_NTS), SQL_HANDLE_STMT, statement.get());
  SQLFreeStmt(statement.get(), SQL_RESET_PARAMS);
  return statement;
}

std::optional<std::string> OdbcConnection::cell(void* statement, unsigned short column) {
  std::string text;
  std::array<char, 256> part{};
  for (SQLLEN left = SQL_NO_TOTAL;
       (left == SQL_NO_TOTAL || left >= std::ssize(part)) && text.size() <= data::kMaxCellBytes;) {
    const SQLRETURN status = SQLGetData(statement, column, SQL_C_CHAR, part.data(), part.size(), &left);
    check(status, SQL_HANDLE_STMT, statement);
    if (status == SQL_NO_DATA) break;
    if (left == SQL_NULL_DATA) return {};
    text += part.data();
  }
  return text;
}

SqlResult OdbcConnection::select(std::string sql, std::span<const SqlValue> values, std::size_t most) {
  // The drivers of these would fetch every row before they cut the result short.
  for (const char* product : {"PostgreSQL", "MySQL", "MariaDB", "SQLite"}) {
    if (product_ == product) sql += fmt::format(" LIMIT {}", most);
  }
  SqlResult result;
  {
    const Handle statement = run(sql, values, most);
    SQLSMALLINT count = 0;
    check(SQLNumResultCols(statement.get(), &count), SQL_HANDLE_STMT, statement.get());
    const auto columns = static_cast<SQLUSMALLINT>(count);
    for (SQLUSMALLINT column = 1; column <= columns; ++column) {
      std::array<SQLCHAR, 512> name{};
      SQLSMALLINT code = 0;
      SQLDescribeCol(statement.get(), column, name.data(), name.size() - 1, nullptr, &code, nullptr, nullptr, nullptr);
      result.columns.push_back({reinterpret_cast<char*>(name.data()), sql_type_of(code)});
    }
    for (SQLRETURN status = 0; result.rows.size() < most && (status = SQLFetch(statement.get())) != SQL_NO_DATA;) {
      check(status, SQL_HANDLE_STMT, statement.get());
      SqlRow& row = result.rows.emplace_back();
      for (SQLUSMALLINT column = 1; column <= columns; ++column) row.push_back(cell(statement.get(), column));
    }
  }
  check(SQLEndTran(SQL_HANDLE_DBC, connection_.get(), SQL_ROLLBACK), SQL_HANDLE_DBC, connection_.get());
  return result;
}

void OdbcConnection::execute(const std::string& sql, std::span<const SqlValue> values) { run(sql, values, 0); }

void OdbcConnection::commit() {
  check(SQLEndTran(SQL_HANDLE_DBC, connection_.get(), SQL_COMMIT), SQL_HANDLE_DBC, connection_.get());
}

}  // namespace andon::plant
