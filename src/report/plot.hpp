// Small fixed charts in SVG. Coordinates run from 0 to 1, rightwards and upwards.
#pragma once

#include <span>
#include <string_view>

#include "report/markup.hpp"

namespace andon::report {

/// Round values that span a range, in at most `most` steps.
struct Ticks {
  Ticks(double low, double high, double least_span, int most);

  std::string label(int tick) const;
  /// Runs from 0 at the first tick to 1 at the last.
  double share(double value) const { return (value - first) / (count * step); }

  double first = 0;
  double step = 0;
  int count = 0;
};

class Plot {
 public:
  struct Point {
    double x = 0;
    double y = 0;
  };

  /// The size is in pixels at full scale, and each `style` below is a class in report.css.
  Plot(double width, double height) : width_(width), height_(height) {}

  void x_tick(double x, std::string_view label);
  /// Is a tick without its line.
  void x_label(double x, std::string_view label);
  void y_tick(double y, std::string_view label);
  void line(std::span<const Point> points, std::string_view style);
  /// Fills the space between two lines.
  void band(std::span<const Point> lower, std::span<const Point> upper, std::string_view style);
  void column(double left, double right, double top, std::string_view style, std::string_view tooltip);
  void dot(Point at);
  /// Puts the text beside `at`, on whichever side has room.
  void label(Point at, std::string_view text);
  Html svg(std::string_view title, std::string_view x_title, std::string_view y_title) const;

 private:
  double across(double x) const;
  double down(double y) const;
  Html path_of(std::span<const Point> points) const;

  double width_;
  double height_;
  Html grid_;
  Html marks_;
};

}  // namespace andon::report
