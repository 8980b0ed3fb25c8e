#include "agents/judge/figures.hpp"

#include <algorithm>
#include <cmath>

namespace andon {
namespace {

constexpr std::size_t kFewValues = 10;
constexpr std::size_t kManyRows = 12000;  // beyond which the detectors sample

double size_of(std::size_t count) { return std::log10(static_cast<double>(std::max<std::size_t>(count, 1))); }

Figures column_figures(const Profile& profile) {
  std::vector<const ColumnProfile*> varying;
  for (const ColumnProfile& column : profile.columns) {
    if (column.type == ColumnType::category ? column.distinct > 1 : column.deviation > 0) varying.push_back(&column);
  }
  const auto mean = [&](auto measure) {
    double sum = 0;
    for (const ColumnProfile* column : varying) sum += static_cast<double>(measure(*column));
    return varying.empty() ? 0 : sum / static_cast<double>(varying.size());
  };
  const auto discrete = [](const ColumnProfile& column) {
    return column.type == ColumnType::category || column.distinct <= kFewValues;
  };
  Figures figures{
      {"columns", size_of(varying.size())},
      {"constants", 1 - static_cast<double>(varying.size()) / static_cast<double>(profile.columns.size())},
      {"discreteness", mean(discrete)},
      {"skew", mean([&](const ColumnProfile& column) {
         return discrete(column) ? 0 : std::abs(column.mean - column.median) / column.deviation;
       })},
      {"tails", mean([&](const ColumnProfile& column) {
         if (column.type == ColumnType::category) return 0.0;
         return std::log10(std::max(column.most - column.mean, column.mean - column.least) / column.deviation);
       })},
      {"correlation", profile.correlation},
      {"duplicates", profile.duplicate_share}};
  if (profile.kind == Kind::series) {
    figures.insert({{"autocorrelation", profile.autocorrelation},
                    {"period", size_of(profile.period)},
                    {"wandering", mean([](const ColumnProfile& column) { return column.wandering; })}});
  }
  return figures;
}

}  // namespace

Figures figures_of(const Profile& profile) {
  Figures figures = profile.columns.empty() ? profile.figures : column_figures(profile);
  figures.emplace("rows", size_of(std::min(profile.rows, kManyRows)));
  std::erase_if(figures, [](const auto& figure) { return !std::isfinite(figure.second); });
  return figures;
}

}  // namespace andon
