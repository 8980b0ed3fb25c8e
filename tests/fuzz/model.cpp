#include <cmath>
#include <numeric>

#include "core/hash.hpp"
#include "fuzzing.hpp"
#include "tasks/task.hpp"

using namespace andon;

namespace {

Table rows_for(const Schema& schema) {
  constexpr std::size_t kRows = 48;
  Table table{.schema = schema, .row_numbers = std::vector<std::uint64_t>(kRows)};
  std::iota(table.row_numbers.begin(), table.row_numbers.end(), 1);
  if (schema.time) table.times.assign(table.row_numbers.begin(), table.row_numbers.end());
  for (const ColumnSpec& column : schema.columns) {
    std::vector<double>& values = table.values.emplace_back(kRows, NAN);
    for (std::size_t row = table.values.size() % 3; row < kRows; ++row) {
      if (column.type != ColumnType::category) values[row] = static_cast<double>(row * row % 17);
      if (column.type == ColumnType::category && !column.levels.empty())
        values[row] = static_cast<double>(row % column.levels.size());
    }
  }
  return table;
}

void use(const Model& model, const Context& ctx) {
  if (model.kind() == Kind::image) return;
  Output output;
  ScoreResult result;
  const std::unique_ptr<Session> session = model.start();
  session->push(rows_for(model.inputs()), output, ctx);
  session->conclude(result, output, ctx);
}

}  // namespace

/// The input is what follows a model file's first line, which is added here so that the checksum holds.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  return fuzzing::feed(data, size, [](std::string_view archive) {
    const Context ctx{.threads = 1};
    const std::string file = "andon-model 1 " + sha256(archive) + '\n' + std::string(archive);
    use(*parse_model(file, "model", {.offline = true}, ctx), ctx);
  });
}
