#include "data/joined_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "core/hash.hpp"
#include "core/text.hpp"
#include "data/cells/number.hpp"
#include "data/cells/stamp.hpp"
#include "data/cells/units.hpp"
#include "data/cells/words.hpp"
#include "data/layout/roles.hpp"

namespace andon {
namespace {

constexpr std::size_t kFewClashes = 10;  // and a tenth of a file's rows, as at the end of daylight saving time

struct JoinedPart {
  JoinedFile file;
  std::vector<data::Heading> headings;
  data::Format format;
  std::vector<std::size_t> places;       // of its columns among all
  std::vector<std::size_t> key_columns;  // whose cells say when a row is, and of what; none if it has no times
  double first_time = NAN;
};

/// Takes a count since 1970, or a spreadsheet's day number from 1990 to 2100. An elapsed time may start anew in each
/// file.
std::optional<double> numbered_time(double number) {
  if (const std::optional<double> units = data::epoch_units_per_second(number)) return number / *units;
  const double time = (number - data::kSpreadsheetEpoch) * data::kSecondsPerDay;
  return data::epoch_units_per_second(time) == 1 ? std::optional(time) : std::nullopt;
}

void find_key(const data::Records& records, const data::StoredRow& first, JoinedPart& part) {
  bool has_date = false;
  bool has_clock = false;
  for (std::size_t j = 0; j < records.headings().size(); ++j) {
    const std::string& name = records.headings()[j].name;
    const std::optional<double> number = data::parse_number(first.cell(j), data::Decimal::either);
    const std::optional<double> time = number && data::named_like_time(name) ? numbered_time(*number) : std::nullopt;
    const std::optional<data::Stamp> stamp = number ? std::nullopt : data::parse_stamp(first.cell(j));
    if (time || (!number && !first.cell(j).empty()) || data::named_like_tag(name)) part.key_columns.push_back(j);
    if (time && !has_date) part.first_time = *time;
    if (stamp && stamp->has_date && !has_date && !stamp->open) part.first_time = stamp->resolve(DateOrder::day_first);
    has_date |= time || (stamp && stamp->has_date);
    has_clock |= time || (stamp && stamp->has_clock);
  }
  if (!has_date || !has_clock) part.key_columns.clear();
}

class JoinedStore final : public data::RowStore {
 public:
  JoinedStore(std::vector<JoinedFile> files, const ReadOptions& options, const Context& ctx)
      : encoding_(options.encoding), ctx_(ctx) {
    ctx_.on_warning = [this, warn = ctx.on_warning](const std::string& text) {
      const std::scoped_lock lock(mutex_);
      if (warn && warned_.insert(text).second) warn(text);  // the rows may be read more than once
    };
    read_heads(std::move(files));
    if (std::ranges::none_of(parts_, [](const JoinedPart& part) { return std::isnan(part.first_time); }))
      std::ranges::stable_sort(parts_, {}, &JoinedPart::first_time);
    format_ = parts_[0].format;
    format_.names_first = true;
    format_.gzipped = false;
    format_.units.clear();
    for (JoinedPart& part : parts_) place_columns(part);
  }

  std::unique_ptr<data::RowSource> open() const override { return std::make_unique<Rows>(*this); }

  std::string sha256() const override {
    Sha256 hash;
    for (const JoinedPart& part : parts_) hash.add(data::InputFile(part.file.path, {}, {}).sha256());
    return hash.hex();
  }

 private:
  class Rows final : public data::RowSource {
   public:
    explicit Rows(const JoinedStore& store) : store_(store) {}

    bool next(data::Row& row) override {
      if (!std::exchange(named_, true)) {
        row.cells.assign(store_.names_.begin(), store_.names_.end());
        return true;
      }
      while (next_of_any()) {
        row.cells.assign(store_.names_.size(), {});
        const JoinedPart& part = store_.parts_[opened_ - 1];
        for (std::size_t j = 0; j < part.places.size() && j < own_.cells.size(); ++j)
          row.cells[part.places[j]] = own_.cells[j];
        row.line = own_.line;
        if (store_.parts_.size() == 1 || part.key_columns.empty() || is_new(part, row)) return true;
      }
      return false;
    }

    data::Format format() const override { return store_.format_; }
    double fraction_read() const override {
      return static_cast<double>(opened_) / static_cast<double>(store_.parts_.size() + 1);
    }
    std::size_t unread_rows() const override { return unread_rows_; }

   private:
    struct Earlier {
      std::size_t part;
      std::size_t digest;
    };

    bool next_of_any() {
      while (!records_ || !records_->next(own_)) {
        if (records_) end_part();
        if (opened_ == store_.parts_.size()) return false;
        const JoinedFile& file = store_.parts_[opened_++].file;
        file_.emplace(file.path, ReadOptions(), store_.ctx_, file.name);
        records_.emplace(*file_, store_.encoding_, store_.ctx_);
      }
      ++rows_;
      return true;
    }

    void end_part() {
      unread_rows_ += records_->unread_rows();
      records_.reset();
      if (clashes_ > kFewClashes && 10 * clashes_ > rows_) {
        file_->refuse(fmt::format("it has other readings for the same times as {}", store_.parts_[clashing_].file.name),
                      "Give the files of one machine, or put those of several into a folder, which is a fleet");
      }
      rows_ = clashes_ = 0;
    }

    bool is_new(const JoinedPart& part, const data::Row& row) {
      const auto mix = [](std::size_t digest, std::string_view cell) {
        return (digest * 1'000'003) ^ std::hash<std::string_view>()(cell);
      };
      std::size_t key = 0;
      for (const std::size_t j : part.key_columns) key += mix(0, row.cells[part.places[j]]) * (2 * part.places[j] + 1);
      std::size_t digest = 0;
      for (const std::string_view cell : row.cells) digest = mix(digest, cell);
      const Earlier& first = earlier_.try_emplace(key, Earlier{opened_ - 1, digest}).first->second;
      if (first.part == opened_ - 1) return true;
      if (first.digest == digest) return false;
      ++clashes_;
      clashing_ = first.part;
      return true;
    }

    const JoinedStore& store_;
    bool named_ = false;
    std::size_t opened_ = 0;
    std::optional<data::InputFile> file_;
    std::optional<data::Records> records_;
    data::Row own_;
    std::size_t rows_ = 0;
    std::size_t unread_rows_ = 0;
    std::unordered_map<std::size_t, Earlier> earlier_;
    std::size_t clashes_ = 0;
    std::size_t clashing_ = 0;
  };

  /// A logger's newest file may hold only its header so far.
  void read_heads(std::vector<JoinedFile> files) {
    const Context quiet;
    for (JoinedFile& file : files) {
      try {
        const data::InputFile input(file.path, {}, quiet, file.name);
        const data::Records records(input, encoding_, quiet);
        find_key(records, records.sample().front(),
                 parts_.emplace_back(JoinedPart{std::move(file), records.headings(), records.format()}));
      } catch (const data::NoRows& error) {
        if (parts_.empty() && &file == &files.back()) throw;
        ctx_.warn(error.what());
      }
    }
  }

  void place_columns(JoinedPart& part) {
    const auto refuse = [&](const std::string& cause, const char* remedy) {
      throw Error(ErrorCode::bad_data, cause, remedy).in(part.file.name);
    };
    const std::string& first = parts_[0].file.name;
    if (part.format.separator != format_.separator || part.format.omits_columns != format_.omits_columns)
      refuse(fmt::format("it is {}, and {} is {}", part.format.name, first, format_.name),
             "Export all files in the same way");
    const std::size_t known = names_.size();
    for (const data::Heading& heading : part.headings) {
      const auto [entry, is_new] = places_.try_emplace(fold(heading.name), names_.size());
      part.places.push_back(entry->second);
      if (is_new) names_.push_back(heading.named ? heading.name : "");
      format_.units.resize(names_.size());
      std::string& unit = format_.units[entry->second];
      const auto is_namesake = [&](const std::string& other) {
        return heading.named && fold(data::split_heading(other).name) == fold(data::split_heading(heading.name).name);
      };
      if (is_new ? std::ranges::any_of(std::span(names_).first(known), is_namesake)
                 : !unit.empty() && !heading.unit.empty() && unit != heading.unit)
        refuse(fmt::format("'{}' has another unit than in an earlier file", heading.name),
               "Export all files in the same units");
      if (unit.empty()) unit = heading.unit;
    }
    if (part.headings.size() - (names_.size() - known) < std::min<std::size_t>(2, known))
      refuse("its columns are not those of " + first, "Give files that continue one another");
    part.headings = {};
  }

  std::string encoding_;
  Context ctx_;
  std::mutex mutex_;
  std::set<std::string> warned_;
  std::vector<JoinedPart> parts_;
  std::vector<std::string> names_;
  std::map<std::string, std::size_t> places_;  // by folded name
  data::Format format_;
};

}  // namespace

std::shared_ptr<const data::RowStore> joined_files(std::vector<JoinedFile> files, const ReadOptions& options,
                                                   const Context& ctx) {
  return std::make_shared<JoinedStore>(std::move(files), options, ctx);
}

bool follow_one_another(std::span<const std::string> files, const std::string& encoding) try {
  constexpr std::size_t kMostLookedAt = 4;
  constexpr double kOverlapShare = 0.25;
  const Context quiet;
  std::set<std::set<std::string>> columns;
  std::vector<std::pair<double, double>> spans;
  for (const std::string& file : files.first(std::min(files.size(), kMostLookedAt))) {
    const data::InputFile input(file, {}, quiet, file);
    data::Records records(input, encoding, quiet);
    std::set<std::string> names;
    for (const data::Heading& heading : records.headings()) names.insert(fold(heading.name));
    columns.insert(std::move(names));
    JoinedPart first;
    find_key(records, records.sample().front(), first);
    const auto holds_start = [&](const auto& span) { return span.first == first.first_time; };
    if (columns.size() > 1 || std::isnan(first.first_time) || std::ranges::any_of(spans, holds_start)) return false;
    std::optional<data::StoredRow> last_row;
    for (data::Row row; records.next(row);) last_row.emplace(row);
    JoinedPart last;
    if (last_row) find_key(records, *last_row, last);
    if (std::isnan(last.first_time)) return false;
    spans.emplace_back(std::minmax(first.first_time, last.first_time));
  }
  std::ranges::sort(spans);
  const auto overlap = [&](const auto& one, const auto& next) {
    return one.second - next.first > kOverlapShare * std::min(one.second - one.first, next.second - next.first);
  };
  return spans.size() > 1 && std::ranges::adjacent_find(spans, overlap) == spans.end();
} catch (const Error&) {
  return false;
}

}  // namespace andon
