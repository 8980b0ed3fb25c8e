#include "report/markup.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "report/words.hpp"

namespace andon::report {

Html::Html(std::string_view text) {
  constexpr std::size_t kLongestText = 2000;
  for (const char c : shortened(text, kLongestText)) {
    if (c == '<' || c == '>' || c == '&' || c == '"') {
      markup_ += "&#" + std::to_string(c) + ';';
    } else {
      markup_ += c;
    }
  }
}

Html Html::trusted(std::string_view markup) {
  Html result;
  result.markup_ = markup;
  return result;
}

Html Html::fill(std::string_view pattern, std::initializer_list<Html> values) {
  Html result;
  for (const Html& value : values) {
    const std::size_t slot = pattern.find("{}");
    result.markup_ += pattern.substr(0, slot);
    result += value;
    pattern = pattern.substr(slot).substr(2);
  }
  result.markup_ += pattern;
  return result;
}

Html& Html::operator+=(const Html& more) {
  markup_ += more.markup_;
  return *this;
}

Html section(std::string_view id, std::string_view title, const Html& body) {
  return html("<section id=\"{}\"><h2>{}</h2>\n{}</section>\n", id, title, body);
}

Html table(const std::vector<std::string_view>& headings, const Html& rows) {
  if (rows.empty()) return {};
  Html head;
  for (const std::string_view heading : headings) {
    head += heading.starts_with('#') ? html(R"(<th class="number">{}</th>)", heading.substr(1))
                                     : html("<th>{}</th>", heading);
  }
  return html("<div class=\"scroll\"><table><thead><tr>{}</tr></thead>\n{}</table></div>\n", head, rows);
}

Html tile(const Html& value, const Html& caption) {
  return html(R"(<div class="tile"><b>{}</b><span>{}</span></div>)", value, caption);
}

Html badge(std::string_view tone, std::string_view text) {
  return html(R"(<span class="badge {}">{}</span>)", tone, text);
}

Html legend_key(std::string_view swatch, const Html& text) {
  return html(R"(<span><i class="{}"></i>{}</span>)", swatch, text);
}

Html bar(double share) {
  return html(R"(<span class="bar"><i style="width:{}%"></i></span>)", figure(100 * std::clamp(share, 0.0, 1.0), 10));
}

Html note(const Html& text) { return html("<p class=\"note\">{}</p>\n", text); }

Html omitted(std::size_t shown, std::size_t total, std::string_view noun, std::string_view file_with_all) {
  if (shown >= total) return {};
  return note(html("This lists {} of {}; {} has them all.", grouped(shown), counted(total, noun), file_with_all));
}

}  // namespace andon::report
