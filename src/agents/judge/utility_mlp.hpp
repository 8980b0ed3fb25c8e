// The head of the paper's judge: one hidden layer of ReLUs on a plan's embedding joined to a task's.
#pragma once

#include "core/context.hpp"
#include "numeric/matrix.hpp"

namespace andon {

inline constexpr std::size_t kMostWidth = 1024;

class UtilityMlp {
 public:
  struct Example {
    std::size_t plan = 0;  // rows of the embeddings
    std::size_t task = 0;
    float utility = 0;
    float weight = 1;
  };

  /// Makes a network that is not yet trained.
  UtilityMlp(std::size_t inputs, std::size_t width, std::uint64_t seed);
  UtilityMlp(std::size_t inputs, std::size_t width, const Reader& in);
  void save(Writer& out) const { out.array("weights", weights_); }

  /// Minimises `loss` by Adam, on all examples at once.
  void train(MatrixView plans, MatrixView tasks, std::span<const Example> examples, const Context& ctx);
  /// Gives the weighted mean squared error, with its slope in each weight.
  double loss(MatrixView plans, MatrixView tasks, std::span<const Example> examples, std::span<float> slopes) const;
  /// Gives each plan its utility for the first task.
  std::vector<double> predict(MatrixView plans, MatrixView task) const;

  /// The order is: the weights from the plan's inputs, those from the task's, the hidden biases, the output's weights,
  /// and its bias.
  std::span<float> weights() { return weights_; }

 private:
  std::size_t size() const { return (2 * inputs_ + 2) * width_ + 1; }
  std::size_t biases_at() const { return 2 * inputs_ * width_; }
  std::pair<Matrix, Matrix> hidden_parts(MatrixView plans, MatrixView tasks) const;
  float output(std::span<const float> of_plan, std::span<const float> of_task) const;

  std::size_t inputs_;
  std::size_t width_;
  std::vector<float> weights_;
};

}  // namespace andon
