#include "services/search.hpp"

#include <fmt/format.h>
#include <pugixml.hpp>

#include <algorithm>
#include <sstream>

#include "core/parsing.hpp"
#include "core/text.hpp"
#include "services/http.hpp"

namespace andon {
namespace {

constexpr std::size_t kMostResults = 3;
constexpr double kSeconds = 20;
constexpr const char* kTopic = "anomaly detection";

std::string on_one_line(const std::string& text, std::size_t most_bytes) {
  std::istringstream words(text);
  std::string line;
  for (std::string word; line.size() <= most_bytes && words >> word;) line += (line.empty() ? "" : " ") + word;
  return shortened(line, most_bytes);
}

void add(Json& results, const std::string& title, const std::string& url, const std::string& text) {
  if (results.size() == kMostResults || trim(text).empty() || !url.starts_with("http")) return;
  results.push_back(
      {{"title", on_one_line(title, 200)}, {"url", on_one_line(url, 500)}, {"text", on_one_line(text, 700)}});
}

/// Removes what a service would read as syntax.
std::string plain(std::string keyword) {
  std::ranges::replace_if(keyword, [](unsigned char c) { return c < 0x80 && std::isalnum(c) == 0; }, ' ');
  return fold(keyword);
}

/// Tries only once, since arXiv allows a request every three seconds and the others meter theirs.
std::string get(const std::string& url, const Context& ctx, const char* if_forbidden = "") {
  HttpReply reply = send(ApiRequest{.url = url, .seconds = kSeconds}, ctx);
  if (!reply.failure.empty()) throw std::runtime_error(reply.failure);
  if (reply.status == 200) return std::move(reply.body);
  const char* cause = reply.status == 403 ? if_forbidden : "";
  throw std::runtime_error(
      fmt::format("it answered {}{}", reply.status, reply.status == 429 ? ", too many requests" : cause));
}

Json arxiv(const std::string& url, const std::vector<std::string>& keywords, const Context& ctx) {
  const std::string query = fmt::format(R"(abs:"{}" AND (all:"{}"))", kTopic, fmt::join(keywords, R"(" OR all:")"));
  const std::string body = get(
      fmt::format("{}?search_query={}&max_results={}&sortBy=relevance", url, url_encoded(query), kMostResults), ctx);
  pugi::xml_document document;
  if (!document.load_buffer(body.data(), body.size()) || document.child("feed").empty())
    throw std::runtime_error("its answer is no feed");
  Json results = Json::array();
  for (const pugi::xml_node entry : document.child("feed").children("entry")) {
    const std::string id(trim(entry.child_value("id")));
    if (id.find("/api/errors") != std::string::npos)
      throw std::runtime_error(on_one_line(entry.child_value("summary"), 200));
    add(results, entry.child_value("title"), id, entry.child_value("summary"));
  }
  return results;
}

std::string abstract_of(const Json& work) {
  std::map<std::size_t, std::string> words;
  const Json index = work.value("abstract_inverted_index", Json());
  for (const auto& [word, places] : index.items()) {
    for (const Json& place : list_at(places, "")) words[count_at(place, "")] = word;
  }
  std::string text;
  for (const auto& [place, word] : words) text += word + ' ';
  return text;
}

Json openalex(const std::string& url, const std::vector<std::string>& keywords, const Context& ctx) {
  const std::string key = key_in("OPENALEX_API_KEY");
  const std::string query = fmt::format(R"("{}" AND ("{}"))", kTopic, fmt::join(keywords, R"(" OR ")"));
  std::string body =
      get(fmt::format("{}?search={}&per_page={}&select=id,doi,title,is_retracted,abstract_inverted_index{}", url,
                      url_encoded(query), 3 * kMostResults, key.empty() ? "" : "&api_key=" + url_encoded(key)),
          ctx, ": it limits the rate, or refuses $OPENALEX_API_KEY");
  const Json answer = parse_json(replaced(std::move(body), key, "[key]"));
  Json results = Json::array();
  for (const Json& work : answer.at("results")) {
    if (work.value("is_retracted", Json()) == true) continue;
    add(results, text_at(work, "/title"), text_at(work, text_at(work, "/doi").empty() ? "/id" : "/doi"),
        abstract_of(work));
  }
  return results;
}

Json searxng(const std::string& url, const std::vector<std::string>& keywords, const Context& ctx) {
  const std::string query = fmt::format("{} {}", fmt::join(keywords, " "), kTopic);
  const char* route = url.ends_with('/') ? "search" : "/search";
  const Json answer = parse_json(
      get(fmt::format("{}{}?q={}&format=json", url, url.ends_with("/search") ? "" : route, url_encoded(query)), ctx,
          ": add json to search.formats in its settings.yml"));
  Json results = Json::array();
  for (const Json& page : answer.at("results"))
    add(results, text_at(page, "/title"), text_at(page, "/url"), text_at(page, "/content"));
  if (results.empty() && !list_at(answer, "/unresponsive_engines").empty())
    throw std::runtime_error("its engines did not respond");
  return results;
}

}  // namespace

SearchServices public_search_services() {
  return {
      {"arxiv", "https://export.arxiv.org/api/query"}, {"openalex", "https://api.openalex.org/works"}, {"searxng", ""}};
}

Json search(const std::string& service, const std::string& url, const std::vector<std::string>& keywords,
            const Context& ctx) try {
  std::vector<std::string> words(keywords.size());
  std::ranges::transform(keywords, words.begin(), plain);
  std::erase(words, "");
  if (words.empty()) words = {"industrial"};
  if (service == "arxiv") return arxiv(url, words, ctx);
  return service == "openalex" ? openalex(url, words, ctx) : searxng(url, words, ctx);
} catch (const Error&) {
  throw;
} catch (const std::exception& error) {
  throw ServiceError(fmt::format("The search of {} at {} failed: {}.", service, url, cause_of(error)));
}

}  // namespace andon
