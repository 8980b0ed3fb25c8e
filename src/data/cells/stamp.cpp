#include "data/cells/stamp.hpp"

#include <date/date.h>

#include <cmath>
#include <string>

#include "core/text.hpp"
#include "data/cells/words.hpp"

namespace andon::data {
namespace {

constexpr double kNoTime = std::numeric_limits<double>::quiet_NaN();

double midnight(int year, int month, int day) {
  if (month < 1 || month > 12 || day < 1 || day > 31) return kNoTime;
  if (year < 100) year += year < 70 ? 2000 : 1900;
  const date::year_month_day civil = date::year{year} / month / day;
  return civil.ok() && year > 1600 ? date::sys_days{civil}.time_since_epoch().count() * kSecondsPerDay : kNoTime;
}

int value_of(std::string_view digits) {
  int value = 0;
  for (const char c : digits) value = value * 10 + (c - '0');
  return value;
}

/// 2024-03-13 06:00:00 exactly, which most files use.
std::optional<Stamp> parse_usual(std::string_view cell) {
  constexpr std::string_view kShape = "0000-00-00 00:00:00";
  if (cell.size() != kShape.size()) return std::nullopt;
  for (std::size_t i = 0; i < kShape.size(); ++i) {
    const bool fits = kShape[i] == '0' ? is_digit(cell[i]) : cell[i] == kShape[i] || (i == 10 && cell[i] == 'T');
    if (!fits) return std::nullopt;
  }
  const auto pair = [&](std::size_t at) { return (cell[at] - '0') * 10 + (cell[at + 1] - '0'); };
  const double day = midnight(pair(0) * 100 + pair(2), pair(5), pair(8));
  if (std::isnan(day) || pair(11) > 23 || pair(14) > 59 || pair(17) > 59) return std::nullopt;
  return Stamp{.seconds = day + pair(11) * 3600 + pair(14) * 60 + pair(17), .has_date = true, .has_clock = true};
}

int month_number(const std::string& word) {
  constexpr std::array<std::string_view, 12> kMonths{"jan january januar",
                                                     "feb february februar",
                                                     "mar march mär mrz märz",
                                                     "apr april",
                                                     "may mai",
                                                     "jun june juni",
                                                     "jul july juli",
                                                     "aug august",
                                                     "sep sept september",
                                                     "oct october okt oktober",
                                                     "nov november",
                                                     "dec december dez dezember"};
  for (std::size_t i = 0; i < kMonths.size(); ++i) {
    if (listed(word, kMonths[i])) return static_cast<int>(i) + 1;
  }
  return 0;
}

class StampParser {
 public:
  explicit StampParser(std::string_view cell) : rest_(cell) {}

  std::optional<Stamp> parse() {
    skip_weekday();
    const std::string_view start = rest_;
    const bool clock_first = !digits().empty() && take(":");
    rest_ = start;
    if (clock_first) {
      if (!clock()) return std::nullopt;
      skip(" ,");
      if (!rest_.empty() && !date()) return std::nullopt;
    } else {
      if (!date()) return std::nullopt;
      skip(" ,Tt_-:");
      if (!rest_.empty() && !clock()) return std::nullopt;
    }
    return rest_.empty() ? std::optional(stamp_) : std::nullopt;
  }

 private:
  template <class Test>
  std::string_view run_of(Test test) {
    std::size_t size = 0;
    while (size < rest_.size() && test(rest_[size])) ++size;
    const std::string_view run = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return run;
  }
  std::string_view digits() { return run_of(is_digit); }
  std::string word() {
    return ascii_lower(run_of([](char c) { return is_letter(c) || static_cast<unsigned char>(c) >= 0x80; }));
  }
  void skip(std::string_view these) {
    run_of([&](char c) { return these.find(c) != std::string_view::npos; });
  }
  /// The next character if it is one of `these`, else 0.
  char take(std::string_view these) {
    if (rest_.empty() || these.find(rest_.front()) == std::string_view::npos) return 0;
    const char taken = rest_.front();
    rest_.remove_prefix(1);
    return taken;
  }
  /// Takes the next word only if it is in `list`.
  std::string take_word(std::string_view list) {
    const std::string_view start = rest_;
    skip(" ");
    std::string found = word();
    if (listed(found, list)) return found;
    rest_ = start;
    return "";
  }
  void skip_weekday() {
    constexpr std::string_view kDays =
        "mon tue wed thu fri sat sun monday tuesday wednesday thursday friday saturday sunday";
    if (!take_word(kDays).empty()) skip(" ,");
  }

  bool settle(std::string_view year, int month, std::string_view day) {
    if ((year.size() != 2 && year.size() != 4) || day.empty() || day.size() > 2) return false;
    stamp_.seconds += midnight(value_of(year), month, value_of(day));
    return !std::isnan(stamp_.seconds);
  }

  bool date() {
    stamp_.has_date = true;
    const std::string_view first = digits();
    if (first.size() >= 8) return compact_date(first);
    const char separator = take("-/. ");
    const std::string_view second = digits();
    if (second.empty()) return date_with_month_name(first);
    if (first.size() == 4 && separator == '-' && second.size() == 2 && rest_.empty()) {  // a month
      return value_of(first) >= 1970 && value_of(first) <= 2100 && settle(first, value_of(second), "1");
    }
    if (first.empty() || separator == 0 || separator == ' ' || take("-/.") != separator || second.size() > 2)
      return false;
    const std::string_view third = digits();
    if (first.size() == 4) return settle(first, value_of(second), third);
    if (first.size() > 2 || (third.size() != 2 && third.size() != 4)) return false;
    stamp_.fields = {static_cast<std::uint16_t>(value_of(first)), static_cast<std::uint16_t>(value_of(second)),
                     static_cast<std::uint16_t>(value_of(third))};
    stamp_.open = true;
    stamp_.dotted = separator == '.';
    stamp_.short_year = third.size() == 2;
    return !std::isnan(stamp_.resolve(DateOrder::day_first)) || !std::isnan(stamp_.resolve(DateOrder::month_first)) ||
           !std::isnan(stamp_.resolve(DateOrder::year_first));
  }

  bool compact_date(std::string_view run) {
    rest_ = std::string_view(run.data() + 8, run.size() - 8 + rest_.size());
    const int year = value_of(run.substr(0, 4));
    return (run.size() == 8 || run.size() == 12 || run.size() == 14) && year >= 1970 && year <= 2100 &&
           settle(run.substr(0, 4), value_of(run.substr(4, 2)), run.substr(6, 2));
  }

  /// 13-Mar-24, 2024-Mar-13 or, with nothing before the name, March 13, 2024.
  bool date_with_month_name(std::string_view before) {
    skip(" ");
    const int month = month_number(word());
    if (month == 0) return false;
    skip("-/. ,");
    const std::string_view after = digits();
    if (before.size() == 4) return settle(before, month, after);
    if (!before.empty()) return settle(after, month, before);
    skip("-/ ,");
    return settle(digits(), month, after);
  }

  bool clock() {
    stamp_.has_clock = true;
    std::string_view hours = digits();
    std::string_view minutes;
    std::string_view seconds;
    if (stamp_.has_date && (hours.size() == 4 || hours.size() == 6)) {
      minutes = hours.substr(2, 2);
      seconds = hours.substr(4);
      hours = hours.substr(0, 2);
    } else if (const char separator = take(stamp_.has_date ? ":.-" : ":"); separator != 0) {
      minutes = digits();
      if (take({&separator, 1}) != 0) seconds = digits();
    }
    if (hours.empty() || hours.size() > 2 || minutes.empty() || minutes.size() > 2 || seconds.size() > 2) return false;
    int hour = value_of(hours);
    if (hour > 24 || value_of(minutes) > 59 || value_of(seconds) > 60) return false;
    const double part = !seconds.empty() && take(".,:") != 0 ? fraction() : 0;
    if (const std::string half = take_word("am pm"); !half.empty()) {
      if (hour > 12) return false;
      hour = hour % 12 + (half == "pm" ? 12 : 0);
    }
    stamp_.seconds += hour * 3600 + value_of(minutes) * 60 + value_of(seconds) + part;
    return zone();
  }

  double fraction() {
    const std::string_view run = digits().substr(0, 9);
    double scale = 1;
    for (std::size_t i = 0; i < run.size(); ++i) scale *= 10;
    return value_of(run) / scale;
  }

  /// Named zones that are listed here leave the wall clock as it is.
  bool zone() {
    stamp_.zoned = !take_word("z utc gmt").empty();
    take_word("cet cest mez mesz bst eet eest est edt cst cdt mst mdt pst pdt ist jst aest aedt");
    skip(" ");
    const char sign = take("+-");
    if (sign == 0) return true;
    std::string_view hours = digits();
    std::string_view minutes = take(":") != 0 ? digits() : "";
    if (hours.size() == 4) {
      minutes = hours.substr(2);
      hours = hours.substr(0, 2);
    }
    if (hours.empty() || hours.size() > 2 || minutes.size() > 2 || value_of(hours) > 14) return false;
    if (value_of(minutes) % 15 != 0 || (value_of(minutes) == 15)) return false;  // no zone has these: it ends a period
    stamp_.offset = static_cast<std::int16_t>((sign == '-' ? -1 : 1) * (value_of(hours) * 60 + value_of(minutes)));
    stamp_.seconds -= 60 * stamp_.offset;
    stamp_.zoned = true;
    return true;
  }

  std::string_view rest_;
  Stamp stamp_{.seconds = 0};
};

std::optional<Stamp> start_of_period(std::string_view cell) {
  for (const std::string_view link : {"-", "\u2013", "/", " to ", " bis ", "~", ".."}) {
    for (std::size_t at = cell.find(link, 4); at != std::string_view::npos; at = cell.find(link, at + 1)) {
      const auto start = StampParser(trim(cell.substr(0, at))).parse();
      const auto end = start ? StampParser(trim(cell.substr(at + link.size()))).parse() : std::nullopt;
      if (end && start->has_clock == end->has_clock && (start->has_date || !end->has_date)) return start;
    }
  }
  return std::nullopt;
}

}  // namespace

double Stamp::resolve(DateOrder order) const {
  if (!open) return seconds;
  const auto [first, second, third] = fields;
  if (order == DateOrder::year_first) return seconds + midnight(first, second, third);
  return seconds + (order == DateOrder::day_first ? midnight(third, second, first) : midnight(third, first, second));
}

std::optional<Stamp> parse_stamp(std::string_view cell) {
  if (const auto usual = parse_usual(cell)) return usual;
  if (cell.size() < 4 || cell.size() > 80) return std::nullopt;
  constexpr std::string_view kNarrowSpace = "\u202f";  // newer systems put it before AM and PM
  if (const std::size_t at = cell.find(kNarrowSpace); at != std::string_view::npos) {
    return StampParser(std::string(cell).replace(at, kNarrowSpace.size(), " ")).parse();
  }
  if (const std::size_t open = cell.rfind(" ("); cell.ends_with(')') && open != std::string_view::npos)
    return parse_stamp(cell.substr(0, open));  // without the name of its zone
  if (const auto stamp = StampParser(cell).parse()) return stamp;
  return cell.size() >= 9 && is_digit(cell.front()) ? start_of_period(cell) : std::nullopt;
}

std::optional<double> epoch_units_per_second(double count) {
  for (const double units : {1.0, 1e3, 1e6, 1e9}) {
    if (count / units >= 6.3e8 && count / units <= 4.1e9) return units;
  }
  return std::nullopt;
}

double from_spreadsheet_days(double days) {
  return std::round((days - kSpreadsheetEpoch) * kSecondsPerDay * 1e3) / 1e3;
}

}  // namespace andon::data
