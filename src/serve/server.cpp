#include "serve/server.hpp"

#include <fmt/core.h>
#include <httplib.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "core/text.hpp"
#include "line/board.hpp"
#include "line/feed.hpp"
#include "line/steps.hpp"
#include "serve/access_control.hpp"
#include "serve/datasets.hpp"
#include "serve/router.hpp"
#include "serve/server_state.hpp"

namespace andon::serve {
namespace {

// Prometheus's text format.

class RequestMetrics {
 public:
  void add(const std::string& operation, int status, double seconds);
  /// Gives these metrics, with those of the runs and the assets.
  std::string text(const line::StateStore& state_store) const;

 private:
  mutable std::mutex mutex_;
  std::map<std::pair<std::string, int>, std::size_t> requests_;
  std::map<std::string, double> seconds_;
};

std::string family(std::string_view name, std::string_view help) {
  return fmt::format("# HELP andon_{0} {1}\n# TYPE andon_{0} {2}\n", name, help,
                     name.ends_with("_total") ? "counter" : "gauge");
}

std::string asset_metrics(const Json& assets) {
  std::string text;
  const auto add = [&](std::string_view name, std::string_view help,
                       const std::function<std::size_t(const Json&)>& value) {
    text += family(name, help);
    for (const Json& asset : assets)
      text += fmt::format("andon_{}{{asset=\"{}\"}} {}\n", name,
                          replaced(replaced(asset["name"], "\\", "\\\\"), "\"", "\\\""), value(asset));
  };
  const auto at = [](const char* key) { return [key](const Json& asset) { return asset.value(key, std::size_t{0}); }; };
  add("rows_total", "Rows or images scored.", at("rows"));
  add("alarms_total", "Rows or images that alarmed.", at("alarms"));
  add("events_total", "Events raised.", at("events_raised"));
  add("malformed_total", "Messages that could not be read.", at("malformed"));
  add("repeated_total", "Rows that came twice.", at("repeated"));
  add("late_rows", "Rows that came too late.", at("late"));
  add("undelivered_events", "Events that wait for the broker or the webhook.", at("undelivered"));
  add("model_version", "The version in use.", at("version"));
  add("watched", "1 while a watch runs.", [](const Json& asset) { return asset["watched"] == true ? 1 : 0; });
  add("light", "0 is green, 1 amber, 2 red, and 3 not watched yet.", [](const Json& asset) {
    constexpr std::array<std::string_view, 3> kLights{"green", "amber", "red"};
    return std::ranges::find(kLights, text_at(asset, "/light")) - kLights.begin();
  });
  return text;
}

void RequestMetrics::add(const std::string& operation, int status, double seconds) {
  const std::scoped_lock lock(mutex_);
  ++requests_[{operation, status}];
  seconds_[operation] += seconds;
}

std::string RequestMetrics::text(const line::StateStore& state_store) const {
  std::string text = asset_metrics(board_json(state_store)["assets"]) + family("runs", "Runs by their status.");
  for (const Database::Row& row : state_store.db().run("SELECT status, count(*) FROM runs GROUP BY status"))
    text += fmt::format("andon_runs{{status=\"{}\"}} {}\n", row[0], row[1]);
  const std::scoped_lock lock(mutex_);
  text += family("http_requests_total", "Requests answered.");
  for (const auto& [key, count] : requests_)
    text += fmt::format("andon_http_requests_total{{operation=\"{}\",code=\"{}\"}} {}\n", key.first, key.second, count);
  text += family("http_seconds_total", "Time spent on requests.");
  for (const auto& [operation, seconds] : seconds_)
    text += fmt::format("andon_http_seconds_total{{operation=\"{}\"}} {}\n", operation, seconds);
  return text;
}

constexpr std::size_t kConnections = 64;
constexpr int kBacklog = 256;
constexpr std::size_t kMostPathBytes = 1024;
constexpr std::size_t kMostDrainedBytes = 8 * kMebibytes;
constexpr const char* kConsolePolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; frame-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

Reply error_reply(int status, const std::string& message, const std::string& field = "") {
  Reply reply(field.empty() ? Json{{"error", message}} : Json{{"error", message}, {"field", field}}, status);
  if (status == 401) reply.headers["WWW-Authenticate"] = "Bearer";
  if (status == 503) reply.headers["Retry-After"] = "1";
  return reply;
}

int status_of(const Error& error) {
  if (dynamic_cast<const line::NotFound*>(&error) != nullptr) return 404;
  if (dynamic_cast<const line::Conflict*>(&error) != nullptr) return 409;
  if (error.code() == ErrorCode::bad_output) return 500;
  if (error.code() == ErrorCode::unavailable) return 424;
  return error.code() == ErrorCode::cancelled ? 503 : 400;
}

/// The lower layers know no fields, but quote the value at fault or name its flag.
std::string field_behind(const Error& error, const Call& call) {
  if (status_of(error) == 409) return "seen";
  Json given = call.fields;
  given.update(Json(call.path));
  const auto quotes = [&](const std::string& text) {
    return std::string_view(error.what()).find('\'' + text + '\'') != std::string::npos;
  };
  for (const auto& [name, value] : given.items()) {
    if (value.is_string() && (quotes(text_at(value, "")) || quotes(name))) return name;
  }
  if (std::string field = api::field_named_in(error.what()); !field.empty()) return field;
  return status_of(error) < 500 ? "body" : "";
}

/// The library's own limit holds for neither chunked nor packed bodies.
void read_body(const httplib::Request& request, const httplib::ContentReader& reader, std::size_t most,
               const Call::Sink& sink, const Call::NextPart& next_part) {
  const std::string too_large = fmt::format("The body is over this route's limit of {} MB.", most / kMebibytes);
  if (request.get_header_value<std::uint64_t>("Content-Length") > most + kMostDrainedBytes)
    throw HttpError(413, too_large, "body");
  if (!request.has_header("Content-Length") && !request.has_header("Transfer-Encoding")) return;
  std::exception_ptr failure;
  std::size_t size = 0;
  // After a failure it reads on a little, so that the client gets the reply and no reset.
  const auto carefully = [&](std::size_t bytes, const std::function<void()>& work) {
    try {
      size += bytes;
      if (size > most && !failure) throw HttpError(413, too_large, "body");
      if (!failure) work();
    } catch (...) {
      failure = std::current_exception();
      most = size;
    }
    return !failure || size < most + kMostDrainedBytes;
  };
  const httplib::ContentReceiver receive = [&](const char* data, std::size_t bytes) {
    return carefully(bytes, [&] { sink({data, bytes}); });
  };
  const httplib::MultipartContentHeader begin = [&](const httplib::MultipartFormData& part) {
    return carefully(part.filename.size() + 1, [&] {
      if (!next_part) throw HttpError(415, "This route takes no form.", "Content-Type");
      next_part(part.name, part.filename);
    });
  };
  const bool whole = request.is_multipart_form_data() ? reader(begin, receive) : reader(receive);
  if (failure) std::rethrow_exception(failure);
  if (!whole) throw HttpError(400, "The body is cut short or ill-formed.", "body");
}

class Server {
 public:
  Server(const ServeOptions& options, const api::Request& base, const Context& ctx)
      : access_(options.address, options.token, options.hosts),
        server_(options.state, base, options.upload_megabytes * kMebibytes, ctx),
        ctx_(ctx) {
    access_.ensure_token(server_.folder() / "token");
    for (const auto add : {add_run_routes, add_line_routes, add_score_routes, add_kserve_routes})
      add(handlers_, server_);
    const auto asset = [](const std::string& name) {
      if (served_asset(name).empty())
        throw HttpError(404, fmt::format("There is no file '{}'.", shortened(name)), "file");
      return Reply(std::string(served_asset(name)), media_type_of(name));
    };
    handlers_["getConsole"] = [asset](const Call&) { return asset("index.html"); };
    handlers_["getConsoleFile"] = [asset](const Call& call) { return asset(call.path.at("file")); };
    handlers_["getOpenApi"] = [](const Call&) { return openapi_document(); };
    handlers_["getMetrics"] = [this](const Call&) {
      return Reply(metrics_.text(server_.state_store()), "text/plain; version=0.0.4; charset=utf-8");
    };
    handlers_["signIn"] = [this](const Call& call) {
      Reply reply(Json::object());
      reply.headers["Set-Cookie"] = access_.sign_in(call, line::now());
      return reply;
    };
  }

  /// A browser sends the fragment to no server, and in no Referer.
  std::string link(const std::string& origin) const {
    return access_.link_code().empty() ? origin : origin + "/#code=" + access_.link_code();
  }

  void answer(const httplib::Request& request, httplib::Response& response, const httplib::ContentReader* reader) {
    const double start = line::now();
    bool is_read = reader == nullptr;
    Call call{.header = [&](const char* name) { return request.get_header_value(name); },
              .read =
                  [&](std::size_t most, const Call::Sink& sink, const Call::NextPart& next_part) {
                    if (!std::exchange(is_read, true)) read_body(request, *reader, most, sink, next_part);
                  }};
    std::string operation = "none";
    Reply reply = guarded(call, [&] {
      access_.require_own_server(call);
      const Router::Route& route = router_.find(request.method, request.path, call);
      operation = route.operation;
      if (!route.is_open) access_.require_token(call);
      Router::read_fields(route, request.params, call);
      return handlers_.at(operation)(call);
    });
    if (!is_read) guarded(call, [&] { return Reply(call.body(0), ""); });  // drains it

    reply.headers.insert({{"Content-Security-Policy", kConsolePolicy},
                          {"X-Content-Type-Options", "nosniff"},
                          {"Referrer-Policy", "same-origin"},
                          {"Cache-Control", "no-store"},
                          {"Content-Type", reply.type}});
    response.status = reply.status;
    response.headers.insert(reply.headers.begin(), reply.headers.end());
    response.body = std::move(reply.body);
    metrics_.add(operation, reply.status, line::now() - start);
  }

 private:
  Reply guarded(const Call& call, const std::function<Reply()>& work) const {
    try {
      return work();
    } catch (const HttpError& error) {
      return error_reply(error.status, error.what(), error.field);
    } catch (const Error& error) {
      return error_reply(status_of(error), without_folders(api::with_field_names(error.what()), server_.folder()),
                         field_behind(error, call));
    } catch (const std::exception& error) {
      ctx_.warn(fmt::format("A request failed: {}.", error.what()));
      return error_reply(500, "The server failed. Its log has the cause.");
    }
  }

  AccessControl access_;
  ServerState server_;
  const Context& ctx_;
  Router router_;
  Handlers handlers_;
  RequestMetrics metrics_;
};

void route_all(httplib::Server& http, Server& server) {
  using Handled = httplib::Server::HandlerResponse;
  http.set_pre_routing_handler([&server](const httplib::Request& request, httplib::Response& response) {
    auto& changed = const_cast<httplib::Request&>(request);
    changed.ranges.clear();
    changed.headers.erase("Accept-Encoding");  // its Brotli takes seconds for a report
    if (request.method == "POST" && request.path.size() <= kMostPathBytes) return Handled::Unhandled;
    server.answer(request, response, nullptr);
    return Handled::Handled;
  });
  http.Post(R"([\s\S]*)",
            [&server](const httplib::Request& request, httplib::Response& response,
                      const httplib::ContentReader& reader) { server.answer(request, response, &reader); });
}

}  // namespace

void serve(const ServeOptions& options, const api::Request& base,
           const std::function<void(const std::string& url)>& on_ready, const Context& ctx) {
  Server server(options, base, ctx);
  httplib::Server http;
  route_all(http, server);
  http.new_task_queue = [] { return new httplib::ThreadPool(kConnections); };
  http.set_keep_alive_max_count(1);  // so that an unread body is never taken for the next request
  http.set_tcp_nodelay(true);
  int listener = -1;
  http.set_socket_options([&](int socket) {  // the library's would let two servers share a port
    const int on = 1;
    ::setsockopt(listener = socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
  const int port = options.port == 0 ? http.bind_to_any_port(options.address) : options.port;
  if (options.port == 0 ? port < 0 : !http.bind_to_port(options.address, port)) {
    throw Error(ErrorCode::bad_usage, fmt::format("Cannot listen on {}, port {}", options.address, options.port),
                "If another program has it, give another --port");
  }
  ::listen(listener, kBacklog);  // the library's is 5

  const std::jthread stopper([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); line::pause(0.05)) {
      if (ctx.cancelled && ctx.cancelled()) http.stop();
    }
  });
  on_ready(server.link(fmt::format(
      "http://{}:{}", options.address.find(':') == std::string::npos ? options.address : '[' + options.address + ']',
      port)));
  http.listen_after_bind();
}

}  // namespace andon::serve
