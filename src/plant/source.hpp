// Where a plant's readings come from. Each type of source is a file in sources/ and a line in sources.inc.
#pragma once

#include <cmath>
#include <iosfwd>
#include <span>

#include "core/context.hpp"
#include "data/reader.hpp"
#include "services/config_section.hpp"

namespace andon::plant {

class Inbox;

struct Tag {
  std::string column;   // as the model names it
  std::string address;  // as the source does
};

struct AssetConfig {
  std::string name;
  std::string source;
  std::string place;      // in the source: a path, a topic, a device or a table
  std::vector<Tag> tags;  // without any, it has all at that place, under their own names
  std::vector<std::pair<std::string, std::string>> match;  // labels or columns, with the values that are its own
  std::optional<double> start;                             // of a new watch, in a source that has history
  std::string model;                                       // an absolute path; without one, the version in use
  std::string area;
  double lateness = 0;
  std::optional<double> silence;
  std::optional<double> false_alarm_rate;
  ReadOptions read;
  bool is_added = false;  // in the console
  std::string digest;
};
using AssetPtr = std::shared_ptr<const AssetConfig>;
using Assets = std::vector<AssetPtr>;

struct Reading {
  std::string tag;
  double time = 0;                   // in seconds since 1970
  std::optional<std::string> value;  // none if its quality is bad
  bool is_last_known = false;        // it is no new reading
};

/// In seconds since 1970. It includes `from`, and not `to`.
struct Period {
  double from = -HUGE_VAL;
  double to = HUGE_VAL;
};

/// A live connection, which the source's assets share. One thread uses it. After it throws, another takes its place
/// and goes on from the positions in the inbox.
class Collector {
 public:
  virtual ~Collector() = default;

  /// These are its assets from now on. Those that it had before lose no reading.
  virtual void follow(const Assets& assets) = 0;
  /// Adds what has come to the inbox, with each asset's trouble, after waiting for a fraction of a second at most.
  virtual void poll() = 0;
  /// Is called once all that is stored.
  virtual void acknowledge() {}
  /// Is false while it is still finding out whether the source works.
  virtual bool is_connected() const { return true; }
};

/// It holds only settings, so any thread may use it. Whatever connects throws Error, with no secret in its words.
class Source {
 public:
  virtual ~Source() = default;

  /// Reads and checks those keys of an asset that depend on the source.
  virtual void read_asset(const ConfigSection& section, AssetConfig& asset) const = 0;
  /// Connects, looks for the assets' places and tags, and says what it found.
  virtual std::string check(const Assets& assets, const Context& ctx) const = 0;
  /// Gives null if each watch reads its asset's place by itself. The arguments outlive the collector.
  virtual std::unique_ptr<Collector> collector(Inbox& inbox, const Context& ctx) const = 0;
  /// Gives the filter of the topics that the collector hands on. The reader takes the levels that it names as asked
  /// for.
  virtual std::string filter_for_reader(const AssetConfig& /*asset*/) const { return "#"; }
  /// Writes the asset's readings as CSV. These two are for a type that `has_history`.
  virtual void write_history(const AssetConfig& asset, const Period& period, std::ostream& out,
                             const Context& ctx) const;
  /// Lists up to kMostListedTags, each with a name that could be its column. `place` may be empty.
  virtual std::vector<Tag> list_tags(const std::string& place, const Context& ctx) const;
};

inline constexpr std::size_t kMostListedTags = 5000;

struct SourceType {
  std::string name;
  std::vector<std::string> keys;
  std::vector<std::string> asset_keys;  // beside those that every asset has
  std::shared_ptr<const Source> (*make)(const ConfigSection& section) = nullptr;
  bool has_history = false;
  bool is_files = false;  // an asset's place is a path on this computer
};

template <class Own>
std::shared_ptr<const Source> make_source(const ConfigSection& section) {
  return std::make_shared<Own>(section);
}

const std::vector<SourceType>& source_types();

#define SOURCE(name) SourceType name##_source();
#include "plant/sources.inc"
#undef SOURCE

/// Reads a time with its year first, or a count of seconds or of their thousandths, millionths or billionths since
/// 1970. A time without an offset is taken as UTC.
std::optional<double> time_in(std::string_view text);

void write_csv_line(std::ostream& out, std::span<const std::string> cells);
/// These two write a long export.
void write_readings_header(std::ostream& out);
void write_reading(std::ostream& out, const Reading& reading);

}  // namespace andon::plant
