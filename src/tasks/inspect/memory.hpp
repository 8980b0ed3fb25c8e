// What the good images teach the agent: equations 10 to 17 of AnomalyAgent.
#pragma once

#include "services/service.hpp"
#include "tasks/inspect/loop.hpp"
#include "tasks/inspect/templates.hpp"

namespace andon::inspection {

/// A good image, and how the agent judged it unaided.
struct Reference {
  std::string sha256;
  std::vector<float> look;
  std::vector<std::string> captions;
  double general_margin = 0;
  double margin = 0;
  Outcome outcome = Outcome::needs_review;
  std::string reason;
};

/// How the agent did on the references, without the note and with it.
struct Validation {
  std::size_t right_before = 0;
  std::size_t right_after = 0;
  std::size_t broken = 0;

  bool passed() const { return right_after > right_before && broken == 0; }
};

struct Memory {
  std::vector<double> weights;  // by candidate; empty while they are neutral
  std::vector<Reference> references;
  std::string note;
  std::optional<Validation> validation;

  bool note_enabled() const { return validation && validation->passed(); }
};

enum class Relation { unrelated, fit, conflict };

/// Applies Equation 13 for one reference. The first `anomalous` candidates are the anomalous ones.
void update_weights(std::span<double> weights, std::size_t anomalous, std::span<const Relation> relations,
                    std::span<const double> strengths, bool leant_wrongly);

Validation validate(std::span<const Outcome> before, std::span<const Outcome> after);

/// Applies Equation 17, and gives its report. The image itself is left out.
Json recall(const Memory& memory, const std::string& sha256, std::span<const float> look, double threshold);

Json memory_json(const Memory& memory);
/// Throws std::exception for what is not of this format, or not of so many candidates.
Memory memory_in(const Json& json, std::size_t candidates);

}  // namespace andon::inspection
