// One JSON object to a line. A first pass gathers the keys, since any line may bring a new one.
#include <utility>

#include "core/text.hpp"
#include "data/formats/flattener.hpp"
#include "data/formats/line_reader.hpp"
#include "data/formats/rows.hpp"

namespace andon::data {
namespace {

class JsonRows final : public RowSource {
 public:
  JsonRows(const InputFile& file, const std::string& encoding, const Context& ctx)
      : file_(file), lines_(file, encoding) {
    LineReader first_pass(file, encoding);
    for (std::size_t count = 0; parse_next(first_pass, !file.is_stream()); ++count) {
      if (count % 4096 == 0) ctx.progress("Finding the keys of " + file.name(), first_pass.fraction_read());
    }
    if (flattener_.names().empty()) file.refuse("its JSON objects are empty", "Export it again");
  }

  bool next(Row& row) override {
    const bool header = !std::exchange(names_given_, true);
    if (!header && !parse_next(lines_, true)) return false;
    const std::vector<std::string>& cells = header ? flattener_.names() : flattener_.cells();
    row.cells.assign(cells.begin(), cells.end());
    row.line = lines_.number();
    return true;
  }

  Format format() const override {
    return {.name = "JSON Lines",
            .gzipped = lines_.gzipped(),
            .names_first = true,
            .omits_columns = true,
            .typed_numbers = true};
  }
  double fraction_read() const override { return lines_.fraction_read(); }

 private:
  bool parse_next(LineReader& lines, bool rejects) {
    while (const auto line = lines.next()) {
      std::string_view text = trim(*line);
      if (text.empty() || text.starts_with("//") || text.starts_with("```")) continue;
      if (text.ends_with("},")) text.remove_suffix(1);
      std::optional<Refusal> refusal = Refusal{"this is not a JSON object", std::string(kOneObjectALine)};
      if (text.starts_with('{')) refusal = flattener_.parse(text);
      if (!refusal) return true;
      if (text.starts_with('{') && refusal->remedy == kOneObjectALine && lines.unterminated() && !text.ends_with('}'))
        refusal = {"the file looks truncated within a JSON object", "Delete its last line, or copy the file again"};
      if (rejects) file_.reject(lines.number(), refusal->cause, refusal->remedy);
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
