#include "data/layout/last_cells.hpp"

#include <algorithm>
#include <optional>
#include <span>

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

LastCells::Cut LastCells::judge(std::string_view cell) const {
  constexpr std::size_t kEnough = 10;
  const auto earlier = std::span(cells_).first(std::min(count_, kKept));
  if (cell.empty() || earlier.empty() || std::ranges::count(earlier, cell) > 0) return Cut::no;
  const auto ending = ending_of(cell);
  std::size_t numbers = 0;
  std::size_t shortest = SIZE_MAX;
  std::size_t longest = 0;
  for (const std::string& other : earlier) {
    const auto own = ending_of(other);
    if (!own) continue;
    ++numbers;
    shortest = std::min(shortest, *own);
    longest = std::max(longest, *own);
  }
  if (ending == kBareMark && shortest != kBareMark) return Cut::surely;
  if (ending && numbers >= kEnough && *ending < shortest) {
    if (shortest == longest && numbers == kKept) return Cut::surely;
    // Many writers drop trailing zeros, which makes one number in ten a digit shorter.
    if (*ending + 3 <= shortest || (*ending == 0 && shortest == longest)) return Cut::perhaps;
  }
  const auto is_longer = [&](const std::string& other) { return other.size() > cell.size(); };
  const auto is_continued = [&](const std::string& other) { return other.starts_with(cell); };
  if (!ending) return std::ranges::any_of(earlier, is_continued) ? Cut::perhaps : Cut::no;
  const bool may_drop_zeros = *ending > 0 || longest > 0;
  const bool is_time = cell.find(':') != std::string_view::npos;
  return (is_time || !may_drop_zeros) && earlier.size() >= kEnough && std::ranges::all_of(earlier, is_longer)
             ? Cut::perhaps
             : Cut::no;
}

}  // namespace andon::data
