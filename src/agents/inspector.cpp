#include "agents/agents.hpp"
#include "agents/words.hpp"

namespace andon {
namespace {

class NameInspector final : public Inspector {
 public:
  std::string name() const override { return "embedded inspector 2"; }

  Insight inspect(const std::string& /*task*/, const Profile& /*profile*/, const Table& data,
                  const Context& /*ctx*/) const override {
    std::string names;
    for (const ColumnSpec& column : data.schema.columns) names += column.name + ' ';
    return {telling_words(names)};
  }
};

}  // namespace

std::shared_ptr<const Inspector> embedded_inspector() { return std::make_shared<NameInspector>(); }

}  // namespace andon
