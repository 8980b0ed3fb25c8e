// Where a watch's messages come from.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "core/archive.hpp"
#include "core/context.hpp"
#include "data/image_set.hpp"
#include "data/stream/progress.hpp"

namespace andon::line {

class StateStore;
using data::Progress;

struct Message {
  std::string_view topic;
  std::string_view text;
  double arrival = 0;          // in seconds since 1970
  std::size_t line = 0;        // where there is no topic
  bool starts_file = false;    // which may begin with rows that have come before
  bool ended = true;           // false for a file's last line, if it has no line end
  bool retained = false;       // a broker's last known value, and no new reading
  bool lacks_old_end = false;  // it starts a file, and the one before may have had rows that cannot be found
  std::size_t lost = 0;        // it stands for so many that cannot be read; `topic` says which, and `text` why
  std::size_t gap = 0;         // it stands for so many that the watch will never get; `text` says which, in sentences
  bool follows_break = false;  // it is the first since a connection to the source ended, or has no topic and says so
  bool is_kept = false;        // the source keeps such messages through a break, as far as it has room
  bool is_backlog = false;     // it was there when the feed began, and came at some time before its `arrival`
};

class Feed {
 public:
  using Take = std::function<void(const Message&)>;

  virtual ~Feed() = default;
  /// Hands over what has come, after waiting at most so long for it.
  virtual Progress poll(double seconds, const Take& take) = 0;
  /// Says whether the source forgets what is acknowledged, so that it must be stored first.
  virtual bool forgets() const { return false; }
  virtual void acknowledge() {}
  /// Is called inside the transaction that stores the outcome of all that it has handed over.
  virtual void store() {}

  /// Says how much of its file it has read, if it has one.
  virtual std::uint64_t bytes_read() const { return 0; }
  /// These two keep how far the feed has come.
  virtual void save(Writer& /*out*/) const {}
  virtual void load(const Reader& /*in*/) {}
};

/// These throw Error for a source that cannot work, and warn of one that may come back. `ctx` outlives them. "-" is
/// standard input. Unless it `follows`, a feed ends with what is there; if it is to be `resumed`, before a last line
/// that a file's writer has not ended.
std::unique_ptr<Feed> line_feed(const std::string& path, const std::string& encoding, bool follows, bool resumed,
                                const Context& ctx);
/// Reads a folder's tables in the order of the dates in their names, and follows the last.
std::unique_ptr<Feed> daily_files_feed(const std::string& folder, const std::string& encoding, bool follows,
                                       bool resumed, const Context& ctx);
/// `list` gives the files of the folder that are items. It is called from another thread.
std::unique_ptr<Feed> folder_feed(const std::string& path, bool follows, std::function<ImageSet()> list);
std::unique_ptr<Feed> mqtt_feed(const std::string& url, const StateStore& state_store, const std::string& asset,
                                const Context& ctx);

}  // namespace andon::line
