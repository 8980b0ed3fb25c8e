// What every predictor must do.
#include <rapidcheck.h>
#include <nlohmann/json.hpp>

#include <map>

#include "methods/examples.hpp"
#include "methods/supervised/cart.hpp"

namespace andon::testing {
namespace {

std::string bytes_of(const StagePtr& stage) {
  Writer out;
  stage->save(out);
  return out.serialise();
}

bool all_finite(const Matrix& matrix) {
  return std::ranges::all_of(matrix.values(), [](float value) { return std::isfinite(value); });
}

TEST(EveryPredictor, IsDeclaredInFullUnderNamesOfItsOwn) {
  for (const Method& method : predictors()) {
    EXPECT_TRUE(method.role == Role::predictor && method.summary.ends_with('.')) << method.name;
    EXPECT_EQ(find_method(method.name), &method);
    for (const std::string_view alias : method.aliases) EXPECT_EQ(find_method(alias), &method) << alias;
    for (const ParamSpec& spec : method.params) {
      EXPECT_TRUE(spec.least <= spec.preset && spec.preset <= spec.most && spec.doc.ends_with('.')) << spec.name;
    }
    EXPECT_THAT(refusal([&] { method_named(method.name, Role::detector); }), HasSubstr("--target"));
  }
  EXPECT_EQ(method_named("RandomForestClassifier", Role::predictor).name, "random_forest");
}

TEST(EveryPredictor, LearnsAPlainRule) {
  for_each_predictor([](const Method& method, std::size_t classes) {
    const Training unseen = examples(400, classes, 2);
    const Matrix out = predicted(fitted(method, examples(300, classes, 1)), unseen.rows);
    ASSERT_EQ(out.cols(), outputs_for(classes));
    double error = 0;
    for (std::size_t i = 0; i < out.rows(); ++i) {
      const auto named = classes == 2 ? out(i, 0) > 0 : std::ranges::max_element(out.row(i)) - out.row(i).begin();
      error +=
          classes == 0 ? std::pow(out(i, 0) - unseen.answers[i], 2) : static_cast<float>(named) != unseen.answers[i];
    }
    EXPECT_LT(error / 400, classes == 3 ? 0.33 : 0.16);
  });
}

TEST(EveryPredictor, GivesTheSameOnOtherThreadsInAnyBatchesAndAfterLoading) {
  for_each_predictor([](const Method& method, std::size_t classes) {
    const Training training = examples(80, classes, 1);
    const Matrix rows = examples(1100, classes, 2).rows;
    const StagePtr stage = fitted(method, training);
    const Matrix expected = predicted(stage, rows);
    for (const StagePtr& again :
         {method.fit(training, {}, {.threads = 3}), method.load(Reader(bytes_of(stage)), {}, kInputs)}) {
      EXPECT_TRUE(bytes_of(again) == bytes_of(stage));
      EXPECT_TRUE(agree(predicted(again, rows, {.threads = 3}), expected));
    }
    EXPECT_TRUE(rc::check([&](std::uint8_t begin, std::uint8_t size) {
      const std::size_t end = begin + size % 20;
      RC_ASSERT(size % 20 == 0 ||
                agree(predicted(stage, rows.view().slice(begin, end)), expected.view().slice(begin, end), 1e-5, 1));
    }));
    EXPECT_EQ(predicted(stage, rows.view().slice(0, 0)).rows(), 0);
  });
}

TEST(EveryPredictor, StaysFiniteOnAwkwardData) {
  for_each_predictor([](const Method& method, std::size_t classes) {
    std::vector<Training> awkward(6, examples(40, classes, 1));
    std::ranges::fill(awkward[0].rows.values(), 0);
    std::ranges::fill(awkward[1].answers, 0);
    std::ranges::fill(awkward[2].answers, 0);
    awkward[2].answers[7] = 1;
    awkward[3].rows(3, 1) = 2e6;
    for (std::size_t i = 0; i < 40; ++i) awkward[4].rows(i, 1) = awkward[4].rows(i, 0) = awkward[4].answers[i];
    Random random(1);
    awkward[5].rows = noise(40, 100, random);
    for (const Training& training : awkward) {
      Matrix rows = training.rows;
      rows(0, 0) = -2e6;
      EXPECT_TRUE(all_finite(predicted(fitted(method, training), rows))) << &training - awkward.data();
    }
  });
}

TEST(EveryPredictor, RefusesOrSurvivesADamagedSavedForm) {
  for_each_predictor([](const Method& method, std::size_t classes) {
    const Training training = examples(30, classes, 1);
    const std::string bytes = bytes_of(fitted(method, training));
    const std::size_t arrays = bytes.find('\n');
    const auto refused = [&](const std::string& damaged, std::size_t inputs = kInputs) {
      StagePtr stage;
      const std::string message = refusal([&] { stage = method.load(Reader(damaged), {}, inputs); });
      EXPECT_TRUE(!stage || predicted(stage, training.rows).rows() == 30);
      return !message.empty();
    };
    EXPECT_TRUE(refused(bytes, 1) && refused(bytes.substr(0, bytes.size() - 1)));
    const auto manifest = nlohmann::json::parse(bytes.substr(0, arrays));
    for (const auto& entry : manifest.items()) {
      nlohmann::json damaged = manifest;
      damaged.erase(entry.key());
      EXPECT_TRUE(refused(damaged.dump() + bytes.substr(arrays))) << entry.key();
    }
    Random random(1);
    for (int trial = 0; trial < 50; ++trial) {
      std::string damaged = bytes;
      damaged[arrays + 1 + random.below(bytes.size() - arrays - 1)] = static_cast<char>(random.below(256));
      refused(damaged);
    }
  });
}

TEST(EveryPredictor, CostsSomethingAndNoLessForMoreRows) {
  for (const Method& method : predictors()) {
    for (const double rows : {20.0, 1e3, 1e5}) {
      const Cost cost = method.cost({rows, 10}, {});
      EXPECT_TRUE(cost.fit > 0 && cost.per_row > 0 && method.cost({10 * rows, 10}, {}).fit >= cost.fit) << method.name;
    }
    EXPECT_LT(method.cost({65536, 20}, {}).fit, 60e9) << method.name;
  }
}

TEST(Sampling, KeepsAllOfARareClassAndFillsTheRest) {
  EXPECT_TRUE(rc::check([](const std::vector<std::uint8_t>& draws, std::uint8_t room) {
    std::vector<float> answers;
    answers.reserve(draws.size());
    for (const std::uint8_t draw : draws) answers.push_back(draw % 8 < 3 ? static_cast<float>(draw % 8) : 0);
    Random random(room);
    const std::vector<std::size_t> rows = sample_by_class(answers, 3, room, random);
    RC_ASSERT(rows.size() == std::min<std::size_t>(room, answers.size()));
    RC_ASSERT(std::ranges::adjacent_find(rows, std::greater_equal{}) == rows.end());
    for (const float own : {0.0F, 1.0F, 2.0F}) {
      const auto kept = std::ranges::count(rows, own, [&](std::size_t row) { return answers[row]; });
      RC_ASSERT(kept >= std::min<std::ptrdiff_t>(std::ranges::count(answers, own), room / 3));
    }
  }));
}

TEST(Binning, KeepsTheOrderAndUsesEveryBinThatItCan) {
  EXPECT_TRUE(rc::check([](std::uint16_t seed) {
    Random random(seed);
    const std::size_t values = 1 + random.below(900);
    const Matrix rows =
        matrix_of(1 + random.below(1500), 1, [&](auto, auto) { return random.below(2) * random.below(values); });
    const methods::BinnedColumns columns(rows, {});
    std::map<float, std::uint8_t> bins;
    for (std::size_t i = 0; i < rows.rows(); ++i) {
      RC_ASSERT(bins.emplace(rows(i, 0), columns.bins(0)[i]).first->second == columns.bins(0)[i]);
    }
    RC_ASSERT(std::ranges::is_sorted(bins, {}, [](const auto& entry) { return entry.second; }));
    RC_ASSERT(bins.rbegin()->second + 1U == std::min<std::size_t>(bins.size(), 256));
  }));
}

}  // namespace
}  // namespace andon::testing
