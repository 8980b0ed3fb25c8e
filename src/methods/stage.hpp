// What fitting a method gives. A stage is immutable and can be shared between threads; whatever it remembers of earlier
// rows lies in a State. Rows may arrive in batches of any size, with the same results.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "core/archive.hpp"
#include "core/context.hpp"
#include "numeric/matrix.hpp"

namespace andon {

/// How many of a node's columns are of each sort, in their order. Its attributes lie between the last two sorts.
struct GraphColumns {
  std::size_t links = 0;
  std::size_t contrasts = 0;  // its difference from its neighbours
  std::size_t surpluses = 0;  // how far it exceeds what its place in the graph would explain
  std::size_t convolved = 0;  // only for a detector that `convolves`, which gives them no blame
};

/// The rows that a stage is fitted on: healthy ones, unless they have answers.
struct Training {
  Matrix rows;
  /// Where each unbroken stretch of a series begins.
  std::vector<std::size_t> starts{0};
  GraphColumns graph;  // for a detector
  /// Per column: 0 for a number, else a category's count of levels. That count is also the code of any other level.
  std::vector<std::uint32_t> levels;
  std::size_t withheld = 0;  // rows of the fold that this fit will score
  /// For a predictor, one per row: the index of a class, or a standardised number.
  std::vector<float> answers;
  std::size_t classes = 0;  // 0 for a number. A class may have no row

  /// What to choose windows and penalties by. It is the same for every fold, so that their scores share one scale.
  std::size_t history_rows() const { return rows.rows() + withheld; }
  std::size_t end_of(std::size_t stretch, std::size_t row_count) const {
    return stretch + 1 < starts.size() ? starts[stretch + 1] : row_count;
  }
  std::vector<MatrixView> stretches() const;
  bool is_category(std::size_t column) const { return column < levels.size() && levels[column] > 0; }
};

struct State {
  std::size_t seen = 0;  // rows before this batch
  std::vector<float> values;
};

struct Evidence {
  std::vector<float> score;  // at least 0; higher is more anomalous
  Matrix blame;              // per row and column, at least 0; only its proportions within a row matter

  Evidence(std::size_t rows, std::size_t cols) : score(rows), blame(rows, cols) {}
};

class Stage {
 public:
  virtual ~Stage() = default;
  virtual void save(Writer& out) const = 0;
  /// The state before any row.
  State start() const { return {0, std::vector<float>(state_size())}; }

 private:
  virtual std::size_t state_size() const { return 0; }
};

class Transform : public Stage {
 public:
  Matrix operator()(MatrixView rows, State& state, const Context& ctx) const;
  Training operator()(const Training& training, const Context& ctx) const;
  virtual std::size_t outputs() const = 0;
  /// Turns blame on the outputs into blame on the inputs that gave them.
  virtual Matrix blame_inputs(MatrixView /*inputs*/, Matrix blame) const { return blame; }

 private:
  virtual Matrix apply(MatrixView rows, State& state, const Context& ctx) const = 0;
  virtual bool keeps_categories() const { return false; }
};

class Scorer : public Stage {
 public:
  Evidence operator()(MatrixView rows, State& state, const Context& ctx) const;

 private:
  virtual Evidence score(MatrixView rows, State& state, const Context& ctx) const = 0;
};

/// Works on a detector's scores, and is fitted on its held-out ones. Its columns are the score, then the blame.
using Smoother = Transform;

/// The `lags` rows before `rows` (zeros where there were none yet), then `rows`. Keeps them at the front of the state.
Matrix with_history(MatrixView rows, std::size_t lags, State& state);
/// As that, but the first row stands in for those before it.
Matrix with_padded_history(MatrixView rows, std::size_t lags, State& state);

}  // namespace andon
