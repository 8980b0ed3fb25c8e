#include "engine/series_sample.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "engine/encoder.hpp"
#include "engine/plan.hpp"
#include "numeric/statistics.hpp"

namespace andon {
namespace {

constexpr double kSecondsInDay = 86400;
constexpr std::size_t kSamplePieces = 64;  // where days are shorter or far longer than such a piece
constexpr std::size_t kLeastWholeDays = 8;
constexpr std::size_t kMostPieces = 8192;
constexpr std::size_t kSampleBlocks = 256;  // a block is the share of the sample in which a mode is looked for
constexpr std::size_t kBlocksPerMode = 4;
constexpr std::size_t kMostColumnsOfModes = 256;
constexpr std::size_t kMostModeLevels = 32;
constexpr float kNewMode = 1.5F;  // deviations of a column, between a block's mean and that of every sampled block
// A mode that lies in one fold scores high when it is held out, so too many of its rows would raise the threshold.
constexpr std::size_t kMostLoneBlocks = 2;

/// Places [begin, end) among the rows.
struct Piece {
  std::size_t begin;
  std::size_t end;
  double start;  // in pieces of time
  std::size_t weekday;

  std::size_t size() const { return end - begin; }
};

std::vector<Piece> pieces_of(const Table& table, std::span<const std::size_t> rows, std::size_t most) {
  const double step = usual_time_step(table.times);
  const auto wanted = static_cast<double>(std::max({most / kSamplePieces, rows.size() / kMostPieces, std::size_t{1}}));
  const bool dated = step > 0 && table.schema.time && table.schema.time->clock == Clock::calendar;
  const bool by_days = dated && kSecondsInDay / step * kLeastWholeDays <= static_cast<double>(most);
  const double length =
      by_days ? kSecondsInDay * std::ceil(wanted * step / kSecondsInDay) : wanted * (step > 0 ? step : 1);
  const auto longest = static_cast<std::size_t>(by_days ? 2 * length / step : wanted);
  std::vector<Piece> pieces;
  double clock = 0;  // it goes on rising where times or row numbers start again
  double last = NAN;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const double time = step > 0 ? table.times[rows[i]] : static_cast<double>(table.row_numbers[rows[i]]) - 1;
    const double key = std::floor(time / length);
    if (key != last || pieces.back().size() == longest) {
      const auto day = static_cast<std::size_t>(dated ? std::clamp(time / kSecondsInDay, 0.0, 1e15) : 0);
      pieces.push_back({i, i, clock += key > last ? key - last : 1, day % 7});
    }
    last = key;
    ++pieces.back().end;
  }
  return pieces;
}

/// Puts first the pieces to keep first. Each next one lies furthest in time from those before it, with a preference for
/// full pieces and for weekdays that have had few.
std::vector<Piece> by_priority(const std::vector<Piece>& pieces, std::size_t most) {
  std::vector<double> sizes(pieces.size());
  std::ranges::transform(pieces, sizes.begin(), &Piece::size);
  const double usual = quantile(sizes, 0.75);
  std::vector<double> distances(pieces.size(), pieces.back().start + 1);
  std::array<double, 7> taken{};
  const auto worth = [&](std::size_t p) {
    const double fullness = std::min(1.0, 2 * static_cast<double>(pieces[p].size()) / usual);
    return distances[p] * fullness / (1 + 0.1 * (taken[pieces[p].weekday] - std::ranges::min(taken)));
  };
  std::vector<Piece> ordered;
  for (std::size_t rows = 0; ordered.size() < pieces.size() && rows < 2 * most; rows += ordered.back().size()) {
    std::size_t best = pieces.size() - 1;
    for (std::size_t p = 0; p < pieces.size(); ++p) best = worth(p) > worth(best) ? p : best;
    const Piece& piece = ordered.emplace_back(pieces[best]);
    ++taken[piece.weekday];
    for (std::size_t p = 0; p < pieces.size(); ++p)
      distances[p] = std::min(distances[p], std::abs(pieces[p].start - piece.start));
  }
  return ordered;
}

/// A block's mean of a number, in the column's deviations; or its commonest level, of which no two are near.
std::vector<float> block_levels(const Table& table, std::size_t column, std::span<const std::size_t> rows,
                                std::size_t length) {
  const bool is_category = table.schema.columns[column].type == ColumnType::category;
  std::vector<double> values(rows.size());
  std::ranges::transform(rows, values.begin(), [&](std::size_t row) { return table.values[column][row]; });
  const auto [mean, deviation] = moments(readings(values));
  std::vector<float> levels(rows.size() / length);
  for (std::size_t block = 0; block < levels.size() && deviation > 0; ++block) {
    const std::vector<double> own = readings(std::span(values).subspan(block * length, length));
    if (own.empty()) continue;
    std::map<double, std::size_t> counts;
    for (const double value : std::span(own).first(is_category ? own.size() : 0)) ++counts[value];
    const auto count_of = [](const auto& entry) { return entry.second; };
    levels[block] =
        static_cast<float>(is_category ? 2 * kNewMode * std::ranges::max_element(counts, {}, count_of)->first
                                       : (moments(own).mean - mean) / deviation);
  }
  return levels;
}

/// Finds blocks of rows that are unlike all those of a sample.
class ModeFinder {
 public:
  ModeFinder(const Table& table, std::span<const std::size_t> rows, std::size_t length)
      : novelties_(rows.size() / length, INFINITY) {
    for (std::size_t column = 0; column < table.values.size() && columns_.size() < kMostColumnsOfModes; ++column) {
      const ColumnSpec& spec = table.schema.columns[column];
      if (spec.type == ColumnType::number ||
          (spec.type == ColumnType::category && spec.levels.size() <= kMostModeLevels))
        columns_.push_back(block_levels(table, column, rows, length));
    }
  }

  std::size_t blocks() const { return novelties_.size(); }

  void note_sampled(std::size_t block) {
    std::ranges::transform(novelties_, distances_from(block), novelties_.begin(), std::ranges::min);
  }

  /// The blocks of the newest mode, rising, which then counts as sampled. It gives none if no mode is new.
  std::vector<std::size_t> next_mode() {
    const auto newest = std::ranges::max_element(novelties_);
    if (newest == novelties_.end() || *newest < kNewMode) return {};
    const float reach = *newest / 2;
    const std::vector<float> distances = distances_from(newest - novelties_.begin());
    std::vector<std::size_t> alike;
    for (std::size_t block = 0; block < blocks(); ++block) {
      if (distances[block] <= reach) alike.push_back(block);
      novelties_[block] = distances[block] <= reach ? 0 : std::min(novelties_[block], distances[block]);
    }
    return alike;
  }

 private:
  std::vector<float> distances_from(std::size_t block) const {
    std::vector<float> distances(blocks());
    for (const std::vector<float>& levels : columns_) {
      for (std::size_t b = 0; b < distances.size(); ++b)
        distances[b] = std::max(distances[b], std::abs(levels[b] - levels[block]));
    }
    return distances;
  }

  std::vector<std::vector<float>> columns_;
  std::vector<float> novelties_;  // each block's distance from the nearest that is sampled
};

/// Marks which of the rows are in the sample.
class SeriesSample {
 public:
  explicit SeriesSample(std::size_t rows) : is_in_(rows) {}

  bool has(std::size_t place) const { return is_in_[place]; }

  /// Adds places [begin, end), unless the sample would then have over `most`.
  void add(std::size_t begin, std::size_t end, std::size_t most) {
    std::size_t added = 0;
    for (std::size_t place = begin; place < end; ++place) added += is_in_[place] ? 0 : 1;
    if (size_ + added > most) return;
    for (std::size_t place = begin; place < end; ++place) is_in_[place] = true;
    size_ += added;
  }

  void add_modes(const Table& table, std::span<const std::size_t> rows, std::size_t most) {
    const std::size_t length = std::max<std::size_t>(most / kSampleBlocks, 1);
    ModeFinder finder(table, rows, length);
    for (std::size_t block = 0; block < finder.blocks(); ++block) {
      if (has(block * length) && has((block + 1) * length - 1)) finder.note_sampled(block);
    }
    std::size_t lone_blocks = 0;
    for (std::size_t round = 0; round < kSampleBlocks && size_ + length <= most; ++round) {
      const std::vector<std::size_t> mode = finder.next_mode();
      if (mode.empty()) return;
      const bool is_lone = (mode.back() - mode.front()) * kFolds < finder.blocks();
      if (is_lone && ++lone_blocks > kMostLoneBlocks) continue;
      const std::size_t count = is_lone ? 1 : std::min(kBlocksPerMode, mode.size());
      for (std::size_t i = 0; i < count; ++i) {
        const std::size_t block = mode[(2 * i + 1) * mode.size() / (2 * count)];
        add(block * length, (block + 1) * length, most);
      }
    }
  }

 private:
  std::vector<bool> is_in_;
  std::size_t size_ = 0;
};

}  // namespace

std::vector<std::size_t> series_sample(const Table& table, std::span<const std::size_t> rows, std::size_t most) {
  if (rows.size() <= most) return {rows.begin(), rows.end()};
  const std::vector<Piece> pieces = by_priority(pieces_of(table, rows, most), most);
  SeriesSample sample(rows.size());
  for (const Piece& piece : pieces) sample.add(piece.begin, piece.end, most - most / 8);
  sample.add_modes(table, rows, most);
  for (const Piece& piece : pieces) sample.add(piece.begin, piece.end, most);
  std::vector<std::size_t> chosen;
  for (std::size_t place = 0; place < rows.size(); ++place) {
    if (sample.has(place)) chosen.push_back(rows[place]);
  }
  return chosen;
}

}  // namespace andon
