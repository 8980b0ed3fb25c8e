// iTransformer (Liu et al., 2024): each sensor's whole window is one token, so attention runs across sensors. Unlike
// the paper's, each token is told which sensor it is, since a plant's sensors are not alike.
#include "layers.hpp"

namespace andon::neural {

Tensor itransformer(Pass& pass, const Tensor& past) {
  Tensor tokens = dense(pass, past.transpose(1, 2), pass.width);
  tokens = tokens + pass.take({pass.inputs, pass.width}, 0.5);
  for (Index layer = 0; layer < pass.layers; ++layer) tokens = encoder_layer(pass, tokens);
  return dense(pass, tokens.slice(1, 0, pass.outputs), pass.horizon).transpose(1, 2);
}

}  // namespace andon::neural
