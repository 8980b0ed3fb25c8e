// Each top node among its neighbours, and what is odd about it.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/text.hpp"
#include "report/sections.hpp"
#include "report/words.hpp"
#include "tasks/detect/node_words.hpp"
#include "tasks/detect/task.hpp"

namespace andon::report {
namespace {

constexpr double kRadius = 84;
constexpr double kNodeRadius = 6;
constexpr double kCentreRadius = 10;
constexpr std::size_t kLabelBytes = 14;

struct Spoke {
  double angle;

  std::string x(double radius) const { return fmt::format("{:.1f}", radius * std::cos(angle)); }
  std::string y(double radius) const { return fmt::format("{:.1f}", radius * std::sin(angle)); }
  Html arrow(double tip, double base) const {
    const double flare = 4 / base;
    const Spoke left{angle - flare};
    const Spoke right{angle + flare};
    return html(R"(<polygon points="{},{} {},{} {},{}"/>)", x(tip), y(tip), left.x(base), left.y(base), right.x(base),
                right.y(base));
  }
};

/// Neighbours lie on a ring, and none at its very top or bottom, where the labels would collide.
Spoke spoke_of(std::size_t index, std::size_t count) {
  const std::size_t right = (count + 1) / 2;
  const auto side = static_cast<double>(index < right ? right : count - right);
  const auto place = static_cast<double>(index < right ? index : index - right);
  const double height = 1.94 * (place + 0.5) / side - 0.97;
  return {std::asin(height) + (index < right ? 0 : std::numbers::pi)};
}

Html picture(const Neighbourhood& around, const std::string& id, bool alarm) {
  const std::size_t count = around.shown.size();
  Html links;
  for (const auto& [a, b] : around.linked) {
    const Spoke from = spoke_of(a, count);
    const Spoke to = spoke_of(b, count);
    links += html(R"(<line class="between" x1="{}" y1="{}" x2="{}" y2="{}"/>)", from.x(kRadius), from.y(kRadius),
                  to.x(kRadius), to.y(kRadius));
  }
  const auto [lightest, heaviest] =
      count == 0 ? std::pair(0.0F, 0.0F)
                 : std::pair(std::ranges::min(around.shown, {}, &Neighbourhood::Node::weight).weight,
                             std::ranges::max(around.shown, {}, &Neighbourhood::Node::weight).weight);
  Html nodes;
  for (std::size_t i = 0; i < count; ++i) {
    const Neighbourhood::Node& node = around.shown[i];
    const Spoke spoke = spoke_of(i, count);
    links += html(R"(<line x2="{}" y2="{}" stroke-width="{}"/>)", spoke.x(kRadius), spoke.y(kRadius),
                  fmt::format("{:.1f}", heaviest > lightest ? 1 + 3 * node.weight / heaviest : 1.2));
    if (node.ways == Graph::kOut) links += spoke.arrow(kRadius - kNodeRadius, kRadius - kNodeRadius - 10);
    if (node.ways == Graph::kIn) links += spoke.arrow(0.45 * kRadius, 0.45 * kRadius + 10);
    nodes += html(R"(<circle class="{}" cx="{}" cy="{}" r="{}"><title>{}</title></circle>
<text x="{}" y="{}" dx="{}" dy="4" text-anchor="{}">{}</text>)",
                  node.alarm ? "alarm" : "quiet", spoke.x(kRadius), spoke.y(kRadius), figure(kNodeRadius, 10),
                  shortened(node.id), spoke.x(kRadius), spoke.y(kRadius), 2 * i < count ? "10" : "-10",
                  2 * i < count ? "start" : "end", shortened(node.id, kLabelBytes));
  }
  return html(R"(<svg class="ego" viewBox="-190 -96 380 192" role="img" aria-label="The neighbours of {}">{}{}
<circle class="centre {}" r="{}"/></svg>)",
              id, links, nodes, alarm ? "alarm" : "quiet", figure(kCentreRadius, 10));
}

Html card(const RunResult& result, std::size_t rank) {
  const ExplainedRow& row = result.top_rows[rank];
  const Neighbourhood& around = result.neighbourhoods[rank];
  const std::string id = shortened(result.scored.id(row.position));
  const bool alarm = result.scores.alarm[row.position] != 0;
  Html oddities;
  for (const std::string& oddity : node_oddities(result, rank)) oddities += html("<li>{}.</li>", capitalised(oddity));
  const std::string shown = around.shown.size() < around.degree ? ", " + grouped(around.shown.size()) + " shown" : "";
  return html("<figure><figcaption><b>{}</b><span>{}{}</span>{}</figcaption>{}<ul>{}</ul></figure>\n", id,
              counted(around.degree, "neighbour"), shown,
              badge(alarm ? "poor" : "plain", figure(result.scores.score[row.position], 1)), picture(around, id, alarm),
              oddities);
}

}  // namespace

Html graph_section(const RunResult& result) {
  Html cards;
  for (std::size_t rank = 0; rank < result.neighbourhoods.size(); ++rank) cards += card(result, rank);
  return section(
      "nodes", "The most unusual nodes",
      html(R"({}<div class="cards">{}</div>)",
           note(html(
               "{}Each is drawn amid its neighbours. Red nodes alarm, and pale lines link one neighbour "
               "to another. An arrow marks a link that runs one way only, and a thick line a heavy one.",
               result.verdict.found ? "" : "Some nodes always score highest; these are no more than chance gives. ")),
           cards));
}

}  // namespace andon::report
