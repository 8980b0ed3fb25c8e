// A stream is read by the reader of files, a part at a time. Each part is a small file: the stream's header and first
// row, its latest rows for context, and the lines that are new. So a stream has no parser of its own, and those lines
// are all that must be saved to go on later.
#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "core/archive.hpp"
#include "data/formats/known_names.hpp"
#include "data/reader.hpp"
#include "data/stream/progress.hpp"
#include "data/stream/stream_row.hpp"

namespace andon::data {

/// Where a line came from.
struct LineOrigin {
  std::string topic;
  std::size_t line = 0;   // where there is no topic
  bool retained = false;  // a broker's last known value, and no new reading
};

class TextWindow {
 public:
  struct Listener {
    std::function<void(StreamRow row, const LineOrigin& origin)> row;
    std::function<void(const LineOrigin& origin, const std::string& cause)> rejected;
    std::function<void(const std::string& tag)> unknown_tag;
  };

  /// `layout` has the model's columns, and says how to read them. `schema` outlives this, and gains new levels.
  TextWindow(std::string name, Schema layout, Schema& schema, ReadOptions options, Listener listener);

  /// Has read() throw Error, and not reject the lines, if the source cannot be read from its very start.
  void insist_on_start() { insists_ = true; }
  /// The lines that follow are of another file, which may have its own titles and header.
  void start_file();
  /// Only a line that has not `ended` can have been cut short.
  void add(std::string_view text, LineOrigin origin, bool ended = true);
  void read(Progress progress);

  void save(Writer out) const;
  void load(const Reader& in);

 private:
  struct Line {
    std::string text;
    LineOrigin origin;
    bool rejected = false;
  };
  class Part;
  using Rejections = std::map<std::size_t, std::string>;  // the causes, by the number of the line

  void start_table();
  void read_part(bool goes_on, Rejections& rejected);
  void report(const Rejections& rejected);
  void keep_context(const std::vector<std::size_t>& row_ends);
  void give_up(const Error& error);

  std::string name_;
  Schema layout_;  // with what the stream has shown of its dates and its long form
  Schema& schema_;
  ReadOptions options_;
  Listener listener_;
  KnownNames known_;
  std::vector<Line> lines_;
  std::size_t head_ = 0;                      // the first lines, up to the end of the first row
  std::size_t done_ = 0;                      // the lines whose rows have been given
  std::size_t tried_ = 0;                     // how many lines there were at the last try
  bool is_waiting_ = false;                   // for lines that settle what those did not
  std::optional<std::size_t> file_start_;     // of a file that has shown no header yet
  std::map<std::string, std::string> units_;  // by column, which a repeated header need not repeat
  bool has_header_ = false;
  bool last_line_ended_ = true;
  bool insists_ = false;
};

}  // namespace andon::data
