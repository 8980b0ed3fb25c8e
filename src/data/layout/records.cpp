#include "data/layout/records.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "core/text.hpp"
#include "data/cells/number.hpp"
#include "data/cells/stamp.hpp"
#include "data/cells/words.hpp"
#include "data/formats/separator.hpp"
#include "data/layout/trend_pairs.hpp"
#include "data/limits.hpp"

namespace andon::data {
namespace {

constexpr std::size_t kMostFooterRows = 32;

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

bool names_a_summary(std::string_view cell) {
  constexpr std::string_view kWords =
      "total totals subtotal sum average avg mean median min minimum max maximum count stdev stddev std summe gesamt "
      "mittelwert durchschnitt somme moyenne";
  if (cell.size() > 16 || cell.size() < 3 || !is_letter(cell.front()) || is_digit(cell.back())) return false;
  if (cell.ends_with(':') || cell.ends_with('.')) cell.remove_suffix(1);
  const std::string lower = ascii_lower(cell);
  return listed(lower, kWords) || lower == "grand total";
}

std::string_view first_filled(const Row& row) {
  const auto cell = std::ranges::find_if_not(row.cells, &std::string_view::empty);
  return cell == row.cells.end() ? std::string_view() : *cell;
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

Records::Records(const InputFile& file, const std::string& encoding, const Context& ctx)
    : file_(file), ctx_(ctx), source_(open_rows(file, encoding, ctx)), format_(source_->format()) {
  read_head();
  merge_trend_pairs();
  name_columns();
  fill_sample();
}

void Records::read_head() {
  Row row;
  for (SampleBudget budget; budget.left() && source_->next(row); budget.spend(row)) head_.emplace_back(row);
  if (head_.empty()) file_.refuse("the file is empty but for blank lines", "Export it again");
  if (!format_.names_first) uncomment(head_, format_);
  header_ = find_header(head_, format_);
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
}

void Records::name_columns() {
  std::set<std::string> taken;
  std::map<std::string, std::size_t> copies;
  std::vector<std::string> renamed;
  for (std::size_t i = 0; i < header_.cells.size(); ++i) {
    std::string written = header_.cells[i];
    std::ranges::replace_if(written, [](char c) { return c == '\n' || c == '\t'; }, ' ');
    const bool named = !written.empty();
    if (named || !header_.present) needed_cells_ = i + 1;
    if (!named) written = fmt::format("column_{}", i + 1);
    std::string name = written;
    while (!taken.insert(fold(name)).second) name = fmt::format("{} ({})", written, ++copies[fold(written)] + 1);
    if (name != written) renamed.push_back(name);
    headings_.push_back({.name = name, .unit = header_.units[i], .named = named});
  }
  if (!renamed.empty()) file_.warn(ctx_, "columns that repeat a name are called " + quoted_list(renamed));
}

void Records::fill_sample() {
  Row row;
  for (SampleBudget budget; budget.left() && next_record(row); budget.spend(row)) sample_.emplace_back(row);
  if (sample_.empty()) file_.refuse("there is a header but no data rows", "Export a period that holds data");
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

void Records::check_last_cell(const Row& row) {
  if (needed_cells_ == 0) return;
  const std::string_view cell = row.cells[needed_cells_ - 1];
  if (row.unterminated && last_cells_.looks_cut(cell)) {
    file_.warn(ctx_, fmt::format("line {} has no line end, and its last cell '{}' looks cut short, but is read as it "
                                 "stands. If the file is truncated, delete that line or copy the file again",
                                 row.line, excerpt(cell)));
  }
  last_cells_.add(cell);
}

bool Records::next_unfiltered(Row& row) {
  if (head_position_ >= head_.size()) return source_->next(row);
  head_[head_position_++].show(row);
  return true;
}

bool Records::next_record(Row& row) {
  while (released_.empty()) {
    if (!next_unfiltered(row)) {
      if (any_data_ || held_.empty()) return false;
      release_held();
      break;
    }
    const Verdict verdict = judge(row);
    if (verdict == Verdict::skip) {
      if (skipped_++ == 0) first_skipped_ = fmt::format("'{}' on line {}", excerpt(first_filled(row)), row.line);
      continue;
    }
    if (verdict == Verdict::data && held_.empty()) {
      if (!fits(row)) refuse_ragged(row);
      row.cells.resize(headings_.size());
      any_data_ = true;
      return true;
    }
    held_.emplace_back(row);
    if (verdict == Verdict::data || held_.size() > kMostFooterRows) release_held();
  }
  shown_ = std::move(released_.front());
  released_.pop_front();
  shown_->show(row);
  row.cells.resize(headings_.size());
  any_data_ = true;
  return true;
}

void Records::release_held() {
  Row row;
  for (const StoredRow& stored : held_) {
    stored.show(row);
    if (!fits(row)) refuse_ragged(row);
    if (names_a_summary(first_filled(row))) ordinary_words_.emplace(first_filled(row));
  }
  released_ = std::exchange(held_, {});
}

bool Records::fits(const Row& row) const {
  const std::size_t width = headings_.size();
  if (row.cells.size() <= width) return row.cells.size() >= needed_cells_ || format_.omits_blanks;
  return std::ranges::all_of(std::span(row.cells).subspan(width), &std::string_view::empty);
}

Records::Verdict Records::judge(const Row& row) const {
  const std::string_view first = first_filled(row);
  if (format_.names_first || first.empty()) return Verdict::data;
  if (is_digit(first.front()) && (fits(row) || row.cells.size() > 1 || first.find(' ') == first.npos)) {
    return Verdict::data;
  }
  const bool out_of_place =
      header_.leads_with_value &&
      (header_.lead >= row.cells.size() || !row.cells[header_.lead].empty() || !row.cells.front().empty());
  const bool marked = first == "#" || first.starts_with("# ") || first.starts_with("//") || first.starts_with("```");
  if ((marked && out_of_place) || ((marked || first.front() == '#') && !fits(row))) return Verdict::skip;

  const auto repeats = [&](const std::vector<std::string>& cells) {
    return row.cells.size() >= needed_cells_ &&
           std::equal(cells.begin(), cells.begin() + static_cast<std::ptrdiff_t>(needed_cells_), row.cells.begin());
  };
  if (header_.present && (repeats(header_.cells) || repeats(header_.units))) return Verdict::skip;
  for (std::size_t i = 0; i < std::min(header_.first_data, head_.size()); ++i) {
    if (std::ranges::equal(head_[i].cells, row.cells)) return Verdict::skip;
  }

  const auto is_time = [](std::string_view cell) { return !all_digits(cell) && parse_stamp(cell); };
  if (names_a_summary(first) && !ordinary_words_.contains(first) &&
      (out_of_place || std::ranges::none_of(row.cells, is_time))) {
    return Verdict::perhaps_footer;
  }
  const auto filled = row.cells.size() - static_cast<std::size_t>(std::ranges::count(row.cells, std::string_view()));
  const bool sparse = out_of_place && filled <= 2 && filled * 2 <= headings_.size();
  if (fits(row) && !sparse) return Verdict::data;
  if (parse_number(first, Decimal::either) || parse_stamp(first)) return Verdict::data;
  // Where rows begin with a word, a short last one may be a truncated row: only a lone phrase is a footer.
  const bool phrase = filled == 1 && first.find(' ') != first.npos && !row.unterminated;
  return out_of_place || phrase ? Verdict::perhaps_footer : Verdict::data;
}

void Records::refuse_ragged(const Row& row) const {
  const std::string cause = fmt::format("there {} {}, but the table has {}", row.cells.size() == 1 ? "is" : "are",
                                        counted(row.cells.size(), "cell"), counted(needed_cells_, "column"));
  if (row.unterminated && row.cells.size() < needed_cells_) {
    file_.refuse(row.line, "the file looks truncated: " + cause, "Delete its last line, or copy the file again");
  }
  file_.refuse(row.line, cause, "Repair or delete that line; a cell that holds the separator needs quotes");
}

void Records::report_skipped() {
  if (skipped_ > 0) {
    file_.warn(ctx_, fmt::format("skipped {} of comments or repeated headers, starting with {}",
                                 counted(std::exchange(skipped_, 0), "line"), first_skipped_));
  }
  if (held_.empty()) return;
  Row row;
  held_.front().show(row);
  file_.warn(ctx_, fmt::format("skipped {} of totals or notes below the data, starting with '{}' on line {}",
                               counted(held_.size(), "line"), excerpt(first_filled(row)), row.line));
  held_.clear();
}

}  // namespace andon::data
