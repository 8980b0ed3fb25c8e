// What the words in headers and cells suggest.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace andon::data {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
/// False for no text.
bool all_digits(std::string_view text);
bool is_ascii(std::string_view text);
std::string ascii_lower(std::string_view text);

/// Whether `word` is in `list`, whose entries are separated by spaces.
bool listed(std::string_view word, std::string_view list);

/// "TimeString (UTC)" has the words time, string and utc.
std::vector<std::string> words_of(std::string_view name);
bool has_word(std::string_view name, std::string_view list);

/// Named as the time axis is: "Timestamp" or "time [s]", but not "cycle time".
bool named_like_time(std::string_view name);
bool named_like_id(std::string_view name);
/// The columns of an export with one line per tag and time.
bool named_like_tag(std::string_view name);
bool named_like_value(std::string_view name);
bool named_like_quality(std::string_view name);
bool named_like_unit(std::string_view name);
bool spells_bad_quality(std::string_view word);
/// Whether a status says that its reading is no true one. A bare "Fail" or "Fault" judges the machine or the part.
bool voids_reading(std::string_view word);
/// Of a status that tells whether a reading passed a limit, and nothing of its quality.
bool named_like_alarm(std::string_view name);

/// A column into which people type.
bool named_like_note(std::string_view name);

/// 1 for a word such as "Over Range", -1 for one such as "Under Range", and 0 for any other.
int side_beyond_range(std::string_view word);

bool looks_like_unit(std::string_view cell);

/// A program's way to write a blank, such as NaN or #N/A. `folded` has been through fold().
bool spells_nothing(std::string_view folded);

/// A cell as a message may show it: short, and on one line.
std::string excerpt(std::string_view cell);

}  // namespace andon::data
