// HTML that is safe by construction: a string becomes escaped text, and only a literal pattern is markup.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace andon::report {

class Html {
 public:
  Html() = default;
  /// Escapes the text for an element or a quoted attribute, and cuts it if it is longer than a long paragraph.
  Html(std::string_view text);
  Html(const std::string& text) : Html(std::string_view(text)) {}
  Html(const char* text) : Html(std::string_view(text)) {}

  /// Use this only for the project's own assets, and for JSON without a '<'.
  static Html trusted(std::string_view markup);
  static Html fill(std::string_view pattern, std::initializer_list<Html> values);

  Html& operator+=(const Html& more);
  bool empty() const { return markup_.empty(); }
  const std::string& markup() const { return markup_; }

 private:
  std::string markup_;
};

/// Accepts only text known when compiling.
struct Template {
  consteval Template(const char* literal) : text(literal) {}
  std::string_view text;
};

/// Replaces each {} with the next value.
template <class... Values>
Html html(Template pattern, const Values&... values) {
  return Html::fill(pattern.text, {Html(values)...});
}

Html section(std::string_view id, std::string_view title, const Html& body);

/// A heading that starts with '#' is of a column of numbers. The result is empty if there are no rows.
Html table(const std::vector<std::string_view>& headings, const Html& rows);

Html tile(const Html& value, const Html& caption);

/// `tone` is "good", "fair", "poor" or "plain".
Html badge(std::string_view tone, std::string_view text);

/// One entry of a chart's legend. `swatch` is a class in report.css.
Html legend_key(std::string_view swatch, const Html& text);

/// Draws a small bar, which a `share` of 1 fills.
Html bar(double share);

Html note(const Html& text);

/// Says that only `shown` of `total` things are listed; nothing if all are.
Html omitted(std::size_t shown, std::size_t total, std::string_view noun, std::string_view file_with_all);

}  // namespace andon::report
