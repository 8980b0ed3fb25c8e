// Voting and stacking (Wolpert, 1992) over one linear, one tree and one kernel predictor.
#include <algorithm>
#include <array>

#include "methods/catalogue.hpp"
#include "methods/supervised/linear_model.hpp"

namespace andon::methods::committees {
namespace {

constexpr Param<int> kInnerFolds{"folds", 3, 2, 10, "Folds whose held-out answers the last stage learns from."};
constexpr std::size_t kSeats = 3;
constexpr float kCaution = 0.001F;

using Seats = std::array<PredictorPtr, kSeats>;

std::array<const Method*, kSeats> methods_for(bool classes) {
  return {&method_named(classes ? "logistic" : "bayesian_ridge"), &method_named("random_forest"), &method_named("svm")};
}

PredictorPtr as_predictor(const StagePtr& stage) { return std::static_pointer_cast<const Predictor>(stage); }

Seats fit_seats(const Training& training, const Context& ctx) {
  Seats seats;
  std::ranges::transform(methods_for(training.classes > 0), seats.begin(),
                         [&](const Method* method) { return as_predictor(method->fit(training, {}, ctx)); });
  return seats;
}

/// Each seat's outputs, side by side.
Matrix opinions(const Seats& seats, MatrixView rows, const Context& ctx) {
  const std::size_t width = seats[0]->outputs();
  Matrix all(rows.rows, kSeats * width);
  for (std::size_t s = 0; s < kSeats; ++s) {
    const Matrix own = seats[s]->predict(rows, ctx);
    for (std::size_t i = 0; i < rows.rows; ++i) std::ranges::copy(own.row(i), all.row(i).subspan(s * width).begin());
  }
  return all;
}

class Committee final : public Predictor {
 public:
  /// Without a `chair`, the seats have one vote each.
  Committee(Seats seats, bool classes, PredictorPtr chair)
      : seats_(std::move(seats)), classes_(classes), chair_(std::move(chair)) {}

  std::size_t outputs() const override { return seats_[0]->outputs(); }

  Matrix predict(MatrixView rows, const Context& ctx) const override {
    Matrix votes = opinions(seats_, rows, ctx);
    if (chair_) return chair_->predict(votes, ctx);
    if (classes_) votes = shares_of_margins(std::move(votes));
    Matrix result(rows.rows, outputs());
    for (std::size_t i = 0; i < rows.rows; ++i) {
      for (std::size_t v = 0; v < votes.cols(); ++v) result(i, v % outputs()) += votes(i, v) / kSeats;
    }
    for (float& mean : result.values()) mean = classes_ ? margin_of_share(mean, kCaution) : mean;
    return result;
  }

  void save(Writer& out) const override {
    out.count("classes", classes_ ? 1 : 0);
    for (std::size_t s = 0; s < kSeats; ++s) {
      Writer saved = out.append("seats");
      saved.count("format", methods_for(classes_)[s]->format);
      seats_[s]->save(saved);
    }
    if (!chair_) return;
    Writer saved = out.child("chair");
    chair_->save(saved);
  }

 private:
  Seats seats_;
  bool classes_;
  PredictorPtr chair_;
};

StagePtr fit_voting(const Training& training, const Params& /*params*/, const Context& ctx) {
  return std::make_shared<Committee>(fit_seats(training, ctx), training.classes > 0, nullptr);
}

StagePtr fit_stacking(const Training& training, const Params& params, const Context& ctx) {
  const std::size_t count = params[kInnerFolds];
  if (training.rows.rows() < count) throw Error(ErrorCode::fit_failed, "There are fewer rows than folds", "");
  Random random(ctx.seed);
  const std::vector<std::uint8_t> folds = stratified_folds(training.answers, count, random);
  Training held_out{.classes = training.classes};
  for (std::size_t fold = 0; fold < count; ++fold) {
    std::array<std::vector<std::size_t>, 2> rows;  // outside the fold, and inside
    for (std::size_t i = 0; i < folds.size(); ++i) rows[folds[i] == fold ? 1 : 0].push_back(i);
    const Training inside = select_examples(training, rows[1]);
    held_out.rows.append(opinions(fit_seats(select_examples(training, rows[0]), ctx), inside.rows, ctx));
    held_out.answers.insert(held_out.answers.end(), inside.answers.begin(), inside.answers.end());
  }
  const bool classes = training.classes > 0;
  return std::make_shared<Committee>(fit_seats(training, ctx), classes,
                                     as_predictor(methods_for(classes)[0]->fit(held_out, {}, ctx)));
}

template <bool kChaired>
StagePtr load(const Reader& in, const Params& /*params*/, std::size_t inputs) {
  const bool classes = in.count("classes") > 0;
  const std::vector<Reader> saved = in.list("seats");
  Reader::require(saved.size() == kSeats, "seats");
  Seats seats;
  for (std::size_t s = 0; s < kSeats; ++s) {
    saved[s].count("format", methods_for(classes)[s]->format);
    seats[s] = as_predictor(methods_for(classes)[s]->load(saved[s], {}, inputs));
    Reader::require(seats[s]->outputs() == seats[0]->outputs(), "seats");
  }
  const std::size_t outputs = seats[0]->outputs();
  const PredictorPtr chair =
      kChaired ? as_predictor(load_linear_model(in.child("chair"), {}, kSeats * outputs)) : nullptr;
  Reader::require(!chair || chair->outputs() == outputs, "chair");
  return std::make_shared<Committee>(std::move(seats), classes, chair);
}

Cost voting_cost(Shape shape, const Params& /*params*/) {
  Cost total;
  for (const Method* method : methods_for(true)) {
    const Cost own = method->cost(shape, {});
    total.fit += own.fit;
    total.per_row += own.per_row;
  }
  return total;
}

Cost stacking_cost(Shape shape, const Params& params) {
  const Cost once = voting_cost(shape, params);
  return {.fit = once.fit * (params[kInnerFolds] + 1) + once.per_row * shape.rows, .per_row = once.per_row};
}

}  // namespace

Method voting() {
  return {.name = "voting",
          .aliases = {"votingclassifier", "votingregressor"},
          .role = Role::predictor,
          .summary = "Averages a linear model, a random forest and a support vector machine.",
          .cost = voting_cost,
          .fit = fit_voting,
          .load = load<false>};
}

Method stacking() {
  return {.name = "stacking",
          .aliases = {"stackingclassifier", "stackingregressor"},
          .role = Role::predictor,
          .summary = "Learns how far to trust a linear model, a random forest and a support vector machine.",
          .params = {kInnerFolds},
          .cost = stacking_cost,
          .fit = fit_stacking,
          .load = load<true>};
}

}  // namespace andon::methods::committees
