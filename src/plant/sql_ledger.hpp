// What an asset's lines in a table were when they were read, as the counts and checksums of a few spans of time.
// Reading a span again shows whether a line has since been added to it or changed.
#pragma once

#include "plant/sql_table.hpp"
#include "services/service.hpp"

namespace andon::plant {

class SqlLedger {
 public:
  struct Checksum {
    std::size_t lines = 0;
    std::uint64_t sum = 0;

    void add(std::uint64_t digest) { *this += {1, digest}; }
    void operator+=(const Checksum& other);
  };
  struct Difference {
    Period period;
    std::size_t added = 0;  // 0 if lines have only changed
  };

  /// Takes what `json` gave, or null.
  explicit SqlLedger(const Json& stored = {});
  Json json() const;

  /// The period starts where the last one ended.
  void append(const Period& period, const Checksum& checksum);
  /// Reads one page again. The spans take turns, and the latest are the shortest, so they are checked most often. Each
  /// difference is given once. A span that has lost lines has none, since historians delete and thin out old lines.
  std::optional<Difference> audit(SqlTable& table);

 private:
  struct Span {
    Period period;
    Checksum read;
    double audited_to = period.from;
    Checksum found;  // up to there
  };

  std::vector<Span> spans_;
  std::size_t turn_ = 0;  // counted from the latest span
};

}  // namespace andon::plant
