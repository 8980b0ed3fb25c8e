#include "api/calls.hpp"
#include "support/plant.hpp"
#include "support/support.hpp"

namespace andon::testing {
namespace {

api::Call call_on(const Table& table, Json fields, bool plain = false) {
  fields.update({{"data", "rows"}, {"no_memory", true}});
  api::Call call{fields, {{"rows", {.plain = plain}}}};
  for (std::size_t j = 0; j < table.values.size(); ++j)
    call.frames["rows"].columns.push_back({table.schema.columns[j].name, FrameColumn::Type::number, table.values[j]});
  return call;
}

const std::vector<double>& values_of(const api::Outcome& outcome, const char* frame, const char* column) {
  return outcome.output.find(frame)->find(column)->values;
}

TEST(Library, ARunItsModelAndPlainRowsGiveOneAnswer) {
  Table table = noise(500, 3, 1);
  shift(table, 2, 450, 451, 9);
  const api::Outcome fitted = api::run(call_on(table, {{"healthy", "400"}}));
  EXPECT_EQ(fitted.output.find("scores")->row->values.front(), 401);
  EXPECT_EQ(values_of(fitted, "scores", "alarm")[50], 1);
  EXPECT_EQ(values_of(fitted, "scores", "cause")[50], 2);

  const Table later = table.slice(400, 500);
  const api::Outcome scored = api::score(fitted.model, call_on(later, Json::object()));
  EXPECT_EQ(values_of(scored, "scores", "score"), values_of(fitted, "scores", "score"));
  const std::vector<float> plain = api::plain_scores(*fitted.model, call_on(later, Json::object(), true));
  EXPECT_EQ(std::vector<double>(plain.begin(), plain.end()), values_of(fitted, "scores", "score"));
}

TEST(Library, RefusesOptionsThatTheCommandLineWould) {
  for (const auto& [fields, message] : std::vector<std::pair<Json, const char*>>{
           {{{"top", 11}}, "--top"},
           {{{"threads", -1}}, "--threads"},
           {{{"kind", "film"}}, "--kind"},
           {{{"method", "knn"}, {"plan", {{"detector", "knn"}}}}, "--method and --plan"},
           {{{"method", "knn"}, {"params", {{"q", 1}}}}, "'q'"},
           {{{"llm_model", "m"}}, "--llm-url"}}) {
    const api::Call call = call_on(noise(50, 2, 0), fields);
    EXPECT_THAT(refusal([&] { api::run(call); }), HasSubstr(message));
  }
}

TEST(Library, ACancelledRunWritesNothing) {
  const TempFolder folder;
  api::Call call = call_on(noise(200, 2, 0), {{"out", folder.path("run")}});
  call.cancelled = [] { return true; };
  EXPECT_THAT(refusal([&] { api::run(call); }), HasSubstr("Stopped"));
  EXPECT_FALSE(std::filesystem::exists(folder.path("run")));
}

}  // namespace
}  // namespace andon::testing
