#include "data/formats/splitter.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "data/limits.hpp"

namespace andon::data {
namespace {

std::string_view trimmed(const char* begin, const char* end) {
  const auto blank = [](char c) { return c == ' ' || c == '\t'; };
  while (begin < end && blank(*begin)) ++begin;
  while (begin < end && blank(end[-1])) --end;
  return {begin, end};
}

}  // namespace

Splitter::Splitter(Separator separator) : separator_(separator) {
  csv_init(&parser_, 0);
  csv_set_delim(&parser_, separator.character == Separator::kNone ? 0 : separator.character);
  csv_set_blk_size(&parser_, 1 << 16);
}

bool Splitter::split(std::string_view line, std::vector<std::string_view>& cells) {
  cells.clear();
  if (separator_.character == Separator::kBlanks) {
    split_at_blanks(line, separator_.joins_times, cells);
    return true;
  }
  if (row_ended_) {
    if (line.find('"') == std::string_view::npos) {
      split_plain(line, cells);
      return true;
    }
    unquoted_.clear();
    cell_ends_.clear();
    row_ended_ = false;
  }
  feed(line);
  feed("\n");
  if (!row_ended_) return false;
  std::size_t begin = 0;
  for (const std::size_t end : cell_ends_) {
    cells.push_back(trim(std::string_view(unquoted_).substr(begin, end - begin)));
    begin = end;
  }
  return true;
}

void Splitter::abandon() {
  csv_fini(&parser_, nullptr, nullptr, nullptr);
  row_ended_ = true;
}

void Splitter::split_plain(std::string_view line, std::vector<std::string_view>& cells) const {
  const char* const end = line.data() + line.size();
  for (const char* begin = line.data(); cells.size() <= kMaxColumns;) {
    const char* const stop = std::find(begin, end, separator_.character);
    cells.push_back(trimmed(begin, stop));
    if (stop == end) break;
    begin = stop + 1;
  }
}

void Splitter::feed(std::string_view text) {
  const auto on_cell = [](void* bytes, std::size_t size, void* data) {
    auto& self = *static_cast<Splitter*>(data);
    if (self.cell_ends_.size() > kMaxColumns) return;
    if (size > 0) self.unquoted_.append(static_cast<const char*>(bytes), size);
    self.cell_ends_.push_back(self.unquoted_.size());
  };
  const auto on_row = [](int, void* data) { static_cast<Splitter*>(data)->row_ended_ = true; };
  if (csv_parse(&parser_, text.data(), text.size(), on_cell, on_row, this) != text.size()) throw std::bad_alloc();
}

}  // namespace andon::data
