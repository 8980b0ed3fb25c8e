#include "core/text.hpp"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

namespace andon {

std::string_view trim(std::string_view text) {
  const auto blank = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
  while (!text.empty() && blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string fold(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; })) {  // which is many times faster
    std::string lower(trim(text));
    for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c | 0x20) : c;
    return lower;
  }
  constexpr auto kOptions = static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_COMPAT |
                                                           UTF8PROC_CASEFOLD | UTF8PROC_IGNORE);
  utf8proc_uint8_t* bytes = nullptr;
  const auto size = utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                 static_cast<utf8proc_ssize_t>(text.size()), &bytes, kOptions);
  const std::unique_ptr<void, void (*)(void*)> owner(bytes, std::free);
  return std::string(trim(size < 0 ? text : std::string_view(reinterpret_cast<const char*>(bytes), size)));
}

std::string shortened(std::string_view text, std::size_t bytes) {
  std::size_t end = std::min(text.size(), bytes);
  while (end > 0 && end < text.size() && (text[end] & 0xC0) == 0x80) --end;
  std::string kept(text.substr(0, end));
  std::ranges::replace_if(kept, [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
  return end < text.size() ? kept + "…" : kept;
}

std::string replaced(std::string text, std::string_view part, std::string_view replacement) {
  std::string result;
  std::size_t from = 0;
  for (std::size_t at = 0; !part.empty() && (at = text.find(part, from)) != std::string::npos; from = at + part.size())
    result.append(text, from, at - from).append(replacement);
  return from == 0 ? std::move(text) : result.append(text, from);
}

std::string quoted_list(std::span<const std::string> names, std::size_t most) {
  const std::size_t shown = std::min(names.size(), most);
  std::string list;
  for (std::size_t i = 0; i < shown; ++i) {
    if (i > 0) list += i + 1 == names.size() ? " and " : ", ";
    list += fmt::format("'{}'", names[i]);
  }
  return shown < names.size() ? fmt::format("{} and {} more", list, names.size() - shown) : list;
}

std::string counted(std::size_t count, std::string_view noun) {
  std::string digits = std::to_string(count);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return fmt::format("{} {}{}", digits, noun, count == 1 ? "" : "s");
}

}  // namespace andon
