// A catalogue entry. Validation, planning, help, saving and the common tests all read this one declaration.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"
#include "core/kind.hpp"
#include "methods/params.hpp"
#include "methods/stage.hpp"

namespace andon {

enum class Role { prepare, features, detector, smoothing, predictor, forecaster };

std::string_view name_of(Role role);

/// Qualities of a stage's input, as bits.
enum Quality : unsigned {
  kNumeric = 1U,   // no categories
  kComplete = 2U,  // no gaps
  kScaled = 4U,
  kReady = kNumeric | kComplete | kScaled,
};

struct Shape {
  double rows = 0;
  double cols = 0;
  double targets = 1;  // of a labelled task, each of which is fitted by itself
  double outputs = 1;  // of each predictor
  double horizon = 0;  // of a forecast, whose `targets` are its first columns
};

/// In nanoseconds on a nominal core, so that plans do not depend on the machine.
struct Cost {
  static constexpr double kKernel = 0.04;  // one multiply-add in numeric/kernels
  static constexpr double kAlgebra = 0.2;  // one in numeric/linalg

  double fit = 0;
  double per_row = 0;
  double widening = 1;  // outputs per input
};

Cost linear_cost(Shape shape, const Params& params);

/// What the Strategist needs to know to build a good plan around a detector.
struct Pairing {
  bool by_distance = false;  // so the choice of scaling matters
  bool linear = false;       // so gaps should be filled without breaking linear relations
  bool relational = false;   // so sensors that wander together should keep their levels
  int smoothing_rows = 12;   // in a series; 0 for a detector with a memory of its own
  Params among_faults;       // for a table that may hold faults which resemble each other
};

using StagePtr = std::shared_ptr<const Stage>;

struct CurveFeatures;
struct Forecasting;
struct ImageFeatures;
struct ImageDetection;

struct Method {
  std::string_view name;
  std::vector<std::string_view> aliases;
  Role role = Role::detector;
  std::string_view summary;
  bool series_only = false;
  bool classes_only = false;  // a predictor that cannot give a number
  bool graph_only = false;
  /// A node's row is then followed by the means over its surroundings (methods/graph/surroundings.hpp).
  bool convolves = false;
  bool deep = false;  // needs the neural module, and has the parameters of methods/deep/training.hpp
  unsigned needs = kReady;
  unsigned provides = 0;
  Pairing pairing;
  std::vector<ParamSpec> params;
  std::size_t format = 1;  // of the saved stage
  Cost (*cost)(Shape, const Params&) = linear_cost;
  /// Both give a Scorer for a detector, a Predictor for a predictor, and a Transform otherwise.
  StagePtr (*fit)(const Training&, const Params&, const Context&) = nullptr;
  StagePtr (*load)(const Reader&, const Params&, std::size_t inputs) = nullptr;
  /// Of a forecaster, and of a detector that can serve as one (methods/forecast/forecaster.hpp).
  const Forecasting* forecasting = nullptr;
  /// A method for images has one of these instead (methods/image/image_method.hpp).
  const ImageFeatures* image_features = nullptr;
  const ImageDetection* image_detection = nullptr;
  /// Features of waveforms or cycles have this instead (methods/curve/curve_features.hpp).
  const CurveFeatures* curve_features = nullptr;
  Kind curve_kind = Kind::waveform;

  bool image_only() const { return image_features != nullptr || image_detection != nullptr; }
  bool forecast_only() const { return forecasting != nullptr && fit == nullptr; }
  /// A regressor forecasts from lagged values.
  bool plays(Role part) const {
    if (part != Role::forecaster || role == Role::features) return role == part;
    return forecasting != nullptr || (role == Role::predictor && !classes_only);
  }
  bool suits(Kind kind) const {
    if (image_only()) return kind == Kind::image;
    if (curve_features != nullptr) return kind == curve_kind;
    if (has_curves(kind) && (role != Role::detector || deep)) return false;
    if (kind == Kind::image && role != Role::prepare && role != Role::detector) return false;
    if (kind == Kind::graph && role == Role::predictor) return false;
    return (!series_only || kind == Kind::series) && (!graph_only || kind == Kind::graph);
  }
};

/// A failure to fit that another value of one parameter would avoid.
class RepairableError : public Error {
 public:
  RepairableError(const std::string& cause, std::string_view param, double value)
      : Error(ErrorCode::fit_failed, cause, ""), repair{{{std::string(param), value}}} {}

  Params repair;
  std::string method;  // filled in by whoever called the method
};

/// Throws a RepairableError unless `value`, which `param` stands for, is at most `most`.
void require_at_most(const ParamSpec& param, std::size_t value, std::size_t most, std::string_view limited_by);

}  // namespace andon
