#include "serve/server.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "core/text.hpp"
#include "line/board.hpp"
#include "line/feed.hpp"
#include "line/steps.hpp"
#include "plant/service.hpp"
#include "serve/access_control.hpp"
#include "serve/datasets.hpp"
#include "serve/request_body.hpp"
#include "serve/router.hpp"
#include "serve/server_state.hpp"
#include "services/http.hpp"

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

constexpr int kUsualPort = 8470;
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

Reply with_usual_headers(Reply reply) {
  reply.headers.insert({{"Content-Security-Policy", kConsolePolicy},
                        {"X-Content-Type-Options", "nosniff"},
                        {"Referrer-Policy", "same-origin"},
                        {"Cache-Control", "no-store"},
                        {"Content-Type", reply.type}});
  return reply;
}

plant::ServerSettings settings_of(const ServeOptions& options, const std::optional<plant::Config>& config) {
  const plant::ServerSettings& given = options.settings;
  plant::ServerSettings settings = config ? config->server : plant::ServerSettings();
  if (!given.host.empty() || settings.host.empty()) settings.host = given.host.empty() ? "127.0.0.1" : given.host;
  if (given.port) settings.port = given.port;
  if (!given.certificate.empty())
    std::tie(settings.certificate, settings.private_key) = std::tie(given.certificate, given.private_key);
  settings.allowed_hosts.insert(settings.allowed_hosts.end(), given.allowed_hosts.begin(), given.allowed_hosts.end());
  if (const std::string origin = settings.url.empty() ? "" : origin_of(settings.url); !origin.empty()) {
    const std::string authority = origin.substr(origin.find("://") + 3);
    if (!is_loopback(authority.substr(0, authority.rfind(':')))) settings.allowed_hosts.push_back(authority);
  }
  return settings;
}

class Server {
 public:
  Server(const ServeOptions& options, std::optional<plant::Config> config, const api::Request& base, const Context& ctx)
      : settings_(settings_of(options, config)),
        access_(
            settings_.host, options.token, settings_.allowed_hosts,
            [this, first = config ? config->tokens : std::vector<plant::NamedToken>()] {
              return service_ ? service_->config()->tokens : first;
            },
            !settings_.certificate.empty()),
        server_(options.state, base, options.upload_megabytes * kMebibytes, ctx),
        listener_(settings_.host, settings_.port.value_or(kUsualPort), settings_.certificate, settings_.private_key),
        ctx_(ctx) {
    access_.ensure_token(server_.folder() / "token");
    if (!is_loopback(settings_.host) && settings_.certificate.empty())
      ctx.warn("Without a certificate, tokens and readings cross the network in the clear.");
    if (config)
      service_.emplace(std::move(*config), server_.folder(), settings_.url.empty() ? origin(true) : settings_.url,
                       base.run.neural, ctx);
    for (const auto add : {add_run_routes, add_line_routes, add_score_routes, add_kserve_routes})
      add(handlers_, server_);
    add_plant_routes(handlers_, server_, service_ ? &*service_ : nullptr);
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
    handlers_["getSession"] = [](const Call& call) {
      return Json{{"name", call.caller.name.empty() ? Json() : Json(call.caller.name)},
                  {"role", plant::kRoleNames[static_cast<std::size_t>(call.caller.role)]}};
    };
    handlers_["signOut"] = [this](const Call&) {
      Reply reply(Json::object());
      reply.headers["Set-Cookie"] = access_.sign_out();
      return reply;
    };
  }

  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server() { service_.reset(); }  // its watches end before another server may claim the state

  /// A browser sends the fragment to no server, and in no Referer.
  std::string link() const {
    return access_.link_code().empty() ? origin(false) : origin(false) + "/#code=" + access_.link_code();
  }

  /// Says whether the file was taken.
  bool reload() try {
    service_.value().reload();
    return true;
  } catch (const std::exception& error) {
    ctx_.warn(fmt::format("The configuration stays as it was. {}", error.what()));
    return false;
  }

  void run() {
    serve_http(listener_,
               {[this](const IncomingRequest& request) { return answer(request); },
                [](const HttpError& error) { return with_usual_headers(error_reply(error.status, error.what())); }},
               ctx_);
  }

 private:
  /// A link `for_others` names this computer, where the server listens on all its addresses.
  std::string origin(bool for_others) const {
    std::string host = settings_.host;
    if (std::array<char, 256> name{};
        for_others && (host == "0.0.0.0" || host == "::") && ::gethostname(name.data(), name.size() - 1) == 0)
      host = name.data();
    return fmt::format("{}://{}:{}", settings_.certificate.empty() ? "http" : "https",
                       host.find(':') == std::string::npos ? host : '[' + host + ']', listener_.port());
  }

  Reply answer(const IncomingRequest& request) {
    const double start = line::now();
    bool is_read = false;
    Call call{.header = request.header,
              .read = [&](std::size_t most, const Call::Sink& sink, const Call::NextPart& next_part) {
                if (!std::exchange(is_read, true)) read_body(request, most, sink, next_part);
              }};
    std::string operation = "none";
    Reply reply = guarded(call, [&] {
      access_.require_own_server(call);
      const Router::Route& route = router_.find(request.method, request.path, call);
      operation = route.operation;
      if (!route.is_open) call.caller = access_.require_role(call, route.role);
      Router::read_fields(route, request.query, call);
      return handlers_.at(operation)(call);
    });
    metrics_.add(operation, reply.status, line::now() - start);
    return with_usual_headers(std::move(reply));
  }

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

  plant::ServerSettings settings_;
  std::optional<plant::Service> service_;
  AccessControl access_;
  ServerState server_;
  Listener listener_;
  const Context& ctx_;
  Router router_;
  Handlers handlers_;
  RequestMetrics metrics_;
};

}  // namespace

void serve(const ServeOptions& options, const api::Request& base,
           const std::function<void(const std::string& url)>& on_ready, const Context& ctx) {
  Server server(options, options.config.empty() ? std::nullopt : std::optional(plant::read_config(options.config)),
                base, ctx);
  const std::jthread reloader([&](const std::stop_token& stop) {
    for (; !stop.stop_requested() && options.takes_reload_request; line::pause(0.05)) {
      if (options.takes_reload_request() && server.reload() && options.on_news)
        options.on_news(options.config + " has been read again.");
    }
  });
  on_ready(server.link());
  server.run();
}

}  // namespace andon::serve
