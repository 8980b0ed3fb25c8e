#include "line/traces.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "baseline/baseline.hpp"
#include "data/time.hpp"
#include "report/words.hpp"
#include "tasks/detect/cases.hpp"

namespace andon::line {
namespace {

using enum TraceBlock::Head;
using enum TraceBlock::Value;

constexpr std::size_t kCoarsening = 8;
constexpr std::size_t kMostKeptBlocks = 64;  // of each level
constexpr std::size_t kLeastKeptBlocks = 8;
constexpr std::size_t kMostKeptSlots = 4096;  // in all of a level's blocks together
constexpr std::size_t kChartPoints = 400;
constexpr std::size_t kChartContext = 4;

constexpr std::size_t rows_in_point(std::size_t level) { return std::size_t{1} << (3 * level); }

std::size_t kept_blocks(std::size_t slots) {
  return std::clamp(kMostKeptSlots / slots, kLeastKeptBlocks, kMostKeptBlocks);
}

float as_float(double value) { return std::abs(value) < 1e37 ? static_cast<float>(value) : NAN; }

/// Adds a point to a later or coarser one. While the machine runs in any of its rows, the means are of those rows.
void merge(const TraceBlock& from, std::size_t from_point, TraceBlock& into, std::size_t point) {
  const double* const more = &from.heads[from_point * kHeads];
  double* const head = &into.heads[point * kHeads];
  if (more[kRows] == 0) return;
  if (head[kRows] == 0) std::copy(more + kTime, more + kHeads, head + kTime);
  head[kRows] += more[kRows];
  head[kStopped] += more[kStopped];
  const double running = head[kRows] - head[kStopped];
  const auto share =
      static_cast<float>(running > 0 ? (more[kRows] - more[kStopped]) / running : more[kRows] / head[kRows]);
  for (const auto value : {kActual, kLow, kHigh, kExpected, kBand}) {
    const std::span<const float> added = from.of(from_point, value);
    const std::span<float> own = into.of(point, value);
    for (std::size_t slot = 0; slot < own.size() && share > 0; ++slot) {
      if (std::isnan(added[slot])) continue;
      own[slot] = std::isnan(own[slot]) || share == 1 ? added[slot]
                  : value == kLow                     ? std::min(own[slot], added[slot])
                  : value == kHigh                    ? std::max(own[slot], added[slot])
                                                      : own[slot] + share * (added[slot] - own[slot]);
    }
  }
}

Json traced_columns(const StateStore& state_store, const std::string& asset) {
  const auto rows = state_store.db().run("SELECT columns FROM traced WHERE asset = ?", {asset});
  return rows.empty() ? Json{{"clock", nullptr}, {"columns", Json::array()}} : Json::parse(rows[0][0]);
}

Json column_json(const DetectorModel& model, std::size_t column) {
  const ColumnSpec& spec = model.schema.columns[column];
  const Roles& roles = model.baseline->roles;
  const bool is_reading = spec.type == ColumnType::number || spec.type == ColumnType::angle;
  Json json{{"name", spec.name},
            {"unit", report::unit_of(spec)},
            {"role", roles.is_input(column) ? "context"
                     : is_reading           ? "sensor"
                                            : "other"},
            {"limits", Json::array()}};
  for (const Condition& limit : roles.limits) {
    if (limit.column == column) json["limits"].push_back(limit.value);
  }
  if (!spec.levels.empty() && spec.levels.size() <= kMostModes) json["levels"] = spec.levels;
  return json;
}

/// Gives the finest level that still has position `from`, and needs no more points than a chart can merge.
std::size_t level_for(const StateStore& state_store, const std::string& asset, const ChartQuery& query) {
  std::size_t best = 0;
  std::size_t best_start = SIZE_MAX;
  for (std::size_t level = 0; level < TraceWriter::kLevels; ++level) {
    const std::size_t block_rows = TraceBlock::kPoints * rows_in_point(level);
    const auto first =
        state_store.db().run("SELECT block FROM traces WHERE asset = ? AND level = ? ORDER BY block LIMIT 1",
                             {asset, std::to_string(level)});
    if (first.empty()) continue;
    const std::size_t start = std::stoull(first[0][0]) * block_rows;
    if (start <= query.from) return level;
    // A level that has never been thinned has all that a coarser one has.
    if (start + block_rows <= best_start) std::tie(best, best_start) = std::pair(level, start);
  }
  return best;
}

/// Merges the kept points into buckets of equal length. The latest rows are only in the finer levels so far.
std::vector<TraceBlock> chart_buckets(const StateStore& state_store, const std::string& asset, const ChartQuery& query,
                                      std::size_t slots, std::vector<std::size_t>& positions) {
  const std::size_t coarsest = level_for(state_store, asset, query);
  const std::size_t unit = rows_in_point(coarsest);
  const std::size_t start = query.from / unit * unit;
  const std::size_t length = ((query.to - start) / unit / kChartPoints + 1) * unit;
  std::vector<TraceBlock> buckets;
  for (std::size_t level = coarsest + 1, next = start; level-- > 0 && next <= query.to;) {
    const std::size_t rows = rows_in_point(level);
    const std::size_t block_rows = TraceBlock::kPoints * rows;
    for (const Database::Row& row : state_store.db().run(
             "SELECT block, points FROM traces WHERE asset = ? AND level = ? AND block BETWEEN ? AND ? ORDER BY block",
             {asset, std::to_string(level), std::to_string(next / block_rows),
              std::to_string(query.to / block_rows)})) {
      const TraceBlock block = TraceBlock::from(std::stoull(row[0]), row[1], slots);
      for (std::size_t point = 0; point < TraceBlock::kPoints; ++point) {
        const std::size_t position = block.index * block_rows + point * rows;
        if (position < next || position > query.to || block.heads[point * kHeads + kRows] == 0) continue;
        if (positions.empty() || (position - start) / length > (positions.back() - start) / length) {
          if (positions.size() % TraceBlock::kPoints == 0) buckets.push_back({.slots = slots});
          positions.push_back(position);
        }
        merge(block, point, buckets.back(), (positions.size() - 1) % TraceBlock::kPoints);
        next = position + rows;
      }
    }
  }
  return buckets;
}

/// Gives the slots of the query's sensors in its order, and then those of the context.
std::vector<std::size_t> charted_slots(const Json& columns, const ChartQuery& query, std::size_t& sensor_count) {
  std::vector<std::size_t> sensors;
  std::vector<std::size_t> context;
  for (const std::string& name : query.sensors) {
    const auto found = std::ranges::find_if(columns, [&](const Json& column) { return column["name"] == name; });
    if (found != columns.end()) sensors.push_back(found - columns.begin());
  }
  for (std::size_t slot = 0; slot < columns.size(); ++slot) {
    const Json& role = columns[slot]["role"];
    if (role == "sensor" && query.sensors.empty()) sensors.push_back(slot);
    if (role == "context" && context.size() < kChartContext && std::ranges::count(sensors, slot) == 0)
      context.push_back(slot);
  }
  sensor_count = sensors.size();
  sensors.erase(sensors.begin(), sensors.begin() + static_cast<std::ptrdiff_t>(std::min(query.skipped, sensor_count)));
  sensors.resize(std::min(sensors.size(), query.most));
  sensors.insert(sensors.end(), context.begin(), context.end());
  return sensors;
}

}  // namespace

TraceBlock TraceBlock::from(std::size_t index, std::string_view bytes, std::size_t least_slots) {
  const Reader in(bytes);
  const std::vector<float> stored = in.array<float>("values");
  const std::size_t width = stored.size() / (kPoints * kValues);
  TraceBlock block{index, std::max(width, least_slots), in.array<double>("heads", kPoints * kHeads)};
  for (std::size_t line = 0; line < kPoints * kValues; ++line)
    std::copy_n(stored.data() + line * width, width, &block.values[line * block.slots]);
  return block;
}

std::string TraceBlock::serialised() const {
  Writer out;
  out.array("heads", heads);
  out.array("values", values);
  return out.serialise();
}

TraceWriter::TraceWriter(const StateStore& state_store, std::string asset, const DetectorModel& model)
    : state_store_(state_store), asset_(std::move(asset)), columns_(traced_columns(state_store, asset_)) {
  Json& known = columns_["columns"];
  std::map<std::string, std::size_t> slots;
  for (Json& column : known) {
    column["role"] = "other";
    slots.emplace(column["name"], slots.size());
  }
  for (std::size_t column = 0; column < model.schema.columns.size(); ++column) {
    slot_of_.push_back(slots.emplace(model.schema.columns[column].name, slots.size()).first->second);
    known[slot_of_.back()] = column_json(model, column);
  }
  slots_ = slots.size();
  columns_["clock"] = model.schema.time ? Json(model.schema.time->clock) : Json();
}

TraceBlock& TraceWriter::block_for(std::size_t level, std::size_t point) {
  std::deque<TraceBlock>& blocks = unstored_.at(level);
  const std::size_t index = point / TraceBlock::kPoints;
  has_changed_.at(level) = true;
  if (!blocks.empty() && blocks.back().index == index) return blocks.back();
  const auto stored =
      !blocks.empty() ? std::vector<Database::Row>()
                      : state_store_.db().run("SELECT points FROM traces WHERE asset = ? AND level = ? AND block = ?",
                                              {asset_, std::to_string(level), std::to_string(index)});
  if (blocks.size() == kept_blocks(slots_)) blocks.pop_front();
  return blocks.emplace_back(stored.empty() ? TraceBlock{index, slots_}
                                            : TraceBlock::from(index, stored[0][0], slots_));
}

void TraceWriter::add(const JudgedRow& row) {
  constexpr std::size_t kPoints = TraceBlock::kPoints;
  std::size_t point = row.moment.position;
  TraceBlock* block = &block_for(0, point);
  const bool is_resting = row.batch.is_resting(row.index);
  std::ranges::copy(
      std::array{1.0, is_resting ? 1.0 : 0.0, row.moment.time, static_cast<double>(row.moment.row_number)},
      &block->heads[point % kPoints * kHeads]);
  const Expectations& expectations = row.batch.expectations;
  float* const values = block->of(point % kPoints, kActual).data();
  for (std::size_t column = 0; column < slot_of_.size(); ++column) {
    float* const own = values + slot_of_[column];
    const std::size_t width = block->slots;
    own[kActual * width] = own[kLow * width] = own[kHigh * width] = as_float(row.readings[column]);
    own[kExpected * width] = is_resting ? NAN : as_float(expectations.expected_at(row.index, column));
    own[kBand * width] = is_resting ? NAN : expectations.bands(row.index, column);
  }
  for (std::size_t level = 1; level < kLevels && (point + 1) % kCoarsening == 0; ++level) {
    const std::size_t first = (point + 1 - kCoarsening) % kPoints;
    point /= kCoarsening;
    TraceBlock& coarser = block_for(level, point);
    std::fill_n(&coarser.heads[point % kPoints * kHeads], kHeads, 0);
    for (std::size_t k = first; k < first + kCoarsening; ++k) merge(*block, k, coarser, point % kPoints);
    block = &coarser;
  }
}

void TraceWriter::store(bool is_catching_up) {
  const Database& db = state_store_.db();
  db.transaction([&] {
    if (!columns_.is_null())
      db.run("REPLACE INTO traced VALUES (?, ?)", {asset_, compact(std::exchange(columns_, {}))});
    for (std::size_t level = 0; level < kLevels; ++level) {
      std::deque<TraceBlock>& blocks = unstored_.at(level);
      if (!has_changed_.at(level)) continue;
      db.run("DELETE FROM traces WHERE asset = ? AND level = ? AND block <= ? - ?",
             {asset_, std::to_string(level), std::to_string(blocks.back().index), std::to_string(kept_blocks(slots_))});
      if (level == 0 && is_catching_up && blocks.size() >= kLeastKeptBlocks) continue;
      has_changed_.at(level) = false;
      for (const TraceBlock& block : blocks) {
        db.run("REPLACE INTO traces VALUES (?, ?, ?, CAST(? AS BLOB))",
               {asset_, std::to_string(level), std::to_string(block.index), block.serialised()});
      }
      blocks.erase(blocks.begin(), blocks.end() - 1);
    }
  });
}

Json chart_json(const StateStore& state_store, const std::string& asset, const ChartQuery& query) {
  const Json traced = traced_columns(state_store, asset);
  const Json& columns = traced["columns"];
  std::vector<std::size_t> positions;
  if (columns.empty() || query.to < query.from) return nullptr;
  const std::vector<TraceBlock> buckets = chart_buckets(state_store, asset, query, columns.size(), positions);
  if (positions.empty()) return nullptr;
  const auto each = [&](const auto& of_point) {
    Json list = Json::array();
    for (std::size_t i = 0; i < positions.size(); ++i)
      list.push_back(of_point(buckets[i / TraceBlock::kPoints], i % TraceBlock::kPoints));
    return list;
  };
  const auto heads = [&](const auto& of_head) {
    return each([&](const TraceBlock& block, std::size_t point) { return of_head(&block.heads[point * kHeads]); });
  };
  std::size_t sensor_count = 0;
  const std::vector<std::size_t> slots = charted_slots(columns, query, sensor_count);
  Json chart{{"position", positions},
             {"rows", heads([](const double* head) { return static_cast<std::size_t>(head[kRows]); })},
             {"stopped", heads([](const double* head) { return static_cast<std::size_t>(head[kStopped]); })},
             {"time", heads([](const double* head) { return head[kTime]; })},
             {"label", heads([&](const double* head) {
                return traced["clock"].is_null() || std::isnan(head[kTime])
                           ? fmt::format("row {:.0f}", head[kRowNumber])
                           : format_time(head[kTime], traced["clock"]);
              })},
             {"sensor_count", sensor_count},
             {"columns", Json::array()}};
  for (const std::size_t slot : slots) {
    Json& column = chart["columns"].emplace_back(columns[slot]);
    for (const auto& [name, value] :
         {std::pair{"actual", kActual}, {"low", kLow}, {"high", kHigh}, {"expected", kExpected}, {"band", kBand}}) {
      // A float's shortest digits keep the reply small.
      column[name] = each([&, own = value](const TraceBlock& block, std::size_t point) {
        return std::strtod(fmt::format("{}", block.of(point, own)[slot]).c_str(), nullptr);
      });
    }
  }
  return chart;
}

}  // namespace andon::line
