// What a broker's topics and payloads mean. Their cells are read as a file's are.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/layout/roles.hpp"
#include "data/table.hpp"

namespace andon::data {

/// Gives each of a model's columns one topic, so that a set point or another machine's sensor is not taken for it.
class TopicMap {
 public:
  struct Match {
    std::optional<std::size_t> column;
    std::string rival;  // the topic that has the column, where this one fits it just as well
  };

  /// The levels that the subscription's `filter` spells out were asked for, whatever they are called.
  TopicMap(const Schema& schema, std::string filter)
      : filter_(std::move(filter)), names_(NameIndex::of(schema.columns)), topics_(schema.columns.size()) {}

  /// The column that is named like the topic or its last levels.
  Match match(std::string_view topic);
  const std::vector<std::string>& topics() const { return topics_; }

 private:
  std::string_view prefix_of(std::string_view topic, std::size_t column) const;

  std::string filter_;
  NameIndex names_;
  std::vector<std::string> topics_;  // by column; empty until one is met
};

/// The layout of the lines that reading_line() makes.
Schema reading_layout(Schema schema);

/// The payload on a tag's topic as a line of a long export in JSON: a bare value, or an object with a value and perhaps
/// a time, a quality and a unit. Without a time it takes `arrival`. Nothing for an object without a value.
std::optional<std::string> reading_line(const std::string& tag, std::string_view payload, double arrival);

/// The elements of a JSON array, each on one line. Nothing if it is no array.
std::optional<std::vector<std::string>> array_elements(std::string_view text);

}  // namespace andon::data
