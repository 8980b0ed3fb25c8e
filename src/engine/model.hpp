// A fitted model of any task, as every front end uses it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/archive.hpp"
#include "core/context.hpp"
#include "data/frame.hpp"
#include "engine/output.hpp"
#include "services/service.hpp"

namespace andon {

namespace report {
struct TaskSections;
}  // namespace report

/// What a model concluded about some data.
struct ScoreResult {
  std::vector<Source> sources;
  Verdict verdict;
  std::string summary;
  std::vector<std::string> warnings;
  std::shared_ptr<const report::TaskSections> sections;  // that lead the report; it may be null

  /// Takes a verdict on the rows that were read, and adds to it those of the sources that could not be.
  void set_verdict(Verdict of_rows);
};

/// An item that comes as a file: by its path, or else as its bytes.
struct ItemFile {
  std::string id;
  std::string path;
  std::string_view bytes;
  ReadOptions read;
};

/// How sure it is that no more rows of an item will come. A brief pause may be that of a logger.
enum class Lull { brief_pause, long_pause, input_ended };

/// A model and all that it remembers of earlier items. Its records do not depend on how the items are batched.
class Session {
 public:
  virtual ~Session() = default;

  /// Takes rows in the columns of the model's inputs. A session for files refuses them.
  virtual void push(const Table& rows, OutputSink& sink, const Context& ctx);
  /// Takes one image or recording. A session for rows refuses it.
  virtual void push_file(const ItemFile& file, OutputSink& sink, const Context& ctx);
  /// Judges the rows of an item that it still holds, such as the last cycle.
  virtual void flush(Lull /*lull*/, OutputSink& /*sink*/, const Context& /*ctx*/) {}
  /// Writes what rests on all items so far, such as an open event or a forecast. Then it sets the result's verdict and
  /// summary, which are of the items since the last call.
  virtual void conclude(ScoreResult& result, OutputSink& sink, const Context& ctx) = 0;

  /// These two keep what the next items' records depend on.
  virtual void save(Writer& /*out*/) const {}
  virtual void load(const Reader& /*in*/) {}
};

class Model;
using ModelPtr = std::shared_ptr<const Model>;

/// A model is immutable, so threads may share it, each with its own Session.
class Model {
 public:
  virtual ~Model() = default;

  virtual Kind kind() const = 0;
  /// Gives the columns that it reads. A model of images has none.
  virtual const Schema& inputs() const = 0;
  /// Lists the files that it would judge, if its items come in files.
  virtual ImageSet files_in(const std::string& path, const Context& ctx) const { return list_images(path, ctx); }
  /// Gives the usual time between two rows, in the unit of the time column. It is 0 if that is unknown.
  virtual double time_step() const { return 0; }
  /// Gives its tables, without any lines.
  virtual Output outputs() const = 0;
  /// Gives the keys that run.json and score.json start with.
  virtual Json settings() const = 0;
  /// Gives the bytes of its model file.
  virtual std::string save() const = 0;
  /// Returns a copy that alarms at another false-alarm rate.
  virtual ModelPtr at_rate(double false_alarm_rate) const = 0;
  /// The model must outlive the session.
  virtual std::unique_ptr<Session> start() const = 0;

  /// Says whether it learnt what is healthy in rows, and so has `plain_scores`.
  virtual bool detects() const { return false; }
  /// Gives only the scores of a plain frame's rows, and does no work on causes, events or a verdict.
  virtual std::vector<float> plain_scores(const Frame& frame, const Context& ctx) const;

  /// Reads a file a part at a time, and scores it in a new session. Warnings also go into the result.
  ScoreResult score(const std::string& path, const ReadOptions& options, OutputSink& sink, const Context& caller) const;

 protected:
  /// A model whose input is no stream of rows replaces this.
  virtual void score_source(const std::string& path, const ReadOptions& options, OutputSink& sink, ScoreResult& result,
                            const Context& ctx) const;
};

}  // namespace andon
