#include "line/outcomes.hpp"

#include <fmt/core.h>

#include "agents/judge/figures.hpp"
#include "agents/judge/outcome.hpp"
#include "agents/measure.hpp"
#include "core/file.hpp"
#include "core/hash.hpp"
#include "engine/trainer.hpp"

namespace andon::line {

void record_outcomes(const StateStore& state_store, const std::string& asset, const DetectorModel& model,
                     const std::filesystem::path& folder, const Context& ctx) try {
  AssetHistory asset_history(state_store, asset, model.schema);
  std::erase_if(asset_history.faults,
                [](const AssetHistory::Fault& fault) { return !fault.sensor.empty(); });  // no plan finds those
  const Table& table = asset_history.history.table;
  std::vector<std::size_t> healthy;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (asset_history.healthy[row]) healthy.push_back(row);
  }
  if (asset_history.faults.empty() || healthy.size() < kLeastHealthyRows) return;

  Matrix scores = select_rows(replay(model, table, ctx).members, healthy);
  std::vector<std::int8_t> labels(healthy.size(), 0);
  for (const AssetHistory::Fault& fault : asset_history.faults) {
    const Matrix own = replay(model, fault.rows.table, ctx).members;
    scores.append(MatrixView(own).slice(fault.begin, own.rows()));
    labels.resize(scores.rows(), 1);
  }

  const std::string digest = sha256(state_store.folder().string() + '\n' + asset).substr(0, 16);
  Experience outcome{.name = "line-" + digest,
                     .group = "line-" + digest,
                     .inputs = digest,
                     .false_alarm_rate = model.false_alarm_rate};
  Brief& brief = outcome.brief;
  brief.profile = infer_kind(table, healthy, model.kind);
  brief.profile.task_type = kOneClass;
  brief.profile.rows = healthy.size();
  measure_columns(brief.profile, table.select(healthy), {.threads = ctx.threads});
  brief.profile.figures = figures_of(brief.profile);
  brief.fitting = {static_cast<double>(healthy.size()), static_cast<double>(table.values.size())};
  brief.scored_rows = static_cast<double>(table.rows());
  brief.budget_seconds = 60;
  brief.candidates = 0;
  brief.shortlist = model.members.size();
  const Scores every_row{std::vector<float>(labels.size()), std::vector<std::uint8_t>(labels.size())};
  const std::vector<Metrics> reached = measure_members(every_row, scores, labels, model.false_alarm_rate);
  for (std::size_t m = 0; m < reached.size(); ++m) {
    const Plan& plan = model.members[m].plan;
    if (reached[m].auroc && !outcome.has(plan)) outcome.records.push_back(record_of(plan, reached[m], brief));
  }
  if (!outcome.records.empty())
    replace_file(folder / (outcome.name + std::string(kExperienceEnding)), serialise(outcome));
} catch (const Error& error) {
  ctx.warn(fmt::format("This answer was not added to your experience. {}", error.what()));
}

}  // namespace andon::line
