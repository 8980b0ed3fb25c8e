#include <rapidcheck.h>

#include "engine/model_file.hpp"
#include "support/plant.hpp"
#include "support/support.hpp"
#include "tasks/predict/labelled_trainer.hpp"
#include "tasks/predict/result.hpp"

namespace andon::testing {
namespace {

using Cells = std::vector<std::string>;

Cells repeated(const Cells& pattern) {
  Cells cells;
  for (int copy = 0; copy < 20; ++copy) cells.insert(cells.end(), pattern.begin(), pattern.end());
  return cells;
}

Cells classes_in(const Cells& pattern, const std::string& name = "y") {
  return recognise_target(name, repeated(pattern), {}).classes;
}

Matrix matrix_of(std::size_t cols, const std::vector<float>& values) {
  return Matrix({values.data(), values.size() / cols, cols, cols});
}

TEST(Target, TellsClassesFromNumbers) {
  const Cells twelve{"0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11"};
  EXPECT_THAT(classes_in({"10", "2", "1", "2.0"}), ElementsAre("1", "2", "10"));
  EXPECT_THAT(classes_in({"0.5", "1", "2"}), IsEmpty());
  EXPECT_THAT(classes_in({"0.5", "1", "2", "Bad"}), IsEmpty());
  EXPECT_THAT(classes_in(twelve), IsEmpty());
  EXPECT_EQ(classes_in(twelve, "FaultCode"), twelve);
}

TEST(Target, PutsTheFaultSecond) {
  EXPECT_THAT(classes_in({"fail", "fail", "pass"}), ElementsAre("pass", "fail"));
  EXPECT_THAT(classes_in({"crack", "crack", "ok"}), ElementsAre("ok", "crack"));
  EXPECT_THAT(classes_in({"1", "1", "-1"}), ElementsAre("-1", "1"));
  EXPECT_THAT(classes_in({"1", "1", "0"}, "pass"), ElementsAre("1", "0"));
  std::vector<std::string> warnings;
  recognise_target("y", repeated({"A", "B", "B"}), collecting(warnings));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("'A' is taken as the fault")));
}

TEST(Folds, NeverTeachARowToItselfOrTheFutureToThePast) {
  EXPECT_TRUE(rc::check([](std::uint16_t seed, bool series) {
    Random random(seed);
    const std::size_t onset = random.below(100);
    std::vector<float> answers(20 + random.below(200));
    for (std::size_t i = 0; i < answers.size(); ++i) answers[i] = i >= onset && random.below(4) == 0 ? 1 : 0;
    answers[answers.size() - 1] = answers[answers.size() - 3] = 1;
    const Target target{.classes = {"ok", "fault"}, .shares = {0.8, 0.2}};
    const Folds folds = make_folds(target, answers, {}, series ? Kind::series : Kind::table, {.seed = seed});
    for (std::size_t row = 0; row < answers.size(); ++row) {
      const std::size_t fold = folds.of[row];
      RC_ASSERT(fold < kFolds && !folds.teaches(row, fold));
      if (!folds.is_test(fold)) continue;
      bool knows_class = false;
      for (std::size_t other = 0; other < answers.size(); ++other) {
        if (!folds.teaches(other, fold)) continue;
        RC_ASSERT(folds.validation != Validation::forward || other < row);
        knows_class = knows_class || answers[other] == answers[row];
      }
      RC_ASSERT(knows_class);
    }
  }));
}

TEST(Folds, KeepEachUnitOnOneSide) {
  const Target target{.classes = {"ok", "fault"}, .shares = {0.75, 0.25}};
  for (const auto& [kind, side_by_side, validation] : {std::tuple{Kind::table, true, Validation::units},
                                                       {Kind::series, true, Validation::units},
                                                       {Kind::series, false, Validation::forward}}) {
    std::vector<std::uint32_t> units(41UL * 7);
    std::vector<float> answers(units.size());
    for (std::uint32_t row = 0; row < units.size(); ++row) {
      units[row] = side_by_side ? row % 41 : row / 7;
      answers[row] = units[row] % 4 == 0 ? 1 : 0;
    }
    const Folds folds = make_folds(target, answers, units, kind, {});
    EXPECT_EQ(folds.validation, validation);
    for (std::size_t row = 0; row < units.size(); ++row)
      ASSERT_EQ(folds.of[row], folds.of[std::ranges::find(units, units[row]) - units.begin()]);
  }
}

TEST(ProbabilityCalibration, RecoverTheChancesEvenFromASampleThatFavoursFaults) {
  Random random(1);
  std::vector<float> margins;
  std::vector<float> answers;
  double faults = 0;
  for (int row = 0; row < 100000; ++row) {
    const double margin = normal(random);
    const bool faulty = random.uniform() < 1 / (1 + std::exp(4 - 2 * margin));
    faults += faulty ? 1e-5 : 0;
    if (!faulty && random.below(10) > 0) continue;
    margins.push_back(static_cast<float>(margin));
    answers.push_back(faulty ? 1 : 0);
  }
  const Matrix chances =
      ProbabilityCalibration(matrix_of(1, margins), answers, std::vector{1 - faults, faults})(matrix_of(1, {0, 2}));
  EXPECT_NEAR(chances(0, 1), 0.018, 0.002);
  EXPECT_NEAR(chances(1, 1), 0.5, 0.02);
}

TEST(ProbabilityCalibration, AreChancesThatKeepTheMarginsOrder) {
  EXPECT_TRUE(rc::check([](const std::vector<std::pair<std::int16_t, bool>>& rows) {
    std::vector<float> margins{0};
    std::vector<float> answers{0};
    for (const auto& [margin, faulty] : rows) {
      margins.push_back(margin);
      answers.push_back(faulty ? 1 : 0);
    }
    const Matrix chances =
        ProbabilityCalibration(matrix_of(1, margins), answers, std::vector{0.7, 0.3})(matrix_of(1, {-1, 1}));
    RC_ASSERT(std::abs(chances(0, 0) + chances(0, 1) - 1) < 1e-6);
    RC_ASSERT(log_odds(chances.row(0)) <= log_odds(chances.row(1)));
  }));
}

TEST(Blend, TrustsThePlansThatErrLeastTogether) {
  const std::vector<float> answers{0, 0};
  const std::vector<Matrix> estimates{matrix_of(1, {1, -1}), matrix_of(1, {-1, 1}), matrix_of(1, {3, 3})};
  const std::vector<float> weights = blend_weights(estimates, answers);
  EXPECT_FLOAT_EQ(weights[0], weights[1]);
  EXPECT_FLOAT_EQ(weights[0] + weights[1] + weights[2], 1);
  EXPECT_TRUE(weights[2] > 0 && weights[2] < 0.05);
}

TEST(Accuracy, MatchesFiguresWorkedOutOnPaper) {
  const Head classes{.target = {.classes = {"ok", "fault"}, .shares = {0.5, 0.5}}};
  const Matrix chances = matrix_of(2, {0.9F, 0.1F, 0.6F, 0.4F, 0.3F, 0.7F, 0.7F, 0.3F, 0.2F, 0.8F, 0.5F, 0.5F});
  const Accuracy named = measure_accuracy(classes, chances, {0, 0, 0, 1, 1, NAN});
  EXPECT_THAT(named.confusion, ElementsAre(ElementsAre(2, 1), ElementsAre(1, 1), ElementsAre(0, 0)));
  EXPECT_DOUBLE_EQ(named.accuracy, 0.6);
  EXPECT_DOUBLE_EQ(named.balanced_accuracy, 7.0 / 12);
  EXPECT_DOUBLE_EQ(named.macro_f1, 7.0 / 12);
  EXPECT_DOUBLE_EQ(*named.auroc, 4.0 / 6);

  const Head number{.target = {.mean = 10, .deviation = 2}, .below = -1, .above = 1};
  const Accuracy estimated = measure_accuracy(number, matrix_of(1, {-1, 1}), {7, 15});
  EXPECT_DOUBLE_EQ(estimated.mae, 2);
  EXPECT_DOUBLE_EQ(estimated.mae_of_mean, 4);
  EXPECT_DOUBLE_EQ(*estimated.r2, 1 - 5.0 / 16);
  EXPECT_DOUBLE_EQ(estimated.coverage, 0.5);
}

TEST(LabelledModel, GivesTheSameInAnyChunksAndAfterLoading) {
  Table table = noise(120, 3, 1);
  table.targets.resize(1);
  for (std::size_t row = 0; row < 120; ++row) table.targets[0].emplace_back(table.values[0][row] > 0.5 ? "1" : "0");
  LabelledTrainer trainer(table, std::vector{recognise_target("y", table.targets[0], {})}, {}, Kind::table, {});
  for (const char* name : {"svm", "decision_tree"})
    trainer.add(validated({.detector = {name}}, Kind::table, Role::predictor), {});
  const LabelledModel model = std::move(trainer).finish(0.01, {}).model;
  std::optional<LabelledModel> saved;
  unseal(serialise(model), "model", [&](const Reader& in) { saved = labelled_model_in(in); });
  const LabelledModel& loaded = saved.value();

  const Table unseen = noise(256, 3, 2);
  const Scores whole = PredictionPass(model)(unseen, {}).scores;
  EXPECT_TRUE(rc::check([&](std::uint8_t cut) {
    PredictionPass predicting(loaded);
    Scores pieces = predicting(unseen.slice(0, cut), {}).scores;
    pieces.append(predicting(unseen.slice(cut, 256), {}).scores);
    RC_ASSERT(pieces.score == whole.score && pieces.cause == whole.cause);
  }));
}

}  // namespace
}  // namespace andon::testing
