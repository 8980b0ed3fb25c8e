// The lower half of the sample shows which columns hold values. The header is the fullest row of words above the first
// row that has such values.
#include "data/layout/header.hpp"

#include <algorithm>
#include <optional>
#include <set>

#include "core/text.hpp"
#include "data/cells/number.hpp"
#include "data/cells/stamp.hpp"
#include "data/cells/units.hpp"
#include "data/cells/words.hpp"

namespace andon::data {
namespace {

constexpr std::size_t kBodyRows = 40;
constexpr std::size_t kLookAhead = 16;

enum class CellKind { blank, number, time, text };

CellKind kind_of(std::string_view cell) {
  if (cell.empty()) return CellKind::blank;
  if (parse_number(cell, Decimal::either)) return CellKind::number;
  return parse_stamp(cell) ? CellKind::time : CellKind::text;
}

struct Body {
  struct Column {
    std::size_t filled = 0;
    std::size_t values = 0;
    std::size_t times = 0;
    std::size_t phrases = 0;
    bool holds_times() const { return times * 2 > filled; }
  };

  /// No row before `first` is data.
  Body(const std::vector<StoredRow>& rows, std::size_t first) {
    const std::size_t half = std::min(std::max(rows.size() / 2, first), rows.size() - 1);
    std::vector<std::size_t> widths;
    std::vector<std::size_t> value_counts;
    for (std::size_t i = half; i < rows.size(); i += half / kBodyRows + 1) {
      widths.push_back(rows[i].cells.size());
      if (const std::size_t values = add(rows[i]); values > 0) value_counts.push_back(values);
    }
    std::ranges::sort(widths);
    std::ranges::sort(value_counts);
    width = widths[widths.size() / 2];
    usual_values = value_counts.empty() ? 0 : value_counts[value_counts.size() / 2];
    used = static_cast<std::size_t>(std::ranges::count_if(columns, [](const Column& c) { return c.filled > 0; }));
  }

  std::size_t add(const StoredRow& row) {
    columns.resize(std::max(columns.size(), row.cells.size()));
    std::size_t values = 0;
    for (std::size_t i = 0; i < row.cells.size(); ++i) {
      const CellKind kind = kind_of(row.cells[i]);
      const bool value = kind == CellKind::number || kind == CellKind::time;
      columns[i].filled += kind != CellKind::blank ? 1 : 0;
      columns[i].times += kind == CellKind::time ? 1 : 0;
      columns[i].values += value ? 1 : 0;
      columns[i].phrases += !value && row.cells[i].find(' ') != std::string::npos ? 1 : 0;
      values += value ? 1 : 0;
    }
    return values;
  }

  Column column(std::size_t index) const { return index < columns.size() ? columns[index] : Column{}; }

  std::vector<Column> columns;
  std::size_t width = 0;
  std::size_t used = 0;
  std::size_t usual_values = 0;
};

/// A row as it compares with the body.
struct Fit {
  Fit(const StoredRow& row, const Body& body) {
    std::set<std::string_view> seen;
    std::set<std::string_view> seen_over_values;
    bool word_for_time = false;  // as in "Start,2024-03-13" above a date and a time column
    for (std::size_t i = 0; i < row.cells.size(); ++i) {
      const std::string& cell = row.cells[i];
      const CellKind kind = kind_of(cell);
      const Body::Column column = body.column(i);
      if (column.holds_times()) {
        has_time |= kind == CellKind::time && !word_for_time;
        lacks_time |= kind != CellKind::time;
        word_for_time |= kind == CellKind::text;
        names_time |= kind == CellKind::text && named_like_time(cell);
      }
      if (kind == CellKind::blank) continue;
      ++filled;
      if (kind != CellKind::text) {
        values += column.values > 0 ? 1 : 0;
        continue;
      }
      ++texts;
      seen.insert(cell);
      units += looks_like_unit(cell) ? 1 : 0;
      if (column.values == 0 || spells_nothing(fold(cell))) continue;
      seen_over_values.insert(cell);
      word_over_pure_values |= column.values == column.filled;
    }
    distinct = seen.size();
    words_over_values = seen_over_values.size();
  }

  std::size_t filled = 0;
  std::size_t values = 0;
  std::size_t texts = 0;
  std::size_t distinct = 0;
  std::size_t units = 0;
  std::size_t words_over_values = 0;  // distinct ones
  bool word_over_pure_values = false;
  bool has_time = false;
  bool lacks_time = false;
  bool names_time = false;
};

bool is_plainly_data(const Fit& fit, const Body& body) { return fit.has_time || fit.values * 2 > body.usual_values; }

/// Such as wavelengths, or the 0, 1, 2 of a data frame without names.
bool rises_across(const StoredRow& row) {
  std::size_t count = 0;
  double previous = 0;
  for (const std::string& cell : row.cells) {
    const auto number = parse_number(cell, Decimal::either);
    if (!number) continue;
    if (count++ > 0 && *number <= previous) return false;
    previous = *number;
  }
  return count >= 8 || (count >= 3 && previous == count - 1.0 && row.cells.back() == std::to_string(count - 1));
}

/// What the names that a model knows show of the first rows.
struct KnownRows {
  KnownRows(const std::vector<StoredRow>& rows, const KnownNames& known) {
    constexpr std::size_t kRowsTried = 300;
    const auto has_value = [](const std::string& cell) {
      return kind_of(cell) == CellKind::number || kind_of(cell) == CellKind::time;
    };
    std::optional<std::size_t> tagged;
    std::size_t most = 0;
    Row row;
    for (std::size_t i = 0; i < std::min(rows.size(), kRowsTried) && !known.empty(); ++i) {
      rows[i].show(row);
      const std::size_t count = known.count_in(row.cells);
      if (count > most && known.is_header(row.cells)) {
        names = i;
        most = count;
      } else if (std::ranges::any_of(rows[i].cells, has_value)) {
        if (names) {
          first_data = i;
          return;
        }
        if (count > 0 && !tagged) tagged = i;
      }
    }
    first_data = names ? *names + 1 : tagged.value_or(0);
  }

  std::optional<std::size_t> names;
  std::size_t first_data = 0;  // at the earliest
};

class HeaderFinder {
 public:
  HeaderFinder(const std::vector<StoredRow>& rows, const KnownRows& known)
      : rows_(rows),
        body_(rows, known.first_data),
        known_names_(known.names),
        plain_data_(known.names ? *known.names + 1 : 0) {
    while (plain_data_ < rows.size() && !is_plainly_data(Fit(rows[plain_data_], body_), body_)) ++plain_data_;
    // Numbers with no time, above a further row of words with none, belong to the header: serial numbers, say.
    for (std::size_t row = plain_data_; row < std::min(rows.size() - 1, plain_data_ + kLookAhead); ++row) {
      const Fit fit(rows[row], body_);
      if (fit.has_time || !fit.lacks_time) break;
      if (fit.values == 0 && fit.words_over_values > 0) last_words_ = row;
    }
    plain_data_ = std::max(plain_data_, last_words_ > 0 ? last_words_ + 1 : 0);
  }

  std::optional<std::size_t> names_row() const {
    if (known_names_) return known_names_;
    if (rows_.size() > 1 && listed(rows_[0].cell(0), "TOA5 TOACI1")) return 1;
    for (std::size_t i = std::min(rows_.size() - 1, plain_data_ + kLookAhead); i > 0; --i) {
      if (rows_[i - 1].cell(0) == kLabviewHeaderEnd && rows_[i].cell(0) == "X_Value") return i;
    }
    if (plain_data_ == rows_.size()) {
      const auto full = std::ranges::find(rows_, body_.width, [](const StoredRow& row) { return row.cells.size(); });
      return static_cast<std::size_t>(full - rows_.begin());
    }
    const auto best = best_above_data();
    if (best && Fit(rows_[*best], body_).filled + 1 >= body_.used) return best;
    // What looked like data may be a line of the preamble, such as "Rows,1200".
    for (std::size_t i = plain_data_ + 1; i < std::min(rows_.size() - 1, plain_data_ + kLookAhead); ++i) {
      const Fit fit(rows_[i], body_);
      if (fit.distinct >= std::max<std::size_t>(body_.used, 2) && fit.texts == fit.filled) return i;
    }
    if (best) return best;
    const Fit first(rows_[plain_data_], body_);
    const bool numbers_are_names = rises_across(rows_[plain_data_]) && !rises_across(rows_.back());
    return !first.has_time && (first.word_over_pure_values || numbers_are_names) ? std::optional(plain_data_)
                                                                                 : std::nullopt;
  }

  Header describe(std::optional<std::size_t> names) const {
    Header header{.present = names.has_value()};
    while (header.lead + 1 < body_.columns.size() && body_.columns[header.lead].filled == 0) ++header.lead;
    header.leads_with_value = body_.column(header.lead).values > 0;
    header.cells = names ? rows_[*names].cells : std::vector<std::string>(body_.width);
    header.units.resize(header.cells.size());
    header.first_data = names ? *names + 1 : plain_data_;
    header.has_values = body_.usual_values > 0;
    for (std::size_t i = header.cells.size(); i-- > 0;) {
      const Body::Column column = body_.column(i);
      if (column.holds_times() || (column.values > 0 && named_like_time(header.cells[i]))) header.time = i;
    }
    header.ends_with_note = names && ends_with_note(header.cells);
    for (std::size_t i = 0; i < names.value_or(plain_data_); ++i) header.skipped.push_back(i);
    if (!names || body_.usual_values == 0) return header;

    while (header.first_data < rows_.size() && annotates(header.first_data, *names)) ++header.first_data;
    const std::size_t units = units_row(*names + 1, header.first_data);
    for (std::size_t row = *names + 1; row < header.first_data; ++row) {
      if (row != units) header.skipped.push_back(row);
    }
    for (std::size_t i = 0; units < header.first_data && i < header.units.size(); ++i)
      header.units[i] = bare_unit(rows_[units].cell(i));
    return header;
  }

 private:
  bool ends_with_note(std::span<const std::string> names) const {
    while (!names.empty() && names.back().empty()) names = names.first(names.size() - 1);
    if (names.size() < 2) return false;
    const Body::Column last = body_.column(names.size() - 1);
    const std::size_t rows = body_.column(0).filled;
    return named_like_note(names.back()) ||
           (last.values * 2 <= last.filled && rows >= 10 && (last.filled * 2 < rows || last.phrases * 2 > last.filled));
  }

  /// Among the rows from `begin` to `end`; `end` for none.
  std::size_t units_row(std::size_t begin, std::size_t end) const {
    const auto is_short = [](const std::string& cell) { return cell.size() <= 16; };
    std::size_t best =
        begin < end && Fit(rows_[begin], body_).values == 0 && std::ranges::all_of(rows_[begin].cells, is_short) ? begin
                                                                                                                 : end;
    std::size_t most = 0;
    for (std::size_t row = begin; row < end; ++row) {
      const std::size_t units = Fit(rows_[row], body_).units;
      if (units > most) best = row;
      most = std::max(most, units);
    }
    return best;
  }

  std::optional<std::size_t> best_above_data() const {
    std::optional<std::size_t> best;
    double best_score = 0;
    for (std::size_t i = 0; i < plain_data_; ++i) {
      const Fit fit(rows_[i], body_);
      if (fit.texts == 0 || (fit.filled < 2 && body_.used > 1 && rows_[i].cells.size() != 2)) continue;
      if (fit.filled * 2 < std::min(body_.used, body_.usual_values)) continue;
      const bool after_gap = i > 0 && rows_[i].line > rows_[i - 1].line + 1;
      const bool fits_width = rows_[i].cells.size() == body_.width;
      // Short names such as a, c or m are also units, so only a row below a header is marked down for them.
      const double score = 1.0 * std::min(fit.filled, body_.columns.size()) +
                           0.5 * std::min(fit.distinct, body_.columns.size()) - (best ? 1.0 * fit.units : 0) +
                           (fit.names_time ? 3 : 0) + (after_gap ? 0.25 : 0) + (fits_width ? 2 : 0) -
                           (rows_[i].cell(0).ends_with(':') ? 1 : 0);
      if (best && score <= best_score) continue;
      best = i;
      best_score = score;
    }
    return best;
  }

  /// Measuring machines and historians list each column's limits under its name.
  bool states_limits(std::size_t row) const {
    const std::string_view first = rows_[row].cell(0);
    const bool once = std::ranges::count(rows_, first, [](const StoredRow& other) { return other.cell(0); }) == 1;
    return once && (known_names_ || row + 1 < rows_.size()) &&
           listed(ascii_lower(first), "usl lsl ucl lcl nominal target tolerance min max minimum maximum span zero");
  }

  /// Units or descriptions, as against a first row of data that holds only status words.
  bool annotates(std::size_t row, std::size_t names) const {
    const Fit fit(rows_[row], body_);
    if (row <= last_words_ || (!fit.has_time && states_limits(row))) return true;
    if (fit.has_time || fit.texts <= fit.values || row > names + kLookAhead) return false;
    if (fit.units > 0 && fit.units > fit.values && (fit.words_over_values > 0 || fit.units == fit.filled)) return true;
    if (fit.values > 0 || !fit.word_over_pure_values) return fit.lacks_time && fit.values == 0;
    return fit.lacks_time || fit.words_over_values > 1 || fit.filled * 2 <= body_.used;
  }

  const std::vector<StoredRow>& rows_;
  Body body_;
  std::optional<std::size_t> known_names_;
  std::size_t plain_data_ = 0;
  std::size_t last_words_ = 0;
};

}  // namespace

Header find_header(const std::vector<StoredRow>& rows, const Format& format, const KnownNames& known) {
  if (format.names_first) {
    const std::vector<std::string>& names = rows.front().cells;
    Header header{.cells = names, .units = format.units, .present = true, .first_data = 1};
    header.units.resize(names.size());
    return header;
  }
  const HeaderFinder finder(rows, KnownRows(rows, known));
  return finder.describe(finder.names_row());
}

}  // namespace andon::data
