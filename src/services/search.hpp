// Papers and pages on a topic, from arXiv, OpenAlex and SearXNG.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/context.hpp"
#include "services/service.hpp"

namespace andon {

/// Addresses by service: "arxiv", "openalex" and "searxng". One without an address is not used.
using SearchServices = std::map<std::string, std::string>;

SearchServices public_search_services();

/// Gives a list of a few objects with `title`, `url` and `text`. Throws ServiceError.
Json search(const std::string& service, const std::string& url, const std::vector<std::string>& keywords,
            const Context& ctx);

}  // namespace andon
