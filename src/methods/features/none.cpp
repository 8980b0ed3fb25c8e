#include "methods/method.hpp"

namespace andon::methods::none {
namespace {

class Identity final : public Transform {
 public:
  explicit Identity(std::size_t cols) : cols_(cols) {}
  std::size_t outputs() const override { return cols_; }
  void save(Writer& /*out*/) const override {}

 private:
  Matrix apply(MatrixView rows, State& /*state*/, const Context& /*ctx*/) const override { return Matrix(rows); }

  std::size_t cols_;
};

StagePtr fit(const Training& training, const Params& /*params*/, const Context& /*ctx*/) {
  return std::make_shared<Identity>(training.rows.cols());
}

StagePtr load(const Reader& /*in*/, const Params& /*params*/, std::size_t inputs) {
  return std::make_shared<Identity>(inputs);
}

}  // namespace

Method none() {
  return {.name = "none", .role = Role::features, .summary = "Keeps the prepared columns.", .fit = fit, .load = load};
}

}  // namespace andon::methods::none
