#include "data/formats/flattener.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "core/text.hpp"
#include "data/limits.hpp"

namespace andon::data {
namespace {

/// Python writes NaN and Infinity bare, which JSON forbids.
std::string quote_non_finite(std::string_view line) {
  std::string repaired;
  bool in_string = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    std::string_view piece = line.substr(at, in_string && line[at] == '\\' ? 2 : 1);
    in_string ^= piece == "\"";
    bool bare = false;
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
      if (in_string || !line.substr(at).starts_with(word)) continue;
      piece = word;
      bare = true;
    }
    repaired += bare ? fmt::format("\"{}\"", piece) : std::string(piece);
    at += piece.size() - 1;
  }
  return repaired;
}

}  // namespace

/// nlohmann's SAX interface.
class Flattener::Visitor {
 public:
  using Json = nlohmann::json;

  explicit Visitor(Flattener& owner) : owner_(owner) {}

  std::optional<Refusal> visit(std::string_view text) && {
    for (const std::size_t column : owner_.filled_) owner_.cells_[column].clear();
    owner_.filled_.clear();
    Json::sax_parse(text.begin(), text.end(), this);
    return refusal_;
  }

  bool null() { return put(kNullCell); }
  bool boolean(bool value) { return put(value ? "true" : "false"); }
  bool number_integer(Json::number_integer_t value) { return put(std::to_string(value)); }
  bool number_unsigned(Json::number_unsigned_t value) { return put(std::to_string(value)); }
  bool number_float(double /*value*/, const std::string& text) { return put(text); }
  bool string(const std::string& text) { return put(trim(text).empty() ? kNullCell : trim(text)); }
  static bool binary(const Json::binary_t& /*bytes*/) { return false; }
  bool start_object(std::size_t /*size*/) { return open(false); }
  bool start_array(std::size_t /*size*/) { return open(true); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }
  bool key(std::string_view name) {
    path_.resize(levels_.back().path_size);
    if (levels_.size() > 1) path_ += '.';
    path_ += trim(name);
    return path_.size() <= kLongestKey ||
           refuse({fmt::format("a key is longer than the limit of {}", counted(kLongestKey, "byte")), "Shorten it"});
  }
  bool parse_error(std::size_t position, const std::string& /*token*/, const Json::exception& /*error*/) {
    return refuse({fmt::format("the JSON is invalid at character {}", position), std::string(kOneObjectALine)});
  }

 private:
  static constexpr std::size_t kLongestKey = 4096;

  struct Level {
    std::size_t path_size = 0;
    bool is_array = false;
    std::size_t items = 0;
  };

  bool refuse(Refusal refusal) {
    refusal_ = std::move(refusal);
    return false;
  }

  bool name_array_item() {
    return levels_.empty() || !levels_.back().is_array || key(std::to_string(levels_.back().items++));
  }

  bool open(bool is_array) {
    if (levels_.size() >= kMaxNesting) {
      return refuse({fmt::format("values are nested deeper than the limit of {}", counted(kMaxNesting, "level")),
                     "Write flat objects"});
    }
    if (!name_array_item()) return false;
    levels_.push_back({.path_size = path_.size(), .is_array = is_array});
    return true;
  }

  bool close() {
    levels_.pop_back();
    return true;
  }

  bool put(std::string_view text) {
    if (text.size() > kMaxCellBytes) return refuse(too_long_cell());
    if (!name_array_item()) return false;
    std::vector<std::string>& names = owner_.names_;
    std::size_t column = owner_.filled_.empty() ? 0 : owner_.filled_.back() + 1;  // keys mostly keep their order
    if (column >= names.size() || names[column] != path_) {
      if (names.size() == kMaxColumns && !owner_.columns_.contains(path_)) return refuse(too_many_columns());
      column = owner_.columns_.try_emplace(path_, names.size()).first->second;
    }
    if (column == names.size()) {
      names.push_back(path_);
      owner_.cells_.emplace_back();
    }
    owner_.cells_[column] = text;
    owner_.filled_.push_back(column);
    return true;
  }

  Flattener& owner_;
  std::vector<Level> levels_;
  std::string path_;
  std::optional<Refusal> refusal_;
};

std::optional<Refusal> Flattener::parse(std::string_view text) {
  const std::size_t known = names_.size();
  std::optional<Refusal> refusal = Visitor(*this).visit(text);
  if (refusal && !Visitor(*this).visit(quote_non_finite(text))) refusal.reset();
  if (!refusal) return refusal;
  for (; names_.size() > known; names_.pop_back()) columns_.erase(names_.back());  // an unread object brings no columns
  cells_.assign(known, "");
  filled_.clear();
  return refusal;
}

}  // namespace andon::data
