// Andon's C++ library. The manual's page "C++" has an example.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

namespace andon {
namespace v1 {

/// Bad input, a place that cannot be written, or a cancelled call. The message is the command line's, but names fields.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// NaN or an empty text is a blank. Times are texts, or seconds since 1970 under a name such as "time".
struct Column {
  std::string name;
  std::variant<std::vector<double>, std::vector<std::string>> values;
};

/// A file or a folder of images, or a table in memory.
using Data = std::variant<std::filesystem::path, std::vector<Column>>;

/// Each is the command line's option of that name. One that is empty is not given.
struct ScoreOptions {
  std::optional<Data> edges;
  std::string encoding;
  std::optional<double> false_alarm_rate;
  int threads = 0;
  std::filesystem::path out;  // without it, no results are written
  /// Polled from any thread. Once it is true, the call throws.
  std::function<bool()> cancelled;
  std::string date_order;
  std::string decimal;
  bool expected_values = false;
};

struct Options : ScoreOptions {
  std::string task;
  std::optional<Data> test;
  std::string healthy;
  std::string label;
  std::vector<std::string> target;
  std::optional<std::size_t> forecast;
  std::string kind;
  std::string time;
  std::string id;
  std::vector<std::string> ignore;
  std::string method;
  std::string plan;  // JSON text
  std::optional<std::size_t> top;
  std::optional<double> budget;
  std::uint64_t seed = 0;
  bool no_memory = false;
  std::vector<std::string> more_healthy;  // ranges besides `healthy`
  std::vector<std::string> exclude;
  bool offline = false;
  std::vector<std::string> context;
  std::string running;
  std::string mode;
  std::vector<std::string> limit;
  std::optional<double> false_cases;
};

struct Score {
  std::size_t row = 0;  // the item's place in the input, from 0
  std::string id;       // empty unless the items have ids
  double score = 0;     // NaN if the item could not be judged
  bool alarm = false;
  std::string cause;
};

struct Event {
  std::size_t start_row = 0;  // both are in it
  std::size_t end_row = 0;
  double peak_score = 0;
  bool beyond_chance = false;
  std::string cause;
};

/// One line of cases.csv.
struct Case {
  std::string kind;  // "fault" or "sensor", or else the notice "stop" or "conditions"
  std::string severity;
  std::size_t opened_row = 0;
  std::string sensor;
  std::string text;
};

struct Result;

/// Immutable, and cheap to copy. Threads may share one.
class Model {
 public:
  static Model load(const std::filesystem::path& file);
  void save(const std::filesystem::path& file) const;
  /// A series starts afresh with each call.
  Result score(const Data& data, const ScoreOptions& options = {}) const;

 private:
  friend Result run(const Data& data, const Options& options);
  struct Fitted;
  explicit Model(std::shared_ptr<const Fitted> fitted) : fitted_(std::move(fitted)) {}

  std::shared_ptr<const Fitted> fitted_;
};

/// Predictions and forecasts are in the files that `out` asks for.
struct Result {
  bool found = false;  // more, or higher, than chance explains
  std::string summary;
  std::vector<std::string> warnings;
  std::vector<Score> scores;
  std::vector<Event> events;   // of a series
  std::optional<Model> model;  // of a run
  bool clear = false;          // nothing was found, and everything could be judged
  std::vector<Case> cases;     // of a series
};

/// As `andon run`.
Result run(const Data& data, const Options& options = {});

}  // namespace v1

using namespace v1;  // not inline, since Andon's own code has other things by these names

}  // namespace andon
