#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

namespace andon::data {

/// Numbers the nodes in the order in which their ids are added.
class NodeIndex {
 public:
  std::size_t size() const { return exact_.size(); }
  /// The id's node, and whether it is new.
  std::pair<std::uint32_t, bool> add(std::string_view id);
  /// Exactly, and failing that the one node that differs only in letter case or by a spreadsheet's ".0".
  std::optional<std::uint32_t> find(std::string_view id);
  /// Two ids that differ only so, if there are any.
  std::optional<std::pair<std::uint32_t, std::uint32_t>> lookalikes();
  std::vector<std::string> ids() const;

 private:
  struct Hash {
    using is_transparent = void;
    std::size_t operator()(std::string_view text) const { return std::hash<std::string_view>{}(text); }
  };
  using Map = std::unordered_map<std::string, std::uint32_t, Hash, std::equal_to<>>;

  void index_loosely();

  Map exact_;
  Map loose_;  // filled on first need
  std::optional<std::pair<std::uint32_t, std::uint32_t>> lookalikes_;
};

}  // namespace andon::data
