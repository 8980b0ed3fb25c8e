// The expected values of the templates were worked out with NumPy and SciPy, and the memory's on paper.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "methods/image/patch_grid.hpp"
#include "support/support.hpp"
#include "tasks/inspect/memory.hpp"
#include "tasks/inspect/subject.hpp"

namespace andon::testing {
namespace {

using namespace inspection;
using ::testing::DoubleNear;
using ::testing::Pointwise;

Matrix units(std::initializer_list<std::array<float, 3>> rows) {
  Matrix matrix;
  for (const auto& row : rows) matrix.append({row.data(), 1, 3, 3});
  normalise_rows(matrix);
  return matrix;
}

Matrix captions() { return units({{3, 1, 0}, {1, 2, 2}, {0, 1, 4}}); }

Templates templates() {
  return {prototype_of(units({{1, 0, 0}, {1, 1, 0}})),
          prototype_of(units({{0, 0, 1}, {0, 1, 1}, {0, 1, 0}})),
          {{"a", "b", "c"}, {"x", "y", "z"}},
          units({{1, 0, 0}, {2, 1, 1}, {0, 3, 1}, {0, 0, 1}, {1, 1, 3}, {1, 4, 0}})};
}

std::vector<double> each(const inspection::Evidence& evidence, double CaptionEvidence::* figure) {
  std::vector<double> values(evidence.captions.size());
  std::ranges::transform(evidence.captions, values.begin(), figure);
  return values;
}

std::vector<std::size_t> matched(const inspection::Evidence& evidence, std::vector<Match> CaptionEvidence::* side) {
  std::vector<std::size_t> candidates;
  for (const CaptionEvidence& caption : evidence.captions)
    std::ranges::transform(caption.*side, std::back_inserter(candidates), &Match::candidate);
  return candidates;
}

auto near(const std::vector<double>& values) { return Pointwise(DoubleNear(1e-5), values); }

TEST(Templates, GiveSoftScoresFromThePrototypes) {
  const inspection::Evidence evidence = weigh(captions(), templates(), {}, 2);
  EXPECT_THAT(each(evidence, &CaptionEvidence::general_margin), near({0.773877, -0.379727, -0.764679}));
  EXPECT_THAT(each(evidence, &CaptionEvidence::soft_score), near({0.929537, 0.219985, 0.072499}));
  EXPECT_THAT((std::vector{evidence.soft_score, evidence.spread}), near({0.407340, 0.653720}));
  EXPECT_EQ(evidence.uncertainty(), "high");
  EXPECT_EQ(inspection::Evidence{.spread = 0.07}.uncertainty(), "moderate");
  EXPECT_EQ(inspection::Evidence{.spread = 0.04}.uncertainty(), "low");
}

TEST(Templates, GiveTheTopMatchesAndMarginsOfEquations4And5) {
  for (const std::vector<double>& weights : {std::vector<double>(), std::vector(6, 0.5)}) {
    const inspection::Evidence evidence = weigh(captions(), templates(), weights, 2);
    EXPECT_THAT(matched(evidence, &CaptionEvidence::anomalous), ElementsAre(0, 1, 2, 1, 2, 1));
    EXPECT_THAT(matched(evidence, &CaptionEvidence::normal), ElementsAre(5, 4, 4, 5, 3, 4));
    EXPECT_THAT(each(evidence, &CaptionEvidence::margin), near({0.411808, -0.061260, -0.433267}));
    EXPECT_THAT(each(evidence, &CaptionEvidence::strength), near({4.419757, -0.201798, -4.427292}));
  }
  EXPECT_EQ(weigh(captions(), templates(), {}, 50).captions[0].normal.size(), 3);
}

TEST(Templates, GiveTheCalibratedMarginsOfEquations14And15) {
  const inspection::Evidence evidence = weigh(captions(), templates(), std::vector{0.1, 0.9, 0.0, 1.0, 0.2, 0.5}, 2);
  EXPECT_THAT(matched(evidence, &CaptionEvidence::anomalous), ElementsAre(1, 0, 1, 2, 1, 2));
  EXPECT_THAT(each(evidence, &CaptionEvidence::margin), near({0.406821, -0.018037, -0.485069}));
  EXPECT_THAT(each(evidence, &CaptionEvidence::strength), near({4.456165, 0.038723, -4.684410}));
}

TEST(Templates, GiveTheStrengthsOfEquation12) {
  EXPECT_THAT(matching_strengths(captions(), templates()),
              near({0.948683, 0.903696, 0.843274, 0.970143, 0.950654, 0.727607}));
}

TEST(Templates, NameThePartInEverySentence) {
  const Sides sentences = general_sentences("M8 @ nut");
  EXPECT_EQ(sentences.normal.size(), 154);
  EXPECT_EQ(sentences.anomalous.size(), 88);
  EXPECT_THAT(sentences.all(), ::testing::Each(HasSubstr(" M8 @ nut")));
}

TEST(Weights, FollowEquation13) {
  using enum Relation;
  const std::vector relations{fit, conflict, unrelated, fit, conflict, fit};
  const std::vector strengths{0.8, 0.9, 0.9, 0.5, 0.6, -0.3};
  std::vector weights(6, kNeutralWeight);
  update_weights(weights, 3, relations, strengths, false);
  EXPECT_THAT(weights, near({0.34, 0.5, 0.5, 0.6, 0.44, 0.5}));
  update_weights(weights, 3, relations, strengths, true);
  EXPECT_THAT(weights, near({0.02, 0.5, 0.5, 0.8, 0.32, 0.5}));
  for (int round = 0; round < 3; ++round) update_weights(weights, 3, relations, strengths, true);
  EXPECT_THAT(weights, near({0, 0.5, 0.5, 1, 0, 0.5}));
}

RC_GTEST_PROP(Weights, NeverRaiseAMarginWhereCandidatesOnlyFit, ()) {
  const auto relations =
      *rc::gen::container<std::vector<Relation>>(6, rc::gen::element(Relation::fit, Relation::unrelated));
  std::vector weights(6, kNeutralWeight);
  update_weights(weights, 3, relations, matching_strengths(captions(), templates()), *rc::gen::arbitrary<bool>());
  RC_ASSERT(weigh(captions(), templates(), weights, 2).margin <= weigh(captions(), templates(), {}, 2).margin);
}

Memory memory() {
  return {.weights = {0.25, 1},
          .references = {{"one", {1, 0}, {"first"}, 0.1, -0.2, Outcome::normal, "fine"},
                         {"two", {0.6F, 0.8F}, {"second"}, 0.3, 0.4, Outcome::anomalous, "glare"},
                         {"three", {0, 1}, {"third"}, 9, 9, Outcome::normal, "fine"}},
          .note = "Glare is normal.",
          .validation = Validation{2, 3, 0}};
}

TEST(Recall, FollowsEquation17) {
  const std::vector look{0.8F, 0.6F};  // its cosines are 0.8, 0.96 and 0.6
  EXPECT_EQ(recall(memory(), "", look, 0.7), Json::parse(R"({"similar_good_images": 2, "highest_similarity": 0.96,
      "mean_similarity": 0.88, "their_general_margin": 0.2, "their_margin": 0.1, "of_them_judged_normal": 1,
      "captions_of_the_nearest": ["second"]})"));
  EXPECT_EQ(recall(memory(), "two", look, 0.7)["highest_similarity"], 0.8);
  EXPECT_EQ(recall(memory(), "", look, 0.97), Json({{"similar_good_images", 0}}));
}

TEST(Note, IsEnabledOnlyIfItHelpsAndHarmsNothing) {
  using enum Outcome;
  const std::vector before{normal, anomalous, needs_review};
  EXPECT_TRUE(validate(before, std::vector{normal, normal, anomalous}).passed());
  EXPECT_FALSE(validate(before, std::vector{normal, needs_review, anomalous}).passed());
  EXPECT_FALSE(validate(before, std::vector{needs_review, normal, normal}).passed());
}

TEST(Calibration, OpensAsItWasStored) {
  const Json stored = Json::parse(contents(ANDON_SOURCE_DIR "/tests/formats/1/inspect/calibration.json"));
  EXPECT_EQ(memory_json(memory_in(stored, 2)), memory_json(memory()));
  EXPECT_TRUE(memory_in(stored, 2).note_enabled());
  EXPECT_THROW(memory_in(stored, 3), std::invalid_argument);
}

TEST(Retrieval, GoesByTheTextAndThenByTheImage) {
  const std::vector<Example> examples{
      {"", "1", "dent", {1, 0}, {1, 0}}, {"", "2", "crack", {0, 1}, {0, 1}}, {"", "3", "crack", {0.8F, 0.6F}, {0, 1}}};
  const std::vector look{1.0F, 0.0F};
  EXPECT_THAT(retrieve(examples, "", look, {}), ElementsAre(&examples[0], &examples[2]));
  EXPECT_THAT(retrieve(examples, "", look, std::vector{0.0F, 1.0F}), ElementsAre(&examples[2], &examples[1]));
  EXPECT_THAT(retrieve(examples, "1", look, {}), ElementsAre(&examples[2], &examples[1]));
  EXPECT_EQ(description_of({"", "hairline_crack/7.png"}), "hairline crack");
}

}  // namespace
}  // namespace andon::testing
