// Draws stamped plates, good and bad, in the folder layout of MVTec AD.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <numbers>
#include <string>

#include "numeric/random.hpp"

namespace {

namespace fs = std::filesystem;

constexpr int kSide = 224;
constexpr std::array<std::string_view, 4> kKinds{"good", "scratch", "stain", "missing_hole"};

using Colour = std::array<double, 3>;

/// Coordinates run from -1 to 1 across the image.
class Plate {
 public:
  Plate(std::string_view kind, std::uint64_t number) : kind_(kind), random_(1, number) {}

  Colour colour(double across, double down, bool& faulty) {
    const double x = (across - right_) * std::cos(tilt_) + (down - down_) * std::sin(tilt_);
    const double y = (down - down_) * std::cos(tilt_) - (across - right_) * std::sin(tilt_);
    double metal = inside(std::hypot(std::max(std::abs(x) - 0.66, 0.0), std::max(std::abs(y) - 0.56, 0.0)) - 0.14);
    metal *= 1 - inside(std::hypot(x, y) - 0.17);
    const double hole = inside(std::hypot(std::abs(x) - 0.58, std::abs(y) - 0.48) - 0.1);
    const bool unpunched = kind_ == "missing_hole" && x * fault_x_ > 0 && y * fault_y_ > 0;
    if (!unpunched) metal *= 1 - hole;

    const double along = (x - fault_x_) * std::cos(slant_) + (y - fault_y_) * std::sin(slant_);
    const double aside = (y - fault_y_) * std::cos(slant_) - (x - fault_x_) * std::sin(slant_);
    const double scratch =
        kind_ == "scratch" ? inside(std::hypot(std::max(std::abs(along) - 0.14, 0.0), aside - along * along) - 0.008)
                           : 0;
    const double stain = kind_ == "stain" ? std::exp(-std::pow(std::hypot(along / 0.09, aside / 0.06), 4)) : 0;
    faulty = metal * std::max({scratch, stain, unpunched ? hole : 0}) > 0.3;

    const double brushing = 0.015 * (std::sin(97 * y + grain_) + std::sin(61 * y + 2 * grain_ + x));
    const double shade =
        light_ * std::lerp(0.12, 0.62 - 0.06 * y + brushing - 0.3 * scratch, metal) + 0.008 * random_.normal();
    return {shade * (1 - 0.15 * stain), shade * (1.02 - 0.35 * stain), shade * (1.07 - 0.6 * stain)};
  }

 private:
  static double inside(double distance) { return std::clamp(0.5 - distance * kSide / 2, 0.0, 1.0); }
  double between(double low, double high) { return std::lerp(low, high, random_.uniform()); }
  double either_side(double low, double high) {
    const double distance = between(low, high);
    return random_.below(2) == 0 ? distance : -distance;
  }

  std::string_view kind_;
  andon::Random random_;
  double right_ = between(-0.03, 0.03);
  double down_ = between(-0.03, 0.03);
  double tilt_ = between(-0.05, 0.05);
  double light_ = between(0.96, 1.04);
  double grain_ = between(0, 100);
  double fault_x_ = either_side(0.25, 0.4);
  double fault_y_ = either_side(0.15, 0.35);
  double slant_ = between(0, std::numbers::pi);
};

/// `pixels` is blue, green and red, from the bottom row up.
void write_bitmap(const fs::path& path, const std::string& pixels) {
  constexpr std::uint32_t kHeader = 54;
  constexpr std::uint32_t kOnePlaneOf24Bits = 1U | 24U << 16U;
  constexpr std::array<std::uint32_t, 13> kFields{
      kHeader + 3 * kSide * kSide, 0, kHeader, 40, kSide, kSide, kOnePlaneOf24Bits};
  fs::create_directories(path.parent_path());
  std::ofstream file;
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file.open(path, std::ios::binary);
  file << "BM" << std::string_view(reinterpret_cast<const char*>(kFields.data()), sizeof kFields) << pixels
       << std::flush;
}

void draw(std::string_view kind, std::uint64_t number, const fs::path& folder, std::string_view part) {
  Plate plate(kind, number);
  std::string pixels;
  std::string mask;
  for (int y = kSide - 1; y >= 0; --y) {
    for (int x = 0; x < kSide; ++x) {
      bool faulty = false;
      const Colour colour = plate.colour((2.0 * x + 1) / kSide - 1, (2.0 * y + 1) / kSide - 1, faulty);
      for (const double value : {colour[2], colour[1], colour[0]})
        pixels += static_cast<char>(std::lround(255 * std::clamp(value, 0.0, 1.0)));
      mask.append(3, faulty ? '\xff' : '\0');
    }
  }
  write_bitmap(folder / part / kind / fmt::format("{:03}.bmp", number), pixels);
  if (kind != "good") write_bitmap(folder / "ground_truth" / kind / fmt::format("{:03}_mask.bmp", number), mask);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2 || argv[1][0] == '-') {
    fmt::print(stderr, "Usage: andon_demo_parts FOLDER\n");
    return 2;
  }
  std::uint64_t number = 0;
  while (number < 30) draw("good", number++, argv[1], "train");
  for (const std::string_view kind : kKinds) {
    for (int count = kind == "good" ? 10 : 2; count > 0; --count) draw(kind, number++, argv[1], "test");
  }
  fmt::print("Drew 30 good plates to learn from, and 16 to judge: 2 scratched, 2 stained and 2 that lack a hole.\n");
} catch (const std::exception& error) {
  std::fprintf(stderr, "Cannot write into '%s': %s. Choose another place.\n", argv[1], error.what());
  return 2;
}
