// Writes a made-up half year of a cooling-water pump that follows demand and weather, stops now and then, and whose
// drive-end bearing slowly wears.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <ctime>
#include <numbers>

#include "noise.hpp"

namespace {

constexpr long kRowsADay = 96;  // one for each quarter of an hour
constexpr long kDays = 182;
constexpr double kWearFromDay = 152;  // 1 June
constexpr double kKelvinADay = 0.45;
constexpr std::time_t kNewYear = 1'704'067'200;  // of 2024

class Pump {
 public:
  void write_row(std::FILE* file, long row) {
    const double day = static_cast<double>(row) / kRowsADay;
    const double hour = 2 * std::numbers::pi * day;
    front_ = 0.995 * front_ + noise_(0.25);
    const double outdoor =
        11 - 9 * std::cos(2 * std::numbers::pi * (day - 20) / 366) - 3.5 * std::cos(hour - 0.8) + front_;
    demand_ = 0.99 * demand_ + noise_(0.012);
    // It is serviced on every second Sunday, and stops for a few hours whenever the line that it cools does.
    if (row % (14 * kRowsADay) == 6 * kRowsADay + 24) rows_to_stand_ = 56;
    if (noise_.uniform() < 0.001) rows_to_stand_ = 4 + static_cast<long>(20 * noise_.uniform());
    const bool runs = rows_to_stand_-- <= 0;
    const double pace =
        runs ? std::clamp(0.84 - 0.05 * std::cos(hour - 0.5) + demand_, 0.62, 1.0) : 0;  // of rated speed

    const double wear = kKelvinADay * std::max(0.0, day - kWearFromDay);
    drive_end_ += (outdoor + 47 * pace * pace + wear * pace - drive_end_) / 5;
    far_end_ += (outdoor + 38 * pace * pace - far_end_) / 5;
    winding_ += (outdoor + 70 * pace * pace * pace - winding_) / 9;

    const std::time_t seconds = kNewYear + row * 86400 / kRowsADay;
    std::tm parts{};
    std::array<char, 32> time{};
    std::strftime(time.data(), time.size(), "%Y-%m-%d %H:%M", gmtime_r(&seconds, &parts));
    const double turning = runs ? 1 : 0;
    const std::array readings{turning * (1480 * pace + noise_(2)),
                              turning * (200 * pace + noise_(1.2)),
                              1.2 + 4.2 * pace * pace + noise_(0.03),
                              turning * (16 + 52 * pace * pace * pace + noise_(0.4)),
                              drive_end_ + noise_(0.35),
                              far_end_ + noise_(0.35),
                              winding_ + noise_(0.5),
                              0.1 + 2.2 * pace + noise_(0.02 + 0.05 * pace),
                              outdoor + noise_(0.2)};
    std::fputs(time.data(), file);
    for (const double reading : readings) std::fprintf(file, ",%.2f", reading);
    std::fputc('\n', file);
  }

 private:
  Noise noise_;
  double front_ = 0;  // the weather's departure from its season
  double demand_ = 0;
  long rows_to_stand_ = 0;
  double drive_end_ = 30;
  double far_end_ = 25;
  double winding_ = 35;
};

}  // namespace

int main(int argc, char** argv) {
  std::FILE* file = argc == 2 && argv[1][0] != '-' ? std::fopen(argv[1], "w") : nullptr;
  if (file == nullptr) {
    std::fputs("Usage: andon_demo_wear FILE\nFILE must be a place that can be written.\n", stderr);
    return 2;
  }
  std::fputs(
      "Timestamp,Pump speed [rpm],Flow [m3/h],Discharge pressure [bar],Motor current [A],Bearing DE temp [°C],"
      "Bearing NDE temp [°C],Winding temp [°C],Vibration [mm/s],Outdoor temp [°C]\n",
      file);
  Pump pump;
  for (long row = 0; row < kDays * kRowsADay; ++row) pump.write_row(file, row);
  const bool failed = std::ferror(file) != 0;
  if (std::fclose(file) != 0 || failed) {
    std::perror(argv[1]);
    return 2;
  }
  std::printf("Planted fault: from 2024-06-01, Bearing DE temp climbs by about %.1f K a day.\n", 0.84 * kKelvinADay);
}
