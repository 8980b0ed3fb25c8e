#include "data/columns/widener.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "core/text.hpp"
#include "data/cells/quality.hpp"
#include "data/cells/words.hpp"
#include "data/columns/time_order.hpp"

namespace andon::data {
namespace {

bool is_bad_quality(const RawColumn& quality, std::size_t row, double good) {
  const double code = quality.cells[row];
  if (!std::isnan(code)) return is_bad_quality_code(code, good);
  const auto word = Words::index_in(code);
  return word && voids_reading(quality.words.list()[*word]);
}

/// Keeps the order of the items' first lines, and of each item's lines.
void gather_items(std::vector<std::size_t>& order, const std::vector<std::size_t>& rows,
                  const std::vector<std::string>& ids) {
  std::unordered_map<std::string_view, std::size_t> places;
  std::vector<std::size_t> keys(rows.size());
  for (const std::size_t i : order) keys[i] = places.try_emplace(ids[rows[i]], places.size()).first->second;
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return keys[i]; });
}

}  // namespace

Widener::Widener(const InputFile& file, LongForm form, const std::optional<TimeSpec>& time, const ReadOptions& options,
                 const Schema* model, const Context& ctx)
    : file_(file),
      form_(std::move(form)),
      clock_(time ? std::optional(time->clock) : std::nullopt),
      options_(options),
      ctx_(ctx) {
  labelled_ = options.label && options.named_columns_required;
  if (time && time->pivot_tolerance) pivot_.emplace(*time->pivot_tolerance);
  if (model == nullptr) return;
  for (const ColumnSpec& column : model->columns) known_tags_.emplace(fold(column.name), column.unit);
  for (const UnusedColumn& column : model->unused) known_tags_.emplace(fold(column.name), "");
  for (const std::string& target : options.targets) known_tags_.emplace(fold(target), "");
}

std::size_t Widener::column_for(const RawTable& lines, std::size_t row) {
  const auto bits = [&](std::size_t column) { return std::bit_cast<std::uint64_t>(lines.columns[column].cells[row]); };
  std::array<std::uint64_t, 4> key{bits(form_.tag)};
  for (std::size_t i = 0; i < form_.owners.size() && i + 1 < key.size(); ++i) key.at(i + 1) = bits(form_.owners[i]);
  auto found = by_cell_.find(key);
  if (found == by_cell_.end()) found = by_cell_.emplace(key, new_tag(lines, row)).first;
  return found->second;
}

std::size_t Widener::new_tag(const RawTable& lines, std::size_t row) {
  const RawColumn& tags = lines.columns[form_.tag];
  std::string name = tags.words.text_of(tags.cells[row]);
  if (name.empty() || (name.starts_with('$') && name.ends_with('$'))) {
    if (first_marker_.empty()) first_marker_ = name;
    return kMarker;
  }
  if (!std::isnan(tags.cells[row])) name = fmt::format("{} {}", tags.name, name);
  std::string owners;
  for (const std::size_t owner : form_.owners)
    owners += lines.columns[owner].words.text_of(lines.columns[owner].cells[row]) + '.';
  name.insert(0, owners);
  const std::string folded = fold(name);
  if (const auto known = by_name_.find(folded); known != by_name_.end()) return known->second;
  if (tag_names_.size() >= kMaxColumns) {
    file_.refuse(fmt::format("column '{}' holds more than the limit of {}", tags.name, counted(kMaxColumns, "tag")),
                 "Export fewer tags");
  }
  tag_names_.push_back(name);
  std::size_t& column = by_name_[folded];
  const auto same = [&](const std::string& other) { return fold(other) == folded; };
  if (options_.label && same(*options_.label)) {
    label_tag_.emplace(file_, name);
    labelled_ = true;
    return column = kLabel;
  }
  if (std::ranges::any_of(options_.ignore, same)) return column = kDropped;
  if (!known_tags_.empty() && !known_tags_.contains(folded)) {
    unknown_tags_.push_back(name);
    return column = kDropped;
  }
  RawColumn& added = table_.columns.emplace_back(RawColumn{{.name = name}});
  added.decimal = lines.columns[form_.values.front()].decimal;
  added.cells.assign(table_.rows(), kUnreported);
  units_.emplace_back(file_, name, known_tags_.empty() ? "" : known_tags_[folded]);
  return column = table_.columns.size() - 1;
}

/// With its unit.
std::pair<double, std::string_view> Widener::cell_of(const RawTable& lines, std::size_t row, Words& words) const {
  if (form_.quality && is_bad_quality(lines.columns[*form_.quality], row, form_.good_quality) &&
      !named_like_alarm(lines.columns[*form_.quality].name)) {
    const RawColumn& quality = lines.columns[*form_.quality];
    const std::string text = quality.words.text_of(quality.cells[row]);
    return {words.cell_for(side_beyond_range(text) != 0 ? text : fmt::format("bad quality ({})", text)), {}};
  }
  for (const std::size_t column : form_.values) {
    const double cell = lines.columns[column].cells[row];
    if (std::isnan(cell)) continue;
    const std::string_view own = lines.columns[column].unit_at(row);
    const auto listed_unit =
        form_.unit && own.empty() ? Words::index_in(lines.columns[*form_.unit].cells[row]) : std::nullopt;
    const std::string_view unit = listed_unit ? bare_unit(lines.columns[*form_.unit].words.list()[*listed_unit]) : own;
    return {cell, unit == kNullCell || unit == "NULL" ? "" : unit};
  }
  for (const std::size_t column : form_.values) {
    const std::string word = lines.columns[column].words.text_of(lines.columns[column].cells[row]);
    if (!word.empty() && (form_.values.size() == 1 || !spells_nothing(ascii_lower(word))))
      return {words.cell_for(word), {}};
  }
  return {Words::kBlank, {}};
}

double Widener::value_of(const RawTable& lines, std::size_t row, std::size_t column) {
  RawColumn& own = table_.columns[column];
  const auto [cell, unit] = cell_of(lines, row, own.words);
  if (unit.empty()) return cell;
  const double value = units_[column](cell, unit, lines.line_of(row));
  if (own.unit.empty()) own.unit = units_[column].unit();
  return value;
}

std::vector<Widener::Reading> Widener::list_readings(const RawTable& lines) {
  std::vector<Reading> readings;
  for (std::size_t row = 0; row < lines.rows(); ++row) {
    const std::size_t column = column_for(lines, row);
    if (column >= kLabel) continue;
    readings.push_back({row, column, table_.columns[column].cells.size()});
    const double value = value_of(lines, row, column);
    table_.columns[column].cells.push_back(value);
  }
  return readings;
}

void Widener::add(const RawTable& lines, bool ordered) {
  labelled_ |= !lines.labels.empty();
  const auto time_of = [&](std::size_t row) { return clock_ ? lines.times[row] : 0; };
  std::vector<std::size_t> rows;
  std::vector<std::size_t> tags;
  std::vector<double> times;
  for (std::size_t row = 0; row < lines.rows(); ++row) {
    const std::size_t column = column_for(lines, row);
    markers_ += column == kMarker ? 1 : 0;
    if (column == kLabel) {
      Words words;
      const double cell = cell_of(lines, row, words).first;
      label_readings_[time_of(row)] = label_tag_->read(words.text_of(cell));
    }
    if (column >= kLabel) continue;
    rows.push_back(row);
    tags.push_back(column);
    times.push_back(time_of(row));
  }
  if (label_tag_) label_tag_->check(false);
  if (!rows.empty() && (!ordered || !lines.ids.empty())) {
    repair_midnights(times, tags);
    std::vector<std::size_t> order = time_order(times, tags, clock_.value_or(Clock::elapsed));
    if (!lines.ids.empty()) gather_items(order, rows, lines.ids);
    permute(rows, order);
    permute(tags, order);
    permute(times, order);
  }
  if (!pivot_) pivot_.emplace(pivot_tolerance(times, tags));
  refuse_if_too_large(times, tags);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (i % 65536 == 0) ctx_.throw_if_cancelled();
    const double value = value_of(lines, rows[i], tags[i]);
    if (const auto instant =
            pivot_->add(times[i], tags[i], value, lines.ids.empty() ? std::string_view() : lines.ids[rows[i]]))
      emit(*instant);
    if (!lines.labels.empty()) open_label_ = std::max(open_label_, lines.labels[rows[i]]);
  }
}

void Widener::refuse_if_too_large(std::span<const double> times, std::span<const std::size_t> tags) const {
  const std::size_t width = table_.columns.size();
  if (times.size() * width <= kMaxHeldCells) return;
  const std::size_t rows = count_pivoted_rows(times, tags, pivot_->tolerance());
  if (rows * width <= kMaxHeldCells) return;
  file_.refuse(fmt::format("{} at {} make more than the limit of {}", counted(width, "tag"), counted(rows, "instant"),
                           counted(kMaxHeldCells, "cell")),
               "Export fewer tags or a shorter period, or export at a fixed interval");
}

void Widener::emit(const Pivot::Instant& instant) {
  for (std::size_t i = 0; i < table_.columns.size(); ++i) {
    table_.columns[i].cells.push_back(i < instant.values.size() ? instant.values[i] : kUnreported);
  }
  table_.row_numbers.push_back(++rows_);
  if (clock_) table_.times.push_back(instant.time);
  if (!instant.item.empty() || !table_.ids.empty()) {
    table_.ids.resize(table_.rows());
    table_.ids.back() = instant.item;
  }
  if (!label_readings_.empty()) {
    // A label tag holds its value until its next reading, and shapes no row.
    const auto later = label_readings_.upper_bound(instant.time + pivot_->tolerance());
    if (later != label_readings_.begin()) {
      open_label_ = std::prev(later)->second;
      label_readings_.erase(label_readings_.begin(), std::prev(later));
    }
  }
  if (labelled_) table_.labels.push_back(std::exchange(open_label_, kUnlabelled));
}

void Widener::finish() {
  if (const auto instant = pivot_->flush()) emit(*instant);
  if (label_tag_) label_tag_->check(true);
  if (markers_ > 0) {
    file_.warn(ctx_, fmt::format("skipped {} with no tag, or with a marker in its place{}", counted(markers_, "line"),
                                 first_marker_.empty() ? "" : fmt::format(" such as '{}'", excerpt(first_marker_))));
  }
}

}  // namespace andon::data
