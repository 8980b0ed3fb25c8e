#include "monitor/gate.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/hash.hpp"
#include "core/text.hpp"
#include "pipeline/images/photo_file.hpp"

namespace andon::monitor {
namespace {

constexpr std::size_t kLeadRows = 1000;
constexpr std::size_t kMostFaultRows = 5000;

std::string title_of(const StoredEvent& event) { return event.name.empty() ? event.id() : event.name; }

Trial try_images(const Home& home, const std::string& asset, const ImageModel& model, const Context& ctx) {
  Trial trial;
  for (const std::string_view answer : {kFault, kFalseAlarm}) {
    for (const StoredEvent& event : find_events(
             home, {.asset = asset, .answer = std::string(answer), .most = answer == kFault ? SIZE_MAX / 2 : 20})) {
      const PhotoFile read = read_photo(home.image_file(event.id()));
      if (!read.photo) continue;
      const bool alarm = !(model.inspect(*read.photo, ctx).score < threshold_for(model.false_alarm_rate));
      if (answer == kFault) {
        trial.faults.emplace_back(title_of(event), alarm);
      } else {
        ++trial.healthy;
        trial.alarms += alarm ? 1 : 0;
      }
    }
  }
  return trial;
}

}  // namespace

std::vector<bool> healthy_among(const Home& home, const std::string& asset, const KeptRows& rows, bool vouches) {
  std::vector<bool> healthy(rows.positions.size(), true);
  for (const Database::Row& span : home.db().run(
           "SELECT first, last FROM downtime WHERE asset = ?1 UNION ALL SELECT first, last FROM events WHERE asset = ?1"
           " AND length(evidence) > 0 AND (answer = 'fault' OR (answer = '' AND notable = 1 AND ?2 = 'no'))",
           {asset, vouches ? "yes" : "no"})) {
    const auto [begin, end] = rows.span_of(std::stoull(span[0]), std::stoull(span[1]));
    for (std::size_t row = begin; row < end; ++row) healthy[row] = false;
  }
  return healthy;
}

Dossier::Dossier(const Home& home, const std::string& asset, const Schema& schema)
    : history(load_history(home, asset, schema)), healthy(healthy_among(home, asset, history, false)) {
  for (const StoredEvent& event : find_events(home, {.asset = asset, .answer = std::string(kFault)})) {
    Fault fault{title_of(event), no_rows(schema)};
    const std::string packed = home.db().run("SELECT rows FROM events WHERE id = ?", {event.id()})[0][0];
    if (packed.empty()) continue;
    unpack_rows(packed, fault.rows);
    fault.begin = fault.rows.span_of(event.first, event.last).first;
    faults.push_back(std::move(fault));
  }
}

bool keep_rows_of(const Home& home, const StoredEvent& event, const Schema& schema) {
  const KeptRows history = load_history(home, text_at(event.body, "/asset"), schema);
  const auto [begin, end] = history.span_of(event.first, std::min(event.last, event.first + kMostFaultRows));
  if (begin == end) return false;
  const std::string packed = pack_rows(history, history.table.schema, begin - std::min(begin, kLeadRows), end);
  home.db().run("UPDATE events SET rows = CAST(? AS BLOB) WHERE id = ?", {packed, event.id()});
  return true;
}

Judgement replay(const Model& model, const Table& table, const Context& ctx) {
  Judgement all(table.rows(), model.schema.columns.size(), model.members.size());
  ModelState state = model.start();
  for (std::size_t begin = 0; begin < table.rows(); begin += model.batch_rows()) {
    const Judgement part = model.score(table, begin, std::min(begin + model.batch_rows(), table.rows()), state, ctx);
    for (std::size_t i = 0; i < part.scores.size(); ++i) all.copy_row(begin + i, part, i);
  }
  return all;
}

Trial try_model(const Dossier& dossier, const Model& model, std::span<const std::uint8_t> alarms, const Context& ctx) {
  Trial trial;
  for (std::size_t row = 0; row < alarms.size(); ++row) {
    trial.healthy += dossier.healthy[row] ? 1 : 0;
    trial.alarms += dossier.healthy[row] ? alarms[row] : 0;
  }
  for (const Dossier::Fault& fault : dossier.faults) {
    const Scores scores = replay(model, fault.rows.table, ctx).scores;
    trial.faults.emplace_back(fault.title, std::ranges::count(std::span(scores.alarm).subspan(fault.begin), 1) > 0);
  }
  return trial;
}

Trial try_model(const Home& home, const std::string& asset, const LineModel& model, const Context& ctx) {
  if (const auto* images = std::get_if<ImageModel>(&model)) return try_images(home, asset, *images, ctx);
  const auto& rows = std::get<Model>(model);
  const Dossier dossier(home, asset, rows.schema);
  return try_model(dossier, rows, replay(rows, dossier.history.table, ctx).scores.alarm, ctx);
}

Version decided(Version version, const Trial& old, const Trial& young) {
  if (young.healthy == 0 && old.healthy > 0) {
    version.reason = "It reads other columns than the kept rows have, and so cannot be tried.";
    return version;
  }
  std::vector<std::string> lost;
  bool regains = false;
  for (std::size_t f = 0; f < old.faults.size(); ++f) {
    const bool caught = f < young.faults.size() && young.faults[f].second;
    if (old.faults[f].second && !caught) lost.push_back(old.faults[f].first);
    regains |= caught && !old.faults[f].second;
  }
  const std::string alarms =
      fmt::format("on {} it raises {}, against {} before", counted(young.healthy, "healthy item"),
                  counted(young.alarms, "alarm"), old.alarms);
  // The rates are compared, since a watch may have added rows between the two trials.
  version.promoted = lost.empty() && (regains || young.alarms <= old.alarms ||
                                      young.alarms * old.healthy <= old.alarms * young.healthy);
  if (!lost.empty()) {
    version.reason =
        fmt::format("It would miss the confirmed {} {}.", lost.size() == 1 ? "fault" : "faults", quoted_list(lost));
  } else if (!version.promoted) {
    version.reason = fmt::format("It alarms more: {}.", alarms);
  } else if (young.faults.empty()) {
    version.reason = fmt::format("O{}.", alarms.substr(1));
  } else {
    const auto caught = std::ranges::count(young.faults, true, &std::pair<std::string, bool>::second);
    version.reason =
        fmt::format("It catches {} of {}, and {}.", caught, counted(young.faults.size(), "confirmed fault"), alarms);
  }
  return version;
}

Version adopt(const Home& home, const std::string& asset, std::string_view bytes, const std::string& origin,
              const NeuralOptions& options, const Context& ctx) {
  require_asset_name(asset);
  const Descriptor claim = home.claim_versions(asset);
  const bool is_first = !has_asset(home, asset);
  const std::string hash = sha256(bytes);
  for (const Version& version : is_first ? std::vector<Version>() : versions_of(home, asset)) {
    if (version.sha256 == hash) return version;
  }
  const LineModel model = line_model_in(bytes, "The model", options, ctx);
  if (is_first)
    return add_version(home, asset, bytes, {.origin = origin, .promoted = true, .reason = "It is the first."});
  const LineModel before = load_version(home, version_of(home, asset), options, ctx);
  const Trial old = try_model(home, asset, before, ctx);
  Version version = decided({.origin = origin}, old, try_model(home, asset, model, ctx));
  const auto is_taught = [](const auto& own) {
    return !own.lessons.dismissals.empty() || !own.lessons.faults.empty() || !own.lessons.standstills.empty();
  };
  if (version.promoted && std::visit(is_taught, before) && !std::visit(is_taught, model)) {
    version.reason += " It starts without the earlier lessons, which retraining would have kept.";
    ctx.warn(version.reason);
  }
  return add_version(home, asset, bytes, version);
}

}  // namespace andon::monitor
