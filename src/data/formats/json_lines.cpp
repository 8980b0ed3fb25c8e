// One JSON object to a line. A first pass gathers the keys, since any line may bring a new one.
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "core/text.hpp"
#include "data/formats/line_reader.hpp"
#include "data/formats/rows.hpp"
#include "data/limits.hpp"

namespace andon::data {
namespace {

using Json = nlohmann::json;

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

/// Flattens one object into cells: {"a": {"b": [5]}} fills the column a.b.0. The public methods after parse() are
/// nlohmann's SAX interface.
class Flattener {
 public:
  explicit Flattener(const InputFile& file) : file_(file) {}

  const std::vector<std::string>& names() const { return names_; }
  const std::vector<std::string>& cells() const { return cells_; }

  bool parse(std::string_view text, std::size_t line) {
    for (const std::size_t column : filled_) cells_[column].clear();
    filled_.clear();
    levels_.clear();
    path_.clear();
    line_ = line;
    return Json::sax_parse(text.begin(), text.end(), this);
  }
  std::size_t error_position() const { return error_position_; }

  bool null() { return put(""); }
  bool boolean(bool value) { return put(value ? "true" : "false"); }
  bool number_integer(Json::number_integer_t value) { return put(std::to_string(value)); }
  bool number_unsigned(Json::number_unsigned_t value) { return put(std::to_string(value)); }
  bool number_float(double /*value*/, const std::string& text) { return put(text); }
  bool string(const std::string& text) { return put(trim(text)); }
  static bool binary(const Json::binary_t& /*bytes*/) { return false; }
  bool start_object(std::size_t /*size*/) { return open(false); }
  bool start_array(std::size_t /*size*/) { return open(true); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }
  bool key(std::string_view name) {
    path_.resize(levels_.back().path_size);
    if (levels_.size() > 1) path_ += '.';
    path_ += trim(name);
    if (path_.size() > kLongestKey) {
      file_.refuse(line_, fmt::format("a key is longer than the limit of {}", counted(kLongestKey, "byte")),
                   "Shorten it");
    }
    return true;
  }
  bool parse_error(std::size_t position, const std::string& /*token*/, const Json::exception& /*error*/) {
    error_position_ = position;
    return false;
  }

 private:
  static constexpr std::size_t kLongestKey = 4096;

  struct Level {
    std::size_t path_size = 0;
    bool is_array = false;
    std::size_t items = 0;
  };

  void name_array_item() {
    if (!levels_.empty() && levels_.back().is_array) key(std::to_string(levels_.back().items++));
  }

  bool open(bool is_array) {
    if (levels_.size() >= kMaxNesting) {
      file_.refuse(line_, fmt::format("values are nested deeper than the limit of {}", counted(kMaxNesting, "level")),
                   "Write flat objects");
    }
    name_array_item();
    levels_.push_back({.path_size = path_.size(), .is_array = is_array});
    return true;
  }

  bool close() {
    levels_.pop_back();
    return true;
  }

  bool put(std::string_view text) {
    if (text.size() > kMaxCellBytes) refuse_long_cell(file_, line_);
    name_array_item();
    std::size_t column = filled_.empty() ? 0 : filled_.back() + 1;  // keys mostly keep their order
    if (column >= names_.size() || names_[column] != path_) {
      column = columns_.try_emplace(path_, names_.size()).first->second;
    }
    if (column == names_.size()) {
      if (column == kMaxColumns) refuse_columns(file_, line_);
      names_.push_back(path_);
      cells_.emplace_back();
    }
    cells_[column] = text;
    filled_.push_back(column);
    return true;
  }

  const InputFile& file_;
  std::vector<std::string> names_;
  std::unordered_map<std::string, std::size_t> columns_;
  std::vector<std::string> cells_;
  std::vector<std::size_t> filled_;
  std::vector<Level> levels_;
  std::string path_;
  std::size_t line_ = 0;
  std::size_t error_position_ = 0;
};

class JsonRows final : public RowSource {
 public:
  JsonRows(const InputFile& file, const std::string& encoding, const Context& ctx)
      : file_(file), lines_(file, encoding), flattener_(file) {
    LineReader first_pass(file, encoding);
    for (std::size_t count = 0; parse_next(first_pass); ++count) {
      if (count % 4096 == 0) ctx.progress("Finding the keys of " + file.name(), first_pass.fraction_read());
    }
    if (flattener_.names().empty()) file.refuse("its JSON objects are empty", "Export it again");
  }

  bool next(Row& row) override {
    const bool header = !std::exchange(names_given_, true);
    if (!header && !parse_next(lines_)) return false;
    const std::vector<std::string>& cells = header ? flattener_.names() : flattener_.cells();
    row.cells.assign(cells.begin(), cells.end());
    row.line = lines_.number();
    return true;
  }

  Format format() const override {
    return {.name = "JSON Lines", .gzipped = lines_.gzipped(), .names_first = true, .typed_numbers = true};
  }
  double fraction_read() const override { return lines_.fraction_read(); }

 private:
  bool parse_next(LineReader& lines) {
    while (const auto line = lines.next()) {
      std::string_view text = trim(*line);
      if (text.empty() || text.starts_with("//") || text.starts_with("```")) continue;
      if (text.ends_with("},")) text.remove_suffix(1);
      const std::string remedy = "Write one whole object to a line, as `jq -c` does";
      if (!text.starts_with('{')) file_.refuse(lines.number(), "this is not a JSON object", remedy);
      if (flattener_.parse(text, lines.number())) return true;
      const std::size_t position = flattener_.error_position();
      if (flattener_.parse(quote_non_finite(text), lines.number())) return true;
      if (lines.unterminated() && !text.ends_with('}')) {
        file_.refuse(lines.number(), "the file looks truncated within a JSON object",
                     "Delete its last line, or copy the file again");
      }
      file_.refuse(lines.number(), fmt::format("the JSON is invalid at character {}", position), remedy);
    }
    return false;
  }

  const InputFile& file_;
  LineReader lines_;
  Flattener flattener_;
  bool names_given_ = false;
};

}  // namespace

std::unique_ptr<RowSource> open_json_lines(const InputFile& file, const std::string& encoding, const Context& ctx) {
  return std::make_unique<JsonRows>(file, encoding, ctx);
}

}  // namespace andon::data
