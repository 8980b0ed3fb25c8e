#include "tasks/inspect/toolbox.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace andon::inspection {
namespace {

constexpr std::size_t kPanelSide = 512;
constexpr std::size_t kMostSpots = 3;
constexpr double kSurroundings = 2;  // times a spot's extent
constexpr double kLeastSpotShare = 0.15;

constexpr std::array<std::string_view, kToolNames.size()> kPurposes{
    "the images at hand will do",
    "tells a defect from noise",
    "sharpens edges",
    "raises the contrast in dark and bright places",
    "enlarges a place",
    "enlarges a small place four times",
    R"(shows earlier examples of the defect that "query" names, or without a query those most like the photograph)",
    "shows the next place that differs most from good parts, beside the same place on the nearest good part"};

}  // namespace

std::vector<ToolCall> hot_spots(const Detection& detection) {
  const auto width = static_cast<double>(detection.finding.format.width);
  const auto height = static_cast<double>(detection.finding.format.height);
  std::vector<ToolCall> spots;
  for (const auto& [box, heat] : detection.finding.defects) {
    if (spots.size() == kMostSpots) break;
    const double across = static_cast<double>(box.width) / width;
    const double down = static_cast<double>(box.height) / height;
    spots.push_back({Tool::zoom, static_cast<double>(box.x) / width + across / 2,
                     static_cast<double>(box.y) / height + down / 2,
                     std::clamp(kSurroundings * std::max(across, down), kLeastSpotShare, 1.0)});
  }
  return spots;
}

Toolbox::Toolbox(const Kit& kit, const Subject& subject) : kit_(kit), subject_(subject) {
  if (!kit.settings.uses(Feature::tools)) return;
  if (subject.detection != nullptr && !subject.detection->finding.defects.empty()) offered_.push_back(Tool::heat_map);
  offered_.insert(offered_.end(), {Tool::zoom, Tool::super_resolution, Tool::brightness, Tool::deblur, Tool::denoise});
  if (!retrieve(kit.examples, subject.file.sha256, {}, {}).empty()) offered_.push_back(Tool::retrieval);
}

std::string Toolbox::manual() const {
  std::string text = "- \"tool\": {\"name\": ...}, which makes a second image for the inspector. The names are:\n";
  const auto add = [&](Tool tool) {
    text += fmt::format("  \"{}\": {}.\n", name_of(tool), kPurposes.at(static_cast<std::size_t>(tool)));
  };
  std::ranges::for_each(offered_, add);
  add(Tool::none);
  return text +
         R"(  Its "x" and "y" are the centre of a place and "size" its extent, from 0 to 1 and from the top left. A "strength"
  of 1 is usual. With "on_last_view" true, it works on the latest tool's result.
)";
}

Json Toolbox::schema() const {
  std::vector<std::string> names;
  names.reserve(offered_.size() + 1);
  for (const Tool tool : offered_) names.emplace_back(name_of(tool));
  names.emplace_back(name_of(Tool::none));
  return schemas::object({{"name", schemas::one_of(names)},
                          {"x", schemas::number()},
                          {"y", schemas::number()},
                          {"size", schemas::number()},
                          {"strength", schemas::number()},
                          {"on_last_view", {{"type", "boolean"}}},
                          {"query", schemas::text(60)}});
}

View Toolbox::hot_spot() {
  const Detection& detection = *subject_.detection;
  const std::vector<ToolCall> spots = hot_spots(detection);
  const ToolCall& spot = spots[spots_shown_++ % spots.size()];
  const auto panel = [&](const Photo& photo) {
    return fitted(photo, region_of(spot, photo.format().width, photo.format().height), kPanelSide, subject_.exposure);
  };
  std::vector<Picture> panels{panel(*subject_.file.photo)};
  if (detection.nearest_good) panels.push_back(panel(*reread_photo(detection.nearest_good->path)));
  return {side_by_side(panels),
          fmt::format("{} place {:.0f}% across and {:.0f}% down, where the part differs from good ones.{}",
                      panels.size() > 1 ? "Left: the" : "The", 100 * spot.x, 100 * spot.y,
                      panels.size() > 1 ? " Right: that place on a good part, which may lie differently." : "")};
}

View Toolbox::earlier_examples(const std::string& query, const Context& ctx) const {
  Matrix meaning;
  if (!query.empty() && kit_.templates) meaning = kit_.vision_model.embed({&query, 1}, ctx);
  const std::vector<float> described = query.empty() ? std::vector<float>() : (*kit_.likeness)(query);
  const std::vector<float>& look = described.empty() ? subject_.look : described;
  std::vector<Picture> panels;
  std::string description = meaning.rows() > 0 || !described.empty()
                                ? fmt::format("Other parts, found for \"{}\".", query)
                                : "Other parts, which look most alike.";
  for (const Example* example : retrieve(kit_.examples, subject_.file.sha256, look, meaning.values())) {
    const std::unique_ptr<const Photo> photo = reread_photo(example->path);
    description += fmt::format(" {}: {}.", panels.empty() ? "First" : "Second", example->description);
    panels.push_back(fitted(*photo, kPanelSide, kit_.exposure_for(*photo)));
  }
  return {side_by_side(panels), description};
}

const View& Toolbox::use(const ToolCall& call, const Context& ctx) {
  if (call.tool == Tool::heat_map) return last_.emplace(hot_spot());
  if (call.tool == Tool::retrieval) return last_.emplace(earlier_examples(call.query, ctx));
  return last_.emplace(apply_tool(call, *subject_.file.photo, subject_.exposure, last_ ? &last_->picture : nullptr));
}

}  // namespace andon::inspection
