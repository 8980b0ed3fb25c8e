// Adds what the columns mean (DMAIC-IAD, 3.3). Its answer has no place for anything that is computed.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "agents/llm/model_agents.hpp"
#include "agents/words.hpp"
#include "core/text.hpp"

namespace andon {
namespace {

constexpr std::size_t kMostColumns = 24;
constexpr std::size_t kRowsShown = 5;
constexpr std::size_t kColumnNameBytes = 80;
constexpr std::size_t kMeaningBytes = 40;
constexpr std::size_t kMostTaskKeywords = 6;

std::string statistics_of(const ColumnProfile& column) {
  if (column.type == ColumnType::category) return counted(column.distinct, "kind");
  if (std::isnan(column.mean)) return "no readings";
  return fmt::format("{}{:.3g} ± {:.2g}{}{}", column.type == ColumnType::counter ? "counts up by " : "", column.mean,
                     column.deviation, column.unit.empty() ? "" : " ", shortened(column.unit, 20));
}

Json samples_of(const Table& table, std::size_t columns) {
  Json rows = Json::array();
  const std::size_t count = std::min(kRowsShown, table.rows());
  for (std::size_t s = 0; s < count; ++s) {
    Json& row = rows.emplace_back(Json::array());
    for (std::size_t c = 0; c < columns; ++c) {
      const double value = table.values[c][s * table.rows() / count];
      const ColumnSpec& spec = table.schema.columns[c];
      const bool level = spec.type == ColumnType::category && !std::isnan(value);
      row.push_back(level ? Json(shortened(spec.levels[static_cast<std::size_t>(value)], 40)) : Json(value));
    }
  }
  return rows;
}

class ModelInspector final : public Inspector {
 public:
  ModelInspector(LlmRole llm_role, bool share_samples)
      : llm_role_(std::move(llm_role)), share_samples_(share_samples) {}
  std::string name() const override { return llm_role_.name("inspector", share_samples_); }

  Insight inspect(const std::string& task, const Profile& profile, const Table& data,
                  const Context& ctx) const override {
    const auto columns = std::span(profile.columns).first(std::min(profile.columns.size(), kMostColumns));
    Json seen{{"task", shortened(task, kMostTaskBytes)}, {"kind", name_of(profile.kind)}, {"columns", Json::object()}};
    for (const ColumnProfile& column : columns)
      seen["columns"][shortened(column.name, kColumnNameBytes)] = statistics_of(column);
    if (share_samples_) seen["sample_rows"] = samples_of(data, columns.size());
    const Json column_schema =
        schemas::object({{"name", schemas::text(kColumnNameBytes + 1)}, {"meaning", schemas::words(kMeaningBytes)}});
    const Json answer =
        llm_role_.ask({"inspector", seen,
                       schemas::object({{"columns", schemas::list(column_schema, 1, columns.size())},
                                        {"keywords", schemas::list(schemas::words(30), 1, kMostTaskKeywords)}})},
                      ctx);

    Insight insight = embedded_inspector()->inspect(task, profile, data, ctx);
    for (const std::string& keyword : texts_in(answer["keywords"], kMostTaskKeywords, 40)) {
      for (std::string& word : telling_words(keyword)) {
        if (std::ranges::count(insight.keywords, word) == 0) insight.keywords.push_back(std::move(word));
      }
    }
    for (const Json& said : answer["columns"]) {
      const auto column = std::ranges::find(columns, fold(text_at(said, "/name")), [](const ColumnProfile& known) {
        return fold(shortened(known.name, kColumnNameBytes));
      });
      const std::string meaning = shortened(trim(text_at(said, "/meaning")), 3 * kMeaningBytes);
      const bool tells = column != columns.end() && !meaning.empty() && fold(meaning) != "unknown" &&
                         fold(meaning) != fold(column->name);
      if (tells) insight.meanings.try_emplace(column->name, meaning);
    }
    return insight;
  }

 private:
  LlmRole llm_role_;
  bool share_samples_;
};

}  // namespace

std::shared_ptr<const Inspector> model_inspector(LlmRole llm_role, bool share_samples) {
  return std::make_shared<ModelInspector>(std::move(llm_role), share_samples);
}

}  // namespace andon
