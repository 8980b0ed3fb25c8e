// The standard operating procedure that the Consultant writes (DMAIC-IAD, 3.2).
#pragma once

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
};

}  // namespace andon
