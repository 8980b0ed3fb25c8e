#include "report/output_json.hpp"

namespace andon {

Json cell_json(const OutputColumn& column, std::size_t place) {
  using Type = OutputColumn::Type;
  const double value = column.values[place];
  if (std::isnan(value)) return nullptr;
  if (column.type == Type::text || column.type == Type::time) return column.text(place);
  return column.type == Type::number ? Json(value) : Json(static_cast<std::int64_t>(value));
}

Json line_json(const OutputTable& table, std::size_t place) {
  Json line = Json::object();
  if (table.row) line["id"] = table.names().text(place);
  for (const OutputColumn& column : table.columns) line[column.name] = cell_json(column, place);
  if (table.time) line["time"] = cell_json(*table.time, place);
  return line;
}

}  // namespace andon
