#include "data/layout/number_endings.hpp"

#include <algorithm>
#include <optional>

#include "data/cells/words.hpp"

namespace andon::data {
namespace {

constexpr std::size_t kBareMark = 1;

/// The length from the decimal mark on, with any exponent or unit. Nothing for a cell that starts with no number.
std::optional<std::size_t> ending_of(std::string_view cell) {
  if (cell.starts_with('-') || cell.starts_with('+')) cell.remove_prefix(1);
  if (cell.empty() || !is_digit(cell.front())) return std::nullopt;
  const auto mark = std::find_if(cell.rbegin(), cell.rend(), [](char c) { return c == '.' || c == ','; });
  return mark == cell.rend() ? 0 : static_cast<std::size_t>(mark - cell.rbegin()) + 1;
}

}  // namespace

void NumberEndings::add(std::string_view cell) {
  const auto ending = ending_of(cell);
  if (!ending) return;
  ++count_;
  shortest_ = std::min(shortest_, *ending);
  longest_ = std::max(longest_, *ending);
  any_bare_mark_ |= *ending == kBareMark;
}

bool NumberEndings::looks_cut(std::string_view cell) const {
  const auto ending = ending_of(cell);
  if (!ending || count_ == 0) return false;
  if (*ending == kBareMark) return !any_bare_mark_;
  // Many writers drop trailing zeros, which makes one number in ten a digit shorter.
  const bool fixed_width = shortest_ == longest_ && count_ >= 50;
  return count_ >= 10 && *ending + (fixed_width ? 1 : 3) <= shortest_;
}

}  // namespace andon::data
