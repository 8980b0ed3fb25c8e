// What the C++ and Python libraries do, from options and tables in memory to results in memory.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "data/frame.hpp"
#include "engine/any_model.hpp"
#include "fleet/fleet.hpp"

namespace andon::api {

struct Call {
  /// Named as the command line's options, and of the right types. "plan" is JSON text, as is "shared", and "plan_file"
  /// a path.
  Json fields = Json::object();
  /// By the names that "data", "test" and "edges" give in place of a path.
  std::map<std::string, Frame> frames;
  std::function<bool()> cancelled;
};

struct Outcome {
  std::map<std::string, Frame> frames;  // see result_frames.hpp
  bool found = false;
  bool clear = false;
  std::string summary;
  std::vector<std::string> warnings;
  std::shared_ptr<const AnyModel> model;  // null after generated code, and after scoring
  std::shared_ptr<const RunResult> run;   // null after scoring
  std::string score_json;
  fleet::AssetSummary standing;

  /// run.json or score.json.
  std::string json() const;
};

/// These two write the command's files only if there is a field "out".
Outcome run(Call call);
Outcome score(const AnyModel& model, Call call);

/// The scores alone, of the plain frame that is the call's data.
std::vector<float> plain_scores(const AnyModel& model, Call call);

AnyModel load_model(std::string_view bytes, const std::string& name, Call call);

fleet::Result run_fleet(Call call);
fleet::Result score_fleet(const std::string& models, Call call);

}  // namespace andon::api
