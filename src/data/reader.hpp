// Reading plant files. Bad input throws ErrorCode::bad_data; so does what is ambiguous. Whatever is skipped is a
// warning.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/context.hpp"
#include "data/table.hpp"

namespace andon {

namespace data {
class RowStore;
}  // namespace data

/// The user's overrides. Column names match as core/text.hpp's fold compares them.
struct ReadOptions {
  std::string encoding = "utf-8";
  /// These two settle what a file leaves open: "dmy", "mdy" or "ymd"; and "point" or "comma". Empty if not given.
  std::string date_order;
  std::string decimal;
  std::optional<std::string> time;
  std::optional<std::string> id;
  /// Goes to Table::labels, and affects nothing else.
  std::optional<std::string> label;
  /// Go to Table::targets. read_table refuses a file without them, and a stream does not.
  std::vector<std::string> targets;
  /// False for healthy history, which may lack the label column and the ignored ones.
  bool named_columns_required = true;
  std::vector<std::string> ignore;
  /// An edge list. The file read is then its node table: it has an id and no time axis, and may have no other column.
  std::optional<std::string> edges;
  /// The source sends a tag only when it changes, so one that a row of a series leaves out is as it was.
  bool is_by_exception = false;
  /// As Schema::has_cycles, for a file whose schema is yet to be inferred.
  bool has_cycles = false;
  /// A stream reads at most this many rows at a time, and fewer where they are wide.
  std::size_t chunk_rows = 32768;
  /// Tables that are no files, by the names that stand in for their paths. See frame.hpp and groups.hpp.
  std::map<std::string, std::shared_ptr<const data::RowStore>> stores;

  std::shared_ptr<const data::RowStore> store_of(const std::string& path) const {
    const auto found = stores.find(path);
    return found == stores.end() ? nullptr : found->second;
  }
};

struct Dataset {
  Table table;
  Source source;
  std::vector<std::string> target_names;  // as the file spells them
};

/// Reads a whole file ("-" is stdin) and infers its schema. Rows come in time order.
Dataset read_table(const std::string& path, const ReadOptions& options, const Context& ctx);

/// Reads a whole file as a TableStream does.
Dataset read_table(const std::string& path, const Schema& schema, const ReadOptions& options, const Context& ctx);

/// Reads a file against a known schema, a chunk at a time. Columns are matched by name, and come in the schema's order.
/// Chunks follow each other in time order, and no row of a chunk has a higher number than any row of the next.
class TableStream {
 public:
  TableStream(const std::string& path, const Schema& schema, const ReadOptions& options, const Context& ctx);
  ~TableStream();

  /// The next rows, never none of them; nothing at the end, where the warnings that need totals are given.
  std::optional<Table> next();
  /// Complete once next() has returned nothing.
  const Source& source() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace andon
