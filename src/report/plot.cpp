#include "report/plot.hpp"

#include <algorithm>
#include <cmath>

#include "report/words.hpp"

namespace andon::report {
namespace {

constexpr double kLeft = 68;
constexpr double kRight = 20;
constexpr double kTop = 12;
constexpr double kBottom = 44;

std::string px(double pixels) { return figure(pixels, 1); }

}  // namespace

Ticks::Ticks(double low, double high, double least_span, int most) {
  const double least_step = std::max(high - low, least_span) / (most - 1);
  const double decade = std::pow(10, std::floor(std::log10(least_step)));
  for (const double multiple : {10, 5, 2, 1}) {
    if (multiple * decade >= least_step || step == 0) step = multiple * decade;
  }
  first = std::floor(low / step) * step;
  count = static_cast<int>(std::fmin(std::fmax(std::ceil((high - first) / step), 1), most));
}

std::string Ticks::label(int tick) const { return figure(first + tick * step, 10 * step); }

double Plot::across(double x) const { return kLeft + std::clamp(x, 0.0, 1.0) * (width_ - kLeft - kRight); }

double Plot::down(double y) const { return height_ - kBottom - std::clamp(y, 0.0, 1.0) * (height_ - kTop - kBottom); }

void Plot::x_tick(double x, std::string_view label) {
  grid_ += html(R"(<path class="grid" d="M{} {}V{}"/>)", px(across(x)), px(down(0)), px(down(1)));
  x_label(x, label);
}

void Plot::x_label(double x, std::string_view label) {
  grid_ += html(R"(<text x="{}" y="{}" text-anchor="middle">{}</text>)", px(across(x)), px(down(0) + 17), label);
}

void Plot::y_tick(double y, std::string_view label) {
  grid_ += html(R"(<path class="grid" d="M{} {}H{}"/><text x="{}" y="{}" text-anchor="end">{}</text>)", px(across(0)),
                px(down(y)), px(across(1)), px(across(0) - 7), px(down(y) + 4), label);
}

Html Plot::path_of(std::span<const Point> points) const {
  std::string path;
  for (const Point& point : points) path += px(across(point.x)) + ',' + px(down(point.y)) + ' ';
  return Html::trusted(path);
}

void Plot::line(std::span<const Point> points, std::string_view style) {
  marks_ += html(R"(<polyline class="{}" points="{}"/>)", style, path_of(points));
}

void Plot::band(std::span<const Point> lower, std::span<const Point> upper, std::string_view style) {
  std::vector<Point> outline(lower.begin(), lower.end());
  outline.insert(outline.end(), upper.rbegin(), upper.rend());
  marks_ += html(R"(<polygon class="{}" points="{}"/>)", style, path_of(outline));
}

void Plot::column(double left, double right, double top, std::string_view style, std::string_view tooltip) {
  marks_ +=
      html(R"(<rect class="{}" x="{}" y="{}" width="{}" height="{}"><title>{}</title></rect>)", style, px(across(left)),
           px(down(top)), px(std::max(across(right) - across(left) - 1, 1.0)), px(down(0) - down(top)), tooltip);
}

void Plot::dot(Point at) { marks_ += html(R"(<circle cx="{}" cy="{}" r="5"/>)", px(across(at.x)), px(down(at.y))); }

void Plot::label(Point at, std::string_view text) {
  const bool leftwards = at.x > 0.6;
  marks_ +=
      html(R"(<text class="mark" x="{}" y="{}" text-anchor="{}">{}</text>)", px(across(at.x) + (leftwards ? -9 : 9)),
           px(down(at.y) + (at.y > 0.15 ? 18 : -9)), leftwards ? "end" : "start", text);
}

Html Plot::svg(std::string_view title, std::string_view x_title, std::string_view y_title) const {
  return html(R"svg(<svg viewBox="0 0 {} {}" role="img" aria-label="{}">{}{}
<text x="{}" y="{}" text-anchor="middle">{}</text>
<text transform="translate(12 {}) rotate(-90)" text-anchor="middle">{}</text></svg>)svg",
              px(width_), px(height_), title, grid_, marks_, px(across(0.5)), px(height_ - 6), x_title, px(down(0.5)),
              y_title);
}

}  // namespace andon::report
