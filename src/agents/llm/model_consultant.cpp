// Keywords, retrieval, and an SOP distilled from what was retrieved (DMAIC-IAD, 3.2).
#include <fmt/format.h>

#include <algorithm>

#include "agents/cards.hpp"
#include "agents/llm/model_agents.hpp"
#include "agents/words.hpp"
#include "core/text.hpp"

namespace andon {
namespace {

constexpr std::size_t kMostKeywords = 5;
constexpr std::size_t kMostSteps = 6;
constexpr std::size_t kMostMethods = 4;
constexpr std::size_t kSentenceBytes = 200;
// A model's advice stays below the best of the cards', which was tried on real data.
constexpr double kMostWeight = 0.7;

/// What was found, under the ids by which it may be cited.
class CitedPassages {
 public:
  void add(const std::string& id, Passage passage) { entries_.emplace_back(id, std::move(passage)); }

  void add_all(std::string_view sort, std::vector<Passage> passages) {
    for (std::size_t p = 0; p < passages.size(); ++p) add(fmt::format("{}_{}", sort, p + 1), std::move(passages[p]));
  }

  std::vector<std::string> ids() const {
    std::vector<std::string> all(entries_.size());
    std::ranges::transform(entries_, all.begin(), &Entry::first);
    return all;
  }

  Json json() const {
    Json all = Json::array();
    for (const auto& [id, passage] : entries_)
      all.push_back({{"id", id}, {"title", passage.title}, {"text", passage.text}});
    return all;
  }

  /// Gives the passages that the steps cite, each with its share of the steps.
  std::vector<SopSource> cited_by(const std::vector<SopStep>& steps) const {
    std::vector<SopSource> sources;
    for (const auto& [id, passage] : entries_) {
      const auto count = static_cast<double>(std::ranges::count(steps, id, &SopStep::source));
      if (count > 0) sources.push_back({id, passage.title, count / static_cast<double>(steps.size()), passage.url});
    }
    return sources;
  }

 private:
  using Entry = std::pair<std::string, Passage>;
  std::vector<Entry> entries_;
};

Passage passage_of(const Card& card) {
  return {card.title, "", fmt::format("{} {}", card.scenario, fmt::join(card.steps, " "))};
}

std::vector<SopStep> steps_in(const Json& said, const std::vector<std::string>& ids, const Context& ctx) {
  std::vector<SopStep> steps;
  std::size_t unfounded = 0;
  for (const Json& step : said) {
    SopStep cited{shortened(trim(text_at(step, "/text")), 3 * kSentenceBytes), fold(text_at(step, "/source"))};
    if (std::ranges::count(ids, cited.source) == 0) {
      ++unfounded;
    } else if (!cited.text.empty() && steps.size() < kMostSteps &&
               std::ranges::count(steps, cited.text, &SopStep::text) == 0) {
      steps.push_back(std::move(cited));
    }
  }
  if (steps.empty()) throw ServiceError("No step of its SOP cites a source that was retrieved.");
  if (unfounded > 0)
    ctx.warn(
        fmt::format("Left out of the SOP, for citing no source that was retrieved: {}.", counted(unfounded, "step")));
  return steps;
}

void add_advice(Sop& sop, const Json& said, const std::vector<std::string>& offered) {
  for (std::size_t m = 0; m < std::min(said.size(), kMostMethods); ++m) {
    const std::string method = fold(text_at(said[m], "/method"));
    if (std::ranges::count(offered, method) == 0 || !said[m].contains("weight") || !said[m]["weight"].is_number())
      continue;
    const double weight = kMostWeight * std::clamp(said[m]["weight"].get<double>(), 0.0, 1.0);
    if (weight > 0)
      sop.recommend(
          {method, weight, "Model-written: " + shortened(trim(text_at(said[m], "/why")), 2 * kSentenceBytes)});
  }
}

Json sop_schema(const std::vector<std::string>& ids, const std::vector<std::string>& methods) {
  using namespace schemas;
  return object(
      {{"scenario", words(2 * kSentenceBytes)},
       {"steps", list(object({{"text", words(kSentenceBytes)}, {"source", one_of(ids)}}), 1, kMostSteps)},
       {"methods",
        list(object({{"method", one_of(methods)}, {"weight", schemas::number()}, {"why", words(kSentenceBytes / 2)}}),
             0, kMostMethods)}});
}

class ModelConsultant final : public Consultant {
 public:
  ModelConsultant(LlmRole llm_role, Sources sources) : llm_role_(std::move(llm_role)), sources_(std::move(sources)) {}

  std::string name() const override {
    return llm_role_.name("consultant", {cards_fingerprint(), sources_.references.fingerprint(), sources_.search,
                                         sources_.web_search ? sources_.web_search->model : ""});
  }

  Sop advise(const std::string& task, const Profile& profile, const Context& ctx) const override {
    const std::string told = shortened(task, kMostTaskBytes);
    const std::vector<std::string> keywords = keywords_for(told, profile, ctx);
    const std::string enriched = fmt::format("{} {}", told, fmt::join(keywords, " "));
    Sop sop = embedded_consultant()->advise(task, profile, ctx);
    if (!sop.matches_task) sop = embedded_consultant()->advise(enriched, profile, ctx);

    CitedPassages passages;
    passages.add_all("manual", sources_.references.search(telling_words(enriched), sop.incomplete, ctx));
    for (const SopSource& source : sop.sources)
      passages.add(source.id, passage_of(*std::ranges::find(knowledge_cards(), source.id, &Card::id)));
    search(keywords, passages, sop, ctx);

    std::vector<std::string> offered;
    for (const Method* method : usable_methods(profile)) {
      if (method->plays(profile.role())) offered.emplace_back(method->name);
    }
    const Json seen{{"task", told},
                    {"kind", name_of(profile.kind)},
                    {"traits", profile.traits},
                    {"sources", passages.json()},
                    {"methods_on_offer", offered}};
    const Json answer = llm_role_.ask({"consultant", seen, sop_schema(passages.ids(), offered)}, ctx);
    sop.steps = steps_in(answer["steps"], passages.ids(), ctx);
    sop.sources = passages.cited_by(sop.steps);
    sop.scenario = shortened(trim(text_at(answer, "/scenario")), 4 * kSentenceBytes);
    add_advice(sop, answer["methods"], offered);
    sop.put_strongest_first();
    return sop;
  }

 private:
  std::vector<std::string> keywords_for(const std::string& task, const Profile& profile, const Context& ctx) const {
    const std::vector<std::string> of_columns = texts_in(profile.keywords, 20, 40);
    if (trim(task).empty() && of_columns.empty()) return {};
    const Json schema = schemas::object({{"keywords", schemas::list(schemas::words(30), 1, kMostKeywords)}});
    return texts_in(
        llm_role_.ask({"keywords", {{"task", task}, {"words_of_the_columns", of_columns}}, schema}, ctx)["keywords"],
        kMostKeywords, 40);
  }

  void search(const std::vector<std::string>& keywords, CitedPassages& passages, Sop& sop, const Context& ctx) const {
    const auto attempt = [&](std::string_view sort, const auto& find) {
      ctx.progress(fmt::format("Searching {}", sort));
      try {
        passages.add_all(sort, find());
      } catch (const ServiceError& error) {
        ctx.warn(fmt::format("The SOP goes without one search. {}", error.what()));
        sop.incomplete = true;
      }
    };
    for (const auto& service : sources_.search)
      attempt(service.first, [&] { return papers(service.first, service.second, keywords, ctx); });
    if (sources_.web_search) attempt("web", [&] { return pages(*sources_.web_search, keywords, ctx); });
  }

  std::vector<Passage> papers(const std::string& service, const std::string& url,
                              const std::vector<std::string>& keywords, const Context& ctx) const {
    const Json found = llm_role_.client->search(
        service, fmt::format("{}", fmt::join(keywords, ", ")),
        [&] { return andon::search(service, url, keywords, ctx); }, ctx);
    std::vector<Passage> passages;
    for (const Json& result : list_at(found, ""))
      passages.push_back({text_at(result, "/title"), text_at(result, "/url"), text_at(result, "/text")});
    return passages;
  }

  /// The search tool gives a summary and the pages behind it, but not their text.
  std::vector<Passage> pages(const Endpoint& endpoint, const std::vector<std::string>& keywords,
                             const Context& ctx) const {
    const ChatReply reply = llm_role_.client->complete(endpoint,
                                                       {.purpose = "web",
                                                        .system = llm_role_.prompts->at("web"),
                                                        .messages = {{compact({{"keywords", keywords}})}},
                                                        .search_web = true},
                                                       ctx);
    std::vector<std::string> urls;
    for (const Citation& page : reply.citations) {
      if (urls.size() < 4 && std::ranges::count(urls, shortened(page.url, 500)) == 0)
        urls.push_back(shortened(page.url, 500));
    }
    if (urls.empty()) throw ServiceError(fmt::format("The web search of '{}' cited no page.", endpoint.model));
    return {{fmt::format("A summary by {} of '{}'{}", endpoint.model, shortened(reply.citations[0].title, 200),
                         urls.size() > 1 ? " and other pages" : ""),
             fmt::format("{}", fmt::join(urls, " ")), shortened(reply.text, 1500)}};
  }

  LlmRole llm_role_;
  Sources sources_;
};

}  // namespace

std::shared_ptr<const Consultant> model_consultant(LlmRole llm_role, Sources sources) {
  return std::make_shared<ModelConsultant>(std::move(llm_role), std::move(sources));
}

}  // namespace andon
