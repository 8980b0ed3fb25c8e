// `andon serve`. See docs/server.md.
#pragma once

#include "api/run.hpp"
#include "plant/config.hpp"

namespace andon::serve {

struct ServeOptions {
  std::string config;              // the file of a plant, if any
  plant::ServerSettings settings;  // each that is given goes before that file's
  std::string token;               // if it is empty, the server keeps one in its state folder
  std::string state;
  std::size_t upload_megabytes = 2048;
  std::function<bool()> takes_reload_request;  // says whether one has come since the last call; may be empty
  std::function<void(const std::string& news)> on_news;
};

/// Serves until `ctx` is cancelled. Each run starts from `base`. `on_ready` gets the link that opens the console.
void serve(const ServeOptions& options, const api::Request& base,
           const std::function<void(const std::string& url)>& on_ready, const Context& ctx);

}  // namespace andon::serve
