// `andon serve`. See docs/server.md.
#pragma once

#include "api/run.hpp"

namespace andon::serve {

struct ServeOptions {
  std::string address = "127.0.0.1";
  int port = 8470;                 // 0 takes a free one
  std::string token;               // if it is empty, the server keeps one in its state folder
  std::vector<std::string> hosts;  // further names of this server
  std::string state;
  std::size_t upload_megabytes = 2048;
};

/// Serves until `ctx` is cancelled. Each run starts from `base`. `on_ready` gets the link that opens the console.
void serve(const ServeOptions& options, const api::Request& base,
           const std::function<void(const std::string& url)>& on_ready, const Context& ctx);

}  // namespace andon::serve
