#include "serve/mcp.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "core/parsing.hpp"
#include "core/text.hpp"
#include "core/version.hpp"
#include "line/state_store.hpp"
#include "serve/router.hpp"

namespace andon::serve {
namespace {

constexpr std::array<std::string_view, 5> kProtocols{"2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26",
                                                     "2024-11-05"};
constexpr const char* kProtocolKey = "/params/_meta/io.modelcontextprotocol~1protocolVersion";
constexpr const char* kInstructions =
    "Andon finds faults in plant data. Paths are relative to the one folder that it may use. Call profile to see how a "
    "file is read, run to learn and score, and explain for the findings.";
constexpr std::size_t kMostQueuedCalls = 32;

enum RpcCode {
  kNotJson = -32700,
  kBadRequest = -32600,
  kNoMethod = -32601,
  kBadParams = -32602,
  kBadProtocol = -32022
};

Json server_info() { return {{"name", "andon"}, {"version", version()}}; }

class McpSession {
 public:
  McpSession(const Tools& tools, const Context& ctx) : tools_(tools), ctx_(ctx) {}

  void take(std::string_view line) {
    Json message;
    try {
      message = parse_json(line);
    } catch (const std::exception& error) {
      return fail(nullptr, kNotJson, cause_of(error));
    }
    const std::string method = text_at(message, "/method");
    if (message.is_object() && !method.empty() && !message.contains("id")) {
      if (const Json::json_pointer id("/params/requestId"); method == "notifications/cancelled" && message.contains(id))
        cancel(message[id]);
      return;
    }
    const bool has_id = message.contains("id") && (message["id"].is_string() || message["id"].is_number_integer());
    if (!has_id || method.empty()) return fail(has_id ? message["id"] : Json(), kBadRequest, "This is no request.");
    if (method == "initialize" || method == "ping" || speaks_known_protocol(message)) answer(method, message);
  }

  /// Calls that were sent before the input ended are still answered.
  void finish() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return calls_.empty(); });
  }

 private:
  bool speaks_known_protocol(const Json& message) {
    const std::string protocol = text_at(message, kProtocolKey);
    if (protocol == kProtocols[0] && message["params"]["_meta"].contains("io.modelcontextprotocol/clientCapabilities"))
      return true;
    if (protocol.empty() && initialised_) return true;
    if (protocol.empty() || protocol == kProtocols[0]) {
      fail(message["id"], kBadParams,
           "Send `initialize` first, or the protocol version and the capabilities in `_meta`.");
    } else {
      fail(message["id"], kBadProtocol, "The protocol version is not supported.",
           {{"supported", kProtocols}, {"requested", protocol}});
    }
    return false;
  }

  void answer(const std::string& method, const Json& message) {
    const Json capabilities{{"tools", Json::object()}};
    if (method == "initialize") {
      initialised_ = true;
      const std::string asked = text_at(message, "/params/protocolVersion");
      const bool known = std::ranges::count(std::span(kProtocols).subspan(1), asked) > 0;
      return succeed(message, {{"protocolVersion", known ? asked : std::string(kProtocols[1])},
                               {"capabilities", capabilities},
                               {"serverInfo", server_info()},
                               {"instructions", kInstructions}});
    }
    if (method == "ping") return succeed(message, Json::object());
    if (method == "server/discover")
      return succeed(
          message, {{"supportedVersions", kProtocols}, {"capabilities", capabilities}, {"instructions", kInstructions}},
          true);
    if (method == "tools/list") return succeed(message, {{"tools", catalogue_}}, true);
    if (method != "tools/call")
      return fail(message["id"], kNoMethod, fmt::format("There is no method '{}'.", shortened(method)));
    if (tool_of(message) == nullptr)
      return fail(message["id"], kBadParams,
                  fmt::format("There is no tool '{}'.", shortened(text_at(message, "/params/name"))));
    const std::scoped_lock lock(mutex_);
    if (calls_.size() >= kMostQueuedCalls) return succeed(message, tool_failure("Too many calls are waiting."));
    calls_.push_back(message);
    changed_.notify_all();
  }

  const Json* tool_of(const Json& message) const {
    const auto tool = std::ranges::find(catalogue_, text_at(message, "/params/name"),
                                        [](const Json& one) { return text_at(one, "/name"); });
    return tool == catalogue_.end() ? nullptr : &*tool;
  }

  static Json tool_result(const std::string& text, bool failed) {
    return {{"content", Json::array({{{"type", "text"}, {"text", text}}})}, {"isError", failed}};
  }
  static Json tool_failure(const std::string& text) { return tool_result(text, true); }

  Json call_tool(const Json& message) const try {
    const Json& tool = *tool_of(message);
    const Json given = message["params"].value("arguments", Json());
    const Json arguments = checked_fields(given.is_null() ? Json::object() : given, tool["inputSchema"]);
    const Context ctx{.seed = arguments.value("seed", 0U), .threads = ctx_.threads, .cancelled = [this] {
                        return abandoned_ || ctx_.cancelled();
                      }};
    const Json found = tools_.call(tool["name"], arguments, ctx);
    Json result = tool_result(compact(found), false);
    result["structuredContent"] = found;
    return result;
  } catch (const std::exception& error) {
    return tool_failure(api::with_field_names(error.what()));
  }

  void work(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, stop, [&] { return !calls_.empty(); })) {
      const Json message = calls_.front();
      lock.unlock();
      const Json result = call_tool(message);
      lock.lock();
      if (!abandoned_.exchange(false)) succeed(message, result);
      calls_.pop_front();
      changed_.notify_all();
    }
  }

  void cancel(const Json& id) {
    const std::scoped_lock lock(mutex_);
    const auto call = std::ranges::find(calls_, id, [](const Json& message) { return message["id"]; });
    if (call == calls_.end()) return;
    if (call == calls_.begin()) {
      abandoned_ = true;
    } else {
      calls_.erase(call);
    }
  }

  static void succeed(const Json& message, Json result, bool is_listing = false) {
    if (!text_at(message, kProtocolKey).empty()) {
      result.update({{"resultType", "complete"}, {"_meta", {{"io.modelcontextprotocol/serverInfo", server_info()}}}});
      if (is_listing) result.update({{"ttlMs", 3'600'000}, {"cacheScope", "public"}});
    }
    send({{"jsonrpc", "2.0"}, {"id", message["id"]}, {"result", result}});
  }

  static void fail(const Json& id, RpcCode code, const std::string& text, const Json& data = {}) {
    Json error{{"code", static_cast<int>(code)}, {"message", text}};
    if (!data.is_null()) error["data"] = data;
    send({{"jsonrpc", "2.0"}, {"id", id}, {"error", error}});
  }

  static void send(const Json& message) {
    std::fputs((compact(message) + '\n').c_str(), stdout);
    std::fflush(stdout);
  }

  const Tools& tools_;
  const Context& ctx_;
  const Json catalogue_ = document_with_options(served_asset("tools.json"), api::Reach::files);
  bool initialised_ = false;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Json> calls_;  // the first is under way
  std::atomic<bool> abandoned_ = false;
  std::jthread worker_{[this](const std::stop_token& stop) { work(stop); }};
};

}  // namespace

void serve_mcp(const Tools& tools, const Context& ctx) {
  std::filesystem::current_path(tools.confinement.root());
  McpSession session(tools, ctx);
  const std::unique_ptr<line::Feed> input = line::line_feed("-", "utf-8", false, false, ctx);
  const auto take = [&](const line::Message& message) {
    if (!message.text.empty()) session.take(message.text);
  };
  while (!ctx.cancelled() && input->poll(0.2, take) != line::Progress::ended) continue;
  session.finish();
}

}  // namespace andon::serve
