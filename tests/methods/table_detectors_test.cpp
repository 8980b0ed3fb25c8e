// What particular table detectors promise beyond the common checks.
#include "methods/fitting.hpp"

namespace andon::testing {
namespace {

TEST(Catalogue, KnowsDetectorsByTheirNamesInPyodAndScikitLearn) {
  const std::map<std::string, std::vector<std::string>> names{{"abod", {"ABOD", "FastABOD"}},
                                                              {"cblof", {"CBLOF"}},
                                                              {"copod", {"COPOD"}},
                                                              {"ecod", {"ECOD"}},
                                                              {"extended_iforest", {"EIF", "ExtendedIsolationForest"}},
                                                              {"feature_bagging", {"FeatureBagging"}},
                                                              {"gmm", {"GMM", "GaussianMixture"}},
                                                              {"hbos", {"HBOS"}},
                                                              {"iforest", {"IForest", "IsolationForest"}},
                                                              {"inne", {"INNE"}},
                                                              {"knn", {"KNN", "NearestNeighbors"}},
                                                              {"lof", {"LOF", "LocalOutlierFactor"}},
                                                              {"lscp", {"LSCP"}},
                                                              {"mahalanobis", {"EmpiricalCovariance"}},
                                                              {"mcd", {"MCD", "EllipticEnvelope", "MinCovDet"}},
                                                              {"ocsvm", {"OCSVM", "OneClassSVM"}},
                                                              {"pca", {"PCA"}},
                                                              {"suod", {"SUOD"}}};
  for (const auto& [name, typed] : names) {
    for (const std::string& alias : typed) EXPECT_EQ(method_named(alias, Role::detector).name, name);
  }
}

TEST(Mcd, IsNotMisledByAThirdOfFaultyRows) {
  for (const std::size_t count : {150, 4000}) {
    Random random(count);
    const Matrix rows = matrix_of(count, 4, [&](std::size_t i, auto) { return (i % 3 == 0 ? 8 : 0) + normal(random); });
    const Matrix scores = run(fitted(method_named("mcd"), {rows}), rows);
    for (std::size_t i = 0; i < count; ++i) ASSERT_EQ(scores(i, 0) > 8, i % 3 == 0) << i;
  }
}

TEST(Gmm, FlagsTheGapBetweenTwoModes) {
  Random random(1);
  const Matrix rows = matrix_of(3000, 3, [&](std::size_t i, auto) { return (i % 2 == 0 ? 6 : -6) + normal(random); });
  const StagePtr stage = fitted(method_named("gmm"), {rows});
  EXPECT_GT(run(stage, Matrix(1, 3))(0, 0), std::ranges::max(column_of(run(stage, rows), 0)));
}

TEST(Abod, TakesACommonRowAsHealthyAndOneBesideItAsOdd) {
  const StagePtr stage = fitted(method_named("abod"), {matrix_of(60, 2, [](auto i, auto) { return i % 2; })});
  const Matrix scores = run(stage, matrix_of(3, 2, [](auto i, auto) { return 1 + 0.5 * i; }));
  EXPECT_EQ(scores(0, 0), 0);
  EXPECT_GT(scores(1, 0), 0);
  EXPECT_GT(scores(2, 0), scores(1, 0));
}

TEST(Ecod, ScoresMillionsOfCellsAsItDoesAFew) {
  Random random(1);
  const StagePtr stage = fitted(method_named("ecod"), {noise(40, 1100, random)});
  const Matrix rows = noise(2000, 1100, random);
  EXPECT_TRUE(
      agree(run(stage, rows, {.threads = 2}).view().slice(1850, 2000), run(stage, rows.view().slice(1850, 2000))));
}

TEST(CovarianceDetectors, RefuseColumnsThatWouldExhaustMemory) {
  const Training widest{Matrix(4, 20'000)};
  for (const char* name : {"gmm", "mcd", "mahalanobis", "pca", "cross_prediction"}) {
    EXPECT_THAT(refusal([&] { fitted(method_named(name), widest); }), HasSubstr("20000 columns")) << name;
  }
  EXPECT_THROW(fitted(method_named("gmm"), {Matrix(4, 5000)}), RepairableError);
}

TEST(EveryTableDetector, FitsALongHistoryAlikeOnAnyThreads) {
  for_each_method([](const Method& method) {
    if (method.role != Role::detector || method.series_only) return;
    const Training training = plant(method, 1700, 1);
    const Matrix rows = plant(method, 50, 2).rows;
    EXPECT_TRUE(agree(run(method.fit(training, {}, {.threads = 3}), rows), run(fitted(method, training), rows)));
  });
}

}  // namespace
}  // namespace andon::testing
