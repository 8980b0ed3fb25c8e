#include "methods/reference.hpp"

#include "methods/fitting.hpp"
#include "methods/reference_neighbours.hpp"

namespace andon::testing {
namespace {

Rows doubles(MatrixView rows) {
  return rows_of(rows.rows, [&](std::size_t i) { return Row(rows.row(i).begin(), rows.row(i).end()); });
}

/// The first `cols` columns, with blame as shares and arbitrary signs fixed by the first row.
Matrix comparable(const Rows& rows, std::size_t cols, const Method& method, const Reference& reference) {
  return matrix_of(rows.size(), cols, [&](std::size_t i, std::size_t j) {
    if (method.role == Role::detector && j > 0) return rows[i][j] / (1e-9 + sum(rows[i]) - rows[i][0]);
    return reference.signs_are_arbitrary && rows[0][j] < 0 ? -rows[i][j] : rows[i][j];
  });
}

void expect_match(const Method& method, const Reference& reference, const Training& training, const Matrix& rows,
                  const Settings& settings) {
  Problem problem{training, doubles(training.rows), {}, doubles(rows), settings};
  for (const MatrixView stretch : training.stretches()) problem.stretches.push_back(doubles(stretch));
  for (const ParamSpec& spec : method.params) problem.settings.emplace(spec.name, spec.preset);
  ASSERT_EQ(problem.settings.size(), method.params.size());

  const Rows expected = reference.compute(problem);
  const Rows found = doubles(run(fitted(method, training, {settings}), rows));
  const bool score_only = method.role == Role::detector && expected[0].size() == 1;
  EXPECT_TRUE(agree(comparable(found, score_only ? 1 : found[0].size(), method, reference),
                    comparable(expected, expected[0].size(), method, reference), reference.tolerance, 1));
}

TEST(EveryMethod, MatchesItsReference) {
  std::map<std::string, Reference> references = transform_references();
  references.merge(graph_references());
  references.merge(series_references());
  references.merge(detector_references());
  references.merge(density_references());
  references.merge(boundary_references());
  references.merge(ensemble_references());
  references.merge(deep_references());
  EXPECT_EQ(references.size(), catalogue().size());
  for_each_method([&](const Method& method) {
    const auto entry = references.find(std::string(method.name));
    ASSERT_TRUE(entry != references.end()) << "Every method needs a reference";
    const Training training = plant(method, 300, 1);
    Matrix rows = plant(method, 60, 2).rows;
    rows.append(training.rows.view().slice(0, 3));
    for (std::size_t i = 30; i < 45; ++i) rows(i, 1) += 8;
    if ((method.needs & kComplete) == 0) {
      for (std::size_t i = 10; i < 16; ++i) rows(i, 4) = rows(i + 10, 5) = NAN;
    }
    expect_match(method, entry->second, training, rows, {});
    if (!entry->second.also_with.empty()) expect_match(method, entry->second, training, rows, entry->second.also_with);
  });
}

TEST(LinearImputer, MatchesItsReferenceWhenTwinSensorsFailTogether) {
  const Method& method = method_named("impute_linear");
  Training training = plant(method_named("none"), 1000, 1);
  for (std::size_t i = 0; i < 1000; ++i) training.rows(i, 1) = training.rows(i, 0);
  Matrix rows(training.rows.view().slice(0, 20));
  for (std::size_t i = 0; i < 20; ++i) rows(i, 0) = rows(i, 1) = NAN;
  expect_match(method, transform_references().at("impute_linear"), training, rows, {});
}

TEST(EveryTransform, PassesBlameBackToTheColumnThatMoved) {
  for_each_method([](const Method& method) {
    if (method.role != Role::prepare && method.role != Role::features) return;
    const StagePtr stage = fitted(method, plant(method, 300, 1));
    const Matrix healthy = matrix_of(30, kSensors, [](auto, auto) { return 0; });
    const Matrix before = run(stage, healthy);
    for (std::size_t moved = 0; moved < kSensors; ++moved) {
      Matrix rows = healthy;
      rows(29, moved) = 30;
      const Matrix after = run(stage, rows);
      const auto change = [&](std::size_t i, std::size_t k) { return square(after(i, k) - before(i, k)); };
      const Matrix blame =
          dynamic_cast<const Transform&>(*stage).blame_inputs(rows, matrix_of(30, after.cols(), change));
      EXPECT_EQ(std::ranges::max_element(blame.row(29)) - blame.row(29).begin(), moved);
    }
  });
}

}  // namespace
}  // namespace andon::testing
