#include "methods/generated/script.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/asset.hpp"
#include "core/text.hpp"
#include "services/sandbox.hpp"

namespace andon {

std::span<const Asset> sandbox_assets();

namespace {

constexpr std::size_t kHistoryRows = 256;  // of a series, before each batch
constexpr std::size_t kTraceBytes = 1200;
constexpr double kHighestScore = 1e30;

/// Rises throughout and stays above 0, as a Scorer's scores must.
float positive(double score) {
  return static_cast<float>(score >= 0 ? 1 + std::min(score, kHighestScore) : 1 / (1 - score));
}

class ScriptScorer final : public Scorer {
 public:
  ScriptScorer(Invention invention, const Training& training, const Context& ctx)
      : invention_(std::move(invention)),
        lags_(invention_.looks_back ? kHistoryRows : 0),
        columns_(training.rows.cols()),
        state_(run(training.rows, true, "", ctx)) {}

  void save(Writer& /*out*/) const override { throw std::logic_error("A model with generated code cannot be saved"); }

 private:
  std::size_t state_size() const override { return lags_ * columns_; }

  std::string run(const Matrix& rows, bool fit, std::string_view state, const Context& ctx) const {
    const std::string job =
        fmt::format(R"({{"fit": {}, "columns": {}, "seed": {}}})", fit, columns_, ctx.seed % UINT32_MAX);
    Outcome outcome =
        run_in_sandbox({{"main.py", sandbox_assets()[0].bytes},
                        {"detector.py", invention_.script},
                        {"job.json", job},
                        {"rows", {reinterpret_cast<const char*>(rows.values().data()), rows.values().size_bytes()}},
                        {"state", state}},
                       invention_.seconds, ctx);
    if (outcome.failure.empty()) return std::move(outcome.output);
    std::string_view trace = trim(outcome.errors);
    trace.remove_prefix(trace.size() - std::min(trace.size(), kTraceBytes));
    throw ScriptError(fmt::format("The script failed, as {}{}{}", outcome.failure, trace.empty() ? "" : ":\n", trace));
  }

  Evidence score(MatrixView rows, State& state, const Context& ctx) const override {
    Evidence evidence(rows.rows, rows.cols);
    if (rows.rows == 0) return evidence;
    const std::size_t known = std::min(state.seen, lags_);
    const Matrix joined = with_history(rows, lags_, state);
    const std::string bytes = run(Matrix(joined.view().slice(lags_ - known, joined.rows())), false, state_, ctx);
    std::vector<double> scores(known + rows.rows, NAN);
    if (bytes.size() == scores.size() * sizeof(double)) std::memcpy(scores.data(), bytes.data(), bytes.size());
    for (std::size_t i = 0; i < rows.rows; ++i) {
      if (!std::isfinite(scores[known + i])) throw ScriptError("The script did not give a finite score for each row");
      evidence.score[i] = positive(scores[known + i]);
      // A script gives no blame, so each column gets its own distance from its centre.
      for (std::size_t j = 0; j < rows.cols; ++j) evidence.blame(i, j) = std::abs(rows(i, j));
    }
    return evidence;
  }

  Invention invention_;  // the pickle in `state_` is opened only in the sandbox
  std::size_t lags_;
  std::size_t columns_;
  std::string state_;
};

}  // namespace

const Method& generated_method() {
  static const Method method{
      .name = "generated",
      .summary = "A script that a language model wrote for one run.",
      .cost = [](Shape /*shape*/, const Params& /*params*/) { return Cost{.fit = 1e9, .per_row = 1e4}; }};
  return method;
}

StagePtr fit_script(const Invention& invention, const Training& training, const Context& ctx) {
  if (invention.script.empty()) throw ScriptError("No script was written for it");
  return std::make_shared<ScriptScorer>(invention, training, ctx);
}

}  // namespace andon
