#include "data/layout/trend_pairs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <span>

#include "core/text.hpp"
#include "data/cells/words.hpp"

namespace andon::data {
namespace {

/// The curves' names, if every named column is half of a pair.
std::vector<std::string> curves_of(std::span<const std::string> names) {
  while (!names.empty() && names.back().empty()) names = names.first(names.size() - 1);
  std::vector<std::string> curves;
  if (names.size() % 2 != 0) return curves;
  for (std::size_t i = 0; i < names.size(); i += 2) {
    const std::size_t end = names[i].find_last_of(" _.");
    if (end == std::string::npos || !names[i + 1].starts_with(names[i].substr(0, end + 1))) return {};
    if (!named_like_time(names[i].substr(end + 1))) return {};
    if (!listed(ascii_lower(names[i + 1].substr(end + 1)), "valuey value werty wert")) return {};
    curves.push_back(names[i].substr(0, end));
  }
  return curves;
}

/// The one stamp of a row's curves; nothing if they differ.
template <class Cells>
std::optional<std::string_view> shared_stamp(const Cells& cells) {
  std::string_view stamp;
  for (std::size_t i = 0; i < cells.size(); i += 2) {
    if (stamp.empty()) stamp = cells[i];
    if (!cells[i].empty() && cells[i] != stamp) return std::nullopt;
  }
  return stamp;
}

class TrendRows final : public RowSource {
 public:
  TrendRows(const InputFile& file, std::unique_ptr<RowSource> rest, std::vector<StoredRow> head,
            std::vector<std::string> curves, bool aligned)
      : file_(file),
        rest_(std::move(rest)),
        head_(std::move(head)),
        curves_(std::move(curves)),
        aligned_(aligned),
        next_curve_(curves_.size()) {}

  bool next(Row& row) override {
    while (true) {
      while (next_curve_ == curves_.size()) {
        if (!next_pairs()) return false;
      }
      row.line = pairs_.line;
      row.unterminated = aligned_ && pairs_.unterminated;
      if (aligned_) break;
      const std::size_t curve = next_curve_++;
      row.cells = {curves_[curve], pairs_.cells[2 * curve], pairs_.cells[2 * curve + 1]};
      if (!row.cells[1].empty()) return true;
    }
    // Curves whose stamps part later in the file are spread over a row each, so that no reading changes its time.
    while (next_curve_ + 1 < curves_.size() && pairs_.cells[2 * next_curve_].empty()) ++next_curve_;
    row.cells.assign(curves_.size() + 1, {});
    row.cells[0] = pairs_.cells[2 * next_curve_];
    for (; next_curve_ < curves_.size(); ++next_curve_) {
      const std::string_view stamp = pairs_.cells[2 * next_curve_];
      if (!stamp.empty() && stamp != row.cells[0]) break;
      row.cells[next_curve_ + 1] = pairs_.cells[2 * next_curve_ + 1];
    }
    return true;
  }

  Format format() const override { return rest_->format(); }
  double fraction_read() const override { return rest_->fraction_read(); }

 private:
  bool next_pairs() {
    if (head_position_ < head_.size()) {
      head_[head_position_++].show(pairs_);
    } else if (!rest_->next(pairs_)) {
      return false;
    }
    const std::size_t width = 2 * curves_.size();
    const bool cut = pairs_.unterminated && pairs_.cells.size() < width;
    while (pairs_.cells.size() > width && pairs_.cells.back().empty()) pairs_.cells.pop_back();
    if (cut || pairs_.cells.size() > width) {
      file_.reject(pairs_.line,
                   fmt::format("the line has {}, but the table has {}", counted(pairs_.cells.size(), "cell"),
                               counted(width, "column")),
                   "Repair or delete that line, or export the file again");
      return true;
    }
    pairs_.cells.resize(width);
    next_curve_ = 0;
    return true;
  }

  const InputFile& file_;
  std::unique_ptr<RowSource> rest_;
  std::vector<StoredRow> head_;
  std::size_t head_position_ = 0;
  std::vector<std::string> curves_;
  bool aligned_;
  Row pairs_;
  std::size_t next_curve_;
};

}  // namespace

bool has_trend_pairs(const std::vector<std::string>& names) { return !curves_of(names).empty(); }

std::unique_ptr<RowSource> join_trend_pairs(const InputFile& file, std::unique_ptr<RowSource> rest,
                                            std::vector<StoredRow> head, std::vector<std::string>& names) {
  std::vector<std::string> curves = curves_of(names);
  const bool aligned =
      std::ranges::all_of(head, [](const StoredRow& row) { return shared_stamp(row.cells).has_value(); });
  names = aligned ? curves : std::vector<std::string>{"Tag", "Value"};
  names.insert(names.begin() + (aligned ? 0 : 1), "Time");
  return std::make_unique<TrendRows>(file, std::move(rest), std::move(head), std::move(curves), aligned);
}

}  // namespace andon::data
