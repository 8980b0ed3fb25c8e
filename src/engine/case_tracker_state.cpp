// A case tracker's state is one array of numbers, since a watch saves it often. One list of fields serves both ways.
#include <algorithm>
#include <type_traits>

#include "baseline/baseline.hpp"
#include "engine/case_tracker.hpp"

namespace andon {
namespace {

struct Packer {
  std::vector<double> numbers;

  template <class... Values>
  void operator()(const Values&... values) {
    (numbers.push_back(static_cast<double>(values)), ...);
  }
  template <class Value>
  void below(const Value& value, std::size_t /*end*/) {
    (*this)(value);
  }
  template <class Item>
  void size_of(const std::vector<Item>& items) {
    (*this)(items.size());
  }
  template <class Item>
  void size_of(const std::optional<Item>& item) {
    (*this)(item.has_value());
  }
};

struct Unpacker {
  std::span<const double> numbers;

  template <class... Values>
  void operator()(Values&... values) {
    (take(values, 0x1p63), ...);
  }
  template <class Value>
  void below(Value& value, std::size_t end) {
    take(value, static_cast<double>(end));
  }
  template <class Item>
  void size_of(std::vector<Item>& items) {
    std::size_t size = 0;
    below(size, numbers.size());
    items.resize(size);
  }
  template <class Item>
  void size_of(std::optional<Item>& item) {
    bool is_there = false;
    take(is_there, 2);
    item = is_there ? std::optional(Item()) : std::nullopt;
  }
  template <class Value>
  void take(Value& value, double end) {
    Reader::require(!numbers.empty(), "cases");
    Reader::require(std::is_floating_point_v<Value> || (numbers.front() >= 0 && numbers.front() < end), "cases");
    value = static_cast<Value>(numbers.front());
    numbers = numbers.subspan(1);
  }
};

template <class Archive, class... Moments>
void moment_fields(Archive& archive, Moments&... moments) {
  (archive(moments.position, moments.row_number, moments.time), ...);
}

template <class Archive, class Record>
void case_fields(Archive& archive, Record& record, std::size_t columns) {
  archive(record.number, record.size, record.actual, record.expected, record.trend, record.rows, record.count);
  archive.below(record.is_silenced, 2);
  archive.below(record.kind, static_cast<std::size_t>(CaseKind::conditions) + 1);
  archive.below(record.symptom, static_cast<std::size_t>(Symptom::none) + 1);
  moment_fields(archive, record.onset, record.opened, record.last_seen);
  archive.size_of(record.sensors);
  Reader::require(!record.sensors.empty(), "cases");
  for (auto& column : record.sensors) archive.below(column, columns);
  archive.size_of(record.joined);
  for (auto& column : record.joined) archive.below(column, columns);
  archive.size_of(record.excursions);
  Reader::require(!record.excursions.empty(), "cases");
  for (auto& own : record.excursions) {
    archive.below(own.column, columns);
    archive(own.level.below, own.level.above, own.peak.below, own.peak.above, own.recent);
    archive(own.at_rest.below, own.at_rest.above, own.signs);
  }
  archive.size_of(record.time_to_limit);
  if (auto& left = record.time_to_limit) archive(left->limit, left->soonest, left->likely, left->latest);
}

}  // namespace

template <class Archive, class Self>
void CaseTracker::fields(Archive& archive, Self& self) {
  const std::size_t columns = self.departures_.size();
  auto& run = self.run_;
  archive(self.rows_, self.numbered_, self.outside_rows_, self.stopped_share_);
  archive(run.event.peak_score, run.event.alarms, run.start_row, run.quiet_rows, run.case_number);
  moment_fields(archive, self.stop_start_, self.outside_start_, run.event.start);
  archive.size_of(run.blame);
  Reader::require(run.blame.empty() || run.blame.size() == columns, "cases");
  for (auto& blame : run.blame) archive(blame);
  archive.size_of(run.outside_band);
  Reader::require(run.outside_band.size() == run.blame.size(), "cases");
  for (auto& share : run.outside_band) archive(share);
  for (auto& own : self.departures_) {
    archive(own.rows);
    if (own.rows == 0) continue;
    moment_fields(archive, own.since);
    archive(own.since_row, own.rows_over, own.actual, own.expected, own.weight, own.mean_time, own.mean_gap,
            own.mean_expected, own.time_variance, own.gap_variance, own.covariance, own.expected_variance,
            own.highest_expected, own.lowest_expected, own.last_time);
  }
  archive.size_of(self.open_);
  for (auto& known : self.open_) {
    case_fields(archive, known.record, columns);
    archive(known.onset_row, known.opened_row, known.quiet_rows, known.worst_actual, known.worst_expected);
    archive.size_of(known.members);
    for (auto& member : known.members) {
      archive.below(member.column, columns);
      archive(member.peak, member.quiet_rows);
    }
  }
}

void CaseTracker::save(Writer out) const {
  Packer packer;
  fields(packer, *this);
  out.array("fields", packer.numbers);
  health_.save(out.child("sensors"));
}

void CaseTracker::load(const Reader& in) {
  if (!in.has("fields")) return;
  const std::vector<double> numbers = in.array<double>("fields");
  Unpacker unpacker{numbers};
  fields(unpacker, *this);
  health_.load(in.child("sensors"));
}

}  // namespace andon
