#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/model.hpp"

namespace andon {

/// Makes the report.html of a scoring from its tables, in memory that does not grow with them.
class ScorePage final : public OutputSink {
 public:
  using OutputSink::OutputSink;

  std::string html(const Model& model, const ScoreResult& result) const;

 private:
  /// The highest lines of a table that has scores, or else its first ones.
  struct Excerpt {
    std::vector<std::string> headings;
    std::multimap<double, std::vector<std::string>, std::greater<>> lines;
    std::size_t total = 0;
    bool is_ranked = false;
  };

  void take(const OutputTable& part) override;
  void add_to_chart(const OutputTable& part, const OutputColumn& scores);

  std::map<std::string, Excerpt> excerpts_;
  std::vector<float> peaks_;         // the highest score of each stretch of items
  std::vector<std::string> starts_;  // the time or id at which each stretch starts
  std::size_t stretch_ = 1;
  std::size_t items_ = 0;
};

}  // namespace andon
