#include "tasks/detect/case_traces.hpp"

#include <algorithm>

#include "baseline/baseline.hpp"

namespace andon {
namespace {

constexpr std::size_t kMostTraces = 8;
constexpr std::size_t kMostPoints = 440;
constexpr std::size_t kLeastLeadRows = 120;  // before a case's onset
constexpr std::size_t kRingWindows = 10;
constexpr std::size_t kLeastRingRows = 2000;
constexpr std::size_t kMostRingCells = std::size_t{1} << 20U;

template <class Value>
void put(std::vector<Value>& ring, std::size_t slot, std::span<const Value> values) {
  ring.resize(std::max(ring.size(), (slot + 1) * values.size()));
  std::ranges::copy(values, ring.begin() + static_cast<std::ptrdiff_t>(slot * values.size()));
}

}  // namespace

void TracePoint::Mean::add(double value, double times) {
  if (std::isnan(value)) return;
  sum += times * value;
  count += times;
}

void TracePoint::add(const TracePoint& later) {
  rows += later.rows;
  resting += later.resting;
  for (const auto mean : {&TracePoint::actual, &TracePoint::expected, &TracePoint::band, &TracePoint::resting_actual})
    (this->*mean).add((later.*mean)(), (later.*mean).count);
  for (std::size_t k = 0; k < context.size(); ++k) context[k].add(later.context[k](), later.context[k].count);
}

void CaseTrace::add(const TracePoint& row) {
  if (!points.empty() && points.back().rows < rows_in_point) return points.back().add(row);
  if (points.size() == kMostPoints) {
    for (std::size_t k = 0; k < kMostPoints / 2; ++k) {
      points[k] = points[2 * k];
      points[k].add(points[2 * k + 1]);
    }
    points.resize(kMostPoints / 2);
    rows_in_point *= 2;
  }
  points.push_back(row);
}

CaseTraces::CaseTraces(const DetectorModel& model)
    : model_(model),
      capacity_(std::max(kLeastLeadRows,
                         std::min(kMostRingCells / model.schema.columns.size(),
                                  std::max(kLeastRingRows, kRingWindows * model.baseline->longest_window())))) {
  std::vector<ContextColumn> context = model.baseline->roles.context;
  std::ranges::stable_sort(context, {}, &ContextColumn::is_weather);
  // The weather keeps the last place, however many other columns there are.
  if (context.size() > kTracedContext) context.erase(context.begin() + kTracedContext - 1, context.end() - 1);
  for (const ContextColumn& input : context) context_.push_back(input.column);
  if (model.baseline->roles.mode && context_.size() < kTracedContext) context_.push_back(*model.baseline->roles.mode);
}

void CaseTraces::add(const JudgedRow& row) {
  const Expectations& expectations = row.batch.expectations;
  const std::size_t slot = rows_++ % capacity_;
  const std::size_t columns = row.readings.size();
  put(moments_, slot, {&row.moment, 1});
  put(is_resting_, slot, {&expectations.is_resting[row.index], 1});
  put(readings_, slot, row.readings);
  put(expected_, slot, std::span(expectations.expected).subspan(row.index * columns, columns));
  put(bands_, slot, expectations.bands.row(row.index));
  for (CaseTrace& trace : traces_) {
    if (!trace.record.is_closed) trace.add(point_of(0, trace.record.sensors.front()));
  }
  for (const Case& record : row.news) {
    const auto known =
        std::ranges::find(traces_, record.number, [](const CaseTrace& trace) { return trace.record.number; });
    if (known != traces_.end()) {
      known->record = record;
    } else if (!record.is_closed && !record.is_silenced) {
      begin(record);
    }
  }
}

void CaseTraces::begin(const Case& record) {
  if (traces_.size() == kMostTraces) {
    // An open fault may yet grow, so it is the last to give way.
    const auto urgency = [](const Case& own) { return std::tuple(own.is_finding(), !own.is_closed, own.size); };
    const auto least =
        std::ranges::min_element(traces_, {}, [&](const CaseTrace& trace) { return urgency(trace.record); });
    if (urgency(least->record) >= urgency(record)) return;
    traces_.erase(least);
  }
  const std::size_t since_onset = record.opened.position - std::min(record.opened.position, record.onset.position);
  const std::size_t lead =
      std::min({rows_, capacity_, 3 * since_onset + std::max(kLeastLeadRows, model_.baseline->longest_window())});
  CaseTrace& trace = traces_.emplace_back(record);
  for (std::size_t age = lead; age-- > 0;) trace.add(point_of(age, record.sensors.front()));
}

TracePoint CaseTraces::point_of(std::size_t age, std::size_t column) const {
  const std::size_t slot = (rows_ - 1 - age) % capacity_;
  const std::size_t first = slot * model_.schema.columns.size();
  TracePoint point{moments_[slot], 1, is_resting_[slot] != 0 ? 1.0 : 0.0};
  (point.resting > 0 ? point.resting_actual : point.actual).add(readings_[first + column]);
  if (point.resting == 0 && !std::isnan(expected_[first + column])) {
    point.expected.add(expected_[first + column]);
    point.band.add(bands_[first + column]);
  }
  for (std::size_t k = 0; k < context_.size(); ++k) point.context[k].add(readings_[first + context_[k]]);
  return point;
}

const CaseTrace* CaseTraces::find(const Case& record) const {
  const auto found =
      std::ranges::find(traces_, record.number, [](const CaseTrace& trace) { return trace.record.number; });
  return found == traces_.end() ? nullptr : &*found;
}

}  // namespace andon
