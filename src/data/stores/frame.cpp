#include "data/frame.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "core/text.hpp"
#include "data/formats/line_reader.hpp"
#include "data/formats/rows.hpp"
#include "data/limits.hpp"
#include "data/time.hpp"

namespace andon {
namespace {

constexpr const char* kFrameFormat = "a table in memory";

class FrameRows final : public data::RowSource {
 public:
  explicit FrameRows(const Frame& frame)
      : frame_(frame), spared_(frame.columns.size()), spelled_(frame.columns.size()), numbers_(frame.columns.size()) {}

  bool next(data::Row& row) override {
    if (line_ > frame_.rows()) return false;
    row.cells.resize(frame_.columns.size());
    for (std::size_t j = 0; j < row.cells.size(); ++j)
      row.cells[j] = line_ == 0 ? trim(frame_.columns[j].name) : cell(j, line_ - 1);
    row.numbers = line_ == 0 ? nullptr : numbers_.data();
    row.line = ++line_;
    return true;
  }

  void spare_text(std::span<const std::size_t> measured, std::optional<std::size_t> time) override {
    for (const std::size_t j : measured) spared_[j] = frame_.columns[j].type == FrameColumn::Type::number ? 1 : 0;
    if (time) spared_[*time] = frame_.columns[*time].type == FrameColumn::Type::time ? 1 : 0;
  }

  data::Format format() const override { return {.name = kFrameFormat, .names_first = true, .typed_numbers = true}; }
  double fraction_read() const override { return static_cast<double>(line_) / static_cast<double>(frame_.rows() + 1); }

 private:
  std::string_view cell(std::size_t j, std::size_t row) {
    const FrameColumn& column = frame_.columns[j];
    const double value = column.values[row];
    const bool spared = spared_[j] != 0 && std::isfinite(value);
    numbers_[j] = spared ? value : NAN;
    if (spared || std::isnan(value)) return {};
    if (column.type == FrameColumn::Type::text) return trim(column.texts[static_cast<std::size_t>(value)]);
    spelled_[j] = format_time(value, column.type == FrameColumn::Type::time ? Clock::calendar : Clock::elapsed);
    return spelled_[j];
  }

  const Frame& frame_;
  std::size_t line_ = 0;  // the names are the first
  std::vector<std::uint8_t> spared_;
  std::vector<std::string> spelled_;
  std::vector<double> numbers_;
};

std::string digest_of(const Frame& frame) {
  Sha256 hash;
  for (const FrameColumn& column : frame.columns) {
    hash.add(fmt::format("{}\n{}\n{}\n", column.name, static_cast<int>(column.type), fmt::join(column.texts, "\n")));
    hash.add({reinterpret_cast<const char*>(column.values.data()), column.values.size() * sizeof(double)});
  }
  return hash.hex();
}

struct FrameStore final : data::RowStore {
  explicit FrameStore(Frame given) : frame(std::move(given)) {}

  std::unique_ptr<data::RowSource> open() const override { return std::make_unique<FrameRows>(frame); }
  std::string sha256() const override { return digest_of(frame); }

  Frame frame;
};

std::optional<data::Refusal> flaw_of(const FrameColumn& column, const Frame& frame) {
  if (!data::is_utf8(column.name) || !std::ranges::all_of(column.texts, data::is_utf8))
    return data::Refusal{"it holds text that is not UTF-8", "Convert it"};
  const std::string name = shortened(column.name);
  if (column.values.size() != frame.rows()) {
    return data::Refusal{fmt::format("column '{}' has {}, and '{}' has {}", name, counted(column.values.size(), "row"),
                                     shortened(frame.columns.front().name), frame.rows()),
                         "Give columns of one length"};
  }
  const auto is_long = [](const std::string& text) { return text.size() > data::kMaxCellBytes; };
  if (is_long(column.name) || std::ranges::any_of(column.texts, is_long)) return data::too_long_cell();
  const auto lacks_text = [&](double place) { return place < 0 || place >= static_cast<double>(column.texts.size()); };
  if (column.type == FrameColumn::Type::text && std::ranges::any_of(column.values, lacks_text))
    return data::Refusal{fmt::format("column '{}' has a code without a text", name), "Give it as plain text"};
  if (frame.plain && std::ranges::any_of(column.values, [](double value) { return std::isinf(value); }))
    return data::Refusal{fmt::format("column '{}' holds infinity", name), "Write a missing reading as NaN"};
  return std::nullopt;
}

}  // namespace

void add_frame(ReadOptions& options, const std::string& name, Frame frame) {
  const auto refuse = [&](const data::Refusal& refusal) {
    throw Error(ErrorCode::bad_data, refusal.cause, refusal.remedy).in(name);
  };
  if (frame.columns.size() > data::kMaxColumns) refuse(data::too_many_columns());
  for (const FrameColumn& column : frame.columns) {
    if (const auto flaw = flaw_of(column, frame)) refuse(*flaw);
  }
  if (frame.rows() == 0) refuse({"the table is empty", "Give a row for each sample, and a column for each sensor"});
  options.stores[name] = std::make_shared<FrameStore>(std::move(frame));
}

const Frame* plain_frame(const std::string& name, const ReadOptions& options) {
  const auto* store = dynamic_cast<const FrameStore*>(options.store_of(name).get());
  return store != nullptr && store->frame.plain ? &store->frame : nullptr;
}

Dataset read_plain(const Frame& frame, const std::string& name) {
  Schema schema;
  for (const FrameColumn& column : frame.columns) {
    ColumnSpec spec{.name = column.name, .low = HUGE_VAL, .high = -HUGE_VAL};
    for (const double value : column.values) {
      spec.low = std::min(spec.low, value);
      spec.high = std::max(spec.high, value);
    }
    if (spec.low <= spec.high) {
      schema.columns.push_back(std::move(spec));
    } else {
      schema.unused.push_back({column.name, ColumnType::number, "empty"});
    }
  }
  if (schema.columns.empty()) throw Error(ErrorCode::bad_data, "every value is NaN", "Give some readings").in(name);
  Dataset data{read_plain(frame, schema, 0, frame.rows()), {name, kFrameFormat, digest_of(frame), frame.rows()}};
  data.source.gap_markers.resize(schema.columns.size());
  return data;
}

Table read_plain(const Frame& frame, const Schema& schema, std::size_t begin, std::size_t end) {
  Table table{.schema = schema, .row_numbers = std::vector<std::uint64_t>(end - begin)};
  std::iota(table.row_numbers.begin(), table.row_numbers.end(), begin + 1);
  auto column = frame.columns.begin();
  for (const ColumnSpec& spec : schema.columns) {
    column = std::ranges::find(column, frame.columns.end(), spec.name, &FrameColumn::name);
    if (column == frame.columns.end() || spec.type == ColumnType::category) {
      throw Error(ErrorCode::bad_data, fmt::format("'{}' is missing, or out of its order", spec.name),
                  "Give the columns that the model was fitted on");
    }
    const auto rows = std::span(column->values).subspan(begin, end - begin);
    table.values.emplace_back(rows.begin(), rows.end());
  }
  return table;
}

}  // namespace andon
