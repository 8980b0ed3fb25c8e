#include "data/cells/words.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace andon::data {

bool all_digits(std::string_view text) { return !text.empty() && std::ranges::all_of(text, is_digit); }

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return static_cast<unsigned char>(c) < 0x80; });
}

std::string ascii_lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = is_letter(c) ? static_cast<char>(c | 0x20) : c;
  return lower;
}

bool listed(std::string_view word, std::string_view list) {
  if (word.empty() || word.find(' ') != std::string_view::npos) return false;
  for (std::size_t at = list.find(word); at != std::string_view::npos; at = list.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || list[at - 1] == ' ') && (end == list.size() || list[end] == ' ')) return true;
  }
  return false;
}

std::vector<std::string> words_of(std::string_view name) {
  std::vector<std::string> words;
  char previous = ' ';
  const auto in_word = [](char c) { return is_letter(c) || is_digit(c) || static_cast<unsigned char>(c) >= 0x80; };
  for (const char c : name) {
    const bool hump = previous >= 'a' && previous <= 'z' && c >= 'A' && c <= 'Z';
    if (in_word(c) && (hump || !in_word(previous))) words.emplace_back();
    if (in_word(c)) words.back() += c;
    previous = c;
  }
  for (std::string& word : words) word = is_ascii(word) ? ascii_lower(word) : fold(word);
  return words;
}

bool has_word(std::string_view name, std::string_view list) {
  return std::ranges::any_of(words_of(name), [&](const std::string& word) { return listed(word, list); });
}

bool named_like_time(std::string_view name) {
  constexpr std::string_view kTime =
      "time timestamp timestring datetime date stamp tstamp ts epoch elapsed unixtime zeit zeitstempel uhrzeit datum "
      "temps heure horodatage fecha hora tiempo tijd tid czas время дата 时间 日期 時間 時刻 日時";
  constexpr std::string_view kQualifiers =
      "t s sec secs seconds ms msec millis milliseconds us ns min minutes h hr hours d days utc gmt local unix string "
      "in of and day sample log event record";
  if (name == "X_Value") return true;  // LabVIEW
  const auto known = [&](const std::string& word) { return listed(word, kTime) || listed(word, kQualifiers); };
  return name == "t" || (has_word(name, kTime) && std::ranges::all_of(words_of(name), known));
}

bool named_like_id(std::string_view name) {
  const std::vector<std::string> words = words_of(name);
  if (words.empty()) return name == "#";
  const bool nitric_oxide = name == "NO";
  return has_word(name, "id uid uuid serial sn barcode seriennummer unnamed") ||
         (listed(words.back(), "no nr num number nummer index idx record row key seq sequence") && !nitric_oxide);
}

bool named_like_tag(std::string_view name) {
  return has_word(
      name,
      "tag tagname tagid tagpath tagindex var varname variable signal sensor sensorid point pointid "
      "parameter metric channel item name path measurement field address topic messstelle kanal entity feature "
      "characteristic dimension merkmal");
}

bool named_like_value(std::string_view name) {
  return has_word(name,
                  "value val varvalue intvalue floatvalue stringvalue datevalue realvalue reading wert messwert valeur "
                  "valor actual measured meas medido mesure istwert") ||
         name == "v";
}

bool named_like_quality(std::string_view name) {
  return has_word(name, "quality validity valid dataintegrity status statuscode qualität") || name == "q";
}

bool named_like_unit(std::string_view name) { return has_word(name, "unit units uom einheit"); }

bool named_like_note(std::string_view name) {
  return has_word(name, "note notes comment comments remark remarks bemerkung bemerkungen kommentar notiz commentaire");
}

int side_beyond_range(std::string_view word) {
  std::string bare = fold(word);
  const bool negative = bare.starts_with('-');
  if (bare.size() >= 3 && bare.find_first_not_of(bare.front()) == std::string::npos) {  // as displays show it
    if (bare.front() == '+' || bare.front() == 'h' || bare.front() == '^') return 1;
    if (bare.front() == 'l') return -1;
  }
  if (bare.size() > 1 && bare.starts_with('>')) return 1;
  if (bare.size() > 1 && bare.starts_with('<') && !bare.ends_with('>')) return -1;
  std::erase_if(bare, [](char c) { return static_cast<unsigned char>(c) < 0x80 && !is_letter(c); });
  const auto has_any = [&](std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(parts, [&](std::string_view part) { return bare.find(part) != std::string::npos; });
  };
  if (listed(bare, "under ur ufl undrng underrng lo low lolo toolow eulow") ||
      has_any({"underrange", "belowlimit", "underflow", "underscale", "belowrange", "rangelow", "unterlauf",
               "unterschritten", "unterschreitung"}))
    return -1;
  if (listed(bare, "over ol or ovr ovf ofl ovl ovrng ovrrng overrng oor hi high hihi toohigh euhigh sat") ||
      has_any({"overrange", "overflow", "overload", "overscale", "aboverange", "outofrange", "offscale", "rangehigh",
               "rangeexceeded", "exceedsrange", "abovelimit", "saturat", "horséchelle", "fueraderango", "überlauf",
               "überschritten", "überschreitung"}))
    return negative || bare.ends_with("low") != bare.ends_with("flow") ? -1 : 1;
  return 0;
}

bool spells_bad_quality(std::string_view word) {
  return !word.starts_with("Good") &&
         has_word(word, "bad uncertain invalid false error fail failed fault stale timeout questionable schlecht");
}

bool voids_reading(std::string_view word) {
  const std::vector<std::string> words = words_of(word);
  const bool is_verdict = words.size() == 1 && listed(words[0], "fail failed fault");
  return spells_bad_quality(word) && !is_verdict && words[0] != "no";
}

bool named_like_alarm(std::string_view name) { return has_word(name, "alarm alarms limit limits"); }

bool looks_like_unit(std::string_view cell) {
  constexpr std::string_view kUnits =
      "- c f k degc degf deg bar mbar barg pa hpa kpa mpa psi psig v mv kv volts a ma amps w kw mw wh kwh mwh kva hz "
      "khz rpm s ms sec min h m mm cm um µm km g mg kg t l ml m3 gpm lpm n nm kn ppm ppb db ph pct unit units ts rn";
  if (cell.empty() || cell.size() > 16) return false;
  const std::string lower = ascii_lower(cell);
  const bool ratio = lower.find('/') != std::string::npos && lower.find(' ') == std::string::npos;
  return !spells_nothing(lower) && (listed(lower, kUnits) || cell.front() == '[' || cell.front() == '(' ||
                                    cell.front() == '%' || cell.starts_with("°") || (ratio && lower.size() <= 7));
}

bool spells_nothing(std::string_view folded) {
  return listed(folded, "nan -nan nat null n/a #n/a <na> \\n #value! #div/0! #ref! #num! #name? #null!") ||
         folded.starts_with("bad quality");
}

std::string excerpt(std::string_view cell) {
  constexpr std::size_t kShown = 40;
  std::size_t size = std::min(cell.size(), kShown);
  while (size > 0 && size < cell.size() && (static_cast<unsigned char>(cell[size]) & 0xC0U) == 0x80) --size;
  std::string shown(cell.substr(0, size));
  std::ranges::replace_if(shown, [](char c) { return static_cast<unsigned char>(c) < 0x20; }, ' ');
  return size < cell.size() ? shown + "..." : shown;
}

}  // namespace andon::data
