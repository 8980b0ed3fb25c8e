// What the C++ and Python libraries do, from options and tables in memory to results in memory.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "api/fleet/fleet.hpp"
#include "data/frame.hpp"
#include "engine/model.hpp"

namespace andon::api {

struct Call {
  /// The options of options.inc, of the right types. A fleet's follower on Spark also has "shared", its leader's plans.
  Json fields = Json::object();
  /// The key of a frame is the name that "data", "test" or "edges" gives in place of a path.
  std::map<std::string, Frame> frames;
  std::function<bool()> cancelled;
};

struct Outcome {
  Output output;
  ScoreResult result;
  ModelPtr model;                        // null after generated code
  std::shared_ptr<const RunResult> run;  // null after scoring

  /// Gives run.json or score.json.
  std::string json() const;
  std::string report() const;
  fleet::AssetSummary asset_summary() const;
};

/// These two write the command's files only if there is a field "out".
Outcome run(Call call);
Outcome score(ModelPtr model, Call call);

/// Gives only the scores of the call's data, which must be a plain frame.
std::vector<float> plain_scores(const Model& model, Call call);

ModelPtr load_model(std::string_view bytes, const std::string& name, Call call);

fleet::Result run_fleet(Call call);
fleet::Result score_fleet(const std::string& models, Call call);

}  // namespace andon::api
