// TCP, with or without TLS. Every wait has a deadline.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "core/descriptor.hpp"

struct ssl_ctx_st;
struct ssl_st;

namespace andon::serve {

using Deadline = std::chrono::steady_clock::time_point;
Deadline deadline_in(double seconds);

class ClientSocket {
 public:
  /// The handshake of any TLS is a part of the first `read`.
  ClientSocket(Descriptor socket, ssl_ctx_st* tls);

  /// These give the count of bytes, which is 0 if the client has gone or the deadline has passed.
  std::size_t read(std::span<char> into, Deadline deadline);
  std::size_t write(std::string_view bytes, Deadline deadline);
  /// Ends the reply, and takes what the client is still sending, since a reset would keep it from reading the reply.
  void linger(Deadline deadline);
  /// Ends every wait. Any thread may call this.
  void interrupt() const;

 private:
  template <class Transfer>
  std::size_t persist(short events, Deadline deadline, const Transfer& transfer);

  Descriptor socket_;
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> tls_;
};

class Listener {
 public:
  /// Without a certificate it does not speak TLS. Port 0 takes a free one. Throws ErrorCode::bad_usage.
  Listener(const std::string& address, int port, const std::string& certificate, const std::string& private_key);

  int port() const { return port_; }
  /// Gives null if no client has come for so long.
  std::unique_ptr<ClientSocket> accept(double seconds) const;

 private:
  std::shared_ptr<ssl_ctx_st> tls_;
  Descriptor socket_;
  int port_ = 0;
};

/// Throws as Listener does if the files cannot serve for TLS.
void require_certificate(const std::string& certificate, const std::string& private_key);

}  // namespace andon::serve
