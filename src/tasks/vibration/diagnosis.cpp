#include "tasks/vibration/diagnosis.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

#include "numeric/spectra.hpp"

namespace andon {
namespace {

constexpr double kSlowest = 0.95;  // of the given speed, which is often a motor's without its slip
constexpr double kFastest = 1.03;
constexpr int kSpeedHarmonics = 8;
constexpr double kClearSpeed = 3;    // some seven deviations of noise
constexpr double kNoiseLevel = 0.6;  // the mean of log(1 + height) in noise
constexpr double kLeastTurns = 6;    // of the shaft, or impacts of a part
constexpr float kShaftLineHeight = 20;
constexpr double kSlip = 0.02;
constexpr std::size_t kHarmonics = 4;
constexpr std::size_t kLeastFloorBins = 81;
// Noise reaches a comb's height of 1.6 and a spacing of 3.8 about once in a hundred snapshots. Machines are no white
// noise, so clear evidence lies beyond that. It lies farther for the cage, whose harmonics are crowded by those of
// everything else, and for a race that is sought at any speed.
constexpr double kClearComb = 2;
constexpr double kStrictComb = 2.5;
constexpr double kClearSpacing = 4.2;
constexpr double kSpacingHarmonics = 10;
constexpr double kDependentBins = 1.7;  // by padding and tapering

/// As shares of the spectrum. A machine's resonances may lie anywhere, so the band that shows the most is chosen.
constexpr std::array<std::pair<double, double>, 10> kBands{{{0, 1},
                                                            {0, 0.5},
                                                            {0.5, 1},
                                                            {0, 0.25},
                                                            {0.25, 0.5},
                                                            {0.5, 0.75},
                                                            {0.75, 1},
                                                            {0.125, 0.25},
                                                            {0.0625, 0.125},
                                                            {0.03125, 0.0625}}};

/// A spectrum over its floor.
struct Lines {
  std::vector<float> heights;
  double step = 0;  // in hertz

  double top() const { return step * static_cast<double>(heights.size() - 1); }
  std::size_t bin(double hertz) const { return static_cast<std::size_t>(std::lround(std::max(hertz, 0.0) / step)); }
  float at(double hertz) const { return bin(hertz) < heights.size() ? heights[bin(hertz)] : 1; }
  float highest(double from, double to) const {
    float height = at(from);
    for (std::size_t k = bin(from); k <= bin(to) && k < heights.size(); ++k) height = std::max(height, heights[k]);
    return height;
  }
};

/// The power under a Hann window, which is a mix of three neighbouring bins. It sums to the mean square.
std::vector<float> hann_power(std::span<const std::complex<float>> spectrum, std::size_t bins) {
  const auto size = static_cast<float>(2 * (spectrum.size() - 1));
  std::vector<float> power(std::min(bins, spectrum.size() - 1));
  for (std::size_t k = 1; k < power.size(); ++k)
    power[k] = 2 * std::norm((spectrum[k] * 0.5F - (spectrum[k - 1] + spectrum[k + 1]) * 0.25F) / size) / 0.375F;
  return power;
}

double refined_speed(const Lines& lines, double given) {
  const auto between_bins = [&](double hertz) {
    const double below = std::floor(hertz / lines.step) * lines.step;
    return std::lerp(std::log1p(lines.at(below)), std::log1p(lines.at(below + lines.step)),
                     (hertz - below) / lines.step);
  };
  const double step = lines.step / (4 * kSpeedHarmonics);
  std::pair best(kClearSpeed, given);
  for (int k = 0; k * step <= (kFastest - kSlowest) * given; ++k) {
    const double speed = kSlowest * given + k * step;
    // A shaft may show only its first few harmonics, so each number of them is tried.
    double excess = 0;
    for (int harmonic = 1; harmonic <= kSpeedHarmonics; ++harmonic) {
      excess += between_bins(harmonic * speed) - kNoiseLevel;
      if (harmonic > 1) best = std::max(best, std::pair(excess / std::sqrt(harmonic), speed));
    }
  }
  return best.second;
}

/// Goes by the centre of the power, which for a single line is exact to a small part of a bin.
bool is_at_mains(std::span<const float> power, std::size_t first_bin, double step) {
  constexpr double kMainsTolerance = 0.003;
  double total = 1e-30;
  double moment = 0;
  for (std::size_t k = 0; k < power.size(); ++k) {
    total += power[k];
    moment += power[k] * step * static_cast<double>(first_bin + k);
  }
  return std::ranges::any_of(std::array{50, 60, 100, 120, 150, 180},
                             [&](int mains) { return std::abs(moment / total / mains - 1) < kMainsTolerance; });
}

void measure_shaft(std::span<const std::complex<float>> spectrum, double step, Diagnosis& found) {
  const double given = found.shaft_hertz;
  if (given < kLeastTurns * step) return;
  const std::vector<float> power = hann_power(spectrum, static_cast<std::size_t>((kSpeedHarmonics + 2) * given / step));
  const Lines lines{over_floor(power, std::max(kLeastFloorBins, static_cast<std::size_t>(given / step))), step};
  found.shaft_hertz = refined_speed(lines, given);
  if ((kShaftOrders + 1) * given >= lines.top()) return;
  for (std::size_t k = 1; k <= kShaftOrders; ++k) {
    const auto order = static_cast<double>(k);
    // The speed may not have been found, so the window takes in every speed that is allowed for.
    const double from = order * kSlowest * given - 2 * step;
    const double to = order * kFastest * given + 2 * step;
    const auto near = std::span(power).first(std::min(lines.bin(to) + 1, power.size())).subspan(lines.bin(from));
    found.shaft.push_back({static_cast<float>(std::log(std::accumulate(near.begin(), near.end(), 1e-30)) / 2),
                           lines.highest(from, to) >= kShaftLineHeight, is_at_mains(near, lines.bin(from), step)});
  }
}

/// A line that falls on a harmonic of the shaft counts only by how far it tops the neighbouring ones.
float own_height(const Lines& lines, double hertz, double shaft) {
  const double order = std::round(hertz / shaft);
  if (std::abs(hertz - order * shaft) > 2 * lines.step) return lines.at(hertz);
  float neighbours = 1;
  for (const double other : {order - 2, order - 1, order + 1, order + 2}) {
    if (other > 0)
      neighbours = std::max(neighbours, lines.highest(other * shaft - lines.step, other * shaft + lines.step));
  }
  return lines.at(hertz) / neighbours;
}

/// Gives the mean logarithm of the harmonics' heights at the best rate, and that rate. No single line makes a comb, so
/// the highest counts only as much as the next. Nor do the even ones alone, which are the comb of twice the rate.
std::pair<double, double> best_comb(const Lines& lines, double rate, double slip, double shaft) {
  const double step = lines.step / kHarmonics;
  std::pair best(0.0, rate);
  for (int k = 0; k * step <= 2 * slip * rate; ++k) {
    const double hertz = (1 - slip) * rate + k * step;
    std::array<float, kHarmonics> heights{};
    for (std::size_t h = 0; h < kHarmonics; ++h)
      heights[h] = own_height(lines, static_cast<double>(h + 1) * hertz, shaft);
    const float most_even = std::max(heights[0], heights[2]);
    for (const std::size_t even : {1U, 3U}) heights[even] = std::min(heights[even], most_even);
    std::ranges::sort(heights);
    heights.back() = heights[kHarmonics - 2];
    double sum = 0;
    for (const float height : heights) sum += std::log1p(height);
    best = std::max(best, std::pair(sum / kHarmonics, hertz));
  }
  return best;
}

/// A ball turns its flaw in and out of the track, so its impacts come in short bursts that leave broad humps and no
/// lines. Their spacing still shows in the cepstrum of the envelope, which this gives in deviations of noise.
std::pair<double, double> best_spacing(const Lines& lines, double rate) {
  constexpr int kSteps = 4;  // to each side
  const std::size_t first = lines.bin(rate / 2);
  const std::size_t end = std::min(lines.bin(kSpacingHarmonics * rate), lines.heights.size());
  std::pair best(0.0, rate);
  if (end < lines.bin(3 * rate)) return best;
  std::vector<double> levels(end - first);
  for (std::size_t k = 0; k < levels.size(); ++k) levels[k] = std::log1p(lines.heights[first + k]);
  const double mean = std::accumulate(levels.begin(), levels.end(), 0.0) / static_cast<double>(levels.size());
  for (double& level : levels) level -= mean;
  const double noise =
      std::sqrt(kDependentBins / 2 * std::inner_product(levels.begin(), levels.end(), levels.begin(), 1e-9));
  bool is_inside = false;  // a peak beyond the slip is of something else
  for (int slip = -kSteps - 1; slip <= kSteps + 1; ++slip) {
    const double hertz = rate * (1 + kSlip * slip / kSteps);
    const double angle = 2 * std::numbers::pi * lines.step / hertz;
    double before = std::cos(angle * (static_cast<double>(first) - 1));
    double cosine = std::cos(angle * static_cast<double>(first));
    const double twice = 2 * std::cos(angle);
    double sum = 0;
    for (const double level : levels) {
      sum += level * cosine;
      cosine = twice * cosine - std::exchange(before, cosine);
    }
    if (sum / noise <= best.first) continue;
    best = {sum / noise, hertz};
    is_inside = std::abs(slip) <= kSteps;
  }
  return is_inside ? best : std::pair(0.0, rate);
}

/// A cracked cage strikes once in its turn, and so has level harmonics that reach past the rates of the other parts.
bool has_level_harmonics(const Lines& lines, double rate) {
  constexpr float kMostFall = 5;
  const auto height = [&](int harmonic) {
    return lines.highest(harmonic * rate - lines.step, harmonic * rate + lines.step);
  };
  float highest = 0;
  for (int harmonic = 7; harmonic <= 14; ++harmonic) highest = std::max(highest, height(harmonic));
  return kMostFall * std::min({height(4), height(5), height(6)}) >= std::max(highest, kMostFall * kShaftLineHeight / 2);
}

/// Lines outrank a ball's spacing, which a race's harmonics can mimic. Both outrank a cage without level harmonics,
/// since any damaged ball comes and goes at the cage's rate.
struct Finding {
  Impacts impacts;
  int rank = 0;

  auto weight() const { return std::pair(impacts.score >= kClearEvidence ? rank : -1, impacts.score); }
};

void search_band(const Lines& lines, const Bearing& bearing, double speed, double shaft,
                 std::vector<Finding>& findings) {
  const auto score = [](double evidence, double clear, double power) {
    return static_cast<float>(kClearEvidence * std::pow(evidence / clear, power));
  };
  const bool is_speed_known = shaft != bearing.shaft_hertz;
  for (std::size_t part = 0; part < bearing.orders.size(); ++part) {
    const double order = bearing.impacts_a_turn(part);
    const double rate = order * speed;
    if (rate < 2 * kLeastTurns * lines.step || 2 * rate > lines.top()) continue;
    const auto [height, hertz] = best_comb(lines, rate, kSlip, shaft);
    findings.push_back({{part, score(height, part == kCage ? kStrictComb : kClearComb, 3), hertz},
                        part != kCage                       ? 2
                        : has_level_harmonics(lines, hertz) ? 3
                                                            : 0});
    if (!is_speed_known && part < kBall) {
      const auto [far_height, far_hertz] =
          best_comb(lines, rate * (kSlowest + kFastest) / 2, (kFastest - kSlowest) / 2 + kSlip, shaft);
      findings.push_back({{part, score(far_height, kStrictComb, 3), far_hertz}, 2});
    }
    // What strikes a whole number of times a turn is a gear or a vane.
    if (part != kBall || std::abs(order - std::round(order)) < 1.25 * kSlip * order) continue;
    const auto [spacing, spaced_hertz] = best_spacing(lines, rate);
    findings.push_back({{part, score(spacing, kClearSpacing, 2), spaced_hertz}, 1});
  }
}

std::vector<float> shown(const Lines& lines, double top) {
  std::vector<float> points(kShownEnvelopePoints);
  const double step = top / kShownEnvelopePoints;
  for (std::size_t i = 0; i < points.size(); ++i)
    points[i] = lines.highest(static_cast<double>(i) * step, static_cast<double>(i + 1) * step);
  return points;
}

}  // namespace

double shown_orders(const Bearing& bearing) { return (kHarmonics + 0.4) * bearing.most_impacts_a_turn(); }

Diagnosis diagnose(std::span<const float> signal, double sample_rate, const Bearing& bearing) {
  Diagnosis found{.shaft_hertz = bearing.shaft_hertz};
  if (bearing.shaft_hertz == 0) return found;
  signal = signal.first(quick_size(signal.size()));
  std::vector<std::complex<float>> spectrum = spectrum_of(signal);
  spectrum[0] = 0;
  const double step = sample_rate / static_cast<double>(signal.size());
  measure_shaft(spectrum, step, found);
  if (!bearing.has_orders()) return found;

  whiten(spectrum);
  const double fastest = bearing.most_impacts_a_turn() * bearing.shaft_hertz;
  const auto bins = static_cast<double>(spectrum.size() - 1);
  // The floor spans two of a ball's humps, and so does not follow them.
  const double floor_bins = 4 * bearing.impacts_a_turn(kBall) * bearing.shaft_hertz / step;
  std::optional<Finding> best;
  for (const auto& [from, to] : kBands) {
    if (to - from < 1 && (to - from) * bins * step < 2 * kHarmonics * fastest) continue;
    const auto first = static_cast<std::size_t>(from * bins);
    std::vector<float> power =
        padded_power(envelope_of(std::span(spectrum).first(static_cast<std::size_t>(to * bins)).subspan(first)));
    power.resize(std::min(power.size(),
                          static_cast<std::size_t>(2 * (kSpacingHarmonics + 1) * fastest / step) + kLeastFloorBins));
    const Lines lines{over_floor(power, std::max(kLeastFloorBins, static_cast<std::size_t>(floor_bins))), step / 2};
    std::vector<Finding> findings;
    search_band(lines, bearing, found.shaft_hertz, found.shaft_hertz, findings);
    // The lines that refined the speed may have been those of the mains, or of another shaft.
    if (std::abs(found.shaft_hertz / bearing.shaft_hertz - 1) > kSlip / 2)
      search_band(lines, bearing, bearing.shaft_hertz, found.shaft_hertz, findings);
    const auto own = std::ranges::max_element(findings, {}, &Finding::weight);
    if (own == findings.end() || (best && own->weight() <= best->weight())) continue;
    best = *own;
    best->impacts.band_from = from * sample_rate / 2;
    best->impacts.band_to = to * sample_rate / 2;
    found.envelope = shown(lines, shown_orders(bearing) * found.shaft_hertz);
  }
  if (best) found.impacts = best->impacts;
  return found;
}

}  // namespace andon
