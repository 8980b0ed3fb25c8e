#include "tasks/inspect/memory.hpp"

#include <algorithm>

#include "tasks/inspect/vision_model_client.hpp"

namespace andon::inspection {
namespace {

// The paper gives none of these.
constexpr double kStep = 0.2;
constexpr double kStepAfterWrongLean = 0.4;
constexpr double kConflictShare = 0.5;

constexpr int kFormat = 1;

/// A good part contradicts nearly every defect, so that says nothing about an anomalous candidate.
double direction_of(Relation relation, bool anomalous) {
  if (relation == Relation::fit) return anomalous ? -1 : 1;
  return relation == Relation::conflict && !anomalous ? -kConflictShare : 0;
}

}  // namespace

void update_weights(std::span<double> weights, std::size_t anomalous, std::span<const Relation> relations,
                    std::span<const double> strengths, bool leant_wrongly) {
  const double step = leant_wrongly ? kStepAfterWrongLean : kStep;
  for (std::size_t c = 0; c < weights.size(); ++c) {
    const double change = step * direction_of(relations[c], c < anomalous) * std::max(0.0, strengths[c]);
    weights[c] = std::clamp(weights[c] + change, 0.0, 1.0);
  }
}

Validation validate(std::span<const Outcome> before, std::span<const Outcome> after) {
  Validation validation;
  for (std::size_t i = 0; i < before.size(); ++i) {
    validation.right_before += before[i] == Outcome::normal ? 1 : 0;
    validation.right_after += after[i] == Outcome::normal ? 1 : 0;
    validation.broken += before[i] == Outcome::normal && after[i] != Outcome::normal ? 1 : 0;
  }
  return validation;
}

Json recall(const Memory& memory, const std::string& sha256, std::span<const float> look, double threshold) {
  const Reference* nearest = nullptr;
  double highest = 0;
  std::size_t count = 0;
  std::size_t right = 0;
  double similarities = 0;
  double general_margins = 0;
  double margins = 0;
  for (const Reference& reference : memory.references) {
    if (reference.sha256 == sha256 || reference.look.size() != look.size()) continue;
    const double similarity = cosine(look, reference.look);
    if (similarity <= threshold) continue;
    if (similarity > highest) std::tie(nearest, highest) = std::pair(&reference, similarity);
    ++count;
    right += reference.outcome == Outcome::normal ? 1 : 0;
    similarities += similarity;
    general_margins += reference.general_margin;
    margins += reference.margin;
  }
  Json report{{"similar_good_images", count}};
  if (nearest == nullptr) return report;
  const auto mean = [&](double sum) { return rounded(sum / static_cast<double>(count)); };
  report.update({{"highest_similarity", rounded(highest)},
                 {"mean_similarity", mean(similarities)},
                 {"their_general_margin", mean(general_margins)},
                 {"their_margin", mean(margins)},
                 {"of_them_judged_normal", right},
                 {"captions_of_the_nearest", nearest->captions}});
  return report;
}

Json memory_json(const Memory& memory) {
  Json json{{"format", kFormat}, {"weights", memory.weights}, {"note", memory.note}, {"validation", nullptr}};
  if (const std::optional<Validation>& validation = memory.validation) {
    json["validation"] = {{"right_before", validation->right_before},
                          {"right_after", validation->right_after},
                          {"broken", validation->broken}};
  }
  json["references"] = Json::array();
  for (const Reference& reference : memory.references) {
    json["references"].push_back({{"sha256", reference.sha256},
                                  {"captions", reference.captions},
                                  {"general_margin", reference.general_margin},
                                  {"margin", reference.margin},
                                  {"verdict", name_of(reference.outcome)},
                                  {"reason", reference.reason},
                                  {"look", reference.look}});
  }
  return json;
}

Memory memory_in(const Json& json, std::size_t candidates) {
  if (json.at("format") != kFormat) throw std::invalid_argument("it is of a later Andon");
  Memory memory{.weights = json.at("weights"), .note = json.at("note")};
  const auto is_weight = [](double weight) { return weight >= 0 && weight <= 1; };
  if ((!memory.weights.empty() && memory.weights.size() != candidates) ||
      !std::ranges::all_of(memory.weights, is_weight))
    throw std::invalid_argument("its weights are not those of the candidates");
  if (const Json& validation = json.at("validation"); !validation.is_null())
    memory.validation = {validation.at("right_before"), validation.at("right_after"), validation.at("broken")};
  for (const Json& reference : json.at("references")) {
    const auto* name = std::ranges::find(kPartVerdictNames, reference.at("verdict").get<std::string>());
    if (name == kPartVerdictNames.end()) throw std::invalid_argument("a verdict is unknown");
    memory.references.push_back({reference.at("sha256"), reference.at("look"), reference.at("captions"),
                                 reference.at("general_margin"), reference.at("margin"),
                                 static_cast<Outcome>(name - kPartVerdictNames.begin()), reference.at("reason")});
  }
  return memory;
}

}  // namespace andon::inspection
