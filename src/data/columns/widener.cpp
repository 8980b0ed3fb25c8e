#include "data/columns/widener.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/text.hpp"
#include "data/cells/words.hpp"
#include "data/columns/time_order.hpp"

namespace andon::data {
namespace {

bool is_bad_quality(const RawColumn& quality, std::size_t row, double good) {
  const double code = quality.cells[row];
  if (!std::isnan(code)) return good == 192 ? code < 192 || code > 219 : code != good;  // OPC's good codes
  const auto word = Words::index_in(code);
  return word && spells_bad_quality(quality.words.list()[*word]);
}

}  // namespace

Widener::Widener(const InputFile& file, LongForm form, const TimeSpec& time, const ReadOptions& options,
                 const Schema* model, const Context& ctx)
    : file_(file), form_(std::move(form)), clock_(time.clock), options_(options), ctx_(ctx) {
  labelled_ = options.label && options.named_columns_required;
  if (time.pivot_tolerance) pivot_.emplace(*time.pivot_tolerance);
  if (model == nullptr) return;
  for (const ColumnSpec& column : model->columns) known_tags_.insert(fold(column.name));
  for (const UnusedColumn& column : model->unused) known_tags_.insert(fold(column.name));
  for (const std::string& target : options.targets) known_tags_.insert(fold(target));
}

std::size_t Widener::column_for(const RawTable& lines, std::size_t row) {
  const auto bits = [&](std::size_t column) { return std::bit_cast<std::uint64_t>(lines.columns[column].cells[row]); };
  const std::pair key(bits(form_.tag), form_.owner ? bits(*form_.owner) : 0);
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
  if (form_.owner) {
    const RawColumn& owners = lines.columns[*form_.owner];
    name = fmt::format("{}.{}", owners.words.text_of(owners.cells[row]), name);
  }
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
  if (form_.unit) added.unit = lines.columns[*form_.unit].words.text_of(lines.columns[*form_.unit].cells[row]);
  added.cells.assign(table_.rows(), Words::kBlank);
  return column = table_.columns.size() - 1;
}

double Widener::value_of(const RawTable& lines, std::size_t row, Words& words) const {
  if (form_.quality && is_bad_quality(lines.columns[*form_.quality], row, form_.good_quality)) {
    const RawColumn& quality = lines.columns[*form_.quality];
    return words.cell_for(fmt::format("bad quality ({})", quality.words.text_of(quality.cells[row])));
  }
  for (const std::size_t column : form_.values) {
    if (const double cell = lines.columns[column].cells[row]; !std::isnan(cell)) return cell;
  }
  for (const std::size_t column : form_.values) {
    const std::string word = lines.columns[column].words.text_of(lines.columns[column].cells[row]);
    if (!word.empty() && (form_.values.size() == 1 || !spells_nothing(ascii_lower(word)))) return words.cell_for(word);
  }
  return Words::kBlank;
}

void Widener::add(const RawTable& lines, bool ordered) {
  labelled_ |= !lines.labels.empty();
  std::vector<std::size_t> rows;
  std::vector<std::size_t> tags;
  std::vector<double> times;
  for (std::size_t row = 0; row < lines.rows(); ++row) {
    const std::size_t column = column_for(lines, row);
    markers_ += column == kMarker ? 1 : 0;
    if (column == kLabel) {
      Words words;
      const double cell = value_of(lines, row, words);
      label_readings_[lines.times[row]] = label_tag_->read(words.text_of(cell));
    }
    if (column >= kLabel) continue;
    rows.push_back(row);
    tags.push_back(column);
    times.push_back(lines.times[row]);
  }
  if (label_tag_) label_tag_->check(false);
  if (!ordered && !rows.empty()) {
    const std::vector<std::size_t> order = time_order(times, tags, clock_);
    permute(rows, order);
    permute(tags, order);
    permute(times, order);
  }
  if (!pivot_) pivot_.emplace(pivot_tolerance(times, tags));
  refuse_if_too_large(times, tags);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (i % 65536 == 0) ctx_.throw_if_cancelled();
    const double value = value_of(lines, rows[i], table_.columns[tags[i]].words);
    if (const auto instant = pivot_->add(times[i], tags[i], value)) emit(*instant);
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
    table_.columns[i].cells.push_back(i < instant.values.size() ? instant.values[i] : Words::kBlank);
  }
  table_.row_numbers.push_back(++rows_);
  table_.times.push_back(instant.time);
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
  if (pivot_->replaced() > 0) {
    file_.warn(ctx_, fmt::format("a tag has several readings at one time; the last is kept, and {} left out",
                                 counted(pivot_->replaced(), "reading")));
  }
}

}  // namespace andon::data
