#include "data/columns/wide_reader.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "data/time.hpp"

namespace andon::data {
namespace {

constexpr std::size_t kChunkCells = 1 << 20;
/// Enough lines to tell a long export and its rhythm by, however small the chunks.
constexpr std::size_t kLongFormLines = 32768;

ReadOptions with_ignored(ReadOptions options, const Schema* model) {
  if (model != nullptr) options.ignore.insert(options.ignore.end(), model->ignored.begin(), model->ignored.end());
  return options;
}

}  // namespace

bool has_model_columns(const Records& records, const Schema& model) {
  const NameIndex present = NameIndex::of(records.headings());
  const auto is_present = [&](const ColumnSpec& spec) { return present.find(spec.name).has_value(); };
  return records.format().omits_columns ? std::ranges::any_of(model.columns, is_present)
                                        : std::ranges::all_of(model.columns, is_present);
}

std::optional<LongForm> WideReader::read_first_rows() {
  raw_.emplace(file_, options_, model_, ctx_);
  // A column of classes beside one of readings looks like tags and their values.
  const NameIndex headings = NameIndex::of(raw_->records().headings());
  const bool has_target =
      std::ranges::any_of(options_.targets, [&](const std::string& name) { return headings.find(name).has_value(); });
  const bool has_cycles = model_ != nullptr ? model_->has_cycles : options_.has_cycles;
  const bool may_be_long = !has_target && !options_.edges && !has_cycles &&
                           (model_ == nullptr || !has_model_columns(raw_->records(), *model_));
  if (model_ != nullptr) {
    const std::size_t width = std::max(raw_->table().columns.size(), model_->columns.size()) + 1;
    chunk_rows_ = std::max<std::size_t>(std::min(kChunkCells / width, options_.chunk_rows), 1);
  }
  raw_->read(may_be_long && raw_->table().columns.size() <= 32 ? std::max(chunk_rows_, kLongFormLines) : chunk_rows_);
  return may_be_long ? find_long_form(raw_->table(), model_) : std::nullopt;
}

WideReader::WideReader(const std::string& path, ReadOptions options, const Schema* model, Context ctx)
    : path_(path),
      given_(std::move(options)),
      options_(with_ignored(given_, model)),
      model_(model),
      ctx_(std::move(ctx)),
      file_(path, given_, ctx_) {
  std::optional<LongForm> form = read_first_rows();
  if (form && form->item) {
    options_.id = raw_->table().columns[*form->item].name;
    form = read_first_rows();
    if (!form) {
      options_.id = given_.id;
      read_first_rows();
    }
  }
  time_ = raw_->time();
  const bool ordered = !time_ || raw_->trend().rising();
  const bool sorts = !ordered && (form || model == nullptr || model->time);
  if ((sorts || (form && raw_->roles().id)) && !raw_->ended()) {
    raw_->read(SIZE_MAX);
    if (form) form = find_long_form(raw_->table(), model).value_or(*form);
  }

  if (form) {
    if (time_ && model != nullptr && model->time && model->time->clock == time_->clock) {
      time_->pivot_tolerance = model->time->pivot_tolerance;
    }
    long_layout_ = form->layout_in(raw_->table());
    widener_.emplace(file_, *form, time_, options_, model_, ctx_);
    widen(ordered);
    if (time_) time_->pivot_tolerance = widener_->tolerance();
  } else {
    convert_wide_units();
    if (sorts) put_in_order();
  }
  if (!form || ended()) check_named_columns();

  Trend trend = raw_->trend();
  if (sorts) {
    trend = {};
    for (const double time : table().times) trend.add(time);
  }
  if (const auto hour = trend.repeated_hour()) {
    file_.warn(ctx_, fmt::format("the clock goes back to {} and repeats an hour, as at the end of daylight saving "
                                 "time; every row is kept, in the order in which it was logged",
                                 format_time(*hour, time_->clock)));
  }
}

void WideReader::convert_wide_units() {
  std::vector<RawColumn>& columns = table().columns;
  if (units_.empty()) {
    units_.resize(columns.size());
    const NameIndex present = NameIndex::of(columns);
    for (std::size_t i = 0; model_ != nullptr && i < model_->columns.size(); ++i) {
      if (const auto place = present.find(model_->columns[i].name)) units_[*place] = model_->columns[i].unit;
    }
  }
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (model_ != nullptr && !raw_->roles().columns[i].expected) continue;
    convert_units(file_, table(), columns[i], units_[i]);
    if (model_ == nullptr) columns[i].unit = units_[i];
  }
}

void WideReader::advance() {
  table().clear_rows();
  raw_->read(chunk_rows_);
  if (!widener_) return convert_wide_units();
  widen(true);
  if (ended()) check_named_columns();
}

void WideReader::widen(bool ordered) {
  widener_->add(raw_->table(), ordered);
  raw_->table().clear_rows();
  if (!ended()) return;
  widener_->finish();
  raw_->table() = {};
}

void WideReader::put_in_order() {
  if (repair_midnights(table().times, {}) && std::ranges::is_sorted(table().times)) return;
  table().reorder(time_order(table().times, {}, time_->clock));
  file_.warn(ctx_, fmt::format("the rows {}, and were put in the order of '{}'",
                               raw_->trend().falling() ? "run newest first" : "are not in time order", time_->name));
}

void WideReader::check_named_columns() const {
  if (!options_.named_columns_required) return;
  std::vector<std::string> all = NameIndex::of(raw_->records().headings()).names();
  if (widener_) all.insert(all.end(), widener_->tag_names().begin(), widener_->tag_names().end());
  const NameIndex present(all);
  if (options_.label && !present.find(*options_.label)) refuse_option(file_, "--label", *options_.label, all);
  for (const std::string& name : given_.ignore) {
    if (!present.find(name)) refuse_option(file_, "--ignore", name, all);
  }
}

std::optional<std::string> WideReader::id_name() const {
  return raw_->roles().id ? std::optional(raw_->records().headings()[*raw_->roles().id].name) : std::nullopt;
}

std::vector<std::string> WideReader::names() const {
  return widener_ ? widener_->tag_names() : NameIndex::of(raw_->records().headings()).names();
}

std::vector<std::string> WideReader::passed_over() const {
  if (widener_) return widener_->unknown_tags();
  std::vector<std::string> times = NameIndex::of(further_times()).names();
  if (time_ && model_ != nullptr && !model_->time) times.push_back(time_->name);
  return times;
}

Source WideReader::source() const {
  return {.name = path_, .format = raw_->format(is_long()), .sha256 = file_.sha256()};
}

}  // namespace andon::data
