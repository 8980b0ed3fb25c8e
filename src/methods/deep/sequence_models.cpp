// The deep methods for series. Their designs are in modules/neural/networks, a file each.
#include "methods/deep/sequence_models.hpp"

#include "methods/series/residual_score.hpp"

namespace andon::methods::sequence_models {
namespace {

template <Design kDesign>
Method sequence_method(std::string_view name, std::string_view summary) {
  static constexpr Forecasting kForecasting{
      .fit = [](const History& history, const Params& params,
                const Context& ctx) { return fit_sequence_forecaster(kDesign, history, params, ctx); },
      .load = [](const Reader& in, const Params& params,
                 const ForecastShape& outlook) { return load_sequence_forecaster(kDesign, in, params, outlook); }};
  Method method{.name = name,
                .summary = summary,
                .series_only = true,
                .deep = true,
                .pairing = {.linear = true},
                .params = {kSequenceWindow, kSteps, kBatch, kRate, kPersistence},
                .cost = [](Shape shape, const Params& params) { return sequence_cost(kDesign, shape, params); },
                .fit = [](const Training& training, const Params& params,
                          const Context& ctx) { return fit_sequence_detector(kDesign, training, params, ctx); },
                .load = [](const Reader& in, const Params& params,
                           std::size_t inputs) { return load_sequence_detector(kDesign, in, params, inputs); },
                .forecasting = &kForecasting};
  if (kDesign != Design::dlinear) method.params.insert(method.params.begin() + 1, {kSequenceWidth, kLayers});
  return method;
}

}  // namespace

Method dlinear() {
  return sequence_method<Design::dlinear>("dlinear",
                                          "Linear maps of each sensor's trend and of the rest; the quickest network.");
}

Method patchtst() {
  return sequence_method<Design::patchtst>("patchtst", "Attention among patches of each sensor by itself.");
}

Method itransformer() {
  return sequence_method<Design::itransformer>("itransformer",
                                               "Attention across sensors, each of whose windows is one token.");
}

Method timexer() {
  return sequence_method<Design::timexer>("timexer",
                                          "Attention among a sensor's patches, informed by the other sensors.");
}

Method timemixer() {
  return sequence_method<Design::timemixer>("timemixer", "Mixes trends and cycles across three time scales.");
}

Method timesnet() {
  return sequence_method<Design::timesnet>("timesnet", "Folds each window at its strongest periods, and convolves it.");
}

Method informer() {
  return sequence_method<Design::informer>("informer", "An encoder and a decoder with sparse attention.");
}

Method autoformer() {
  return sequence_method<Design::autoformer>("autoformer",
                                             "Matches a window with its own delayed copies, and adds up trends.");
}

Method fedformer() {
  return sequence_method<Design::fedformer>("fedformer", "Attends among a few frequencies, and adds up trends.");
}

}  // namespace andon::methods::sequence_models
