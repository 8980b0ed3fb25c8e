// DLinear (Zeng et al., 2023): one linear map for the trend and one for the rest. Each sensor has its own pair.
#include "layers.hpp"

namespace andon::neural {

Tensor dlinear(Pass& pass, const Tensor& past) {
  const Tensor sensors = past.slice(2, 0, pass.outputs);
  const Tensor trend = moving_average(sensors);
  const Tensor parts = at::cat({trend, sensors - trend}, 1).permute({2, 0, 1});
  const Tensor future = product(parts, pass.take({pass.outputs, 2 * pass.window, pass.horizon}, 0));
  return future.permute({1, 2, 0}) + pass.take({pass.horizon, pass.outputs}, 0);
}

}  // namespace andon::neural
