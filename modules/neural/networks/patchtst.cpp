// PatchTST (Nie et al., 2023): attention among the overlapping patches of one sensor, with weights that all sensors
// share. Layer normalisation replaces batch normalisation, so that no window depends on its batch.
#include <algorithm>

#include "layers.hpp"

namespace andon::neural {

Tensor patchtst(Pass& pass, const Tensor& past) {
  const Index length = std::clamp<Index>(pass.window / 2, 2, 16);
  Tensor tokens = dense(pass, patches(pass, past, length, length / 2), pass.width);
  tokens = tokens + pass.take({tokens.size(1), pass.width}, 0.02);
  for (Index layer = 0; layer < pass.layers; ++layer) tokens = encoder_layer(pass, tokens);
  return flattened_head(pass, tokens);
}

}  // namespace andon::neural
