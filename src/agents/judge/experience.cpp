#include "agents/judge/experience.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

#include "core/file.hpp"
#include "core/gzip.hpp"
#include "core/hash.hpp"
#include "core/parsing.hpp"
#include "core/text.hpp"
#include "methods/catalogue.hpp"
#include "numeric/statistics.hpp"

namespace andon {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kExperienceFormat = 1;
constexpr std::size_t kMostExperienceBytes = std::size_t{16} << 20U;
constexpr double kHuge = 1e12;
constexpr double kAuprcWeight = 0.2;
constexpr double kDetectionWeight = 0.1;   // AUROC has the rest
constexpr double kFalseAlarmWeight = 0.1;  // on what exceeds the rate asked for
constexpr double kMostLead = 0.1;
constexpr double kMostLag = 0.3;

double rounded(double value) { return std::round(1e4 * value) / 1e4; }

void require(bool valid, std::string_view field) {
  if (!valid) throw std::invalid_argument(fmt::format("'{}' is out of range", field));
}

double number(const Json& json, const char* field, double least, double most) {
  const double value = json.at(field).get<double>();
  require(value >= least && value <= most, field);
  return value;
}

std::size_t count(const Json& json, const char* field, std::size_t most) {
  return static_cast<std::size_t>(number(json, field, 0, static_cast<double>(most)));
}

Json brief_json(const Brief& brief) {
  Json json{{"task", brief.task},
            {"kind", name_of(brief.profile.kind)},
            {"task_type", brief.profile.task_type},
            {"profile", Json::object()},
            {"sop", Json::object()},
            {"rows", brief.fitting.rows},
            {"columns", brief.fitting.cols},
            {"scored_rows", brief.scored_rows},
            {"budget_seconds", rounded(std::min(brief.budget_seconds, kHuge))},
            {"top", brief.shortlist},
            {"candidates", brief.candidates}};
  for (const auto& [name, value] : brief.profile.figures) json["profile"][name] = rounded(value);
  for (const Recommendation& advice : brief.sop.methods) json["sop"][advice.method] = rounded(advice.weight);
  return json;
}

Brief brief_in(const Json& json) {
  const std::optional<Kind> kind = kind_named(json.at("kind").get<std::string>());
  require(kind.has_value(), "kind");
  Brief brief{.task = json.at("task"),
              .profile = {.kind = *kind, .task_type = json.at("task_type")},
              .fitting = {number(json, "rows", 1, kHuge), number(json, "columns", 0, kHuge)},
              .scored_rows = number(json, "scored_rows", 0, kHuge),
              .budget_seconds = number(json, "budget_seconds", 0, HUGE_VAL),
              .candidates = count(json, "candidates", std::min(kMostCandidates, json.at("records").size())),
              .shortlist = count(json, "top", kMostCandidates)};
  require(brief.profile.detects(), "task_type");
  require(brief.shortlist > 0, "top");
  for (const auto& figure : json.at("profile").items())
    brief.profile.figures[figure.key()] = number(json["profile"], figure.key().c_str(), -100, 100);
  for (const auto& advice : json.at("sop").items())
    brief.sop.methods.push_back({advice.key(), number(json["sop"], advice.key().c_str(), 0, 1)});
  return brief;
}

/// Gives nothing if the catalogue no longer takes the plan, and then `gone` names the cause.
std::optional<Plan> known_plan(const Json& json, Kind kind, std::vector<std::string>& gone) {
  const Plan plan = parse_plans(json.dump()).front();
  try {
    return validated(plan, kind);
  } catch (const Error&) {
    const std::vector<const Step*> steps = plan.steps();
    const auto unknown = std::ranges::find(steps, nullptr, [](const Step* step) { return find_method(step->method); });
    const std::string& name = (unknown == steps.end() ? &plan.detector : *unknown)->method;
    if (std::ranges::count(gone, name) == 0) gone.push_back(name);
    return {};
  }
}

Experience experience_in(const Json& json, const std::string& name, const Context& ctx) {
  Experience experience{.name = json.at("name"),
                        .group = json.at("group"),
                        .generated = json.at("generated"),
                        .inputs = json.at("inputs"),
                        .seed = json.at("seed"),
                        .false_alarm_rate = number(json, "false_alarm_rate", 0, 1),
                        .brief = brief_in(json)};
  const std::size_t proposed = experience.brief.candidates;
  std::vector<std::optional<std::size_t>> places;
  std::vector<std::string> gone;
  for (const Json& record : json.at("records")) {
    const std::optional<Plan> plan = known_plan(record.at("plan"), experience.brief.profile.kind, gone);
    if (!plan && places.size() < proposed) --experience.brief.candidates;
    places.push_back(plan ? std::optional(experience.records.size()) : std::nullopt);
    if (!plan) {
      experience.skipped.push_back(record.dump());
      continue;
    }
    experience.records.push_back({*plan, record.value("failed", false), number(record, "auroc", 0, 1),
                                  number(record, "auprc", 0, 1), number(record, "false_alarm_rate", 0, 1),
                                  number(record, "estimated_seconds", 0, HUGE_VAL),
                                  number(record, "seconds", 0, HUGE_VAL)});
    if (record.contains("detection_rate"))
      experience.records.back().detection_rate = number(record, "detection_rate", 0, 1);
  }
  for (const Json& saved : json.at("averages")) {
    Average average{.auroc = number(saved, "auroc", 0, 1)};
    const std::vector<std::size_t> members = saved.at("records");
    require(members.size() > 1 && std::ranges::adjacent_find(members, std::greater_equal{}) == members.end() &&
                members.back() < places.size(),
            "records");
    for (const std::size_t member : members) {
      if (places[member]) average.records.push_back(*places[member]);
    }
    if (average.records.size() == members.size()) experience.averages.push_back(std::move(average));
  }
  if (!gone.empty()) {
    ctx.warn(fmt::format("{}: skipped {} of methods that this Andon no longer has in that form: {}.", name,
                         counted(places.size() - experience.records.size(), "record"), quoted_list(gone)));
  }
  return experience;
}

}  // namespace

bool Experience::has(const Plan& plan) const { return std::ranges::count(records, plan, &Record::plan) > 0; }

std::string Experience::fingerprint() const {
  std::string text = inputs + group;
  for (const Record& record : records) text += fmt::format(" {:.4f}", record.auroc);
  return sha256(text).substr(0, 12);
}

std::optional<double> Experience::auroc_of(std::vector<std::size_t> members) const {
  std::erase_if(members, [&](std::size_t member) { return records[member].failed; });
  if (members.size() <= 1) return members.empty() ? Record().auroc : records[members[0]].auroc;
  std::ranges::sort(members);
  const auto found = std::ranges::find(averages, members, &Average::records);
  return found == averages.end() ? std::nullopt : std::optional(found->auroc);
}

double Experience::utility(const Record& record) const {
  return (1 - kAuprcWeight - kDetectionWeight) * record.auroc + kAuprcWeight * record.auprc +
         kDetectionWeight * record.detection_rate.value_or(record.auprc) -
         kFalseAlarmWeight * std::max(0.0, record.false_alarm_rate - false_alarm_rate);
}

double Experience::usual_utility() const {
  std::vector<double> utilities(brief.candidates > 0 ? brief.candidates : records.size());
  for (std::size_t r = 0; r < utilities.size(); ++r) utilities[r] = utility(records[r]);
  return quantile(utilities, 0.5);
}

double Experience::lead(const Record& record, double usual) const {
  return std::clamp(utility(record) - usual, -kMostLag, kMostLead);
}

std::string inputs_digest(std::span<const Source> sources, const Profile& profile,
                          std::span<const std::int8_t> labels) {
  Sha256 digest;
  digest.add(fmt::format("{} {}", name_of(profile.kind), profile.task_type));
  for (const ColumnProfile& column : profile.columns) digest.add(column.name + '\n');
  // Test images are not hashed until they are scored, so their labels stand for them.
  for (const Source& source : profile.kind == Kind::image ? sources.first(1) : sources) digest.add(source.sha256);
  for (const std::int8_t label : labels) {
    if (label != kUnlabelled) digest.add(label == 1 ? "1" : "0");
  }
  return digest.hex().substr(0, 16);
}

std::string serialise(const Experience& experience) {
  Json json{{"format", kExperienceFormat},
            {"name", experience.name},
            {"group", experience.group},
            {"generated", experience.generated},
            {"inputs", experience.inputs},
            {"seed", experience.seed},
            {"false_alarm_rate", experience.false_alarm_rate}};
  json.update(brief_json(experience.brief));
  json["records"] = json["averages"] = Json::array();
  for (const Record& record : experience.records) {
    json["records"].push_back({{"plan", record.plan},
                               {"auroc", rounded(record.auroc)},
                               {"auprc", rounded(record.auprc)},
                               {"false_alarm_rate", rounded(record.false_alarm_rate)},
                               {"estimated_seconds", rounded(record.estimated_seconds)},
                               {"seconds", rounded(record.seconds)}});
    if (record.detection_rate) json["records"].back()["detection_rate"] = rounded(*record.detection_rate);
    if (record.failed) json["records"].back()["failed"] = true;
  }
  for (const std::string& record : experience.skipped) json["records"].push_back(Json::parse(record));
  for (const Average& average : experience.averages)
    json["averages"].push_back({{"records", average.records}, {"auroc", rounded(average.auroc)}});
  return gzip(json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n');
}

Experience parse_experience(std::string_view bytes, const std::string& name, const Context& ctx) {
  try {
    const Json json = parse_json(gunzip(bytes, kMostExperienceBytes));
    if (number(json, "format", 1, HUGE_VAL) <= kExperienceFormat) return experience_in(json, name, ctx);
  } catch (const std::exception& error) {
    throw Error(ErrorCode::bad_data, fmt::format("The experience in {} is damaged ({})", name, cause_of(error)),
                "It was left as it is. Restore it or move it away");
  }
  throw Error(ErrorCode::bad_data, fmt::format("A newer Andon wrote the experience in {}", name),
              "Upgrade Andon, or move that file away");
}

Experience read_experience(const std::filesystem::path& file, const Context& ctx) {
  return parse_experience(read_file(file, kMostExperienceBytes, ErrorCode::bad_data), file, ctx);
}

}  // namespace andon
