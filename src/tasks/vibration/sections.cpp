#include <fmt/core.h>

#include <cmath>

#include "report/item_sections.hpp"
#include "report/words.hpp"
#include "tasks/vibration/session.hpp"

namespace andon::report {
namespace {

using Points = std::vector<Plot::Point>;

Points evenly(std::span<const float> values, const std::function<double(double)>& height) {
  Points points(values.size());
  for (std::size_t i = 0; i < values.size(); ++i)
    points[i] = {static_cast<double>(i) / static_cast<double>(values.size() - 1), height(values[i])};
  return points;
}

Html legend(const std::string& id, bool has_healthy, const Html& more = {}) {
  return html(R"(<div class="legend">{}{}{}</div>)", legend_key("measured", shortened(id)),
              has_healthy ? legend_key("interval", "Healthy") : Html(), more);
}

Html spectrum_chart(const JudgedSnapshot& shown, const HealthyChannel* healthy) {
  auto [low, high] = std::ranges::minmax(shown.spectrum);
  if (healthy != nullptr) {
    low = std::min(low, std::ranges::min(healthy->spectrum_low));
    high = std::max(high, std::ranges::max(healthy->spectrum_high));
  }
  constexpr double kShownDecibels = 80;
  Plot plot(960, 280);
  x_axis(plot, shown.sample_rate / 2000);
  const auto in_decibels = y_axis(plot, std::max(decibels(low), decibels(high) - kShownDecibels), decibels(high));
  const auto height = [&](double level) { return in_decibels(decibels(level)); };
  if (healthy != nullptr)
    plot.band(evenly(healthy->spectrum_low, height), evenly(healthy->spectrum_high, height), "interval");
  plot.line(evenly(shown.spectrum, height), "measured");
  return html("<h3>Spectrum</h3>{}{}", legend(shown.item.id, healthy != nullptr),
              plot.svg("The spectrum", "Frequency, kHz", "Level, dB"));
}

Html envelope_chart(const Bearing& bearing, const JudgedSnapshot& shown, const HealthyChannel* healthy) {
  constexpr double kLeastTop = 6;
  const Diagnosis& found = shown.diagnosis;
  const Impacts& impacts = found.impacts.value();
  const double top = shown_orders(bearing);
  Plot plot(960, 280);
  const auto across = x_axis(plot, top);
  const auto of_amplitude = y_axis(plot, 0, std::max(kLeastTop, 1.15 * std::sqrt(std::ranges::max(found.envelope))));
  const auto height = [&](double power) { return of_amplitude(std::sqrt(power)); };
  const bool has_healthy = healthy != nullptr && !healthy->envelope.empty();
  if (has_healthy) plot.band(Points{{0, 0}, {1, 0}}, evenly(healthy->envelope, height), "interval");
  const auto mark = [&](double order, std::string_view style, const std::string& label) {
    plot.line(Points{{across(order), 0}, {across(order), 1}}, style);
    if (!label.empty()) plot.label({across(order), 1}, label);
  };
  const bool is_named = impacts.score >= kClearEvidence;
  const double order = impacts.hertz / found.shaft_hertz;
  const std::string_view name = impacts.part == kBall ? "2 BSF" : kOrderNames[impacts.part];
  for (int k = 1; is_named && k * order < top && k <= 6; ++k)
    mark(k * order, "threshold", k == 1 ? std::string(name) : impacts.part == kCage ? "" : fmt::format("×{}", k));
  std::vector<std::string> expected;
  for (std::size_t part = 0; part < kPartNames.size(); ++part) {
    if (bearing.orders[part] == 0) continue;
    if (!is_named) mark(bearing.impacts_a_turn(part), "guess", "");
    expected.push_back(fmt::format("{} {:.2f}", kPartNames[part], bearing.impacts_a_turn(part)));
  }
  plot.line(evenly(found.envelope, height), "measured");
  return html(
      "<h3>Envelope spectrum</h3>{}{}{}",
      note(fmt::format(
          "It shows how often impacts come in the band from {} to {}, with the shaft at {:.0f} rpm. Damage would give "
          "these impacts a turn: {}.{}",
          hertz_text(impacts.band_from), hertz_text(impacts.band_to), 60 * found.shaft_hertz, joined(expected, ", "),
          is_named ? "" : " None of them stands out.")),
      legend(shown.item.id, has_healthy,
             is_named ? legend_key("threshold", fmt::format("Harmonics of the {}", kPartNames[impacts.part])) : Html()),
      plot.svg("The envelope spectrum", "Impacts a turn of the shaft", "Times the noise"));
}

Html shaft_table(const Diagnosis& found, const HealthyChannel* healthy) {
  const bool has_healthy = healthy != nullptr && !healthy->shaft_levels.empty();
  Html rows;
  for (std::size_t k = 0; k < found.shaft.size(); ++k) {
    rows += html(R"(<tr><td>{} a turn, {}</td><td class="number">{}</td><td class="number">{}</td></tr>)",
                 std::to_string(k + 1), hertz_text(static_cast<double>(k + 1) * found.shaft_hertz),
                 figure(decibels(found.shaft[k].level), 1),
                 figure(has_healthy ? decibels(healthy->shaft_levels[k]) : NAN, 1));
  }
  return rows.empty()
             ? Html()
             : html("<h3>Orders of the shaft</h3>{}", table({"Order", "#Level, dB", "#Healthy highest, dB"}, rows));
}

}  // namespace

Html spectra_section(const VibrationModel& model, const JudgedSnapshot& shown) {
  const std::size_t channel = shown.item.column.value();
  const HealthyChannel* healthy = model.healthy ? &model.healthy->channels[channel] : nullptr;
  return section(
      "spectra",
      fmt::format("The worst snapshot: {}, {}", shortened(shown.item.id), channel_name(model.channels, channel)),
      html("{}{}{}", spectrum_chart(shown, healthy),
           shown.diagnosis.impacts ? envelope_chart(model.bearing, shown, healthy) : Html(),
           shaft_table(shown.diagnosis, healthy)));
}

}  // namespace andon::report
