// The tools as the Planner and the Reflector are offered them, for one image.
#pragma once

#include "tasks/inspect/subject.hpp"
#include "tasks/inspect/visual_tools.hpp"

namespace andon::inspection {

class Toolbox {
 public:
  Toolbox(const Kit& kit, const Subject& subject);

  const std::vector<Tool>& offered() const { return offered_; }
  /// Describes the tools for a prompt.
  std::string manual() const;
  Json schema() const;

  /// Throws ServiceError if a query cannot be embedded.
  const View& use(const ToolCall& call, const Context& ctx);

 private:
  View hot_spot();
  View earlier_examples(const std::string& query, const Context& ctx) const;

  const Kit& kit_;
  const Subject& subject_;
  std::vector<Tool> offered_;
  std::optional<View> last_;
  std::size_t spots_shown_ = 0;
};

/// Gives the detectors' hottest spots, as a zoom would frame them.
std::vector<ToolCall> hot_spots(const Detection& detection);

}  // namespace andon::inspection
