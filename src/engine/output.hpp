// What a run or a scoring gives, as named tables. CSV files, JSON, frames and tensors are written from these.
#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/kind.hpp"
#include "data/image_set.hpp"
#include "data/table.hpp"
#include "engine/scores.hpp"

namespace andon {

struct OutputColumn {
  /// A `row` is a place in the input. Files count those from 1, as it does here, and frames count from 0.
  enum class Type { number, count, flag, row, time, text };

  std::string name;
  Type type = Type::number;
  std::vector<double> values;  // NaN is a blank, and a text is a place in `texts`
  std::vector<std::string> texts;
  int digits = 7;  // that a file shows of a number: significant ones, or decimals if it is negative
  Clock clock = Clock::elapsed;

  /// Appends a cell as files show it, without any quoting.
  void append_to(std::string& line, std::size_t place) const;
  std::string text(std::size_t place) const;
};

struct OutputTable {
  std::string name;  // its file is NAME.csv
  std::size_t size = 0;
  std::vector<OutputColumn> columns;
  /// A table with a line for each input item has `row`, and `id` and `time` if the input has those.
  std::optional<OutputColumn> row;
  std::optional<OutputColumn> id;
  std::optional<OutputColumn> time;
  bool is_series = false;     // only the file of a series has a column of times
  std::vector<bool> notable;  // the lines that a report lists first, in a table without scores; it may be empty

  /// `get` gives the value for each place from 0 to `size`. The column is valid until the next one is added.
  template <class Get>
  OutputColumn& add(std::string column, OutputColumn::Type type, Get get) {
    OutputColumn& added = columns.emplace_back(OutputColumn{std::move(column), type, std::vector<double>(size)});
    for (std::size_t place = 0; place < size; ++place) added.values[place] = static_cast<double>(get(place));
    return added;
  }
  template <class Get>
  void add_texts(std::string column, Get get) {
    OutputColumn& added = add(std::move(column), OutputColumn::Type::text, [](std::size_t place) { return place; });
    for (std::size_t place = 0; place < size; ++place) added.texts.emplace_back(get(place));
  }

  /// Returns null if there is no such column.
  const OutputColumn* find(std::string_view column) const;
  /// Gives the column that names the items: their own ids, or else their row numbers. The table must have `row`.
  const OutputColumn& names() const { return id ? *id : *row; }
};

/// Takes tables a part at a time, and passes each part on to the `next` sink if there is one.
class OutputSink {
 public:
  explicit OutputSink(OutputSink* next = nullptr) : next_(next) {}
  virtual ~OutputSink() = default;

  void write(const OutputTable& part);
  /// Whether a series' expected values are to be written too.
  virtual bool wants_expected_values() const { return next_ != nullptr && next_->wants_expected_values(); }
  /// The result is empty if no sink wants heat maps.
  virtual HeatMapSink heat_maps() { return next_ != nullptr ? next_->heat_maps() : HeatMapSink(); }

 private:
  virtual void take(const OutputTable& part) = 0;

  OutputSink* next_;
};

/// Passes everything on, and asks for the expected values if they are wanted.
class ExpectedValuesWish final : public OutputSink {
 public:
  ExpectedValuesWish(bool is_wanted, OutputSink& next) : OutputSink(&next), is_wanted_(is_wanted) {}
  bool wants_expected_values() const override { return is_wanted_; }

 private:
  void take(const OutputTable& /*part*/) override {}

  bool is_wanted_;
};

/// Keeps whole tables in memory.
class Output final : public OutputSink {
 public:
  using OutputSink::OutputSink;

  /// Returns null if there is no such table.
  const OutputTable* find(std::string_view name) const;

  std::vector<OutputTable> tables;

 private:
  void take(const OutputTable& part) override;
};

/// Writes a table with a line for each of `rows`, in the order of their file. `fill` adds the columns to each part, and
/// is told which rows that part has.
void write_items(const std::string& name, const Table& rows, Kind kind, OutputSink& sink,
                 const std::function<void(OutputTable& part, std::span<const std::size_t> order)>& fill);
/// Starts a table with a line for each of these images.
OutputTable image_table(std::string name, std::span<const ImageFile> files);
/// Starts a table with one line, for the item that begins at this place of the input.
OutputTable item_table(std::string name, std::uint64_t row, const std::string& id);

void write_scores(const Table& rows, const Scores& scores, Kind kind, OutputSink& sink);
void write_events(std::span<const Event> events, const Schema& schema, OutputSink& sink);

}  // namespace andon
