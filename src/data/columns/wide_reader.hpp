#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "data/columns/raw_reader.hpp"
#include "data/columns/widener.hpp"

namespace andon::data {

/// Whether the file has the model's columns as its own, and so is no long export.
bool has_model_columns(const Records& records, const Schema& model);

/// A file as one row per item or instant, in time order, whether it is written wide or long.
class WideReader {
 public:
  /// Reads the first rows. Without a `model` that is all of them, as it is where they need sorting.
  WideReader(const std::string& path, ReadOptions options, const Schema* model, Context ctx);

  /// Replaces the rows of table() with the next ones, which may be none.
  void advance();
  /// Whether table() holds the last rows.
  bool ended() const { return raw_->ended(); }

  /// A long export gains columns as its tags appear.
  RawTable& table() { return widener_ ? widener_->table() : raw_->table(); }
  bool is_long() const { return widener_.has_value(); }
  const std::optional<LongLayout>& long_layout() const { return long_layout_; }
  /// Whether the file may leave out a column in any row.
  bool omits_columns() const { return is_long() || raw_->records().format().omits_columns; }
  const std::optional<TimeSpec>& time() const { return time_; }
  std::optional<std::string> id_name() const;
  const std::vector<UnusedColumn>& further_times() const { return raw_->roles().further_times; }
  /// Tags and times that are not in table(), and that the model does not ask for.
  std::vector<std::string> passed_over() const;
  /// Every column or tag met so far.
  std::vector<std::string> names() const;
  /// Once it has ended.
  std::size_t unread_rows() const { return raw_->records().unread_rows(); }
  const InputFile& file() const { return file_; }
  const Context& context() const { return ctx_; }
  /// Without rows and gap markers.
  Source source() const;

 private:
  std::optional<LongForm> read_first_rows();
  void convert_wide_units();
  void widen(bool ordered);
  void put_in_order();
  void check_named_columns() const;

  std::string path_;
  ReadOptions given_;
  ReadOptions options_;  // which also ignore what the model does
  const Schema* model_;
  Context ctx_;
  InputFile file_;
  std::optional<RawReader> raw_;  // never empty
  std::size_t chunk_rows_ = SIZE_MAX;
  std::optional<TimeSpec> time_;
  std::optional<Widener> widener_;
  std::optional<LongLayout> long_layout_;
  std::vector<std::string> units_;  // of a wide file's columns, as they are given out
};

}  // namespace andon::data
