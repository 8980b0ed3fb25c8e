// The tools that process the photograph: appendix A.1 of AnomalyAgent, with the defaults of its authors' code.
#pragma once

#include "methods/image/extractor.hpp"
#include "services/service.hpp"

namespace andon::inspection {

/// The most pixels along a picture that a model is sent.
inline constexpr std::size_t kMostViewSide = 1024;

enum class Tool { none, denoise, deblur, brightness, zoom, super_resolution, retrieval, heat_map };

inline constexpr std::array<std::string_view, 8> kToolNames{"none", "denoise",          "deblur",    "brightness",
                                                            "zoom", "super_resolution", "retrieval", "heat_map"};

inline std::string_view name_of(Tool tool) { return kToolNames.at(static_cast<std::size_t>(tool)); }

struct ToolCall {
  Tool tool = Tool::none;
  double x = 0.5;  // these three are shares of the width and height
  double y = 0.5;
  double size = 1;
  double strength = 1;  // times the tool's usual one
  bool on_last_view = false;
  std::string query;
  bool clamped = false;  // the place that the model gave lay outside the image
};

/// Whatever the model wrote, the result is within bounds. A tool that is not offered is none.
ToolCall tool_call_in(const Json& json, std::span<const Tool> offered);

struct View {
  Picture picture;
  std::string description;
};

/// Moves the call's region so that it lies inside the image.
Box region_of(const ToolCall& call, std::size_t width, std::size_t height);

/// Gives a part as zoom shows it: twice its size, and large enough for a model to make out.
Picture zoomed(const Photo& photo, const Box& box, Exposure exposure);

/// Applies denoise, deblur, brightness, zoom or super_resolution. `last` may be null.
View apply_tool(const ToolCall& call, const Photo& photo, Exposure exposure, const Picture* last);

/// Scales the pictures to the first one's height, and puts a white bar between them.
Picture side_by_side(std::span<const Picture> pictures);

}  // namespace andon::inspection
