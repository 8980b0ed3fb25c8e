// How far a case has gone. An answer to a case holds only while the case, or a later one, goes no further.
#pragma once

#include <string>
#include <vector>

#include "engine/case.hpp"
#include "services/service.hpp"

namespace andon {

struct DetectorModel;

/// Its sensors go by their names and units, so it outlasts a new fit.
struct CaseExtent {
  struct Sensor {
    std::string name;
    Reach level;  // these four are as in Excursion
    Reach peak;
    Reach at_rest;
    std::uint64_t signs = 0;
    double smallest_shift = 0;  // that opens a case
    double band = 0;            // how far a healthy reading may lie from its expected value

    /// These two give the most that an answer to this extent lets pass.
    Reach most_level() const;
    Reach most_peak() const;
  };
  enum class Limit { far, forecast, reached };

  CaseKind kind = CaseKind::fault;
  Symptom symptom = Symptom::none;
  Limit limit = Limit::far;
  double size = 1;
  std::size_t rows = 0;         // in an answer, 0 stands for any length
  std::vector<Sensor> sensors;  // the leading one first

  static CaseExtent of(const Case& record, const DetectorModel& model);
  /// Throws Json::exception.
  static CaseExtent from(const Json& json);
  Json json() const;

  /// Whether the leading sensor was mostly over its expected value.
  bool is_above() const;
  /// Whether any sensor has passed an engineering limit.
  bool is_beyond_limit() const;
};

enum class Growth { none, beyond_limit, larger, longer, different };

/// Says how a case goes beyond the extent that was answered.
Growth growth_of(const CaseExtent& now, const CaseExtent& answered);

}  // namespace andon
