#include "tasks/predict/labelled_model.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "core/text.hpp"
#include "data/cells/words.hpp"
#include "data/columns/labels.hpp"
#include "engine/model_file.hpp"

namespace andon {
namespace {

constexpr std::size_t kBatchCells = std::size_t{1} << 18U;
constexpr float kSuspiciousScore = 1;

Predictions unanswered(const LabelledModel& model, std::size_t rows) {
  Predictions blank;
  for (const Head& head : model.heads) {
    std::ranges::fill(blank.estimates.emplace_back(rows, std::max<std::size_t>(head.target.classes.size(), 1)).values(),
                      NAN);
  }
  if (model.is_binary()) {
    blank.scores = {std::vector<float>(rows, NAN), std::vector<std::uint8_t>(rows, 1),
                    std::vector<std::uint32_t>(rows)};
  }
  return blank;
}

/// Finds the one of several classes that is named as healthy. A code of 0 counts so only in a column of faults.
std::optional<std::size_t> healthy_class(const Target& target) {
  if (target.is_binary()) return 0;
  const bool of_faults = data::has_word(target.name, "fault defect failure error alarm anomaly");
  for (std::size_t c = 0; c < target.classes.size(); ++c) {
    const std::string& name = target.classes[c];
    if (name == "0" || fold(name) == "none" ? of_faults : data::means_faulty(name, target.name) == false) return c;
  }
  return std::nullopt;
}

}  // namespace

void Predictions::count_into(Verdict& verdict) const {
  for (std::size_t row = 0; row < estimates[0].rows(); ++row) {
    ++verdict.rows;
    if (std::isnan(estimates[0](row, 0))) {
      ++verdict.unjudged;
    } else if (row < scores.size()) {
      verdict.alarms += scores.alarm[row];
    }
  }
}

std::vector<std::string> LabelledModel::target_names() const {
  std::vector<std::string> names;
  names.reserve(heads.size());
  for (const Head& head : heads) names.push_back(head.target.name);
  return names;
}

std::vector<std::size_t> LabelledModel::faulty_rows(const Predictions& predictions) const {
  std::vector<std::optional<std::size_t>> healthy(heads.size());
  std::ranges::transform(heads, healthy.begin(), [](const Head& head) { return healthy_class(head.target); });
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < predictions.estimates[0].rows(); ++row) {
    for (std::size_t t = 0; t < heads.size(); ++t) {
      const std::span<const float> chances = predictions.estimates[t].row(row);
      if (!healthy[t] || std::isnan(chances[0]) || healthy[t] == heads[t].target.choose(chances)) continue;
      rows.push_back(row);
      break;
    }
  }
  return rows;
}

std::vector<std::string> LabelledModel::doubts(const Predictions& predictions) const {
  std::vector<std::string> doubts;
  for (std::size_t t = 0; t < heads.size(); ++t) {
    const Target& target = heads[t].target;
    if (heads[t].only_guesses)
      doubts.push_back(fmt::format("The model predicts '{}' no better than guessing.", shortened(target.name)));
    if (target.is_number() || healthy_class(target)) continue;
    const auto usual = static_cast<std::size_t>(std::ranges::max_element(target.shares) - target.shares.begin());
    const Matrix& chances = predictions.estimates[t];
    std::size_t row = 0;
    while (row < chances.rows() && (std::isnan(chances(row, 0)) || target.choose(chances.row(row)) == usual)) ++row;
    if (row == chances.rows()) continue;
    doubts.push_back(
        fmt::format("Not every '{}' is the usual '{}', and Andon does not know which classes are faults. It would if "
                    "the healthy class were called ok.",
                    shortened(target.name), shortened(target.classes[usual])));
  }
  return doubts;
}

void PredictionPass::save(Writer out) const {
  out.array("clocks", state_.clocks());
  out.count("seen", state_.seen);
  watch_.save(out);
}

void PredictionPass::load(const Reader& in) {
  state_.set_clocks(in.array<double>("clocks", 2 * model_.encoder.size()));
  state_.seen = in.count("seen");
  watch_.load(in);
}

void LabelledModel::check_rate(const Context& ctx) const {
  if (is_binary()) warn_of_rough_rate(false_alarm_rate, independent_rows, ctx);
}

void PredictionPass::answer(std::size_t head, const Blend& blend, MatrixView rows, std::span<const std::size_t> places,
                            Predictions& into, const Context& ctx) const {
  const Matrix estimates = blend(rows, ctx);
  for (std::size_t i = 0; i < rows.rows; ++i) {
    std::ranges::copy(estimates.row(i), into.estimates[head].row(places[i]).begin());
  }
  if (!model_.is_binary()) return;

  Scores& scores = into.scores;
  const double threshold = threshold_for(model_.false_alarm_rate);
  std::vector<std::size_t> suspicious;
  for (std::size_t i = 0; i < rows.rows; ++i) {
    const float score = scores.score[places[i]] = model_.calibration(log_odds(estimates.row(i)));
    scores.alarm[places[i]] = score >= threshold ? 1 : 0;
    if (score >= std::min<double>(kSuspiciousScore, threshold)) suspicious.push_back(i);
  }
  const std::vector<std::uint32_t> causes = model_.suspects.blame(blend, rows, suspicious, ctx);
  for (std::size_t i = 0; i < rows.rows; ++i) {
    scores.cause[places[i]] = static_cast<std::uint32_t>(model_.encoder.column(causes[i]));
  }
}

Predictions PredictionPass::operator()(const Table& table, const Context& ctx, const FoldBlends& fold_blends) {
  Predictions all = unanswered(model_, table.rows());
  const std::size_t batch = std::max<std::size_t>(kBatchCells / model_.encoder.size(), 2048);
  for (std::size_t begin = 0; begin < table.rows(); begin += batch) {
    ctx.progress("Predicting", static_cast<double>(begin) / static_cast<double>(table.rows()));
    Matrix encoded = model_.encoder(table, begin, std::min(begin + batch, table.rows()), state_);
    std::vector<std::size_t> judged;
    for (std::size_t i = 0; i < encoded.rows(); ++i) {
      if (!model_.encoder.has_reading(encoded.row(i))) continue;
      watch_.pass(model_.range_clamp, encoded.row(i));
      judged.push_back(i);
    }
    for (std::size_t head = 0; head < model_.heads.size(); ++head) {
      std::map<const Blend*, std::vector<std::size_t>> groups;
      for (const std::size_t i : judged)
        groups[fold_blends.empty() ? nullptr : fold_blends[head][begin + i]].push_back(i);
      for (auto& [fold_blend, rows] : groups) {
        const Matrix chosen = select_rows(encoded, rows);
        for (std::size_t& row : rows) row += begin;
        answer(head, fold_blend == nullptr ? model_.heads[head].blend : *fold_blend, chosen, rows, all, ctx);
      }
    }
  }
  return all;
}

std::string serialise(const LabelledModel& model) {
  Writer out = model_archive(model.kind, model.schema, model.encoder);
  model.range_clamp.save(out.child("fence"));
  out.number("false_alarm_rate", model.false_alarm_rate);
  for (const Head& head : model.heads) {
    Writer saved = out.append("targets");
    head.target.save(saved);
    head.blend.save(saved.child("blend"));
    saved.number("below", head.below);
    saved.number("above", head.above);
    if (head.only_guesses) saved.count("only_guesses", 1);
  }
  if (model.is_binary()) {
    model.calibration.save(out.child("calibration"));
    out.number("independent_rows", model.independent_rows);
    model.suspects.save(out.child("suspects"));
  }
  return sealed(out);
}

LabelledModel labelled_model_in(const Reader& in) {
  const Schema schema = Schema::load(in.child("schema"));
  LabelledModel model{.kind = saved_kind(in),
                      .schema = schema,
                      .encoder = Encoder(in.child("encoder"), schema),
                      .false_alarm_rate = in.number("false_alarm_rate")};
  require_valid_rate(model.false_alarm_rate);
  model.range_clamp = RangeClamp(in.child("fence"), model.encoder);
  for (const Reader& saved : in.list("targets")) {
    Head& head = model.heads.emplace_back(Head{.target = Target::load(saved),
                                               .below = saved.number("below"),
                                               .above = saved.number("above"),
                                               .only_guesses = saved.has("only_guesses")});
    head.blend = Blend::load(saved.child("blend"), model.kind, model.encoder.size(), head.target.classes.size());
  }
  Reader::require(!model.heads.empty(), "targets");
  if (!model.is_binary()) return model;
  model.calibration = Calibration::load(in.child("calibration"));
  model.independent_rows = in.number("independent_rows");
  Reader::require(model.independent_rows >= 1 && model.independent_rows < 1e9, "independent_rows");
  model.suspects = CauseFinder(in.child("suspects"), model.encoder.size());
  return model;
}

}  // namespace andon
