#include "engine/array_fit.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <numeric>

#include "engine/screening.hpp"
#include "methods/catalogue.hpp"
#include "methods/table/envelope.hpp"
#include "numeric/columnwise.hpp"
#include "numeric/random.hpp"

namespace andon {
namespace {

using ArrayRows = std::vector<std::size_t>;

constexpr std::size_t kCentreRows = 512;  // whose medians and spreads stand for those of all rows
constexpr std::size_t kImputerRows = 1024;
constexpr std::size_t kProbeRows = 512;
constexpr std::size_t kProbeRowsPerColumn = 12;  // the screen for broken relations needs ten
constexpr float kLargestCell = 1e37F;
constexpr float kLargestPoint = 1e6F;
constexpr std::uint64_t kArrayStream = 1003;

std::size_t block_rows(std::size_t cols) { return std::clamp<std::size_t>(49152 / cols / 96, 4, 8) * 96; }

/// Returns whether every value is finite, and within the range of a float.
bool centre_rows(ArrayView array, std::size_t begin, std::span<const double> centres, std::span<float> out) {
  if (array.col_stride == 1) {
    kernels::centre_rows(&array(begin, 0), array.row_stride, centres, out);
  } else {
    const std::size_t rows = out.size() / array.cols;
    for (std::size_t j = 0; j < array.cols; ++j) {
      for (std::size_t i = 0; i < rows; ++i)
        out[i * array.cols + j] = static_cast<float>(std::clamp(array(begin + i, j) - centres[j], -1e38, 1e38));
    }
  }
  return kernels::all_below(out, kLargestCell);
}

void apply_units(const Encoder& encoder, Matrix& centred) {
  for (std::size_t j = 0; j < centred.cols(); ++j) {
    const double unit = encoder.unit(j);
    for (std::size_t i = 0; i < centred.rows() && unit != 1; ++i)
      centred(i, j) = static_cast<float>(std::clamp<double>(centred(i, j) / unit, -kLargestCell, kLargestCell));
  }
}

/// Rows are copied far quicker in their order. These are distinct, and below `count`.
void sort_rows(ArrayRows& rows, std::size_t count) {
  std::vector<std::uint8_t> is_there(count);
  for (const std::size_t row : rows) is_there[row] = 1;
  for (std::size_t row = 0, next = 0; next < rows.size(); next += is_there[row++]) rows[next] = row;
}

Matrix gathered(MatrixView matrix, std::span<const std::size_t> rows, const Context& ctx) {
  Matrix selected(rows.size(), matrix.cols);
  parallel_blocks(ctx, rows.size(), 2048, [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) std::ranges::copy(matrix.row(rows[i]), selected.row(i).begin());
  });
  return selected;
}

/// Filling gaps and spreading categories leave numbers without gaps as they are.
bool changes_numbers(const Step& step) {
  const Method& method = method_named(step.method);
  return method.role == Role::prepare ? (method.provides & kScaled) != 0 : step.method != Plan().features.method;
}

/// Those of a member's transforms that numbers without gaps must pass through.
class Preparation {
 public:
  explicit Preparation(const Member& member) {
    const std::vector<const Step*> steps = member.plan.steps();
    for (std::size_t t = 0; t < member.transforms.size(); ++t) {
      if (changes_numbers(*steps[t])) transforms_.push_back(member.transforms[t].get());
    }
  }

  Matrix operator()(MatrixView rows, const Context& ctx) const {
    Matrix prepared;
    for (const Transform* transform : transforms_) {
      State state;
      rows = prepared = (*transform)(rows, state, ctx);
    }
    return transforms_.empty() ? Matrix(rows) : std::move(prepared);
  }

 private:
  std::vector<const Transform*> transforms_;
};

std::vector<float> raw_scores(const Scorer& detector, MatrixView prepared, const Context& ctx) {
  std::vector<float> scores(prepared.rows);
  parallel_blocks(ctx, prepared.rows, block_rows(prepared.cols) / 2, [&](std::size_t begin, std::size_t end) {
    State state;
    std::ranges::copy(detector(prepared.slice(begin, end), state, ctx).score, &scores[begin]);
  });
  if (std::ranges::all_of(scores, [](float score) { return std::isfinite(score); })) return scores;
  throw Error(ErrorCode::fit_failed, "It gave rows scores that are not finite", "");
}

std::shared_ptr<const Scorer> fit_detector(const Plan& plan, const Training& training, const Context& ctx) {
  return std::static_pointer_cast<const Scorer>(fit_step(plan.detector, training, ctx));
}

/// Such a detector scores the rows that it holds lower than others, so it must hold every fold.
bool holds_rows(const Plan& plan, std::size_t rows) {
  const auto most = plan.detector.params.values.find("max_rows");
  return method_named(plan.detector.method).pairing.by_distance && most != plan.detector.params.values.end() &&
         most->second > static_cast<double>(rows);
}

/// A fit of a few milliseconds has dozens of steps, and on a busy machine each would wait far longer for its threads.
Context context_for(const Plan& plan, ArrayView array, Context ctx) {
  constexpr std::size_t kFewCells = std::size_t{1} << 17U;
  constexpr double kCheapRow = 500;  // nanoseconds
  const Shape shape{static_cast<double>(array.rows), static_cast<double>(array.cols)};
  const Cost cost = method_named(plan.detector.method).cost(shape, plan.detector.params);
  if (array.rows * array.cols <= kFewCells && cost.per_row < kCheapRow) ctx.threads = 1;
  return ctx;
}

/// The centres and the inverse spreads by which the screens measure the columns.
struct ScreenScale {
  std::vector<double> centres;
  std::vector<float> factors;  // 0 for a constant
};

/// `rows` are in random order.
std::optional<ScreenScale> screen_scale(ArrayView array, std::span<const std::size_t> rows, const Context& ctx) {
  constexpr std::size_t kCacheLine = 8;
  ScreenScale scale{std::vector<double>(array.cols), std::vector<float>(array.cols)};
  std::atomic<bool> finite = true;
  const auto measure = [&](std::size_t column, std::span<const std::size_t> some) {
    std::vector<double> values(some.size());
    std::ranges::transform(some, values.begin(), [&](std::size_t row) { return array(row, column); });
    if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); })) finite = false;
    return finite ? robust_moments(values) : Moments{0, 1};
  };
  parallel_blocks(ctx, array.cols, kCacheLine, [&](std::size_t begin, std::size_t end) {
    for (std::size_t j = begin; j < end; ++j) {
      Moments column = measure(j, rows.first(kCentreRows));
      if (column.deviation == 0) column = measure(j, rows);
      scale.centres[j] = column.mean;
      scale.factors[j] = column.deviation > 1e-30 ? static_cast<float>(1 / column.deviation) : 0;
    }
  });
  return finite ? std::optional(std::move(scale)) : std::nullopt;
}

/// Every row is screened for wild values, by its `extremes`. The dearer screens go through all of `rows` only if they
/// find more than that in a sample.
ArrayRows screened(const Matrix& centred, const ScreenScale& scale, std::span<const float> extremes,
                   const ArrayRows& rows, const Context& ctx) {
  const auto gross_faults = [&](std::size_t count) {
    Matrix points(count, centred.cols());
    parallel_blocks(ctx, count, 512, [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) {
        std::ranges::transform(centred.row(rows[i]), scale.factors, points.row(i).begin(), std::multiplies{});
        if (extremes[rows[i]] < kLargestPoint) continue;
        for (float& value : points.row(i)) value = std::clamp(value, -kLargestPoint, kLargestPoint);
      }
    });
    std::vector<bool> marked(count);
    mark_gross_faults(points, marked, ctx);
    return marked;
  };
  std::vector<float> own(rows.size());
  std::ranges::transform(rows, own.begin(), [&](std::size_t row) { return std::min(extremes[row], kLargestPoint); });
  std::vector<bool> marked(rows.size());
  mark_outliers(own, marked);

  const std::size_t probed = std::max(kProbeRows, kProbeRowsPerColumn * centred.cols());
  if (2 * probed > rows.size()) return unmarked(rows, gross_faults(rows.size()));
  const std::vector<bool> in_probe = gross_faults(probed);
  for (std::size_t i = 0; i < probed; ++i) {
    if (in_probe[i] && !marked[i]) return unmarked(rows, gross_faults(rows.size()));
  }
  return unmarked(rows, marked);
}

/// An encoder of numbers without gaps learns only their centres and ranges, which three rows can show it.
DetectorModel unfitted_model(const std::vector<std::string>& names, std::span<const double> centres, MatrixView all,
                             const std::array<std::span<const std::size_t>, 2>& kept, const Context& ctx) {
  Table bounds{.row_numbers = {1, 2, 3}};
  const methods::Envelope whole(all, ctx);
  const bool keeps_all = kept[0].size() + kept[1].size() == all.rows;
  for (std::size_t j = 0; j < names.size(); ++j) {
    const double centre = centres[j];
    bounds.schema.columns.push_back({.name = names[j], .low = centre + whole.least(j), .high = centre + whole.most(j)});
    bounds.values.emplace_back(3, centre);
  }
  for (const std::span<const std::size_t> rows : kept) {
    const methods::Envelope part = keeps_all ? whole : methods::Envelope(gathered(all, rows, ctx), ctx);
    for (std::size_t j = 0; j < names.size(); ++j) {
      bounds.values[j].front() = std::min(bounds.values[j].front(), centres[j] + part.least(j));
      bounds.values[j].back() = std::max(bounds.values[j].back(), centres[j] + part.most(j));
    }
  }
  return {.kind = Kind::table, .schema = bounds.schema, .encoder = Encoder(bounds, Kind::table, 0, ctx)};
}

/// Leaves `training` prepared. The steps before the scaling have nothing to do until later rows have gaps, and learn
/// from a sample.
Member prepared_member(const Plan& plan, Training& training, const Context& ctx) {
  Member member{.plan = plan};
  const std::size_t sampled = std::max(kImputerRows, 10 * training.rows.cols());
  const Training sample{.rows = select_rows(training.rows, Random(ctx.seed).sample(training.rows.rows(), sampled)),
                        .levels = training.levels};
  for (const Step* step : plan.steps()) {
    if (step == &plan.detector) break;
    const bool changes = changes_numbers(*step);
    member.transforms.push_back(
        std::static_pointer_cast<const Transform>(fit_step(*step, changes ? training : sample, ctx)));
    if (changes) training = (*member.transforms.back())(training, ctx);
  }
  return member;
}

/// Drops the rows whose scores are too high to belong with the others, and says whether there were any.
bool drop_outliers(std::span<const float> scores, ArrayRows& rows) {
  std::vector<bool> marked(scores.size());
  mark_outliers(scores, marked);
  const std::size_t before = rows.size();
  rows = unmarked(rows, marked);
  return rows.size() < before;
}

}  // namespace

std::optional<ArrayFit> ArrayFit::of(ArrayView array, const std::vector<std::string>& names, const Plan& plan,
                                     double false_alarm_rate, const Context& caller) try {
  const Context ctx = context_for(plan, array, caller);
  const ArrayRows rows = Random(ctx.seed, kArrayStream).sample(array.rows, most_fitting_rows(array.cols));
  if (rows.size() < kLeastArrayRows || method_named(plan.detector.method).deep) return std::nullopt;
  const std::optional<ScreenScale> scale = screen_scale(array, rows, ctx);
  if (!scale) return std::nullopt;

  ArrayFit fit;
  Matrix& encoded = fit.encoded_ = Matrix(array.rows, array.cols);
  std::vector<float> extremes(array.rows);
  std::atomic<bool> finite = true;
  parallel_blocks(ctx, array.rows, block_rows(array.cols), [&](std::size_t begin, std::size_t end) {
    if (!centre_rows(array, begin, scale->centres,
                     encoded.values().subspan(begin * array.cols, (end - begin) * array.cols)))
      finite = false;
    kernels::largest_sizes(encoded.view().slice(begin, end), scale->factors.data(), &extremes[begin]);
  });
  if (!finite) return std::nullopt;

  fit.fitted_ = screened(encoded, *scale, extremes, rows, ctx);
  fit.held_.assign(fit.fitted_.end() - std::ssize(fit.fitted_) / std::ptrdiff_t{kFolds}, fit.fitted_.end());
  fit.fitted_.resize(fit.fitted_.size() - fit.held_.size());
  sort_rows(fit.fitted_, array.rows);
  sort_rows(fit.held_, array.rows);
  Member member = fit.fit_member(plan, ctx);
  DetectorModel model = unfitted_model(names, scale->centres, encoded, {fit.fitted_, fit.held_}, ctx);
  apply_units(model.encoder, encoded);  // in the rows that were kept, a constant is 0 in any unit

  model.false_alarm_rate = false_alarm_rate;
  model.independent_rows = static_cast<double>(fit.held_.size());
  member.calibration = Calibration(fit.held_scores_, model.independent_rows);
  std::vector<float> calibrated(fit.held_.size());
  std::ranges::transform(fit.held_scores_, calibrated.begin(), std::cref(member.calibration));
  model.calibration = Calibration(calibrated, model.independent_rows);
  model.members.push_back(std::move(member));
  fit.model_ = std::make_shared<const DetectorModel>(std::move(model));
  return fit;
} catch (const Error& error) {
  if (error.code() != ErrorCode::fit_failed) throw;
  return std::nullopt;
}

Member ArrayFit::fit_member(const Plan& plan, const Context& ctx) {
  const bool holds = holds_rows(plan, fitted_.size());
  Member member;
  Training training;
  const auto prepared = [&](const ArrayRows& rows) { return Preparation(member)(gathered(encoded_, rows, ctx), ctx); };
  const auto fit_folds = [&] {
    training = {.rows = gathered(encoded_, fitted_, ctx), .levels = std::vector<std::uint32_t>(encoded_.cols())};
    member = prepared_member(plan, training, ctx);
    training.withheld = held_.size();
    member.detector = fit_detector(plan, training, ctx);
  };
  fit_folds();
  held_scores_ = raw_scores(*member.detector, prepared(held_), ctx);
  if (drop_outliers(held_scores_, held_)) {
    // The other folds must have such rows too. A fit on this fold has seen none of them, and finds them.
    const auto pilot = fit_detector(plan, {.rows = prepared(held_), .withheld = fitted_.size()}, ctx);
    if (drop_outliers(raw_scores(*pilot, training.rows, ctx), fitted_) && !holds) fit_folds();
    held_scores_ = raw_scores(*member.detector, prepared(held_), ctx);
  }
  if (!holds) return member;
  ArrayRows all;
  std::ranges::merge(fitted_, held_, std::back_inserter(all));
  member.detector = fit_detector(plan, {.rows = prepared(all)}, ctx);
  return member;
}

std::vector<float> ArrayFit::held_out_scores(const Context& ctx) const {
  const Member& member = model_->members.front();
  const Matrix prepared = Preparation(member)(encoded_, ctx);
  std::vector<float> scores(prepared.rows(), NAN);
  const auto score = [&](const Scorer& detector, std::span<const std::size_t> rows) {
    const std::vector<float> raw = raw_scores(detector, select_rows(prepared, rows), ctx);
    for (std::size_t i = 0; i < rows.size(); ++i) scores[rows[i]] = raw[i];
  };
  for (std::size_t i = 0; i < held_.size(); ++i) scores[held_[i]] = held_scores_[i];
  const ArrayRows order = Random(ctx.seed, kArrayStream + 1).sample(fitted_.size(), fitted_.size());
  parallel_each(ctx, kFolds - 1, [&](std::size_t fold) {
    ArrayRows own;
    ArrayRows others = held_;
    for (std::size_t i = 0; i < fitted_.size(); ++i)
      (order[i] % (kFolds - 1) == fold ? own : others).push_back(fitted_[i]);
    score(*fit_detector(member.plan, {.rows = select_rows(prepared, others), .withheld = own.size()}, ctx), own);
  });
  ArrayRows unfitted;
  for (std::size_t row = 0; row < scores.size(); ++row) {
    if (std::isnan(scores[row])) unfitted.push_back(row);
  }
  score(*member.detector, unfitted);
  for (float& raw : scores) raw = model_->calibration(member.calibration(raw));
  return scores;
}

std::optional<std::vector<float>> score_array(const DetectorModel& model, ArrayView array, const Context& ctx) {
  const auto is_number = [](const ColumnSpec& column) { return column.type == ColumnType::number; };
  const auto is_deep = [](const Member& member) { return method_named(member.plan.detector.method).deep; };
  if (model.kind != Kind::table || std::ranges::any_of(model.members, is_deep) ||
      model.schema.columns.size() != array.cols || model.encoder.size() != array.cols ||
      !std::ranges::all_of(model.schema.columns, is_number) || !model.lessons.dismissals.empty() ||
      !model.lessons.standstills.empty())
    return std::nullopt;
  std::vector<double> centres(array.cols);
  for (std::size_t j = 0; j < array.cols; ++j) centres[j] = model.encoder.centre(j);
  const std::vector<Preparation> preparations(model.members.begin(), model.members.end());

  std::vector<float> scores(array.rows);
  std::atomic<bool> finite = true;
  parallel_blocks(ctx, array.rows, block_rows(array.cols), [&](std::size_t begin, std::size_t end) {
    Matrix encoded(end - begin, array.cols);
    if (!centre_rows(array, begin, centres, encoded.values())) finite = false;
    if (!finite) return;
    apply_units(model.encoder, encoded);
    for (std::size_t m = 0; m < model.members.size(); ++m) {
      State state;
      const Evidence evidence = (*model.members[m].detector)(preparations[m](encoded, ctx), state, ctx);
      for (std::size_t i = begin; i < end; ++i) scores[i] += model.members[m].calibration(evidence.score[i - begin]);
    }
    for (std::size_t i = begin; i < end; ++i)
      scores[i] = model.calibration(scores[i] / static_cast<float>(model.members.size()));
  });
  return finite ? std::optional(std::move(scores)) : std::nullopt;
}

}  // namespace andon
