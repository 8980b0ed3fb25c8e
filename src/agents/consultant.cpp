// Ranks the knowledge cards against the task with BM25, and blends the best with the general advice for the data.
#include <algorithm>
#include <map>

#include "agents/agents.hpp"
#include "agents/cards.hpp"
#include "agents/words.hpp"
#include "services/sqlite.hpp"

namespace andon {
namespace {

constexpr std::size_t kMostCards = 2;
constexpr double kLeastRelevance = 0.6;  // of the best card's
constexpr double kColumnNameWeight = 0.25;
constexpr double kTraitBonus = 0.1;
// Beside a card for the task, general advice still fills part of the shortlist: a sentence cannot see the data.
constexpr double kGeneralRelevance = 0.85;

struct Match {
  const Card* card;
  double relevance;
};

bool has(const std::vector<std::string>& words, std::string_view word) { return std::ranges::count(words, word) > 0; }

class CardIndex {
 public:
  explicit CardIndex(Kind kind) {
    database_.run("CREATE VIRTUAL TABLE cards USING fts5(title, keywords, tokenize = 'porter unicode61')");
    database_.run("BEGIN");
    for (std::size_t c = 0; c < knowledge_cards().size(); ++c) {
      const Card& card = knowledge_cards()[c];
      if (card.keywords.empty() || !has(card.kinds, name_of(kind))) continue;
      std::string keywords = card.domain;
      for (const std::string& keyword : card.keywords) keywords += ' ' + keyword;
      database_.run("INSERT INTO cards(rowid, title, keywords) VALUES (CAST(? AS INTEGER), ?, ?)",
                    {std::to_string(c), card.title, keywords});
    }
    database_.run("COMMIT");
  }

  /// By card number.
  std::map<std::size_t, double> search(const std::vector<std::string>& words) const {
    const std::string query = any_of_words(words);
    std::map<std::size_t, double> scores;
    if (query.empty()) return scores;
    for (const auto& row : database_.run(
             "SELECT rowid, CAST(-1e6 * bm25(cards, 2, 1) AS INTEGER) FROM cards WHERE cards MATCH ?", {query})) {
      scores[std::stoul(row[0])] = static_cast<double>(std::stol(row[1]) + 1);
    }
    return scores;
  }

 private:
  Database database_{":memory:"};
};

/// The column names and traits only order the cards that the task calls up.
std::vector<Match> cards_for_task(const std::string& task, const Profile& profile) {
  const std::vector<std::string> words = telling_words(task);
  if (words.empty() || !profile.detects()) return {};  // the cards on equipment advise on healthy data only
  const CardIndex index(profile.kind);
  auto by_names = index.search(profile.keywords);
  std::vector<Match> matches;
  for (const auto& [number, score] : index.search(words)) {
    const Card& card = knowledge_cards()[number];
    const auto shared =
        std::ranges::count_if(card.traits, [&](const auto& trait) { return has(profile.traits, trait); });
    const double names = std::min(kColumnNameWeight * by_names[number], score / 2);
    matches.push_back({&card, (score + names) * (1 + kTraitBonus * static_cast<double>(shared))});
  }
  std::ranges::stable_sort(matches, std::greater{}, &Match::relevance);
  while (matches.size() > kMostCards) matches.pop_back();
  for (std::size_t m = matches.size(); m-- > 0;) matches[m].relevance /= matches[0].relevance;
  std::erase_if(matches, [](const Match& match) { return match.relevance < kLeastRelevance; });
  return matches;
}

/// Of those that apply, the one that asks the most of the data.
const Card& general_card(const Profile& profile) {
  return *std::ranges::max_element(knowledge_cards(), {}, [&](const Card& card) {
    const bool applies =
        card.keywords.empty() && has(card.kinds, name_of(profile.kind)) &&
        has(card.traits, kLabelledTrait) == profile.labelled() && has(card.traits, kForecast) == profile.forecasts() &&
        std::ranges::all_of(card.traits, [&](const auto& trait) { return has(profile.traits, trait); });
    return applies ? 1 + card.traits.size() : 0;
  });
}

class CardConsultant final : public Consultant {
 public:
  std::string name() const override { return "embedded consultant 1, cards " + cards_fingerprint(); }

  Sop advise(const std::string& task, const Profile& profile, const Context& /*ctx*/) const override {
    std::vector<Match> matches = cards_for_task(task, profile);
    Sop sop{.matches_task = !matches.empty()};
    matches.push_back({&general_card(profile), sop.matches_task ? kGeneralRelevance : 1});
    sop.scenario = matches[0].card->scenario;

    double total = 0;
    for (const Match& match : matches) total += match.relevance;
    for (const auto& [card, relevance] : matches) {
      sop.sources.push_back({card->id, card->title, relevance / total});
      for (const std::string& step : card->steps) sop.steps.push_back({step, card->id});
      for (const auto& [method, weight, why] : card->methods) sop.recommend({method, relevance * weight, why});
    }
    sop.put_strongest_first();
    return sop;
  }
};

}  // namespace

std::shared_ptr<const Consultant> embedded_consultant() { return std::make_shared<CardConsultant>(); }

}  // namespace andon
