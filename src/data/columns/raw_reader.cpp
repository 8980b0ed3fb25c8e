#include "data/columns/raw_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/text.hpp"
#include "data/cells/words.hpp"

namespace andon::data {
namespace {

constexpr std::size_t kCellsPerProgress = 1 << 17;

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
      records_(file, options.encoding, ctx),
      roles_(assign_roles(file, records_, options, model)),
      guessed_numbers_(roles_.columns.size()) {
  std::vector<std::size_t> measured;
  for (const Roles::Column& role : roles_.columns) {
    if (!role.may_be_id) measured.push_back(role.index);
    RawColumn& column = table_.columns.emplace_back(RawColumn{records_.headings()[role.index]});
    if (column.unit.empty()) column.unit = role.style.suffix;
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
    add_row();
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
  if (roles_.id) table_.ids.emplace_back(row_.cells[*roles_.id]);
  if (labels_) table_.labels.push_back(labels_->read(row_.cells[*roles_.label]));
  if (!roles_.time) return;
  const Stamp& stamp = stamps_.emplace_back(roles_.time->read(row_));
  if (std::isnan(stamp.seconds)) unreadable_time_.note(row_, roles_.time->column);
  if (stamp.shifted) shifted_time_.note(row_, roles_.time->clock_column.value_or(roles_.time->column));
  if (stamp.open && stamp.fields[0] != stamp.fields[1]) open_date_.note(row_, roles_.time->column);
}

double RawReader::read_unusual(std::size_t column, std::string_view cell) {
  if (cell.empty()) return Words::kBlank;
  const NumberStyle& style = roles_.columns[column].style;
  std::string_view digits = cell;
  if (!style.suffix.empty() && cell.ends_with(style.suffix))
    digits = trim(cell.substr(0, cell.size() - style.suffix.size()));
  const auto number = parse_number(digits, style.decimal);
  if (!number) return table_.columns[column].words.cell_for(cell);
  const MarkEvidence evidence = style.guessed ? mark_evidence(digits) : MarkEvidence::none;
  if (evidence == (style.decimal == Decimal::comma ? MarkEvidence::unclear_point : MarkEvidence::unclear_comma)) {
    guessed_numbers_[column].note(row_, roles_.columns[column].index);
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
    Records again(file_, options_.encoding, quiet);
    Row row;
    for (std::size_t count = 0; again.next(row); ++count) {
      if (count % 8192 == 0) ctx_.progress("Checking the times of " + file_.name(), again.fraction_read());
      survey.add(column.read(row));
    }
  }
  const std::string& name = records_.headings()[column.column].name;
  verdict_ = survey.verdict(model_ != nullptr && model_->time ? model_->time->date_order : std::nullopt);
  if (!verdict_.first) {
    file_.refuse(fmt::format("column '{}' holds no readable time", name),
                 "Write times as 2024-03-13 06:00:00, or leave the column out with --ignore");
  }
  resolver_.emplace(column.clock, verdict_.order);
  last_time_ = *verdict_.first;
  time_ = {.name = name, .clock = column.clock};
  if (verdict_.shown) time_->date_order = verdict_.order;
}

void RawReader::resolve_stamps() {
  table_.times.reserve(table_.rows());
  for (const Stamp& stamp : std::exchange(stamps_, {})) {
    const double time = resolver_->resolve(stamp);
    untimed_rows_ += std::isnan(time) ? 1 : 0;
    if (!std::isnan(time)) last_time_ = time;
    table_.times.push_back(last_time_);
  }
}

void RawReader::report() const {
  if (untimed_rows_ > 0) {
    const Incident& first = unreadable_time_;
    const std::string where = first.count > 0 ? fmt::format("first '{}' on line {}", excerpt(first.cell), first.line)
                                              : "day and month are not always in the same order";
    file_.warn(ctx_, fmt::format("column '{}' has no readable time in {} ({}); each takes the time of the row before",
                                 time_->name, counted(untimed_rows_, "row"), where));
  }
  if (verdict_.ambiguous) {
    file_.warn(ctx_, fmt::format("the date '{}' on line {} could have the day or the month first, and is read as {} "
                                 "first. If that is wrong, write dates as 2024-03-13",
                                 excerpt(open_date_.cell), open_date_.line,
                                 verdict_.order == DateOrder::month_first ? "month" : "day"));
  }
  if (shifted_time_.count > 0) {
    file_.warn(ctx_, fmt::format("times have an offset ('{}' on line {}), and all outputs show them in UTC. A "
                                 "--healthy range is in UTC too, unless its times have an offset",
                                 excerpt(shifted_time_.cell), shifted_time_.line));
  }
  std::vector<std::string> names;
  std::string example;
  for (std::size_t i = 0; i < guessed_numbers_.size(); ++i) {
    const Roles::Column& role = roles_.columns[i];
    Incident first = guessed_numbers_[i];
    if (role.style.guessed && role.style.decimal == Decimal::comma && first.count == 0) {
      first = {1, records_.sample().front().line, std::string(records_.sample().front().cell(role.index))};
    }
    if (first.count == 0) continue;
    names.push_back(table_.columns[i].name);
    const auto value = parse_number(first.cell, role.style.decimal);
    if (example.empty() && value)
      example = fmt::format(": '{}' on line {} is read as {}", first.cell, first.line, *value);
  }
  if (names.empty()) return;
  file_.warn(ctx_, fmt::format("the decimal mark of {} is unclear{}. If that is wrong, export numbers with a decimal "
                               "point and no thousands separator",
                               quoted_list(names), example));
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
