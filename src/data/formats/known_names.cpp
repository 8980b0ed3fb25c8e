#include "data/formats/known_names.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "data/cells/number.hpp"
#include "data/cells/stamp.hpp"

namespace andon::data {

KnownNames::KnownNames(const Schema* model) {
  if (model == nullptr || model->columns.empty()) return;
  const auto add = [&](const std::string& name, bool is_probe) {
    if (name.empty()) return;
    names_.insert(fold(name));
    if (is_probe) probes_.push_back(fold(name));
  };
  for (const ColumnSpec& column : model->columns)
    add(column.name, &column == &model->columns.front() || &column == &model->columns.back());
  if (model->time) add(model->time->name, true);
  if (model->id) add(*model->id, true);
  least_ = std::max(std::min<std::size_t>(names_.size(), 2), (model->columns.size() + 1) / 2);
  if (const auto& layout = model->long_layout) {
    add(layout->tag, true);
    for (const std::string& name : layout->values) add(name, false);
    least_ = 2;
  }
}

std::size_t KnownNames::count_in(std::span<const std::string_view> cells) const {
  if (empty()) return 0;
  std::set<const std::string*> found;
  for (const std::string_view cell : cells) {
    if (const auto name = names_.find(fold(cell)); name != names_.end()) found.insert(&*name);
  }
  return found.size();
}

bool KnownNames::is_header(std::span<const std::string_view> cells) const {
  const auto is_value = [&](std::string_view cell) {
    return (parse_number(cell, Decimal::either) || parse_stamp(cell)) && !names_.contains(fold(cell));
  };
  const std::size_t count = count_in(cells);
  // Some headers hold numbers, such as wavelengths.
  return !empty() && count >= least_ && (count > 2 || std::ranges::none_of(cells, is_value));
}

bool KnownNames::may_be_header(std::string_view line) const {
  const std::string folded = fold(line);
  return std::ranges::any_of(probes_,
                             [&](const std::string& probe) { return folded.find(probe) != std::string::npos; });
}

}  // namespace andon::data
