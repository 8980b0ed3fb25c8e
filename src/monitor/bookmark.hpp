#pragma once

#include <map>
#include <vector>

#include "monitor/feed.hpp"

namespace andon::monitor {

/// Lets a source be read again from its start, and passes over its lines for as long as they are those of before.
class Bookmark {
 public:
  explicit Bookmark(const Context& ctx) : ctx_(ctx) {}

  void rewind();
  /// The line is not empty.
  void add(Message line, const Feed::Take& take);
  /// At the end of the source, hands on the lines that are still in doubt.
  void finish(const Feed::Take& take);

  void save(Writer out) const;
  void load(const Reader& in);

 private:
  std::map<std::uint64_t, std::string> digests() const;
  void pass_on(Message line, const Feed::Take& take);

  const Context& ctx_;
  std::uint64_t lines_ = 0;
  std::string last_line_;
  std::map<std::uint64_t, std::string> digests_;  // of some lines, by their count; those beyond lines_ are of before
  std::vector<std::pair<std::string, Message>> doubtful_;
  bool is_other_ = false;  // the next line starts other content than before
};

}  // namespace andon::monitor
