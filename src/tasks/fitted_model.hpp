#pragma once

#include <memory>
#include <utility>

#include "engine/detector_model.hpp"
#include "engine/model.hpp"

namespace andon {

/// The part of a Model that is the same for every task. `Fitted` is the plain struct that the task's trainer made.
template <class Fitted, class Derived>
class FittedModel : public Model {
 public:
  // NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): the class is abstract, and Derived inherits this
  explicit FittedModel(std::shared_ptr<const Fitted> fitted) : fitted_(std::move(fitted)) {}

  static ModelPtr of(Fitted fitted) {
    return std::make_shared<Derived>(std::make_shared<const Fitted>(std::move(fitted)));
  }

  const Fitted& fitted() const { return *fitted_; }
  std::string save() const override { return serialise(*fitted_); }

  ModelPtr at_rate(double false_alarm_rate) const override {
    require_valid_rate(false_alarm_rate);
    Fitted copy = *fitted_;
    if constexpr (requires { copy.false_alarm_rate; }) copy.false_alarm_rate = false_alarm_rate;
    return of(std::move(copy));
  }

 private:
  std::shared_ptr<const Fitted> fitted_;
};

/// Returns null unless the model is a `Derived`.
template <class Derived>
auto fitted_in(const Model& model) {
  const auto* own = dynamic_cast<const Derived*>(&model);
  return own != nullptr ? &own->fitted() : nullptr;
}

}  // namespace andon
