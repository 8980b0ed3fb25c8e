#include "data/columns/raw_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/text.hpp"
#include "data/cells/units.hpp"
#include "data/cells/words.hpp"

namespace andon::data {
namespace {

constexpr std::size_t kCellsPerProgress = 1 << 17;

std::optional<DateOrder> date_order_named(const std::string& name) {
  if (name.empty()) return std::nullopt;
  if (name == "dmy") return DateOrder::day_first;
  if (name == "mdy") return DateOrder::month_first;
  if (name == "ymd") return DateOrder::year_first;
  throw Error(ErrorCode::bad_usage, fmt::format("--date-order cannot be '{}'", shortened(name)),
              "Give dmy, mdy or ymd");
}

}  // namespace

void RawReader::Incident::note(const Row& row, std::size_t column) {
  if (count++ > 0) return;
  line = row.line;
  cell = row.cells[column];
}

RawReader::RawReader(const InputFile& file, const ReadOptions& options, const Schema* model, const Context& ctx)
    : file_(file),
      options_(options),
      model_(model),
      ctx_(ctx),
      records_(file, options.encoding, ctx, model),
      roles_(assign_roles(file, records_, options, model)) {
  date_order_named(options.date_order);
  std::vector<std::size_t> measured;
  for (const Roles::Column& role : roles_.columns) {
    if (!role.may_be_id) measured.push_back(role.index);
    RawColumn& column = table_.columns.emplace_back(RawColumn{records_.headings()[role.index]});
    column.decimal = role.style.decimal;
    if (column.unit.empty() && role.style.has_durations && model == nullptr) column.unit = "s";
  }
  if (roles_.label) labels_.emplace(file, records_.headings()[*roles_.label].name);
  const std::optional<TimeColumn>& time = roles_.time;
  const bool whole_stamps = time && time->clock == Clock::calendar && !time->clock_column;
  records_.spare_text(measured, whole_stamps ? std::optional(time->column) : std::nullopt);
  records_.next(row_);
}

void RawReader::read(std::size_t most) {
  const std::size_t width = table_.columns.size() + 1;
  const std::size_t stride = kCellsPerProgress / width + 1;
  for (std::size_t added = 0; added < most && !ended_; ++added) {
    if (added % stride == 0) ctx_.progress("Reading " + file_.name(), records_.fraction_read());
    if (added == 2 * stride) reserve(most);
    if (table_.rows() * width > kMaxHeldCells) {
      file_.refuse(row_.line,
                   fmt::format("more than the limit of {} would be held at once", counted(kMaxHeldCells, "cell")),
                   "Export a shorter period or fewer columns");
    }
    if (file_.is_stream() && is_foreign_object()) {
      file_.reject(row_.line, "it has none of the model's columns", "Check the names of its keys");
    } else {
      add_row();
    }
    ended_ = !records_.next(row_);
  }
  if (labels_) labels_->check(ended_);
  if (roles_.time) {
    if (!resolver_) settle_time();
    resolve_stamps();
  }
  if (ended_) report();
}

/// Room for the whole file at once: growing by doubling would copy every column, and hold it twice.
void RawReader::reserve(std::size_t most) {
  const double estimate = 1.05 * static_cast<double>(rows_read_) / std::max(records_.fraction_read(), 1e-4);
  const std::size_t rows =
      std::min({static_cast<std::size_t>(estimate), most, kMaxHeldCells / 4 / (table_.columns.size() + 1)});
  for (RawColumn& column : table_.columns) column.cells.reserve(rows);
  table_.row_numbers.reserve(rows);
  if (roles_.time) stamps_.reserve(rows);
}

/// An object of some other kind, such as a gateway's status, among those that hold readings.
bool RawReader::is_foreign_object() const {
  const auto is_filled = [&](std::size_t column) { return !row_.cells[column].empty(); };
  if (!records_.format().omits_columns || (roles_.time && is_filled(roles_.time->column))) return false;
  return std::ranges::any_of(roles_.columns, &Roles::Column::expected) &&
         std::ranges::none_of(roles_.columns,
                              [&](const Roles::Column& role) { return role.expected && is_filled(role.index); });
}

void RawReader::add_row() {
  for (std::size_t i = 0; i < roles_.columns.size(); ++i) {
    const Roles::Column& role = roles_.columns[i];
    RawColumn& column = table_.columns[i];
    const std::string_view cell = row_.cells[role.index];
    const double plain = cell.empty() ? row_.number(role.index) : plain_number(cell, role.style.decimal);
    column.cells.push_back(std::isnan(plain) ? read_unusual(i, cell) : plain);
    if (role.may_be_id) column.texts.emplace_back(cell);
  }
  table_.row_numbers.push_back(++rows_read_);
  if (file_.is_stream()) table_.lines.push_back(std::max(row_.line, row_.last_line));
  if (roles_.id) table_.ids.emplace_back(row_.cells[*roles_.id] == kNullCell ? "" : row_.cells[*roles_.id]);
  if (labels_) table_.labels.push_back(labels_->read(row_.cells[*roles_.label]));
  if (!roles_.time) return;
  const Stamp& stamp = stamps_.emplace_back(roles_.time->read(row_));
  if (std::isnan(stamp.seconds)) unreadable_time_.note(row_, roles_.time->column);
  if (stamp.offset != 0) shifted_time_.note(row_, roles_.time->clock_column.value_or(roles_.time->column));
  if (stamp.open) open_date_.note(row_, roles_.time->column);
}

double RawReader::read_unusual(std::size_t column, std::string_view cell) {
  if (cell.empty()) return records_.format().omits_columns ? kUnreported : Words::kBlank;
  const Roles::Column& role = roles_.columns[column];
  RawColumn& raw = table_.columns[column];
  auto [digits, unit] = role.style.has_units ? split_unit(cell, role.style.has_other_unit) : NumberAndUnit{cell};
  std::optional<double> number = parse_number(digits, role.style.decimal);
  if (const auto seconds = !number && role.style.has_durations ? parse_duration(cell) : std::nullopt) return *seconds;
  const bool is_read = model_ == nullptr || role.expected || named_like_value(raw.name);
  if (!number && cell == kUncalculatedCell && is_read) {
    file_.reject(row_.line, fmt::format("column '{}' has a formula whose result was not saved", raw.name),
                 "Open the workbook in a spreadsheet and save it, or leave the column out with --ignore");
  }
  if (!number) return raw.words.cell_for(cell);
  if (role.style.ambiguous && is_read && mark_evidence(digits) == MarkEvidence::unclear_comma) {
    file_.reject(
        row_.line,
        fmt::format("the comma of '{}' in column '{}' could mark decimals or thousands", excerpt(cell), raw.name),
        "Give --decimal comma or --decimal point");
    return Words::kBlank;
  }
  if (const auto multiplier = role.style.has_multipliers ? multiplier_of(unit) : std::nullopt)
    return *number * *multiplier;
  if (!unit.empty()) {
    raw.cell_units.resize(raw.cells.size(), Words::kBlank);
    raw.cell_units.push_back(raw.unit_words.cell_for(unit));
  }
  return *number;
}

void RawReader::settle_time() {
  const TimeColumn& column = *roles_.time;
  TimeSurvey survey(column.clock);
  if (ended_) {
    for (const Stamp& stamp : stamps_) survey.add(stamp);
  } else {
    const Context quiet{.cancelled = ctx_.cancelled};
    Records again(file_, options_.encoding, quiet, model_);
    Row row;
    for (std::size_t count = 0; again.next(row); ++count) {
      if (count % 8192 == 0) ctx_.progress("Checking the times of " + file_.name(), again.fraction_read());
      survey.add(column.read(row));
    }
  }
  const std::string& name = records_.headings()[column.column].name;
  verdict_ = survey.verdict(date_order_named(options_.date_order),
                            model_ != nullptr && model_->time ? model_->time->date_order : std::nullopt);
  if (!verdict_.first) {
    file_.refuse(fmt::format("column '{}' holds no readable time", name),
                 "Write times as 2024-03-13 06:00:00, or leave the column out with --ignore");
  }
  if (verdict_.ambiguous) {
    throw AmbiguousDates(
        Error(
            ErrorCode::bad_data,
            fmt::format("dates such as '{}' in column '{}' do not show which field is the day, the month and the year",
                        excerpt(open_date_.cell), name),
            "Give --date-order dmy, mdy or ymd")
            .in(file_.name()));
  }
  resolver_.emplace(column.clock, verdict_.order);
  last_time_ = *verdict_.first;
  time_ = {.name = name, .clock = column.clock};
  if (column.clock_column) time_->clock_name = records_.headings()[*column.clock_column].name;
  if (verdict_.shown) time_->date_order = verdict_.order;
}

void RawReader::resolve_stamps() {
  table_.times.reserve(table_.rows());
  for (const Stamp& stamp : std::exchange(stamps_, {})) {
    const double time = resolver_->resolve(stamp);
    untimed_rows_ += std::isnan(time) ? 1 : 0;
    if (!std::isnan(time)) last_time_ = time;
    if (!std::isnan(time) && shifted_time_.count > 0) note_offset(time, 60.0 * stamp.offset);
    table_.times.push_back(last_time_);
  }
}

/// Keeps the first time, and those on both sides of each change of offset.
void RawReader::note_offset(double time, double offset) {
  constexpr std::size_t kMostKept = 1000;
  auto& offsets = time_->offsets;
  if (offsets.size() < kMostKept && (!last_offset_ || last_offset_->second != offset)) {
    if (last_offset_) offsets.push_back(*last_offset_);
    offsets.emplace_back(time, offset);
  }
  last_offset_.emplace(time, offset);
}

void RawReader::report() const {
  if (untimed_rows_ > 0) {
    const Incident& first = unreadable_time_;
    const std::string where = first.count > 0 ? fmt::format("first '{}' on line {}", excerpt(first.cell), first.line)
                                              : "day and month are not always in the same order";
    file_.warn(ctx_, fmt::format("column '{}' has no readable time in {} ({}); each takes the time of the row before",
                                 time_->name, counted(untimed_rows_, "row"), where));
  }
  if (shifted_time_.count > 0) {
    file_.warn(ctx_, fmt::format("times have an offset ('{}' on line {}), and all outputs show them in UTC",
                                 excerpt(shifted_time_.cell), shifted_time_.line));
  }
}

std::string RawReader::format(bool long_form) const {
  std::string words = records_.format().name;
  const auto has_comma = [](const Roles::Column& column) { return column.style.decimal == Decimal::comma; };
  if (std::ranges::any_of(roles_.columns, has_comma)) words += ", decimal comma";
  if (long_form) words += ", one line per tag and time";
  if (records_.format().gzipped) words += ", gzipped";
  return words;
}

}  // namespace andon::data
