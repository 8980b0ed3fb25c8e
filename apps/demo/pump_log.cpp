// Writes a made-up historian export of a cooling-water pump skid, with one known fault.
#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <numbers>
#include <string>
#include <string_view>

#include "noise.hpp"

namespace {

constexpr long kDay = 24L * 60;  // in rows, one a minute
constexpr long kHealthyRows = 2000;
constexpr long kLeastRows = 2600;
constexpr long kMostRows = 100'000'000;
constexpr std::time_t kFirstTime = 1'709'510'400;  // 2024-03-04 00:00

/// Rows [begin, end).
struct Blockage {
  long begin;
  long end;

  explicit Blockage(long rows)
      : begin(kHealthyRows + (rows - kHealthyRows) / 2), end(begin + std::min(4L * 60, (rows - kHealthyRows) / 4)) {}

  bool covers(long row) const { return row >= begin && row < end; }
  /// The share of flow lost. Debris lands at once, then packs tighter until the strainer is cleaned.
  double loss(long row) const {
    return covers(row) ? 0.05 + 0.06 * static_cast<double>(row - begin) / static_cast<double>(end - begin) : 0;
  }
};

struct Sensor {
  const char* name;
  const char* unit;
  int decimals;
};

enum Column { speed, flow, suction, discharge, current, vibration, bearing, water, run_hours, column_count };

constexpr std::array<Sensor, column_count> kSensors{{{"Pump speed", "rpm", 0},
                                                     {"Flow", "m3/h", 1},
                                                     {"Suction pressure", "bar", 3},
                                                     {"Discharge pressure", "bar", 2},
                                                     {"Motor current", "A", 1},
                                                     {"Vibration", "mm/s", 2},
                                                     {"Bearing temperature", "degC", 1},
                                                     {"Water temperature", "degC", 1},
                                                     {"Running hours", "h", 2}}};

class Skid {
 public:
  std::array<double, column_count> read(long row, double loss) {
    const double day_angle = 2 * std::numbers::pi * static_cast<double>(row % kDay) / kDay;
    demand_ = 0.95 * demand_ + noise_(0.003);
    bearing_drift_ = 0.999 * bearing_drift_ + noise_(0.03);
    const double pace = 0.9 - 0.04 * std::cos(day_angle - 0.8) + demand_;  // of rated speed
    bearing_heat_ += (26 * pace * pace - bearing_heat_) / 45;

    // The affinity laws: flow goes with speed, head with its square and power with its cube.
    std::array<double, column_count> values{};
    values[speed] = 1480 * pace + noise_(2);
    values[flow] = 200 * pace * (1 - loss) + noise_(0.9);
    values[suction] = 1.45 - 0.3 * pace * pace - 0.3 * loss + noise_(0.012);
    values[discharge] = 1.2 + 4.2 * pace * pace - 0.4 * loss + noise_(0.03);
    values[current] = 16 + 52 * pace * pace * pace * (1 - 0.15 * loss) + noise_(0.4);
    values[vibration] = 0.6 + 1.7 * pace + 0.6 * loss + noise_(0.07);
    values[bearing] = 37 + bearing_heat_ + bearing_drift_ + noise_(0.08);
    values[water] = 23 - 1.6 * std::cos(day_angle - 0.9) + noise_(0.1);
    values[run_hours] = 18'250 + static_cast<double>(row) / 60;
    return values;
  }

 private:
  Noise noise_;
  double demand_ = 0;
  double bearing_drift_ = 0;
  double bearing_heat_ = 19.8;
};

/// What the historian writes in place of a reading, if anything.
const char* dropout(long row, int column) {
  if (column == vibration && row % 1130 >= 610 && row % 1130 < 614) return "I/O Timeout";
  if (column == discharge && row % 1570 == 905) return "Bad Input";
  if (column == water && row % 890 >= 300 && row % 890 < 303) return "-9999";
  return nullptr;
}

std::string time_of(long row) {
  const std::time_t seconds = kFirstTime + 60 * row;
  std::tm parts{};
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%d %H:%M:%S", gmtime_r(&seconds, &parts))};
}

void write_log(std::FILE* file, long rows, const Blockage& blockage) {
  std::fputs("Cooling water skid P-101 - historian export - 1 minute samples\nTimestamp", file);
  for (const Sensor& sensor : kSensors) std::fprintf(file, ",%s", sensor.name);
  std::fputs(",fault\n", file);
  for (const Sensor& sensor : kSensors) std::fprintf(file, ",%s", sensor.unit);
  std::fputs(",\n", file);

  Skid skid;
  for (long row = 0; row < rows; ++row) {
    const auto values = skid.read(row, blockage.loss(row));
    std::fputs(time_of(row).c_str(), file);
    for (int column = 0; column < column_count; ++column) {
      if (const char* word = dropout(row, column)) {
        std::fprintf(file, ",%s", word);
      } else {
        std::fprintf(file, ",%.*f", kSensors[column].decimals, values[column]);
      }
    }
    std::fputs(blockage.covers(row) ? ",1\n" : ",0\n", file);
  }
}

bool parse_rows(std::string_view text, long& rows) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), rows);
  return error == std::errc() && end == text.end() && rows >= kLeastRows && rows <= kMostRows;
}

int cannot_write(const char* path) {
  std::fprintf(stderr, "Cannot write '%s': %s. Choose another place.\n", path, std::strerror(errno));
  return 2;
}

}  // namespace

int main(int argc, char** argv) {
  long rows = 3 * kDay;
  if (argc < 2 || argc > 3 || argv[1][0] == '-' || (argc == 3 && !parse_rows(argv[2], rows))) {
    std::fprintf(stderr, "Usage: andon_demo_log FILE [ROWS]\nROWS is from %ld to %ld; the first %ld are healthy.\n",
                 kLeastRows, kMostRows, kHealthyRows);
    return 2;
  }
  std::FILE* file = std::fopen(argv[1], "w");
  if (file == nullptr) return cannot_write(argv[1]);
  const Blockage blockage(rows);
  write_log(file, rows, blockage);
  const bool failed = std::ferror(file) != 0;
  if (std::fclose(file) != 0 || failed) return cannot_write(argv[1]);

  std::printf("Planted fault: the strainer blocks from %s to %s, so Flow sags by 5 to 11%% against Pump speed.\n",
              time_of(blockage.begin).c_str(), time_of(blockage.end - 1).c_str());
}
