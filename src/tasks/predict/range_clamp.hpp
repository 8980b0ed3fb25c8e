// A predictor knows nothing of what it never saw, so one wild reading must not decide its answer.
#pragma once

#include <span>
#include <vector>

#include "engine/input_watch.hpp"
#include "methods/stage.hpp"

namespace andon {

/// Holds each encoded number within its learnt range, widened by its own width on either side. A new category is a gap.
class RangeClamp {
 public:
  RangeClamp() = default;
  explicit RangeClamp(const Training& encoded);
  RangeClamp(const Reader& in, const Encoder& encoder);
  void save(Writer out) const;

  /// Returns whether the value was changed.
  bool hold(std::size_t input, float& value) const;

 private:
  std::vector<float> lows_;
  std::vector<float> highs_;
  std::vector<std::uint32_t> levels_;
};

/// Counts what a clamp held back, and notices inputs that stick or go missing.
class ClampCounter {
 public:
  ClampCounter(const Encoder& encoder, Kind kind)
      : encoder_(encoder), is_series_(kind == Kind::series), counts_(encoder.size()), sensors_(encoder.size()) {}

  void pass(const RangeClamp& range_clamp, std::span<float> row);
  /// Warns of what the rows since the last call showed, and adds that to the verdict.
  void finish(const Schema& schema, Verdict& verdict, const Context& ctx);
  void save(Writer& out) const { save_sensors(sensors_, out); }
  void load(const Reader& in) { load_sensors(in, sensors_); }

 private:
  struct Counts {
    std::size_t gaps = 0;
    bool held = false;
    bool failed = false;  // it stuck, died or kept dropping out
  };

  bool has_failed(std::size_t input) const;

  const Encoder& encoder_;
  bool is_series_;
  std::size_t rows_ = 0;
  std::size_t held_rows_ = 0;
  std::vector<Counts> counts_;
  std::vector<SensorState> sensors_;
};

}  // namespace andon
