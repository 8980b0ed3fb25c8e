#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "data/layout/number_style.hpp"
#include "data/layout/records.hpp"
#include "data/layout/time_column.hpp"
#include "data/reader.hpp"

namespace andon::data {

/// Finds names exactly, and failing that as fold() compares them.
class NameIndex {
 public:
  explicit NameIndex(std::vector<std::string> names);
  template <class Named>
  static NameIndex of(const std::vector<Named>& items) {
    std::vector<std::string> names;
    names.reserve(items.size());
    for (const Named& item : items) names.push_back(item.name);
    return NameIndex(std::move(names));
  }

  std::optional<std::size_t> find(const std::string& name) const;
  const std::vector<std::string>& names() const { return names_; }

 private:
  std::vector<std::string> names_;
  std::map<std::string, std::size_t> exact_;
  std::map<std::string, std::size_t> folded_;
};

/// What each column of a file is for, as far as the options, a model and the sample can tell.
struct Roles {
  struct Column {
    std::size_t index = 0;
    NumberStyle style;
    bool may_be_id = false;
    bool expected = false;  // by the model
  };

  std::optional<TimeColumn> time;
  std::optional<std::size_t> label;
  std::optional<std::size_t> id;  // only where the user or the model named it
  std::vector<Column> columns;    // the rest, to be typed or matched
  std::vector<UnusedColumn> further_times;
};

/// `model` is null where the schema is yet to be inferred. An unknown label or ignored name is left for the caller to
/// refuse, since it may be a tag of a long export.
Roles assign_roles(const InputFile& file, const Records& records, const ReadOptions& options, const Schema* model);

[[noreturn]] void refuse_option(const InputFile& file, std::string_view option, const std::string& name,
                                const std::vector<std::string>& present);

}  // namespace andon::data
