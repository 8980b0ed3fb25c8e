#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "data/columns/raw_reader.hpp"
#include "data/columns/widener.hpp"

namespace andon::data {

/// A file as one row per item or instant, in time order, whether it is written wide or long.
class WideReader {
 public:
  /// Reads the first rows. Without a `model` that is all of them, as it is where they need sorting.
  WideReader(const std::string& path, ReadOptions options, const Schema* model, Context ctx);

  /// Replaces the rows of table() with the next ones, which may be none.
  void advance();
  /// Whether table() holds the last rows.
  bool ended() const { return raw_.ended(); }

  /// A long export gains columns as its tags appear.
  RawTable& table() { return widener_ ? widener_->table() : raw_.table(); }
  bool is_long() const { return widener_.has_value(); }
  const std::optional<TimeSpec>& time() const { return time_; }
  std::optional<std::string> id_name() const;
  const std::vector<UnusedColumn>& further_times() const { return raw_.roles().further_times; }
  /// Tags and times that are not in table(), and that the model does not ask for.
  std::vector<std::string> passed_over() const;
  /// Every column or tag met so far.
  std::vector<std::string> names() const;
  const InputFile& file() const { return file_; }
  const Context& context() const { return ctx_; }
  /// Without rows and gap markers.
  Source source() const;

 private:
  bool has_model_columns() const;
  void widen(bool ordered);
  void put_in_order();
  void check_named_columns() const;

  std::string path_;
  ReadOptions given_;
  ReadOptions options_;  // which also ignore what the model does
  const Schema* model_;
  Context ctx_;
  InputFile file_;
  RawReader raw_;
  std::size_t chunk_rows_ = SIZE_MAX;
  std::optional<TimeSpec> time_;
  std::optional<Widener> widener_;
};

}  // namespace andon::data
