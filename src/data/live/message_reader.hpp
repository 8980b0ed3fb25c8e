#pragma once

#include <memory>

#include "core/context.hpp"
#include "core/error.hpp"
#include "data/columns/time_order.hpp"
#include "data/formats/flattener.hpp"
#include "data/layout/roles.hpp"
#include "data/live/cell_reader.hpp"
#include "data/live/live_row.hpp"
#include "data/live/places.hpp"

namespace andon::data {

class Splitter;

/// A header that has only some of the model's columns.
class IncompleteHeader : public Error {
 public:
  using Error::Error;
};

/// Reads a stream's messages one by one: lines under a header, JSON objects, and the values of single tags.
class MessageReader {
 public:
  MessageReader(const Schema& schema, const Context& ctx);
  ~MessageReader();

  const Schema& schema() const { return cells_.schema(); }
  /// Nothing for a header, a comment or a tag that the model lacks. `topic` may be empty. Throws ErrorCode::bad_data.
  std::optional<LiveRow> read(std::string_view topic, std::string_view text);

  void save(Writer out) const;
  void load(const Reader& in);

 private:
  std::optional<LiveRow> read_object(std::string_view text, std::optional<std::size_t> tag);
  std::optional<LiveRow> read_line(std::string_view text);
  LiveRow read_value(std::string_view text, std::size_t tag);
  bool has_bad_time(const Places& places);
  std::vector<std::string> missing_in(const Places& places) const;
  bool adopt_header(std::string_view text);
  bool adopt_positions(std::string_view text);
  std::optional<LiveRow> row_at(const Places& places, std::optional<std::size_t> tag, bool typed);
  double time_at(const Places& places);
  std::optional<std::size_t> tag_named(std::string_view name);
  void pass_over(std::string_view tag);

  const Context& ctx_;
  CellReader cells_;
  NameIndex tags_;
  std::map<std::string, std::optional<std::size_t>, std::less<>> tags_met_;
  bool warned_of_tags_ = false;

  std::string header_;
  std::unique_ptr<Splitter> splitter_;
  Places line_places_;
  Flattener flattener_;
  Places object_places_;

  Row row_;
  StampResolver resolver_;
  double time_ = NAN;  // of row_
  double last_time_ = NAN;
  std::size_t titles_ = 0;
  bool warned_of_keys_ = false;
  bool warned_of_dates_ = false;
};

}  // namespace andon::data
