// What fitting a method of Role::predictor gives, and what those methods share.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "methods/method.hpp"
#include "numeric/random.hpp"

namespace andon {

inline constexpr std::size_t kMostClasses = 50;

/// Keeps no state: whatever it should know of earlier rows must be among its columns, as in MatrixView::windows.
class Predictor : public Stage {
 public:
  /// Per row: the number; or the margin of the second of two classes; or one margin for each of more. Margins are like
  /// log odds, but their scale and offset are the caller's to calibrate.
  virtual Matrix predict(MatrixView rows, const Context& ctx) const = 0;
  virtual std::size_t outputs() const = 0;
};

using PredictorPtr = std::shared_ptr<const Predictor>;

constexpr std::size_t outputs_for(std::size_t classes) { return classes > 2 ? classes : 1; }

/// Per row and output: the number, or else 1 for the output's class and `otherwise` for the rest.
Matrix goals_of(const Training& training, float otherwise);

/// The share of an output's class as a margin, kept finite by `caution` on either side.
float margin_of_share(float share, float caution);

/// The inverse without caution: per row and output, the share of its class.
Matrix shares_of_margins(Matrix margins);

/// Of at most `most` rows, rising. Rare classes keep all their rows, and the common ones share what room is left.
std::vector<std::size_t> sample_by_class(std::span<const float> answers, std::size_t classes, std::size_t most,
                                         Random& random);

Training select_examples(const Training& training, std::span<const std::size_t> rows);

/// The same for the rows that sample_by_class chooses.
Training sample_examples(const Training& training, std::size_t most, const Context& ctx);

/// A fold for each row, so that each class, or each range of a number, is spread evenly over the folds.
std::vector<std::uint8_t> stratified_folds(std::span<const float> answers, std::size_t folds, Random& random);

/// Throws ErrorCode::bad_model unless all of a saved array is finite.
void require_finite(std::span<const float> values, std::string_view key);

}  // namespace andon
