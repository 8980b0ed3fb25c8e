#include "data/formats/separator.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "core/text.hpp"
#include "data/cells/number.hpp"
#include "data/cells/stamp.hpp"
#include "data/cells/words.hpp"
#include "data/formats/splitter.hpp"
#include "data/limits.hpp"

namespace andon::data {
namespace {

constexpr std::size_t kSampleLines = 200;

using Lines = std::vector<std::string>;

/// How a separator splits the sample.
struct Split {
  std::size_t width = 1;     // the usual number of cells, in the lower half
  std::size_t agreeing = 0;  // rows of that width
  std::size_t rows = 0;
};

Split summarise(const std::vector<std::size_t>& widths) {
  std::map<std::size_t, std::size_t> counts;
  for (std::size_t i = widths.size() / 2; i < widths.size(); ++i) ++counts[widths[i]];
  Split split{.rows = widths.size()};
  std::size_t most = 0;
  for (const auto& [width, count] : counts) {
    if (count >= most) split.width = width;
    most = std::max(most, count);
  }
  if (split.width > 1) split.agreeing = static_cast<std::size_t>(std::ranges::count(widths, split.width));
  return split;
}

Split split_by(const Lines& lines, char separator) {
  std::vector<std::size_t> widths;
  bool quoted = false;
  for (const std::string& line : lines) {
    // A quote that is never closed must not swallow the sample.
    quoted &= widths.size() < 2 ||
              std::cmp_not_equal(std::ranges::count(line, separator) + 1, widths[widths.size() - 2]) ||
              line.find('"') != std::string::npos;
    if (!quoted) widths.push_back(1);
    bool may_open = true;  // at a cell's start, or after the first of two quotes
    for (const char c : line) {
      if (quoted) {
        quoted = c != '"';
        may_open = true;
        continue;
      }
      quoted = c == '"' && may_open;
      if (c == separator) ++widths.back();
      may_open = c == separator || (may_open && c == ' ');
    }
  }
  return summarise(widths);
}

std::vector<std::string_view> blank_cells(std::string_view line, bool joins_times) {
  std::vector<std::string_view> cells;
  split_at_blanks(line, joins_times, cells);
  return cells;
}

Split split_by_blanks(const Lines& lines, bool joins_times) {
  std::vector<std::size_t> widths;
  for (const std::string& line : lines) widths.push_back(blank_cells(line, joins_times).size());
  return summarise(widths);
}

/// Whether the commas are decimal marks: only numbers lie between the blanks, under a header that has no comma.
bool commas_are_decimal(const Lines& lines) {
  if (lines.size() < 2 || lines.front().find(',') != std::string::npos) return false;
  const auto is_value = [](std::string_view cell) {
    return std::ranges::count(cell, ',') <= 1 && (parse_number(cell, Decimal::comma) || parse_stamp(cell));
  };
  return std::all_of(lines.begin() + 1, lines.end(), [&](const std::string& line) {
    return line.find(',') == std::string::npos || std::ranges::all_of(blank_cells(line, false), is_value);
  });
}

/// Whether the commas are the decimal marks of numbers between that separator, in the lower half of the lines.
bool commas_lie_in_numbers(const Lines& lines, char separator) {
  const Splitter splitter({.character = separator});
  return std::all_of(lines.begin() + std::ssize(lines) / 2, lines.end(), [&](const std::string& line) {
    std::vector<std::string_view> cells;
    splitter.split_plain(line, cells);
    return std::ranges::all_of(
        cells, [](std::string_view cell) { return cell.find(',') == cell.npos || parse_number(cell, Decimal::comma); });
  });
}

constexpr std::array kSeparators{'\t', ';', '|', ','};

/// The separator under which one line has the most known names, if only one has that many.
std::optional<char> separator_of_names(const Lines& lines, const KnownNames& known) {
  std::array<std::size_t, kSeparators.size()> most{};
  std::vector<std::string_view> cells;
  for (const std::string& line : lines) {
    for (std::size_t i = 0; i < most.size() && !known.empty(); ++i) {
      if (line.find(kSeparators[i]) == std::string::npos) continue;
      Splitter splitter({.character = kSeparators[i]});
      if (!splitter.split(line, cells)) continue;
      most[i] = std::max(most[i], known.count_in(cells));
      if (most[i] > 1 && known.is_header(cells)) return kSeparators[i];
    }
  }
  const auto best = std::ranges::max_element(most);
  return std::ranges::count(most, *best) == 1 ? std::optional(kSeparators[best - most.begin()]) : std::nullopt;
}

}  // namespace

bool is_header_line(std::string_view line, const KnownNames& known) {
  if (!known.may_be_header(line)) return false;
  if (line.starts_with("# ")) line.remove_prefix(2);
  std::vector<std::string_view> cells;
  return known.is_header(blank_cells(line, false)) || std::ranges::any_of(kSeparators, [&](char separator) {
           if (line.find(separator) == std::string_view::npos) return false;
           Splitter splitter({.character = separator});
           return splitter.split(line, cells) && known.is_header(cells);
         });
}

void split_at_blanks(std::string_view line, bool joins_times, std::vector<std::string_view>& cells) {
  const auto blank = [](char c) { return c == ' ' || c == '\t'; };
  for (std::size_t at = 0; at < line.size() && cells.size() <= kMaxColumns; ++at) {
    if (blank(line[at])) continue;
    if (const auto close = line[at] == '"' ? line.find('"', at + 1) : line.npos; close != line.npos) {
      cells.push_back(trim(line.substr(at + 1, close - at - 1)));
      at = close;
      continue;
    }
    const std::size_t begin = at;
    while (at < line.size() && !blank(line[at])) ++at;
    cells.push_back(line.substr(begin, at - begin));
    const std::string_view cell = cells.back();
    if (!joins_times || cells.size() < 2 || (cell.find(':') == cell.npos && cell != "AM" && cell != "PM")) continue;
    const std::string_view joined(cells[cells.size() - 2].begin(), cell.end());
    if (!parse_stamp(joined)) continue;
    cells.pop_back();
    cells.back() = joined;
  }
}

Separator find_separator(LineReader& lines, const KnownNames& known) {
  Lines sample;
  bool only_comments = true;
  for (std::size_t bytes = 0; sample.size() < kSampleLines && (bytes < kMebibyte || sample.size() < 4);) {
    const auto line = lines.next();
    if (!line) break;
    if (line->starts_with("# ")) {
      if (only_comments) sample.assign(1, std::string(line->substr(2)));  // the last may be the header
    } else if (!trim(*line).empty()) {
      sample.emplace_back(*line);
      only_comments = false;
    }
    bytes += line->size();
  }
  if (sample.empty()) return {};
  std::string first = ascii_lower(sample.front());
  std::erase(first, '"');
  if (first.starts_with("sep=") && first.size() > 4 && is_ascii(first))
    return {.character = first[4], .declared = true};

  if (const auto named = separator_of_names(sample, known)) return {.character = *named};

  char best = Separator::kNone;
  Split split;
  for (const char separator : kSeparators) {
    const Split other = split_by(sample, separator);
    if (other.agreeing <= split.agreeing) continue;
    if (separator == ',' && split.agreeing * 2 > other.agreeing && commas_lie_in_numbers(sample, best)) continue;
    best = separator;
    split = other;
  }
  if (best != Separator::kNone && split.agreeing * 4 >= split.rows && (best != ',' || !commas_are_decimal(sample))) {
    return {.character = best};
  }
  const Split apart = split_by_blanks(sample, false);
  const Split joined = split_by_blanks(sample, true);
  // A file that is ragged throughout still shows its separator in its first line.
  if (best != Separator::kNone && sample.front().find(best) != std::string::npos) return {.character = best};
  if (apart.agreeing * 2 > apart.rows && joined.width > 1) {
    return {.character = Separator::kBlanks, .joins_times = joined.agreeing > apart.agreeing};
  }
  for (const char separator : {'\t', ';', ','}) {
    if (sample.front().find(separator) != std::string::npos && !parse_number(sample.front(), Decimal::either)) {
      return {.character = separator};
    }
  }
  return {.character = joined.width > 1 ? Separator::kBlanks : Separator::kNone};
}

}  // namespace andon::data
