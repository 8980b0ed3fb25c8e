// What an asset can need from people, in rising order. The board shows each asset's greatest need, and ranks by it.
#pragma once

#include <array>
#include <string_view>

namespace andon::line {

enum class Need {
  none,
  shelved,
  repair_check,
  brief_alarm,
  event_answer,
  lost_case,
  case_answer,
  drift,
  conditions,
  stop,
  unusual_readings,
  beyond_limit,
  sensor,
  unjudged,
  skipped,
  silence,
  first_readings,
  held_up,
  undelivered,
  broker,
  source,
  stopped_watch,
  confirmed_fault,
  acknowledged_fault,
  fault,
};

/// Cases of one need differ in their urgency, from 0 to 9. The state's database holds these numbers.
constexpr int attention_of(Need need, int urgency = 0) {
  return need == Need::none ? 0 : 10 * static_cast<int>(need) + urgency;
}
constexpr Need need_of(int attention) { return static_cast<Need>(attention / 10); }

constexpr std::string_view light_of(Need need) {
  return need == Need::none ? "green" : need < Need::confirmed_fault ? "amber" : "red";
}

constexpr std::string_view condition_of(Need need) {
  constexpr std::array kWords{"Healthy",
                              "A case is shelved",
                              "A repair is being checked",
                              "Brief alarm",
                              "An event awaits an answer",
                              "A case may not be over",
                              "A case awaits an answer",
                              "Drifting",
                              "Unfamiliar conditions",
                              "An unusual stop",
                              "Unusual readings",
                              "Beyond a limit",
                              "A sensor sticks",
                              "Not all can be judged",
                              "Readings are skipped",
                              "No readings",
                              "No readings yet",
                              "The watch is held up",
                              "Events are not being delivered",
                              "The broker is away or refuses",
                              "The source is away or refuses",
                              "The watch has stopped",
                              "Fault",
                              "Fault",
                              "Fault"};
  return kWords.at(static_cast<std::size_t>(need));
}

}  // namespace andon::line
