#include "agents/cards.hpp"

#include "agents/sop_json.hpp"
#include "core/asset.hpp"
#include "core/hash.hpp"

namespace andon {

std::span<const Asset> card_assets();

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Card, title, domain, kinds, keywords, traits, scenario, steps, methods)

std::span<const Card> knowledge_cards() {
  static const std::vector<Card> cards = [] {
    std::vector<Card> parsed;
    for (const Asset& asset : card_assets()) {
      const nlohmann::json json = nlohmann::json::parse(asset.bytes);
      parsed.push_back(json.get<Card>());
      parsed.back().context_for = json.value("context_for", parsed.back().context_for);
      parsed.back().context = json.value("context", parsed.back().context);
      parsed.back().id = asset.name.substr(0, asset.name.rfind('.'));
    }
    return parsed;
  }();
  return cards;
}

std::string cards_fingerprint() {
  Sha256 hash;
  for (const Asset& asset : card_assets()) {
    hash.add(asset.name);
    hash.add(asset.bytes);
  }
  return hash.hex().substr(0, 8);
}

}  // namespace andon
