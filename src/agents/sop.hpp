// The standard operating procedure that the Consultant writes (DMAIC-IAD, 3.2).
#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace andon {

struct Recommendation {
  std::string method;  // a catalogue name
  double weight = 0;   // 0 to 1
  std::string why;
};

struct SopSource {
  std::string id;
  std::string title;
  double relevance = 0;  // its share of the advice
  std::string url;
};

struct SopStep {
  std::string text;
  std::string source;  // a SopSource's id
};

struct Sop {
  std::string scenario;
  std::vector<SopStep> steps;
  std::vector<Recommendation> methods;  // strongest first
  std::vector<SopSource> sources;
  bool matches_task = false;  // false when the advice is general only
  bool incomplete = false;    // a source could not be consulted, so memory does not keep it

  /// Unless the method has as strong a recommendation already.
  void recommend(Recommendation advice) {
    const auto known = std::ranges::find(methods, advice.method, &Recommendation::method);
    if (known == methods.end()) {
      methods.push_back(std::move(advice));
    } else if (advice.weight > known->weight) {
      *known = std::move(advice);
    }
  }
  void put_strongest_first() { std::ranges::stable_sort(methods, std::greater{}, &Recommendation::weight); }
};

}  // namespace andon
