// What every method must do. Methods are selected by role and capability, never by name.
#include <rapidcheck.h>
#include <nlohmann/json.hpp>

#include <set>

#include "core/text.hpp"
#include "methods/fitting.hpp"

namespace andon::testing {
namespace {

constexpr float kGross = 100;  // deviations
constexpr float kLargestScaled = 2e6;
constexpr float kLargestEncoded = 1e37F;

std::string saved(const StagePtr& stage) {
  Writer out;
  stage->save(out);
  return out.serialise();
}

bool refused(const Method& method, const std::string& bytes, std::size_t inputs) {
  try {
    method.load(Reader(bytes), {}, inputs);
  } catch (const Error& error) {
    return error.code() == ErrorCode::bad_model;
  }
  return false;
}

/// Follows the repairs that the method asks for; null if it has none to offer.
StagePtr repaired(const Method& method, const Training& training, Params params, std::size_t repairs = 0) {
  try {
    return fitted(method, training, params);
  } catch (const RepairableError& error) {
    const auto& [name, value] = *error.repair.values.begin();
    const auto spec = std::ranges::find(method.params, name, &ParamSpec::name);
    EXPECT_TRUE(spec != method.params.end() && value >= spec->least && value <= spec->most) << error.what();
    params.values[name] = value;
    if (repairs < method.params.size()) return repaired(method, training, params, repairs + 1);
    ADD_FAILURE() << "the repairs do not help: " << error.what();
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ErrorCode::fit_failed);
  }
  return nullptr;
}

void expect_sound(const Method& method, const StagePtr& stage, const Matrix& rows) {
  const auto finite = [](float value) { return std::isfinite(value); };
  const auto evidence = [](float value) { return std::isfinite(value) && value >= 0; };
  const Matrix out = run(stage, rows);
  ASSERT_EQ(out.rows(), rows.rows());
  if (method.role == Role::detector || method.role == Role::smoothing) {
    EXPECT_EQ(out.cols(), rows.cols() + (method.role == Role::detector ? 1 : 0));
    EXPECT_TRUE(std::ranges::all_of(out.values(), evidence));
    return;
  }
  const auto& transform = dynamic_cast<const Transform&>(*stage);
  EXPECT_EQ(out.cols(), transform.outputs());
  if (std::ranges::all_of(rows.values(), finite)) {
    EXPECT_TRUE(std::ranges::all_of(out.values(), finite));
  }
  const Matrix blame = transform.blame_inputs(rows, matrix_of(out.rows(), out.cols(), [](auto, auto) { return 1; }));
  EXPECT_EQ(blame.values().size(), rows.values().size());
  EXPECT_TRUE(std::ranges::all_of(blame.values(), evidence));
}

TEST(EveryMethod, IsDeclaredInFull) {
  std::set<std::string_view> taken;
  for_each_method([&](const Method& method) {
    std::vector<std::string_view> names = method.aliases;
    names.push_back(method.name);
    for (const std::string_view name : names) {
      EXPECT_TRUE(taken.insert(name).second && name == fold(name)) << name;
      EXPECT_EQ(&method_named(" " + std::string(name), method.role), &method);
    }
    EXPECT_THAT(refusal([&] { method_named("?", method.role); }), HasSubstr(std::string(method.name)));
    EXPECT_TRUE(method.summary.ends_with('.') && method.fit && method.load && method.cost && method.format > 0);
    std::set<std::string_view> params;
    for (const ParamSpec& spec : method.params) {
      EXPECT_TRUE(params.insert(spec.name).second && spec.doc.ends_with('.')) << spec.name;
      EXPECT_TRUE(spec.least <= spec.preset && spec.preset <= spec.most && spec.least < spec.most) << spec.name;
    }
    const StagePtr stage = fitted(method, plant(method, 200, 1));
    EXPECT_EQ(dynamic_cast<const Scorer*>(stage.get()) != nullptr, method.role == Role::detector);
    EXPECT_TRUE(method.series_only || stage->start().values.empty());
  });
}

TEST(EveryMethod, GivesTheSameAgainOnOtherThreadsAndAfterLoading) {
  for_each_method([](const Method& method) {
    const Training training = plant(method, 300, 1);
    const Matrix rows = plant(method, method.deep ? 600 : 4200, 2).rows;
    const StagePtr stage = fitted(method, training);
    const Matrix expected = run(stage, rows);
    for (const StagePtr& again : {stage, fitted(method, training), fitted(method, training, {}, 3),
                                  method.load(Reader(saved(stage)), {}, kSensors)}) {
      EXPECT_TRUE(saved(again) == saved(stage));
      EXPECT_TRUE(agree(run(again, rows, {.threads = 3}), expected));
    }
  });
}

TEST(EveryMethod, GivesTheSameInAnyBatches) {
  for_each_method([](const Method& method) {
    const StagePtr stage = fitted(method, plant(method, 200, 1));
    const Matrix rows = plant(method, 150, 2).rows;
    const Matrix expected = run(stage, rows);
    const auto agrees_in = [&](const std::vector<std::uint8_t>& sizes) {
      State state = stage->start();
      Matrix pieces;
      for (const std::size_t size : sizes) {
        const std::size_t end = std::min(rows.rows(), pieces.rows() + size % 16);
        pieces.append(run(*stage, rows.view().slice(pieces.rows(), end), state));
      }
      pieces.append(run(*stage, rows.view().slice(pieces.rows(), rows.rows()), state));
      return state.seen == rows.rows() && agree(pieces, expected, 1e-4);
    };
    EXPECT_TRUE(agrees_in({0, 1, 0, 1, 1, 1, 0}));
    EXPECT_TRUE(method.deep ? agrees_in({15, 2, 9, 13, 1, 7, 3, 14}) : rc::check(agrees_in));
  });
}

TEST(EveryMethod, IgnoresLaterRowsAndInATableEarlierOnes) {
  for_each_method([](const Method& method) {
    const StagePtr stage = fitted(method, plant(method, 200, 1));
    const Matrix rows = plant(method, 80, 2).rows;
    const Matrix expected = run(stage, rows);
    for (const std::size_t cut : {1, 5, 50}) {
      Matrix changed(rows.view().slice(0, cut));
      changed.append(plant(method, 30, 3).rows);
      EXPECT_TRUE(agree(run(stage, changed).view().slice(0, cut), expected.view().slice(0, cut), 1e-4));
      if (method.series_only) continue;
      EXPECT_TRUE(agree(run(stage, rows.view().slice(cut, 80)), expected.view().slice(cut, 80), 1e-4));
    }
  });
}

TEST(EveryMethod, StaysFiniteOnAwkwardData) {
  for_each_method([](const Method& method) {
    Random random(1);
    const double largest = (method.needs & kScaled) != 0 ? kLargestScaled : kLargestEncoded;
    const double sign = method.role == Role::smoothing ? 1 : -1;
    const auto extreme = [&](auto, auto) { return std::array{largest, sign * largest, 0.0}.at(random.below(3)); };
    const auto usual = [&](auto, auto) { return random.uniform(); };
    const std::map<std::string, Matrix> cases{
        {"all constant", matrix_of(100, 3, [](auto, auto j) { return 0.1 * j; })},
        {"one constant", matrix_of(100, 3, [&](auto i, auto j) { return j == 1 ? 0 : usual(i, j); })},
        {"duplicate rows", matrix_of(100, 3, [](auto i, auto j) { return (i + j) % 2; })},
        {"duplicate columns", matrix_of(100, 3, [](auto i, auto) { return 0.02 * i; })},
        {"one column", matrix_of(100, 1, usual)},
        {"more columns than rows", matrix_of(12, 40, usual)},
        {"a spike", matrix_of(100, 3, [&](auto i, auto j) { return i == 50 ? largest : usual(i, j); })},
        {"huge", matrix_of(100, 3, extreme)},
        {"tiny", matrix_of(100, 3, [&](auto i, auto j) { return 1e-40 * usual(i, j); })},
        {"one row", matrix_of(1, 3, usual)},
        {"two rows", matrix_of(2, 3, usual)}};
    for (const auto& [name, rows] : cases) {
      SCOPED_TRACE(name);
      const StagePtr stage = repaired(method, {rows}, {});
      EXPECT_TRUE(stage || rows.rows() <= 2);
      if (!stage) continue;
      expect_sound(method, stage, rows);
      expect_sound(method, stage, matrix_of(40, rows.cols(), extreme));
    }
  });
}

TEST(EveryMethod, WorksAtBothEndsOfEachParameter) {
  for_each_method([](const Method& method) {
    for (const ParamSpec& spec : method.params) {
      for (const double value : {spec.least, spec.most}) {
        SCOPED_TRACE(std::string(spec.name) + " = " + std::to_string(value));
        const StagePtr stage = repaired(method, plant(method, 90, 1), {{{std::string(spec.name), value}}});
        ASSERT_TRUE(stage);
        expect_sound(method, stage, plant(method, 40, 2).rows);
      }
    }
  });
}

TEST(EveryMethod, RefusesToLoadWithAnotherWidthOrAMissingEntry) {
  for_each_method([](const Method& method) {
    const std::string bytes = saved(fitted(method, plant(method, 130, 1)));
    const std::string arrays = bytes.substr(bytes.find('\n'));
    const bool has_a_width = arrays.size() > 1;
    for (const std::size_t inputs : {1, 3, 5, 7, 12}) EXPECT_EQ(refused(method, bytes, inputs), has_a_width) << inputs;

    const auto manifest = nlohmann::json::parse(bytes.substr(0, bytes.find('\n')));
    for (const auto& entry : manifest.items()) {
      nlohmann::json damaged = manifest;
      damaged.erase(entry.key());
      EXPECT_TRUE(refused(method, damaged.dump() + arrays, kSensors)) << entry.key();
    }
    EXPECT_TRUE(refused(method, bytes.substr(0, bytes.size() - 1), kSensors));
  });
}

TEST(EveryMethod, CostsSomethingAndNoLessForMoreData) {
  for_each_method([](const Method& method) {
    for (const double rows : {10.0, 1e2, 1e3, 1e4, 1e6}) {
      for (const double cols : {1.0, 10.0, 1e3}) {
        const Cost cost = method.cost({rows, cols}, {});
        EXPECT_TRUE(cost.fit > 0 && cost.per_row > 0 && cost.widening >= 1 && std::isfinite(cost.fit + cost.per_row));
        for (const Cost more : {method.cost({10 * rows, cols}, {}), method.cost({rows, 10 * cols}, {})}) {
          EXPECT_TRUE(more.fit >= cost.fit && more.per_row >= cost.per_row) << rows << " by " << cols;
        }
      }
    }
  });
}

TEST(EveryDetector, FlagsAndBlamesAShiftedColumnTheMoreTheFurtherItIs) {
  for_each_method([](const Method& method) {
    if (method.role != Role::detector) return;
    const StagePtr stage = fitted(method, plant(method, 400, 1));
    const Matrix healthy = plant(method, 100, 2).rows;
    for (std::size_t fault = 0; fault < 2 * kSensors; ++fault) {
      const std::size_t column = fault / 2;
      const std::vector<double> usual = column_of(run(stage, healthy), 0);
      double to_beat = usual[60];
      for (const float shift : {30.0F, kGross, 3e4F, 1e6F}) {
        if (shift == kGross) to_beat = std::max(to_beat, std::ranges::max(usual));
        Matrix faulty = healthy;
        faulty(60, column) += fault % 2 == 0 ? shift : -shift;
        const Matrix out = run(stage, faulty);
        const auto blame = out.row(60).subspan(1);
        EXPECT_GT(out(60, 0), to_beat) << shift << " in column " << column;
        EXPECT_EQ(std::ranges::max_element(blame) - blame.begin(), column) << shift;
        to_beat = out(60, 0);
      }
    }
  });
}

TEST(EveryImputer, LeavesNoGapAndChangesNoReading) {
  for_each_method([](const Method& method) {
    if ((method.provides & kComplete) == 0) return;
    Training training = plant(method, 200, 1);
    for (std::size_t i = 0; i < 200; ++i) training.rows(i, 4) = NAN;
    Matrix rows = plant(method, 200, 2).rows;
    std::ranges::fill(rows.row(0), NAN);
    const Matrix filled = run(fitted(method, training), rows);
    for (std::size_t n = 0; n < rows.values().size(); ++n) {
      const float reading = rows.values()[n];
      ASSERT_TRUE(std::isnan(reading) ? std::isfinite(filled.values()[n]) : filled.values()[n] == reading) << n;
    }
  });
}

TEST(EveryImputer, LearnsTheLevelOfASeldomLoggedSensor) {
  for_each_method([](const Method& method) {
    if ((method.provides & kComplete) == 0) return;
    const Matrix rows = matrix_of(9000, 3, [](std::size_t i, std::size_t j) {
      return j == 0 || (j == 1 && i % 2 == 1) || (j == 2 && i % 1000 == 7) ? 50.0 + i % 3 : NAN;
    });
    for (const std::uint64_t seed : {1, 2, 3, 4}) {
      const Matrix filled = run(method.fit({rows}, {}, {.seed = seed}), rows.view().slice(0, 1));
      EXPECT_THAT(std::vector(filled.row(0).begin(), filled.row(0).end()),
                  ::testing::Each(::testing::FloatNear(51, 2)));
    }
  });
}

}  // namespace
}  // namespace andon::testing
