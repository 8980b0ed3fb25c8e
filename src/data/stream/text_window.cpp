#include "data/stream/text_window.hpp"

#include <algorithm>
#include <utility>

#include "core/text.hpp"
#include "data/cells/words.hpp"
#include "data/columns/wide_reader.hpp"
#include "data/formats/separator.hpp"

namespace andon::data {
namespace {

constexpr std::size_t kMostTitleLines = 200;
constexpr std::size_t kMostContextBytes = 1 << 16;
constexpr std::size_t kMostWaitingLines = 200'000;  // for their dates to be settled
constexpr std::size_t kMostIdleLines = 2000;        // comments and the like, after the last row

bool is_json(std::string_view line) { return trim(line).starts_with('{'); }

}  // namespace

/// One reading of the window's lines.
class TextWindow::Part {
 public:
  Part(TextWindow& window, bool goes_on, Rejections& rejected)
      : window_(window),
        text_(joined(window)),
        file_(window.name_, text_, goes_on,
              [&rejected](std::size_t line, const std::string& cause) { rejected.emplace(line, cause); }),
        raw_(file_, window.options_, &window.layout_, quiet_) {
    raw_.read(SIZE_MAX);
    Schema& layout = window.layout_;
    RawTable& table = raw_.table();
    const bool names_time = layout.time && NameIndex::of(raw_.records().headings()).find(layout.time->name);
    if (names_time && !raw_.time() && goes_on && table.rows() < LastCells::kKept)
      throw NoRows(Error(ErrorCode::bad_data, "No line has a time yet", ""));
    const auto form = has_model_columns(raw_.records(), layout) ? std::nullopt : find_long_form(table, &layout);
    if (form && !form->item) {
      read_long(*form);
    } else {
      read_wide();
    }
    if (layout.time && raw_.time() && raw_.time()->date_order) layout.time->date_order = raw_.time()->date_order;
  }

  const std::vector<std::size_t>& row_ends() { return raw_.table().lines; }

  std::vector<std::pair<std::size_t, StreamRow>> rows;  // that are new, each after the number of its last line

 private:
  static std::string joined(const TextWindow& window) {
    std::string text;
    for (const Line& line : window.lines_) text.append(line.rejected ? "" : line.text).push_back('\n');
    if (!window.last_line_ended_) text.pop_back();
    return text;
  }

  StreamRow* add_row(std::size_t row) {
    const RawTable& table = raw_.table();
    if (table.lines[row] <= window_.done_) return nullptr;
    return &rows.emplace_back(table.lines[row], StreamRow{.time = table.times.empty() ? NAN : table.times[row],
                                                          .id = table.ids.empty() ? "" : table.ids[row]})
                .second;
  }

  std::vector<double> values_of(RawColumn& column, std::size_t place) {
    GapMarkers markers;
    return convert_cells(column, window_.schema_.columns[place],
                         window_.layout_.columns[place].levels.size() + kMaxLevels, markers);
  }

  void read_wide() {
    RawTable& table = raw_.table();
    const Schema& layout = window_.layout_;
    const NameIndex present = NameIndex::of(table.columns);
    std::vector<std::optional<std::size_t>> places(layout.columns.size());
    std::ranges::transform(layout.columns, places.begin(),
                           [&](const ColumnSpec& spec) { return present.find(spec.name); });
    if (!has_model_columns(raw_.records(), layout))
      require_columns(file_, layout, places, false, NameIndex::of(raw_.records().headings()).names());
    std::vector<std::vector<double>> values(places.size());
    for (std::size_t j = 0; j < places.size(); ++j) {
      if (!places[j]) continue;
      RawColumn& column = table.columns[*places[j]];
      std::string& remembered = window_.units_[layout.columns[j].name];
      remembered = column.unit = column.unit.empty() ? remembered : column.unit;
      std::string unit = layout.columns[j].unit;
      if (!unit_conversion(column.unit, unit))
        file_.refuse(other_unit(column.name, column.unit, unit).cause,
                     other_unit(column.name, column.unit, unit).remedy);
      convert_units(file_, table, column, unit);
      values[j] = values_of(column, j);
    }
    for (std::size_t row = 0; row < table.rows(); ++row) {
      StreamRow* added = add_row(row);
      if (added == nullptr) continue;
      added->values.reserve(values.size());
      for (const std::vector<double>& column : values)
        added->values.push_back(column.empty() ? kUnreported : column[row]);
    }
  }

  void read_long(const LongForm& form) {
    Schema& layout = window_.layout_;
    Widener widener(file_, form, raw_.time(), window_.options_, &layout, quiet_);
    const std::vector<Widener::Reading> readings = widener.list_readings(raw_.table());
    const NameIndex known = NameIndex::of(layout.columns);
    std::vector<std::optional<std::size_t>> places;
    std::vector<std::vector<double>> values;
    for (RawColumn& column : widener.table().columns) {
      places.push_back(known.find(column.name));
      values.push_back(places.back() ? values_of(column, *places.back()) : std::vector<double>());
    }
    for (const Widener::Reading& reading : readings) {
      StreamRow* added = places[reading.column] ? add_row(reading.line) : nullptr;
      if (added == nullptr) continue;
      added->tag = places[reading.column];
      added->values = {values[reading.column][reading.place]};
    }
    for (const std::string& tag : widener.unknown_tags()) window_.listener_.unknown_tag(tag);
    if (readings.empty()) return;
    layout.long_layout = form.layout_in(raw_.table());
    window_.known_ = KnownNames(&layout);
  }

  TextWindow& window_;
  std::string text_;
  Context quiet_;
  InputFile file_;
  RawReader raw_;
};

TextWindow::TextWindow(std::string name, Schema layout, Schema& schema, ReadOptions options, Listener listener)
    : name_(std::move(name)),
      layout_(std::move(layout)),
      schema_(schema),
      options_(std::move(options)),
      listener_(std::move(listener)),
      known_(&layout_) {
  options_ = {.date_order = options_.date_order, .decimal = options_.decimal, .ignore = layout_.ignored};
}

void TextWindow::start_file() {
  if (lines_.empty()) return;
  read(Progress::ended);
  last_line_ended_ = true;
  file_start_ = lines_.size();
}

/// What came before is read to its end. The titles of a new file stay, above its header.
void TextWindow::start_table() {
  std::vector<Line> titles;
  if (const std::optional<std::size_t> start = std::exchange(file_start_, {})) {
    titles.assign(lines_.begin() + static_cast<std::ptrdiff_t>(*start), lines_.end());
    units_.clear();
  } else if (done_ == 0 && !has_header_) {
    return;
  } else {
    read(Progress::ended);
  }
  lines_ = std::move(titles);
  head_ = done_ = tried_ = 0;
  has_header_ = is_waiting_ = false;
}

void TextWindow::add(std::string_view text, LineOrigin origin, bool ended) {
  if (!last_line_ended_) start_file();
  const bool json = is_json(text);
  const bool was_json = done_ > 0 && is_json(lines_[head_ - 1].text);
  if (!json && is_header_line(text, known_)) {
    start_table();
    has_header_ = true;
  } else if (json && !was_json && (file_start_ || (done_ == 0 && !has_header_))) {
    start_table();
    if (done_ == 0)
      std::erase_if(lines_, [](const Line& line) { return !is_json(line.text) && !line.origin.topic.empty(); });
  }
  lines_.push_back({std::string(text), std::move(origin)});
  last_line_ended_ = ended;
}

void TextWindow::read(Progress progress) {
  const bool ended = progress == Progress::ended;
  if (file_start_ && progress == Progress::more && lines_.size() - *file_start_ < kMostTitleLines) return;
  const std::size_t waiting = lines_.size() - done_;
  const bool has_news =
      is_waiting_ && progress == Progress::more ? lines_.size() >= 2 * tried_ : lines_.size() > tried_ || is_waiting_;
  if (waiting == 0 || (!ended && !has_news)) return;
  tried_ = lines_.size();
  is_waiting_ = false;
  Rejections rejected;
  try {
    read_part(!ended, rejected);
  } catch (const AmbiguousDates& error) {
    is_waiting_ = progress == Progress::more && waiting < kMostWaitingLines;
    if (!is_waiting_) give_up(error);
  } catch (const NoRows& error) {
    if (has_header_) report(rejected);
    if (waiting > kMostTitleLines || (ended && !has_header_)) give_up(error);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::bad_data) throw;
    if (has_header_ || done_ > 0 || ended || waiting > kMostTitleLines) give_up(error);
  }
}

void TextWindow::report(const Rejections& rejected) {
  for (const auto& [number, cause] : rejected) {
    if (number <= done_ || lines_[number - 1].rejected) continue;
    lines_[number - 1].rejected = true;
    listener_.rejected(lines_[number - 1].origin, cause);
  }
}

void TextWindow::read_part(bool goes_on, Rejections& rejected) {
  Part part(*this, goes_on, rejected);
  report(rejected);
  for (auto& [number, row] : part.rows) {
    insists_ = false;
    if (!lines_[number - 1].rejected) listener_.row(std::move(row), lines_[number - 1].origin);
  }
  if (!goes_on) lines_.resize(std::max(done_, part.row_ends().empty() ? 0 : part.row_ends().back()));
  keep_context(part.row_ends());
}

/// `row_ends` are the numbers of the lines on which the rows of the last part end.
void TextWindow::keep_context(const std::vector<std::size_t>& row_ends) {
  if (!row_ends.empty()) {
    if (row_ends.back() > done_) file_start_.reset();
    done_ = std::max(done_, row_ends.back());
    if (head_ == 0) head_ = row_ends.front();
    std::size_t first = row_ends.size() - 1;  // the lines after this row stay
    for (std::size_t bytes = 0; first > 0 && row_ends.size() - first <= LastCells::kKept && bytes < kMostContextBytes;
         --first)
      bytes += lines_[row_ends[first] - 1].text.size();
    const std::size_t dropped = std::max(row_ends[first], head_) - head_;
    lines_.erase(lines_.begin() + static_cast<std::ptrdiff_t>(head_),
                 lines_.begin() + static_cast<std::ptrdiff_t>(head_ + dropped));
    done_ -= dropped;
    if (file_start_) *file_start_ -= dropped;
  }
  const auto is_idle = [](const Line& line) { return line.rejected; };
  const auto pending = lines_.begin() + static_cast<std::ptrdiff_t>(done_);
  if (done_ > 0) lines_.erase(std::remove_if(pending, lines_.end(), is_idle), lines_.end());
  if (done_ > 0 && lines_.size() - done_ > kMostIdleLines)
    give_up(Error(ErrorCode::bad_data, "It is no row of the table", ""));
  if (file_start_) file_start_ = std::min(*file_start_, lines_.size());
  tried_ = lines_.size();
}

/// The lines that wait are rejected. A header stays, so that the lines under it are rejected in their turn.
void TextWindow::give_up(const Error& error) {
  if (insists_) throw error;
  std::size_t kept = done_;
  if (done_ == 0 && has_header_) {
    const auto is_header = [&](const Line& line) { return is_header_line(line.text, known_); };
    const auto has_digit = [](const Line& line) { return std::ranges::any_of(line.text.substr(0, 2), is_digit); };
    const auto header = std::ranges::find_if(lines_, is_header);
    kept = header == lines_.end() ? 0 : header - lines_.begin() + 1;
    if (kept + 1 < lines_.size() && !has_digit(lines_[kept])) ++kept;  // its units
  }
  for (std::size_t i = kept; i < lines_.size(); ++i) {
    if (!lines_[i].rejected && !trim(lines_[i].text).empty()) listener_.rejected(lines_[i].origin, error.what());
  }
  lines_.resize(kept);
  tried_ = kept;
  file_start_.reset();
}

void TextWindow::save(Writer out) const {
  std::vector<std::string> texts(lines_.size());
  std::ranges::transform(lines_, texts.begin(), [](const Line& line) { return line.rejected ? "" : line.text; });
  out.texts("lines", texts);
  out.count("head", head_);
  out.count("done", done_);
  if (file_start_) out.count("file_start", *file_start_);
  if (has_header_) out.count("has_header", 1);
  if (!last_line_ended_) out.count("unended", 1);
  for (const auto& [name, unit] : units_) {
    if (!unit.empty()) out.append("units").texts("unit", {name, unit});
  }
  Schema{.time = layout_.time, .long_layout = layout_.long_layout}.save(out.child("layout"));
}

void TextWindow::load(const Reader& in) {
  for (std::string& text : in.texts("lines")) lines_.push_back({std::move(text)});
  done_ = in.count("done", lines_.size());
  head_ = in.count("head", done_);
  Reader::require((head_ == 0) == (done_ == 0), "head");
  if (in.has("file_start")) file_start_ = in.count("file_start", lines_.size());
  has_header_ = in.has("has_header");
  last_line_ended_ = !in.has("unended");
  for (const Reader& entry : in.list("units")) {
    if (const std::vector<std::string> unit = entry.texts("unit"); unit.size() == 2) units_[unit[0]] = unit[1];
  }
  const Schema shown = Schema::load(in.child("layout"));
  if (layout_.time && shown.time && shown.time->date_order) layout_.time->date_order = shown.time->date_order;
  if (shown.long_layout) layout_.long_layout = shown.long_layout;
  known_ = KnownNames(&layout_);
}

}  // namespace andon::data
