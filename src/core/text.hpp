#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace andon {

std::string_view trim(std::string_view text);

/// The form in which names and words are compared: trimmed, NFKC and case-folded. Invalid UTF-8 is only trimmed.
std::string fold(std::string_view text);

/// Cut between characters to about `bytes`, with control characters made spaces.
std::string shortened(std::string_view text, std::size_t bytes = 100);

std::string replaced(std::string text, std::string_view part, std::string_view replacement);

/// 'a', 'b' and 3 more
std::string quoted_list(std::span<const std::string> names, std::size_t most = 8);

/// 1 row; 12,000 rows
std::string counted(std::size_t count, std::string_view noun);

}  // namespace andon
