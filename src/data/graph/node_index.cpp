#include "data/graph/node_index.hpp"

#include "core/text.hpp"
#include "data/cells/words.hpp"

namespace andon::data {
namespace {

constexpr std::uint32_t kSeveral = UINT32_MAX;

std::string loose_form(std::string_view id) {
  if (id.ends_with(".0") && all_digits(id.substr(0, id.size() - 2))) id.remove_suffix(2);
  return fold(id);
}

}  // namespace

std::pair<std::uint32_t, bool> NodeIndex::add(std::string_view id) {
  if (const auto known = exact_.find(id); known != exact_.end()) return {known->second, false};
  return {exact_.emplace(id, static_cast<std::uint32_t>(size())).first->second, true};
}

std::optional<std::uint32_t> NodeIndex::find(std::string_view id) {
  if (const auto known = exact_.find(id); known != exact_.end()) return known->second;
  index_loosely();
  const auto alike = loose_.find(loose_form(id));
  return alike == loose_.end() || alike->second == kSeveral ? std::nullopt : std::optional(alike->second);
}

std::optional<std::pair<std::uint32_t, std::uint32_t>> NodeIndex::lookalikes() {
  index_loosely();
  return lookalikes_;
}

std::vector<std::string> NodeIndex::ids() const {
  std::vector<std::string> all(size());
  for (const auto& [id, node] : exact_) all[node] = id;
  return all;
}

void NodeIndex::index_loosely() {
  if (!loose_.empty()) return;
  for (const std::string& id : ids()) {
    const std::uint32_t node = exact_.at(id);
    const auto [entry, fresh] = loose_.emplace(loose_form(id), node);
    if (fresh) continue;
    if (!lookalikes_) lookalikes_ = {entry->second, node};
    entry->second = kSeveral;
  }
}

}  // namespace andon::data
