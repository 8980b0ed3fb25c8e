#include "tasks/inspect/agent.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/text.hpp"
#include "tasks/inspect/toolbox.hpp"

namespace andon::inspection {
namespace {

constexpr std::size_t kSentence = 240;  // characters
constexpr double kCaptionShare = 0.1;   // of the chance: enough to part equal estimates

Json texts_schema(std::initializer_list<const char*> keys) {
  Json properties;
  for (const char* key : keys) properties[key] = schemas::words(kSentence);
  return properties;
}

/// Gives the answer's texts, as they are kept and passed on.
Json texts_of(const Json& answer, std::initializer_list<const char*> keys) {
  Json texts;
  for (const char* key : keys) texts[key] = words_at(answer[key], "");
  return texts;
}

std::vector<std::string> captions_in(const Json& answer) {
  return texts_in({answer["overall"], answer["surface"], answer["hints"]}, 3, 600);
}

Opinion opinion_in(const Json& answer) {
  const auto* name = std::ranges::find(kOpinionNames, fold(text_at(answer, "/verdict")));
  if (name == kOpinionNames.end()) throw std::invalid_argument("its verdict is not normal, anomalous or uncertain");
  if (words_at(answer, "/reason").empty()) throw std::invalid_argument("it gives no reason");
  return static_cast<Opinion>(name - kOpinionNames.begin());
}

/// Gives nothing for corners that are not shares, since a box in the wrong place is worse than none.
std::optional<Box> box_in(const Json& corners, const PhotoFormat& format) {
  const auto is_share = [](const Json& value) { return value.is_number() && value >= -0.05 && value <= 1.05; };
  if (corners.size() != 4 || !std::ranges::all_of(corners, is_share)) return {};
  const auto pixel = [&](std::size_t i) {
    const auto side = static_cast<double>(i % 2 == 0 ? format.width : format.height);
    return static_cast<std::size_t>(std::lround(side * std::clamp(corners[i].get<double>(), 0.0, 1.0)));
  };
  if (pixel(2) <= pixel(0) || pixel(3) <= pixel(1)) return {};
  return Box{pixel(0), pixel(1), pixel(2) - pixel(0), pixel(3) - pixel(1)};
}

Json evidence_json(const AgentVerdict& agent_verdict, const Sides& candidates) {
  const std::vector<std::string> texts = candidates.all();
  const auto matches_json = [&](std::span<const Match> matches) {
    Json json = Json::object();
    for (const Match& match : matches) json[texts[match.candidate]] = rounded(match.similarity);
    return json;
  };
  const Evidence& evidence = agent_verdict.evidence;
  Json json{{"soft_score", rounded(evidence.soft_score)},
            {"margin", rounded(evidence.margin)},
            {"uncertainty", evidence.uncertainty()}};
  for (std::size_t j = 0; j < evidence.captions.size(); ++j) {
    const CaptionEvidence& one = evidence.captions[j];
    json["captions"].push_back({{"text", agent_verdict.captions[j]},
                                {"soft_score", rounded(one.soft_score)},
                                {"margin", rounded(one.margin)},
                                {"strength", rounded(one.strength)},
                                {"anomalous", matches_json(one.anomalous)},
                                {"normal", matches_json(one.normal)}});
  }
  return json;
}

Json detection_json(const Detection& detection) {
  Json json{{"share_of_good_parts_that_differ_as_much", rounded(std::pow(10.0, -detection.score))}};
  for (const ToolCall& spot : hot_spots(detection))
    json["places_to_zoom"].push_back({{"x", rounded(spot.x)}, {"y", rounded(spot.y)}, {"size", rounded(spot.size)}});
  return json;
}

class Agent {
 public:
  Agent(const Subject& subject, const Kit& kit, const Memory& memory, std::vector<Step>& steps, const Context& ctx)
      : subject_(subject), kit_(kit), memory_(memory), steps_(steps), ctx_(ctx) {}

  AgentVerdict run() && try {
    if (kit_.templates) apply_templates();
    if (subject_.detection != nullptr) known_["detectors"] = detection_json(*subject_.detection);
    recollect();
    while (loop_.state() != Loop::State::done) {
      if (loop_.state() == Loop::State::plan) plan();
      if (loop_.state() == Loop::State::reflect) reflect();
      if (loop_.state() == Loop::State::use_tool) use_tool();
      reason();
    }
    conclude();
    return std::move(result_);
  } catch (const Error& error) {
    if (!is_of_one_image(error)) throw;
    return {.failed = true, .reason = error.what()};
  }

 private:
  bool uses(Feature feature) const { return kit_.settings.uses(feature); }

  const Json& record(const char* role, Json said) { return steps_.emplace_back(role, std::move(said)).said; }

  /// Asks the question with the photograph and the latest tool's picture.
  Json look(Question question) const {
    question.images = {subject_.image};
    if (view_) {
      question.images.push_back(*view_);
      question.data["second_image"] = tools_used_.back();
    }
    return kit_.vision_model.ask(question, ctx_);
  }

  void apply_templates() {
    const auto check = [](const Json& answer) {
      if (captions_in(answer).empty()) throw std::invalid_argument("its captions are empty");
    };
    result_.captions = captions_in(look({.prompt = "captioner",
                                         .data = kit_.brief(),
                                         .schema = schemas::object(texts_schema({"overall", "surface", "hints"})),
                                         .check = check}));
    result_.evidence =
        weigh(kit_.vision_model.embed(result_.captions, ctx_), *kit_.templates, memory_.weights, kit_.settings.top_k);
    Json data = kit_.brief();
    data.update(record("templates", evidence_json(result_, kit_.templates->candidates)));

    // One call writes both reports.
    const auto keys = {"general", "counterfactual"};
    const Json answer = kit_.vision_model.ask({"reports", data, schemas::object(texts_schema(keys))}, ctx_);
    known_["reports"] = record("reports", texts_of(answer, keys));
    for (const char* figure : {"soft_score", "margin", "uncertainty"}) known_["reports"][figure] = data[figure];
  }

  void recollect() {
    if (uses(Feature::calibration) && !memory_.references.empty())
      remembered_["memory"] = recall(memory_, subject_.file.sha256, subject_.look, kLeastLikeness);
    if (memory_.note_enabled()) remembered_["class_note"] = memory_.note;
    if (!remembered_.empty()) record("memory", remembered_);
  }

  /// The Planner and the Reflector both end by choosing a tool.
  Json direct(const char* role, const Json& data, std::initializer_list<const char*> keys) {
    const bool with_tools = loop_.has_tools_left() && !toolbox_.offered().empty();
    Json properties = texts_schema(keys);
    if (with_tools) properties["tool"] = toolbox_.schema();
    const Json answer =
        look({role,
              data,
              schemas::object(properties),
              {{"tools", with_tools ? toolbox_.manual() : ""}, {"tool_key", with_tools ? R"(, "tool": {...})" : ""}}});
    call_ = with_tools ? tool_call_in(answer["tool"], toolbox_.offered()) : ToolCall();
    loop_.directed(call_.tool != Tool::none);
    return record(role, texts_of(answer, keys));
  }

  void plan() { known_["plan"] = direct("planner", known_, {"suspected", "guidance"}); }

  void reflect() {
    Json data = known_;
    data.update({{"verdicts", verdicts_}, {"tools_used", tools_used_}});
    known_["plan"].update(direct("reflector", data, {"missing", "ambiguous", "guidance"}));
  }

  void use_tool() {
    const View& view = toolbox_.use(call_, ctx_);
    view_ = chat_image(view.picture);
    tools_used_.push_back(view.description + (call_.clamped ? " Its x, y or size was not a share from 0 to 1." : ""));
    record("tool", {{"name", name_of(call_.tool)},
                    {"x", rounded(call_.x)},
                    {"y", rounded(call_.y)},
                    {"size", rounded(call_.size)},
                    {"strength", rounded(call_.strength)},
                    {"on_last_view", call_.on_last_view},
                    {"query", call_.query},
                    {"shows", view.description}});
    steps_.back().view = view_->bytes;
    loop_.used_tool();
  }

  Question reasoners_question() const {
    Json properties{{"reason", schemas::words(kSentence)},
                    {"verdict", schemas::one_of({kOpinionNames.begin(), kOpinionNames.end()})},
                    {"defect", schemas::text(40)}};
    std::string extras;
    if (uses(Feature::score)) {
      properties["chance"] = {{"type", "integer"}, {"minimum", 0}, {"maximum", 100}};
      extras += "- \"chance\": that the part has a defect, from 0 to 100.\n";
    }
    if (uses(Feature::box)) {
      properties["box"] = schemas::list(schemas::number(), 0, 4);
      extras += "- \"box\": the defect's left, top, right and bottom in the first image, from 0 to 1, or [].\n";
    }
    Json data = known_;
    data.update(remembered_);
    data["look"] = verdicts_.size() + 1;  // so that a second look is a new question
    return {"reasoner", data, schemas::object(properties), {{"extras", extras}}, {}, opinion_in};
  }

  void reason() {
    const Json answer = look(reasoners_question());
    Opinion opinion = opinion_in(answer);
    const double stated = number_at(answer, "chance", 0, 100, 50);
    const double chance = stated < 1 ? stated : stated / 100;
    if (uses(Feature::score) && opinion == Opinion::normal && chance > 0.5) opinion = Opinion::uncertain;
    result_.reason = words_at(answer, "/reason");
    Json said{{"verdict", kOpinionNames.at(static_cast<std::size_t>(opinion))}, {"reason", result_.reason}};
    verdicts_.push_back(said);
    if (opinion == Opinion::anomalous) {
      said["defect"] = result_.defect = words_at(answer, "/defect", 80);
      if (uses(Feature::box)) result_.box = box_in(answer["box"], subject_.file.photo->format());
    }
    if (uses(Feature::score)) said["chance"] = chances_.emplace_back(chance);
    if (const std::optional<Box>& box = result_.box) said["box"] = {box->x, box->y, box->width, box->height};
    record("reasoner", std::move(said));
    loop_.reasoned(opinion);
  }

  void conclude() {
    result_.outcome = loop_.outcome();
    if (result_.outcome == Outcome::needs_review) {
      result_.reason = fmt::format("The model was not sure after {}. It said last: {}",
                                   counted(verdicts_.size(), "look"), result_.reason);
    }
    if (chances_.empty()) return;
    const double mean = std::reduce(chances_.begin(), chances_.end()) / static_cast<double>(chances_.size());
    result_.chance = std::lerp(result_.outcome == Outcome::anomalous ? chances_.back() : mean,
                               kit_.templates ? result_.evidence.soft_score : 0.5, kCaptionShare);
  }

  const Subject& subject_;
  const Kit& kit_;
  const Memory& memory_;
  std::vector<Step>& steps_;
  const Context& ctx_;
  Loop loop_{kit_.settings};
  Toolbox toolbox_{kit_, subject_};
  AgentVerdict result_;

  Json known_ = kit_.brief();         // to all three roles
  Json remembered_ = Json::object();  // to the Reasoner alone, as equation 18 has it
  Json verdicts_ = Json::array();
  std::vector<std::string> tools_used_;
  std::vector<double> chances_;
  ToolCall call_;
  std::optional<ChatImage> view_;
};

}  // namespace

AgentVerdict judge(const Subject& subject, const Kit& kit, const Memory& memory, std::vector<Step>& steps,
                   const Context& ctx) {
  return Agent(subject, kit, memory, steps, ctx).run();
}

}  // namespace andon::inspection
