#include "engine/plan.hpp"

#include <nlohmann/json.hpp>

#include "support/support.hpp"

namespace andon::testing {
namespace {

Plan plan_from(const std::string& json, Kind kind = Kind::table) { return validated(parse_plans(json).at(0), kind); }

TEST(Plan, GainsThePreparationThatItLacks) {
  EXPECT_EQ(describe(plan_from(R"({"detector": "KNN"})")), "one_hot > impute_median > scale_standard > knn");
  EXPECT_EQ(describe(plan_from(R"({"prepare": ["impute_nearest", "RobustScaler"],
                                   "detector": {"method": "IsolationForest", "params": {"trees": 7}}})")),
            "impute_nearest > one_hot > scale_robust > iforest(trees=7)");
}

TEST(Plan, SurvivesJsonAndASecondValidation) {
  const Plan plan = plan_from(R"({"prepare": ["follow_drift"], "features": "window_stats", "detector": "pca",
                                  "smoothing": {"method": "smooth", "params": {"window": 5}}})",
                              Kind::series);
  const std::string json = nlohmann::ordered_json(plan).dump();
  EXPECT_EQ(plan_from(json, Kind::series), plan);
  EXPECT_THAT(parse_plans(R"({"seed": 0, "plan": [)" + json + "," + json + "]}"), ElementsAre(plan, plan));
}

TEST(Plan, RefusalsNameTheFieldAndWhatIsAllowed) {
  const std::pair<std::string, std::vector<std::string>> cases[] = {
      {"", {"not valid JSON"}},
      {"{\"detector\": ", {"not valid JSON", "line 1"}},
      {"7", {"no 'detector'"}},
      {"[]", {"0 plans"}},
      {std::string(100000, '['), {"nested"}},
      {R"({"detector": "magic"})", {"'magic'", "'knn'"}},
      {R"({"detector": "one_hot"})", {"'one_hot' for 'detector'"}},
      {R"({"detector": "var"})", {"needs a series", "--kind series"}},
      {R"({"detector": 3})", {"'detector' names no method"}},
      {R"({"detector": "knn", "prepare": "one_hot"})", {"not a list"}},
      {R"({"detector": "knn", "featurs": "none"})", {"'featurs'"}},
      {R"({"detector": {"method": "knn", "k": 3}})", {"'k' of 'detector'"}},
      {R"({"detector": {"method": "knn", "params": {"n": 3}}})", {"no parameter 'n'", "'k'"}},
      {R"({"detector": {"method": "knn", "params": {"k": "3"}}})", {"'k'", "not a number"}},
      {R"({"detector": {"method": "knn", "params": {"k": 0}}})", {"'k'", "from 1 to 1000"}},
      {R"({"detector": {"method": "knn", "params": {"k": 2.5}}})", {"whole number"}}};
  for (const auto& [json, words] : cases) {
    const std::string message = refusal([text = json] { plan_from(text); });
    for (const std::string& word : words) EXPECT_THAT(message, HasSubstr(word)) << json.substr(0, 80);
  }
}

TEST(Plan, CostsMoreForMoreRowsAndMoreFeatures) {
  const Plan plain = plan_from(R"({"detector": "knn"})", Kind::series);
  const Plan windowed = plan_from(R"({"features": "window_stats", "detector": "knn"})", Kind::series);
  const double base = estimated_seconds(plain, {5000, 20}, 1000);
  EXPECT_GT(estimated_seconds(plain, {5000, 20}, 100000), 10 * base);
  EXPECT_GT(estimated_seconds(windowed, {5000, 20}, 1000), 2 * base);
}

}  // namespace
}  // namespace andon::testing
