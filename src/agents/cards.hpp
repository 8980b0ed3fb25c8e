// The knowledge cards of assets/cards.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "agents/sop.hpp"

namespace andon {

struct Card {
  std::string id;
  std::string title;
  std::string domain;
  std::vector<std::string> kinds;
  /// A card without keywords is general: it applies whenever the data has all its traits.
  std::vector<std::string> keywords;
  std::vector<std::string> traits;
  std::string scenario;
  std::vector<std::string> steps;
  std::vector<Recommendation> methods;
  /// Columns whose names have the words of one of `context` may drive the equipment that `context_for` names.
  std::vector<std::string> context_for;
  std::vector<std::string> context;
};

std::span<const Card> knowledge_cards();

/// Changes whenever a card does.
std::string cards_fingerprint();

}  // namespace andon
