#include "plant/source.hpp"

#include <array>
#include <charconv>
#include <ostream>

#include "core/text.hpp"
#include "data/cells/stamp.hpp"
#include "data/time.hpp"

namespace andon::plant {
namespace {

[[noreturn]] void refuse_without_history() {
  throw Error(ErrorCode::bad_usage, "This source keeps no history", "Use an export of its readings");
}

}  // namespace

void Source::write_history(const AssetConfig& /*asset*/, const Period& /*period*/, std::ostream& /*out*/,
                           const Context& /*ctx*/) const {
  refuse_without_history();
}

std::vector<Tag> Source::list_tags(const std::string& /*place*/, const Context& /*ctx*/) const {
  refuse_without_history();
}

const std::vector<SourceType>& source_types() {
#define SOURCE(name) name##_source(),
  static const std::vector<SourceType> all{
#include "plant/sources.inc"
  };
#undef SOURCE
  return all;
}

std::optional<double> time_in(std::string_view text) {
  text = trim(text);
  double count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error == std::errc() && end == text.data() + text.size()) {
    const std::optional<double> units = data::epoch_units_per_second(count);
    return units ? std::optional(count / *units) : std::nullopt;
  }
  const std::optional<data::Stamp> stamp = data::parse_stamp(text);
  if (!stamp || !stamp->has_date || stamp->open) return {};
  return stamp->resolve(DateOrder::day_first);
}

void write_csv_line(std::ostream& out, std::span<const std::string> cells) {
  for (const std::string& cell : cells) {
    if (&cell != cells.data()) out << ',';
    if (cell.find_first_of(",;\t|\"\r\n") == std::string::npos) {
      out << cell;
    } else {
      out << '"' << replaced(cell, "\"", "\"\"") << '"';
    }
  }
  out << '\n';
}

void write_readings_header(std::ostream& out) { out << "time,tag,value\n"; }

void write_reading(std::ostream& out, const Reading& reading) {
  write_csv_line(out,
                 std::array{format_time(reading.time, Clock::calendar), reading.tag, reading.value.value_or("Bad")});
}

}  // namespace andon::plant
