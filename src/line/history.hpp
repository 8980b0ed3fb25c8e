// An asset's latest rows, on which a new version is tried and a new fit is made.
#pragma once

#include "data/stream/stream_row.hpp"
#include "data/table.hpp"
#include "line/state_store.hpp"

namespace andon::line {

/// Rows with their positions among all that the asset has scored, rising.
struct KeptRows {
  Table table;
  std::vector<std::uint64_t> positions;

  /// Gives the rows whose positions lie from `first` to `last`, as [begin, end).
  std::pair<std::size_t, std::size_t> span_of(std::size_t first, std::size_t last) const;
};

/// `schema` names the columns and their levels.
std::string pack_rows(const KeptRows& rows, const Schema& schema, std::size_t begin, std::size_t end);
/// Adds them in the terms of the table's schema, which gains any new levels; or nothing, if they lack a column of it.
void unpack_rows(std::string_view packed, KeptRows& into);

KeptRows no_rows(const Schema& schema);
KeptRows load_history(const StateStore& state_store, const std::string& asset, const Schema& schema);

class HistoryWriter {
 public:
  /// `schema` outlives it.
  explicit HistoryWriter(const Schema& schema) : schema_(schema), recent_(no_rows(schema)) {}

  void add(const data::StreamRow& row, std::size_t position);
  void store(const StateStore& state_store, const std::string& asset);

 private:
  const Schema& schema_;
  KeptRows recent_;  // the last block, which is written again until it is full
  std::size_t stored_ = 0;
};

}  // namespace andon::line
