// What language models add to a RunResult.
#pragma once

#include "services/llm/client.hpp"

namespace andon {

struct DraftTally {
  std::size_t asked = 0;
  std::size_t valid_at_first = 0;
  std::size_t valid_after_repair = 0;
};

struct Account {
  std::string model;
  std::string method;
  std::string findings;
  std::size_t dropped_sentences = 0;  // for a figure that is not the run's
};

struct ModelRecord {
  std::vector<Exchange> exchanges;
  bool replayed = false;
  bool shared_samples = false;
  std::optional<DraftTally> drafts;
  std::optional<Account> account;

  /// Counts the calls of models, and not those of search services.
  std::size_t calls() const {
    return std::ranges::count_if(exchanges, [](const Exchange& exchange) { return !exchange.model.empty(); });
  }
  std::size_t tokens() const {
    std::size_t sum = 0;
    for (const Exchange& exchange : exchanges) sum += exchange.input_tokens + exchange.output_tokens;
    return sum;
  }
};

}  // namespace andon
