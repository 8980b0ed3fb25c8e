#pragma once

#include <array>
#include <vector>

#include "engine/findings.hpp"

namespace andon {

inline constexpr std::size_t kTracedContext = 3;

/// The means of some consecutive rows, of a case's leading sensor and of the context.
struct TracePoint {
  Moment start;
  double rows = 0;
  double resting = 0;  // of those rows
  // Each is a sum with its count. Resting rows count only in `resting_actual` and `context`.
  struct Mean {
    double sum = 0;
    double count = 0;

    void add(double value, double times = 1);
    double operator()() const { return count > 0 ? sum / count : NAN; }
  } actual, expected, band, resting_actual;
  std::array<Mean, kTracedContext> context;

  void add(const TracePoint& later);
};

struct CaseTrace {
  Case record;  // as it last was in the news
  std::vector<TracePoint> points;
  double rows_in_point = 1;

  void add(const TracePoint& row);
};

/// Keeps the course of the most urgent cases for the report, from before each onset, in bounded memory.
class CaseTraces {
 public:
  explicit CaseTraces(const DetectorModel& model);

  void add(const JudgedRow& row);
  /// Returns null if that case's course was not kept.
  const CaseTrace* find(const Case& record) const;
  /// The schema columns of TracePoint::context.
  std::span<const std::size_t> context() const { return context_; }

 private:
  void begin(const Case& record);
  /// `age` is 0 for the latest row.
  TracePoint point_of(std::size_t age, std::size_t column) const;

  const DetectorModel& model_;
  std::vector<std::size_t> context_;
  std::size_t capacity_;  // of the ring of recent rows
  std::size_t rows_ = 0;
  std::vector<Moment> moments_;
  std::vector<std::uint8_t> is_resting_;
  std::vector<double> readings_;
  std::vector<double> expected_;
  std::vector<float> bands_;
  std::vector<CaseTrace> traces_;
};

}  // namespace andon
