#include "data/formats/workbook.hpp"

#include <charconv>
#include <map>

#include "data/cells/words.hpp"
#include "data/limits.hpp"

namespace andon::data {
namespace {

void parse(const ZipArchive& archive, const std::string& name, std::size_t most_bytes, XmlHandler& handler,
           const Context& ctx) {
  for (XmlPart part(archive, name, most_bytes, handler); part.advance();) ctx.throw_if_cancelled();
}

struct Relations final : XmlHandler {
  explicit Relations(std::string base) : folder(std::move(base)) {}

  void open(std::string_view name, Attributes attributes) override {
    if (name != "Relationship") return;
    const std::string_view target = attributes["Target"];
    const std::string_view type = attributes["Type"].substr(attributes["Type"].rfind('/') + 1);
    const std::string part = target.starts_with('/') ? std::string(target.substr(1)) : folder + std::string(target);
    if (type == "worksheet") sheets.emplace(attributes["Id"], part);
    by_type.emplace(type, part);
  }

  std::string folder;
  std::map<std::string, std::string, std::less<>> sheets;
  std::map<std::string, std::string> by_type;
};

struct SheetList final : XmlHandler {
  SheetList(Workbook& workbook, const Relations& known) : book(workbook), relations(known) {}

  void open(std::string_view name, Attributes attributes) override {
    if (name == "workbookPr") book.from_1904 |= listed(attributes["date1904"], "1 true");
    if (name == "calcPr") book.awaits_calculation = listed(attributes["fullCalcOnLoad"], "1 true");
    const auto part = name == "sheet" ? relations.sheets.find(attributes["id"]) : relations.sheets.end();
    if (part == relations.sheets.end()) return;
    book.sheets.push_back(
        {excerpt(attributes["name"]), part->second, listed(attributes["state"], "hidden veryHidden")});
  }

  Workbook& book;
  const Relations& relations;
};

/// Whether a number format has date or time fields outside its quotes, brackets and escapes.
bool code_shows_time(std::string_view code) {
  for (std::size_t at = 0; at < code.size(); ++at) {
    const char c = code[at];
    if (c == '"' || c == '[') at = std::min(code.find(c == '"' ? '"' : ']', at + 1), code.size());
    if (c == '\\' || c == '_' || c == '*') ++at;
    if (c == '#' || c == '0') return false;
    if (std::string_view("dmyhsDMYHS").find(c) != std::string_view::npos) return true;
  }
  return false;
}

/// Elapsed hours are written [h], and minutes without hours or days are no time of day.
CellStyle style_of_code(std::string_view code) {
  const std::string lower = ascii_lower(code);
  for (const std::string_view elapsed : {"[h]", "[hh]", "[m]", "[mm]", "[s]", "[ss]"}) {
    if (lower.find(elapsed) != std::string::npos) return CellStyle::duration;
  }
  if (lower.starts_with("mm:ss") || lower.starts_with("m:ss")) return CellStyle::duration;
  return code_shows_time(code) ? CellStyle::time : CellStyle::number;
}

CellStyle built_in_style(std::size_t id) {
  if (id >= 45 && id <= 47) return CellStyle::duration;
  return (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58) ? CellStyle::time
                                                                                    : CellStyle::number;
}

struct Styles final : XmlHandler {
  explicit Styles(std::vector<CellStyle>& result) : styles(result) {}

  void open(std::string_view name, Attributes attributes) override {
    in_cell_styles |= name == "cellXfs";
    const std::size_t id = index_from(attributes["numFmtId"]);
    if (name == "numFmt") custom.emplace(id, style_of_code(attributes["formatCode"]));
    if (name != "xf" || !in_cell_styles) return;
    styles.push_back(custom.contains(id) ? custom[id] : built_in_style(id));
  }
  void close(std::string_view name) override { in_cell_styles &= name != "cellXfs"; }

  std::vector<CellStyle>& styles;
  std::map<std::size_t, CellStyle> custom;
  bool in_cell_styles = false;
};

struct SharedTexts final : XmlHandler {
  explicit SharedTexts(Workbook& workbook) : book(workbook) {}

  void open(std::string_view name, Attributes /*attributes*/) override {
    phonetic |= name == "rPh";
    in_text = name == "t" && !phonetic;
  }
  void close(std::string_view name) override {
    phonetic &= name != "rPh";
    in_text = false;
    if (name == "si") book.shared_ends.push_back(book.shared_bytes.size());
  }
  void text(std::string_view piece) override {
    if (in_text) book.shared_bytes += piece;
  }

  Workbook& book;
  bool in_text = false;
  bool phonetic = false;
};

}  // namespace

std::size_t index_from(std::string_view digits) {
  std::size_t index = SIZE_MAX;
  if (all_digits(digits)) std::from_chars(digits.data(), digits.data() + digits.size(), index);
  return index;
}

Workbook::Workbook(const InputFile& file, const Context& ctx) : archive(file) {
  constexpr std::size_t kSmallPart = 4 * kMaxLineBytes;
  Relations package("");
  if (archive.has("_rels/.rels")) parse(archive, "_rels/.rels", kSmallPart, package, ctx);
  const std::string main = package.by_type.try_emplace("officeDocument", "xl/workbook.xml").first->second;
  const std::size_t name_at = main.rfind('/') + 1;
  Relations relations(main.substr(0, name_at));
  const std::string relations_part = relations.folder + "_rels/" + main.substr(name_at) + ".rels";
  if (main.ends_with(".xml") && archive.has(main) && archive.has(relations_part)) {
    parse(archive, relations_part, kSmallPart, relations, ctx);
    SheetList list(*this, relations);
    parse(archive, main, kSmallPart, list, ctx);
  }
  if (sheets.empty()) file.refuse("this zip archive is not an .xlsx workbook", "Unpack it, or save it as .xlsx or CSV");

  if (const std::string& part = relations.by_type["styles"]; archive.has(part)) {
    Styles handler(styles);
    parse(archive, part, kSmallPart, handler, ctx);
  }
  if (const std::string& part = relations.by_type["sharedStrings"]; archive.has(part)) {
    SharedTexts texts(*this);
    parse(archive, part, kMaxSharedTextBytes, texts, ctx);
  }
}

std::string_view Workbook::shared_text(std::size_t index) const {
  if (index >= shared_ends.size()) archive.refuse_damaged("a cell refers to text that is missing");
  const std::size_t begin = index == 0 ? 0 : shared_ends[index - 1];
  return std::string_view(shared_bytes).substr(begin, shared_ends[index] - begin);
}

}  // namespace andon::data
