#include "serve/http_server.hpp"

#include <fmt/core.h>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>

#include <algorithm>
#include <atomic>
#include <list>
#include <ranges>
#include <thread>

#include "core/text.hpp"
#include "services/http.hpp"

namespace andon::serve {
namespace {

namespace http = boost::beast::http;

constexpr std::size_t kMostConnections = 400;
constexpr std::uint32_t kMostHeadBytes = 32U << 10U;
constexpr double kHeadSeconds = 10;
constexpr double kPauseSeconds = 30;           // the longest within a body or a reply
constexpr double kLeastBytesPerSecond = 1000;  // on average, after that much time
constexpr double kLingerSeconds = 5;
constexpr std::size_t kPieceBytes = std::size_t{64} << 10U;

/// Gives the deadlines of one transfer.
class Pace {
 public:
  Deadline after(std::size_t bytes) const {
    const auto earned = std::chrono::duration_cast<Deadline::duration>(
        std::chrono::duration<double>(static_cast<double>(bytes) / kLeastBytesPerSecond));
    return std::min(deadline_in(kPauseSeconds), first_ + earned);
  }

 private:
  Deadline first_ = deadline_in(kPauseSeconds);
};

std::multimap<std::string, std::string> query_in(const std::string& text) {
  std::multimap<std::string, std::string> query;
  const std::string spaced = replaced(text, "+", " ");
  for (const auto& part : std::views::split(spaced, '&')) {
    const std::string_view pair(part.begin(), part.end());
    const std::size_t sign = std::min(pair.find('='), pair.size());
    if (sign > 0)
      query.emplace(url_decoded(pair.substr(0, sign)), url_decoded(pair.substr(std::min(sign + 1, pair.size()))));
  }
  return query;
}

class Connection {
 public:
  enum class Stage { lingering, head, transfer, work, ended };  // up to `transfer`, it waits for its client

  Connection(std::unique_ptr<ClientSocket> socket, const HttpHandler& handler)
      : socket_(std::move(socket)), handler_(handler) {
    parser_.header_limit(kMostHeadBytes);
    parser_.body_limit(UINT64_MAX);  // each route has its own
    thread_ = std::jthread([this] {
      try {
        converse();
      } catch (const std::exception&) {  // memory has run out, and only this client is turned away
        socket_->interrupt();
      }
      stage_ = Stage::ended;
    });
  }

  Stage stage() const { return stage_; }
  void interrupt() const { socket_->interrupt(); }

 private:
  void converse() {
    std::optional<Reply> reply;
    try {
      if (read_head()) reply = answer();
    } catch (const HttpError& error) {
      reply = handler_.refuse(error);
    }
    if (!reply) return;
    stage_ = Stage::transfer;
    send(*reply);
    stage_ = Stage::lingering;
    socket_->linger(deadline_in(kLingerSeconds));
  }

  bool fill(Deadline deadline) {
    const std::size_t before = unread_.size();
    unread_.resize(before + kPieceBytes);
    unread_.resize(before + socket_->read(std::span(unread_).subspan(before), deadline));
    return unread_.size() > before;
  }

  /// Says whether the parser needs more than has come.
  bool parse(boost::system::error_code& error) {
    if (unread_.empty()) return true;
    unread_.erase(0, parser_.put(boost::asio::const_buffer(unread_.data(), unread_.size()), error));
    const bool needs_more = error == http::error::need_more;
    if (needs_more || error == http::error::need_buffer) error = {};
    return needs_more;
  }

  bool read_head() {
    for (const Deadline deadline = deadline_in(kHeadSeconds); !parser_.is_header_done();) {
      if (!fill(deadline)) return false;
      boost::system::error_code error;
      parse(error);
      if (error == http::error::header_limit)
        throw HttpError(431, fmt::format("The address and the headers have over {} kB.", kMostHeadBytes >> 10U));
      if (error) throw HttpError(400, "This is no HTTP/1.1 request.");
    }
    return true;
  }

  void read_body(const Call::Sink& sink) {
    const Pace pace;
    stage_ = Stage::transfer;
    if (fold(std::string(parser_.get()[http::field::expect])) == "100-continue") write("HTTP/1.1 100 Continue\r\n\r\n");
    std::string piece(kPieceBytes, '\0');
    for (std::size_t total = 0; !parser_.is_done();) {
      http::buffer_body::value_type& body = parser_.get().body();
      body.data = piece.data();
      body.size = piece.size();
      boost::system::error_code error;
      const bool needs_more = parse(error);
      const std::size_t size = piece.size() - body.size;
      total += size;
      if (size > 0) sink({piece.data(), size});
      if (error || (needs_more && (unread_.size() > kMostHeadBytes || !fill(pace.after(total)))))
        throw HttpError(400, "The body is cut short, ill-formed or too slow.", "body");
    }
    stage_ = Stage::work;
  }

  Reply answer() {
    stage_ = Stage::work;
    const auto& head = parser_.get();
    const std::string target(head.target());
    const std::size_t mark = std::min(target.find('?'), target.size());
    return handler_.answer({std::string(head.method_string()), url_decoded(target.substr(0, mark)),
                            query_in(target.substr(std::min(mark + 1, target.size()))),
                            [&](const char* name) { return std::string(head[name]); },
                            [this](const Call::Sink& sink) { read_body(sink); }});
  }

  void send(const Reply& reply) {
    std::string head =
        fmt::format("HTTP/1.1 {} {}\r\nConnection: close\r\nContent-Length: {}\r\n", reply.status,
                    std::string(http::obsolete_reason(http::int_to_status(reply.status))), reply.body.size());
    for (const auto& [name, value] : reply.headers)
      head += fmt::format("{}: {}\r\n", name, value.substr(0, value.find_first_of("\r\n")));
    const bool wants_only_head = parser_.is_header_done() && parser_.get().method() == http::verb::head;
    if (write(head + "\r\n") && !wants_only_head) write(reply.body);
  }

  bool write(std::string_view bytes) {
    const Pace pace;
    for (std::size_t done = 0, size = 0; done < bytes.size(); done += size) {
      size = socket_->write(bytes.substr(done), pace.after(done));
      if (size == 0) return false;
    }
    return true;
  }

  std::unique_ptr<ClientSocket> socket_;
  const HttpHandler& handler_;
  http::request_parser<http::buffer_body> parser_;
  std::string unread_;
  std::atomic<Stage> stage_ = Stage::head;
  std::jthread thread_;
};

}  // namespace

void serve_http(const Listener& listener, const HttpHandler& handler, const Context& ctx) {
  using Stage = Connection::Stage;
  std::list<Connection> connections;  // the oldest first
  while (!(ctx.cancelled && ctx.cancelled())) {
    std::unique_ptr<ClientSocket> client = listener.accept(0.05);
    connections.remove_if([](const Connection& own) { return own.stage() == Stage::ended; });
    if (!client) continue;
    // The oldest of those that have come least far makes room, so stalled clients cannot fill the server.
    if (connections.size() >= kMostConnections) {
      const auto idlest = std::ranges::min_element(connections, {}, &Connection::stage);
      if (idlest->stage() == Stage::work || connections.size() >= kMostConnections + kMostConnections / 8) continue;
      idlest->interrupt();
      if (idlest->stage() <= Stage::head) {
        connections.erase(idlest);
      } else {
        connections.splice(connections.end(), connections, idlest);  // it may still have work to end
      }
    }
    try {
      connections.emplace_back(std::move(client), handler);
    } catch (const std::system_error& error) {
      ctx.warn(fmt::format("A client was turned away: {}.", error.what()));
    }
  }
  for (const Connection& own : connections) {
    if (own.stage() != Stage::work) own.interrupt();
  }
}

}  // namespace andon::serve
