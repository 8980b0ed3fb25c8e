#include "serve/socket.hpp"

#include <fmt/core.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>

#include "core/error.hpp"

namespace andon::serve {
namespace {

constexpr int kBacklog = 1024;

std::shared_ptr<SSL_CTX> tls_context(const std::string& certificate, const std::string& private_key) {
  std::shared_ptr<SSL_CTX> tls(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  if (!tls) throw std::bad_alloc();
  SSL_CTX_set_min_proto_version(tls.get(), TLS1_2_VERSION);
  SSL_CTX_set_options(tls.get(), SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_mode(tls.get(), SSL_MODE_ENABLE_PARTIAL_WRITE);
  SSL_CTX_set_default_passwd_cb(tls.get(),
                                [](char*, int, int, void*) { return 0; });  // or it would ask at the terminal
  if (SSL_CTX_use_certificate_chain_file(tls.get(), certificate.c_str()) != 1)
    throw Error(ErrorCode::bad_usage, certificate + " holds no certificate", "Give a PEM file");
  if (SSL_CTX_use_PrivateKey_file(tls.get(), private_key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(tls.get()) != 1)
    throw Error(ErrorCode::bad_usage, private_key + " does not hold the certificate's key",
                "Give a PEM file without a password");
  return tls;
}

Descriptor listening_socket(const addrinfo& address) {
  Descriptor socket(::socket(address.ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const int on = 1;
  ::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);  // which its clients' sockets inherit
  if (::bind(socket.get(), address.ai_addr, address.ai_addrlen) != 0 || ::listen(socket.get(), kBacklog) != 0)
    return Descriptor();
  return socket;
}

}  // namespace

Deadline deadline_in(double seconds) {
  return std::chrono::steady_clock::now() + std::chrono::milliseconds(static_cast<std::int64_t>(1000 * seconds));
}

ClientSocket::ClientSocket(Descriptor socket, SSL_CTX* tls)
    : socket_(std::move(socket)), tls_(tls == nullptr ? nullptr : SSL_new(tls), SSL_free) {
  if (tls == nullptr) return;
  if (!tls_ || SSL_set_fd(tls_.get(), socket_.get()) != 1) throw std::bad_alloc();
  SSL_set_accept_state(tls_.get());
}

template <class Transfer>
std::size_t ClientSocket::persist(short events, Deadline deadline, const Transfer& transfer) {
  for (;;) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now()).count();
    if (left <= 0) return 0;
    ERR_clear_error();
    const ssize_t size = transfer();
    if (size > 0) return static_cast<std::size_t>(size);
    if (tls_) {
      const int error = SSL_get_error(tls_.get(), static_cast<int>(size));
      if (error != SSL_ERROR_WANT_READ && error != SSL_ERROR_WANT_WRITE) return 0;
      events = error == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT;
    } else if (size == 0 || (errno != EAGAIN && errno != EINTR)) {
      return 0;
    }
    pollfd waiting{socket_.get(), events};
    ::poll(&waiting, 1, static_cast<int>(left));
  }
}

std::size_t ClientSocket::read(std::span<char> into, Deadline deadline) {
  return persist(POLLIN, deadline, [&] {
    return tls_ ? SSL_read(tls_.get(), into.data(), static_cast<int>(into.size()))
                : ::recv(socket_.get(), into.data(), into.size(), 0);
  });
}

std::size_t ClientSocket::write(std::string_view bytes, Deadline deadline) {
  bytes = bytes.substr(0, std::size_t{1} << 20U);
  return persist(POLLOUT, deadline, [&] {
    return tls_ ? SSL_write(tls_.get(), bytes.data(), static_cast<int>(bytes.size()))
                : ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
  });
}

void ClientSocket::linger(Deadline deadline) {
  if (tls_ && SSL_is_init_finished(tls_.get()) == 1) SSL_shutdown(tls_.get());
  tls_.reset();
  ::shutdown(socket_.get(), SHUT_WR);
  for (std::array<char, 16384> dropped{}; read(dropped, deadline) > 0;) {
  }
}

void ClientSocket::interrupt() const { ::shutdown(socket_.get(), SHUT_RDWR); }

Listener::Listener(const std::string& address, int port, const std::string& certificate,
                   const std::string& private_key) {
  if (!certificate.empty()) tls_ = tls_context(certificate, private_key);
  const addrinfo hints{.ai_flags = AI_PASSIVE, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (::getaddrinfo(address.c_str(), std::to_string(port).c_str(), &hints, &found) == 0) {
    for (const addrinfo* own = found; own != nullptr && socket_.get() < 0; own = own->ai_next)
      socket_ = listening_socket(*own);
    ::freeaddrinfo(found);
  }
  sockaddr_in6 bound{};  // whose port lies where that of IPv4 does
  if (socklen_t size = sizeof bound; ::getsockname(socket_.get(), reinterpret_cast<sockaddr*>(&bound), &size) != 0) {
    throw Error(ErrorCode::bad_usage, fmt::format("Cannot listen on {}, port {}", address, port),
                "If another program has it, give another --port");
  }
  port_ = ntohs(bound.sin6_port);
}

std::unique_ptr<ClientSocket> Listener::accept(double seconds) const {
  const int milliseconds = static_cast<int>(1000 * seconds);
  if (pollfd waiting{socket_.get(), POLLIN}; ::poll(&waiting, 1, milliseconds) <= 0) return nullptr;
  Descriptor client(::accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
  if (client.get() >= 0) return std::make_unique<ClientSocket>(std::move(client), tls_.get());
  if (errno == EMFILE || errno == ENFILE) ::poll(nullptr, 0, milliseconds);
  return nullptr;
}

void require_certificate(const std::string& certificate, const std::string& private_key) {
  tls_context(certificate, private_key);
}

}  // namespace andon::serve
