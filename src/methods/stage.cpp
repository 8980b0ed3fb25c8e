#include "methods/stage.hpp"

#include <algorithm>

namespace andon {

std::vector<MatrixView> Training::stretches() const {
  std::vector<MatrixView> views;
  views.reserve(starts.size());
  for (std::size_t i = 0; i < starts.size(); ++i) {
    views.push_back(rows.view().slice(starts[i], end_of(i, rows.rows())));
  }
  return views;
}

Matrix Transform::operator()(MatrixView rows, State& state, const Context& ctx) const {
  Matrix result = apply(rows, state, ctx);
  state.seen += rows.rows;
  return result;
}

Training Transform::operator()(const Training& training, const Context& ctx) const {
  Training result{.starts = training.starts};
  if (keeps_categories()) result.levels = training.levels;
  for (const MatrixView stretch : training.stretches()) {
    State state = start();
    Matrix output = (*this)(stretch, state, ctx);
    if (result.rows.rows() == 0) {
      result.rows = std::move(output);
    } else {
      result.rows.append(output);
    }
  }
  return result;
}

Evidence Scorer::operator()(MatrixView rows, State& state, const Context& ctx) const {
  Evidence result = score(rows, state, ctx);
  state.seen += rows.rows;
  return result;
}

Matrix with_history(MatrixView rows, std::size_t lags, State& state) {
  const std::size_t kept = lags * rows.cols;
  Matrix joined(lags + rows.rows, rows.cols);
  std::copy_n(state.values.begin(), kept, joined.values().begin());
  for (std::size_t i = 0; i < rows.rows; ++i) std::ranges::copy(rows.row(i), joined.row(lags + i).begin());
  std::ranges::copy(joined.values().last(kept), state.values.begin());
  return joined;
}

Matrix with_padded_history(MatrixView rows, std::size_t lags, State& state) {
  Matrix history = with_history(rows, lags, state);
  for (std::size_t i = 0; i + state.seen < lags && rows.rows > 0; ++i)
    std::ranges::copy(history.row(lags - state.seen), history.row(i).begin());
  return history;
}

}  // namespace andon
