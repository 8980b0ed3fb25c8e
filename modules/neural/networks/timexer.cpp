// TimeXer (Wang et al., 2024): a predicted sensor is patches and one global token. The other sensors are a token each,
// and reach it through the global token alone.
#include <algorithm>

#include "layers.hpp"

namespace andon::neural {

Tensor timexer(Pass& pass, const Tensor& past) {
  const Index length = std::clamp<Index>(pass.window / 2, 2, 16);
  const Tensor own = with_positions(dense(pass, patches(pass, past, length, length), pass.width));
  const Tensor others = dense(pass, past.transpose(1, 2), pass.width);
  Tensor tokens = at::cat({own, pass.take({pass.outputs, 1, pass.width}, 1).repeat({past.size(0), 1, 1})}, 1);
  for (Index layer = 0; layer < pass.layers; ++layer) {
    tokens = normalised(pass, tokens + attention(pass, tokens, tokens));
    Tensor global = tokens.select(1, -1).reshape({-1, pass.outputs, pass.width});
    global = normalised(pass, global + attention(pass, global, others));
    tokens = at::cat({tokens.slice(1, 0, -1), global.view({-1, 1, pass.width})}, 1);
    tokens = normalised(pass, tokens + feed_forward(pass, tokens));
  }
  return flattened_head(pass, tokens);
}

}  // namespace andon::neural
