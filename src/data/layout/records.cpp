#include "data/layout/records.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "core/text.hpp"
#include "data/cells/number.hpp"
#include "data/cells/stamp.hpp"
#include "data/cells/units.hpp"
#include "data/cells/words.hpp"
#include "data/formats/separator.hpp"
#include "data/layout/trend_pairs.hpp"
#include "data/limits.hpp"

namespace andon::data {
namespace {

constexpr std::size_t kMostFooterRows = 32;
constexpr std::size_t kMostFooterFigures = 12;  // lines with numbers, where none names a statistic

/// Bounds a sample: 1,000 rows, or down to 100 where they are wide.
class SampleBudget {
 public:
  void spend(const Row& row) {
    ++rows_;
    cells_ += row.cells.size();
    for (const std::string_view cell : row.cells) bytes_ += cell.size();
  }
  bool left() const { return rows_ < 1000 && (rows_ < 100 || cells_ < 10'000) && bytes_ < 4 * kMaxLineBytes; }

 private:
  std::size_t rows_ = 0;
  std::size_t cells_ = 0;
  std::size_t bytes_ = 0;
};

constexpr std::string_view kSummaryWords =
    "total totals subtotal sum average avg mean median min minimum max maximum count stdev stddev std deviation sigma "
    "variance range cp cpk percentile summe gesamt mittelwert mittel durchschnitt standardabweichung anzahl somme "
    "moyenne";

bool names_a_summary(std::string_view cell) {
  constexpr std::string_view kQualifiers = "grand standard dev st daily day hourly shift weekly monthly value of";
  if (cell.size() > 24 || cell.size() < 2 || !is_letter(cell.front()) || is_digit(cell.back())) return false;
  const auto is_known = [&](const std::string& word) {
    return listed(word, kSummaryWords) || listed(word, kQualifiers);
  };
  return has_word(cell, kSummaryWords) && std::ranges::all_of(words_of(cell), is_known);
}

/// In the time's place, one such word among others is enough: "Shift 1 total", "Tagessumme".
bool mentions_a_summary(std::string_view cell) {
  if (cell.size() < 4 || cell.size() > 40) return false;
  if (!is_letter(cell.front()) && !std::ranges::all_of(cell.substr(cell.size() - 3), is_letter)) return false;
  const std::string lower = ascii_lower(cell);
  const bool has_part = lower.find("total") != std::string::npos || lower.find("summe") != std::string::npos;
  return (has_part || has_word(cell, kSummaryWords)) && !parse_stamp(cell);
}

bool cannot_be_time(std::string_view cell) {
  if (!cell.empty() && is_digit(cell.front()) && (cell.size() > 9 || is_digit(cell.back()))) return false;
  return std::ranges::count_if(cell, is_digit) < 4 && !parse_stamp(cell) && !parse_number(cell, Decimal::either);
}

bool starts_with_digit(std::string_view cell) { return !cell.empty() && is_digit(cell.front()); }

std::string_view first_filled(const Row& row) {
  const auto cell = std::ranges::find_if_not(row.cells, &std::string_view::empty);
  return cell == row.cells.end() ? std::string_view() : *cell;
}

[[noreturn]] void refuse_for_no_rows(const InputFile& file, const std::string& cause, const std::string& remedy) {
  throw NoRows(Error(ErrorCode::bad_data, cause, remedy).in(file.name()));
}

/// Takes off the comment mark that numpy and gnuplot put before a header.
void uncomment(std::vector<StoredRow>& rows, const Format& format) {
  for (StoredRow& row : rows) {
    std::string& first = row.cells.front();
    if (!first.starts_with('#')) break;
    if (format.separator == Separator::kBlanks && first == "#" && row.cells.size() > 1) {
      row.cells.erase(row.cells.begin());
    } else if (first.starts_with("# ") && row.cells.size() > 1) {
      first.erase(0, 2);
    }
  }
}

}  // namespace

Records::Records(const InputFile& file, const std::string& encoding, const Context& ctx, const Schema* model)
    : file_(file),
      ctx_(ctx),
      known_(model),
      expects_numbers_(model != nullptr && std::ranges::any_of(model->columns,
                                                               [](const ColumnSpec& column) {
                                                                 return column.type != ColumnType::category;
                                                               })),
      source_(open_rows(file, encoding, known_, ctx)),
      format_(source_->format()) {
  read_head();
  merge_trend_pairs();
  name_columns();
  fill_sample();
}

void Records::read_head() {
  Row row;
  for (SampleBudget budget; budget.left() && source_->next(row); budget.spend(row)) head_.emplace_back(row);
  if (head_.empty()) refuse_for_no_rows(file_, "the file is empty but for blank lines", "Export it again");
  if (!format_.names_first) uncomment(head_, format_);
  header_ = find_header(head_, format_, known_);
  if (file_.goes_on() && expects_numbers_ && !header_.has_values)
    refuse_for_no_rows(file_, "no line holds readings yet", "");
  head_position_ = header_.first_data;

  if (!header_.skipped.empty()) {
    const StoredRow& first = head_[header_.skipped.front()];
    Row shown;
    first.show(shown);
    file_.warn(ctx_, fmt::format("skipped {} of titles or notes above the data, starting with '{}' on line {}",
                                 counted(header_.skipped.size(), "line"), excerpt(first_filled(shown)), first.line));
  }
  if (!header_.present) file_.warn(ctx_, "there is no header, so the columns are named column_1, column_2 and so on");
  for (std::size_t row_index = head_position_; format_.omits_blanks && row_index < head_.size(); ++row_index) {
    header_.cells.resize(std::max(header_.cells.size(), head_[row_index].cells.size()));
    header_.units.resize(header_.cells.size());
  }
}

void Records::merge_trend_pairs() {
  if (!has_trend_pairs(header_.cells)) return;
  head_.erase(head_.begin(), head_.begin() + static_cast<std::ptrdiff_t>(head_position_));
  source_ = join_trend_pairs(file_, std::move(source_), std::exchange(head_, {}), header_.cells);
  head_position_ = 0;
  header_.units.assign(header_.cells.size(), "");
  header_.lead = 0;
  header_.leads_with_value = true;
  header_.time = header_.cells.front() == "Time" ? 0 : 1;
  header_.ends_with_note = false;
}

void Records::name_columns() {
  std::map<std::string, std::size_t> copies;
  std::vector<std::string> renamed;
  for (std::size_t i = 0; i < header_.cells.size(); ++i) {
    std::string written = header_.cells[i];
    std::ranges::replace_if(written, [](char c) { return c == '\n' || c == '\t'; }, ' ');
    const bool named = !written.empty();
    if (named || !header_.present) needed_cells_ = i + 1;
    if (!named) written = fmt::format("column_{}", i + 1);
    std::string name = written;
    while (!folded_names_.insert(fold(name)).second)
      name = fmt::format("{} ({})", written, ++copies[fold(written)] + 1);
    if (name != written) renamed.push_back(name);
    headings_.push_back({.name = name, .unit = header_.units[i], .named = named});
  }
  if (!renamed.empty()) file_.warn(ctx_, "columns that repeat a name are called " + quoted_list(renamed));
}

void Records::fill_sample() {
  Row row;
  for (SampleBudget budget; budget.left() && next_record(row); budget.spend(row)) sample_.emplace_back(row);
  if (sample_.empty())
    refuse_for_no_rows(file_, "there is a header but no data rows", "Export a period that holds data");
}

bool Records::next(Row& row) {
  if (sample_position_ < sample_.size()) {
    sample_[sample_position_++].show(row);
  } else if (!next_record(row)) {
    report_skipped();
    return false;
  }
  check_last_cell(row);
  return true;
}

void Records::check_last_cell(Row& row) {
  if (needed_cells_ == 0 || format_.names_first || (header_.ends_with_note && row.unterminated)) return;
  std::string_view& cell = row.cells[needed_cells_ - 1];
  const LastCells::Cut cut = row.unterminated ? last_cells_.judge(cell) : LastCells::Cut::no;
  if (cut == LastCells::Cut::no) return last_cells_.add(cell);
  file_.warn(ctx_, fmt::format("line {} has no line end, and its last cell '{}' looks cut short, so it is left out. If "
                               "it is whole, end the line",
                               row.line, excerpt(cell)));
  unread_rows_ += cut == LastCells::Cut::perhaps ? 1 : 0;
  cell = {};
}

bool Records::next_unfiltered(Row& row) {
  if (head_position_ >= head_.size()) return source_->next(row);
  head_[head_position_++].show(row);
  return true;
}

bool Records::next_record(Row& row) {
  while (true) {
    if (!released_.empty()) {
      shown_ = std::move(released_.front());
      released_.pop_front();
      shown_->show(row);
      if (fit_to_headings(row)) return true;
      continue;
    }
    if (!next_unfiltered(row)) {
      if (any_data_ || held_.empty() || file_.goes_on()) return false;
      release_held();
      continue;
    }
    const Verdict verdict = judge(row);
    const bool is_other = verdict != Verdict::skip && starts_other_table(row);
    after_header_ = verdict == Verdict::skip && !row.cells.empty() && folded_names_.contains(fold(first_filled(row)));
    if (is_other) {
      file_.reject(row.line, "another table starts here, with other columns or units",
                   "Save each table as a file of its own");
    } else if (verdict == Verdict::skip) {
      skip(row);
    } else if (verdict == Verdict::data && held_.empty()) {
      if (fit_to_headings(row)) return true;
    } else {
      hold(row, verdict);
    }
  }
}

/// A row of data releases the rows that were held, but for statistics amid the data, such as each day's. Statistics
/// differ in their labels, so rows that share one are data whose time cannot be read.
void Records::hold(const Row& row, Verdict verdict) {
  holds_summary_ |= verdict == Verdict::summary;
  Row other;
  const auto shares_label = [&](const StoredRow& held) {
    held.show(other);
    return header_.time && fits(row) && fits(other) && time_cell(other) == time_cell(row);
  };
  if (verdict == Verdict::perhaps_footer && cannot_be_time(time_cell(row)) &&
      std::ranges::any_of(held_, shares_label)) {
    unreadable_times_.emplace(time_cell(row));
    verdict = Verdict::data;
  }
  if (verdict == Verdict::data && holds_summary_) {
    std::erase_if(held_, [&](const StoredRow& held) {
      held.show(other);
      const bool is_statistic = names_a_summary(first_filled(other)) || first_filled(other) == kLabviewHeaderEnd ||
                                (fits(other) && !unreadable_times_.contains(time_cell(other)));
      if (is_statistic) skip(other);
      return is_statistic;
    });
  }
  held_.emplace_back(row);
  if (verdict == Verdict::data || held_.size() > kMostFooterRows) release_held();
}

std::string_view Records::time_cell(const Row& row) const {
  return header_.time && *header_.time < row.cells.size() ? row.cells[*header_.time] : std::string_view();
}

void Records::skip(const Row& row) {
  if (skipped_++ == 0) first_skipped_ = fmt::format("'{}' on line {}", excerpt(first_filled(row)), row.line);
}

void Records::release_held() {
  Row row;
  for (const StoredRow& stored : held_) {
    stored.show(row);
    any_untimed_ |= parse_number(first_filled(row), Decimal::either).has_value();
    if (names_a_summary(first_filled(row))) ordinary_words_.emplace(first_filled(row));
  }
  released_ = std::exchange(held_, {});
  holds_summary_ = false;
}

/// A row may leave off a note at its end, or have separators typed into it.
bool Records::fits(const Row& row) const {
  const std::size_t width = headings_.size();
  if (row.cells.size() <= width) {
    const bool lacks_note = header_.ends_with_note && row.cells.size() + 1 == needed_cells_ &&
                            named_like_note(headings_[needed_cells_ - 1].name);
    return row.cells.size() >= needed_cells_ || format_.omits_blanks || lacks_note;
  }
  // Where a number stands in the note's place, the separator may have split an earlier cell.
  if (header_.ends_with_note && std::ranges::any_of(row.cells[needed_cells_ - 1], is_letter) &&
      !parse_number(row.cells[needed_cells_ - 1], Decimal::either))
    return true;
  return std::ranges::all_of(std::span(row.cells).subspan(width), &std::string_view::empty);
}

bool Records::fit_to_headings(Row& row) {
  if (!fits(row)) {
    reject_ragged(row);
    return false;
  }
  if (header_.ends_with_note && row.cells.size() > headings_.size() && !row.cells[needed_cells_].empty()) {
    note_ = fmt::format("{}",
                        fmt::join(std::span(row.cells).subspan(needed_cells_ - 1), std::string(1, format_.separator)));
    row.cells.resize(needed_cells_);
    row.cells.back() = note_;
  }
  row.cells.resize(headings_.size());
  any_data_ = true;
  return true;
}

/// A header with the names in other places, or other units under a repeated one.
bool Records::starts_other_table(const Row& row) const {
  if (format_.names_first || !header_.present || std::ranges::any_of(row.cells, starts_with_digit)) return false;
  const auto is_name = [&](std::string_view cell) { return folded_names_.contains(fold(cell)); };
  const auto names = static_cast<std::size_t>(std::ranges::count_if(row.cells, is_name));
  if (names >= 2 && names * 2 >= needed_cells_) return true;
  bool other = false;
  for (std::size_t i = 0; i < std::min(row.cells.size(), headings_.size()); ++i) {
    const auto conversion = unit_conversion(bare_unit(row.cells[i]), headings_[i].unit);
    other |= !conversion || conversion->scale != 1 || conversion->shift != 0;
  }
  return after_header_ && std::ranges::any_of(row.cells, looks_like_unit) && other;
}

bool Records::repeats_head(const Row& row) const {
  const auto repeats = [&](const std::vector<std::string>& cells) {
    const auto same = [](std::string_view a, std::string_view b) { return a.size() == b.size() && fold(a) == fold(b); };
    return row.cells.size() >= needed_cells_ &&
           std::equal(cells.begin(), cells.begin() + static_cast<std::ptrdiff_t>(needed_cells_), row.cells.begin(),
                      same);
  };
  const auto is_row = [&](const StoredRow& above) { return std::ranges::equal(above.cells, row.cells); };
  return (header_.present && (repeats(header_.cells) || repeats(header_.units))) ||
         std::ranges::any_of(std::span(head_).first(std::min(header_.first_data, head_.size())), is_row);
}

/// A row without a time may be a statistic if it has a label in the time's place, or if it is the first such row and
/// has no label at all.
bool Records::may_be_untimed_footer(const Row& row, std::string_view first) const {
  if (fits(row) && unreadable_times_.contains(time_cell(row))) return false;
  const bool is_error = spells_nothing(fold(first)) || spells_bad_quality(first) || first.starts_with('#');
  if (holds_summary_ || (time_cell(row).data() == first.data() && !is_error)) return true;
  return !any_untimed_ && any_data_ && fits(row) && parse_number(first, Decimal::either);
}

/// The header of a LabVIEW segment holds figures as a summary does.
bool Records::is_plainly_summary(const Row& row, std::string_view first) const {
  return first == kLabviewHeaderEnd ||
         (mentions_a_summary(time_cell(row)) && !first.starts_with('#') && !repeats_head(row));
}

Records::Verdict Records::judge(const Row& row) const {
  const std::string_view first = first_filled(row);
  if (format_.names_first || first.empty()) return Verdict::data;
  if (is_plainly_summary(row, first)) return Verdict::summary;
  const bool lacks_time = header_.time && cannot_be_time(time_cell(row));
  if (!lacks_time && is_digit(first.front()) && (fits(row) || row.cells.size() > 1 || first.find(' ') == first.npos)) {
    return Verdict::data;
  }
  const bool out_of_place =
      header_.leads_with_value &&
      (header_.lead >= row.cells.size() || !row.cells[header_.lead].empty() || !row.cells.front().empty());
  const bool marked = first == "#" || first.starts_with("# ") || first.starts_with("//") || first.starts_with("```");
  const bool annotation = listed(first, "#group #datatype #default");  // InfluxDB's, above each of its tables
  if ((marked && out_of_place) || ((marked || first.front() == '#') && !fits(row)) || annotation) return Verdict::skip;
  if (repeats_head(row)) return Verdict::skip;

  const auto is_time = [](std::string_view cell) { return !all_digits(cell) && parse_stamp(cell); };
  if (names_a_summary(first)) {
    if (lacks_time) return Verdict::summary;
    if (!ordinary_words_.contains(first) && (out_of_place || std::ranges::none_of(row.cells, is_time)))
      return Verdict::perhaps_footer;
  }
  if (lacks_time && may_be_untimed_footer(row, first)) return Verdict::perhaps_footer;
  const auto filled = row.cells.size() - static_cast<std::size_t>(std::ranges::count(row.cells, std::string_view()));
  const bool sparse = out_of_place && filled <= 2 && filled * 2 <= headings_.size();
  if (fits(row) && !sparse) return Verdict::data;
  if (parse_number(first, Decimal::either) || parse_stamp(first)) return Verdict::data;
  // Where rows begin with a word, a short last one may be a truncated row: only a lone phrase is a footer.
  const bool phrase = filled == 1 && first.find(' ') != first.npos && !row.unterminated;
  return out_of_place || phrase ? Verdict::perhaps_footer : Verdict::data;
}

void Records::reject_ragged(const Row& row) const {
  const std::string cause = fmt::format("there {} {}, but the table has {}", row.cells.size() == 1 ? "is" : "are",
                                        counted(row.cells.size(), "cell"), counted(needed_cells_, "column"));
  if (row.unterminated && row.cells.size() < needed_cells_)
    return file_.reject(row.line, "the file looks truncated: " + cause, "Delete its last line, or copy the file again");
  file_.reject(row.line, cause, "Repair or delete that line; a cell that holds the separator needs quotes");
}

void Records::report_skipped() {
  if (skipped_ > 0) {
    file_.warn(ctx_, fmt::format("skipped {} of comments, totals or repeated headers, starting with {}",
                                 counted(std::exchange(skipped_, 0), "line"), first_skipped_));
  }
  if (held_.empty()) return;
  Row row;
  held_.front().show(row);
  file_.warn(ctx_, fmt::format("skipped {} of totals or notes below the data, starting with '{}' on line {}",
                               counted(held_.size(), "line"), excerpt(first_filled(row)), row.line));
  const auto is_number = [](std::string_view cell) { return parse_number(cell, Decimal::either).has_value(); };
  const bool is_long = held_.size() > kMostFooterFigures;
  for (const StoredRow& held : std::exchange(held_, {})) {
    held.show(row);
    if (holds_summary_ || !(is_number(first_filled(row)) || (is_long && std::ranges::any_of(row.cells, is_number))))
      continue;
    ++unread_rows_;
    if (file_.is_stream() && !file_.goes_on())
      file_.reject(row.line, "it may be a row, but has no time", "Repair or delete that line");
  }
}

}  // namespace andon::data
