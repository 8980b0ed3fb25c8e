// The saved form of trees, forests and boosting.
#pragma once

#include <cstdint>
#include <vector>

#include "methods/supervised/predictor.hpp"

namespace andon::methods {

struct Tree {
  /// A row below the threshold goes to `left`, and any other to the node after that. A leaf has `left` 0, and its
  /// `column` is where its values start.
  struct Node {
    std::uint32_t column = 0;
    float threshold = 0;
    std::uint32_t left = 0;
  };

  std::vector<Node> nodes;  // the root first, and children after their parent
  std::vector<float> values;
};

struct TreeLayout {
  std::size_t outputs = 1;
  /// Either all outputs, or 1 where the trees take the outputs in turn.
  std::size_t leaf_values = 1;
  bool shares = false;  // the sums are shares of classes, and not yet margins
};

PredictorPtr tree_sum(std::vector<Tree> trees, TreeLayout layout);
StagePtr load_tree_sum(const Reader& in, const Params& params, std::size_t inputs);

}  // namespace andon::methods
