// A run's calls of language models: their cap, their record, and the endpoints that have failed. Threads may share it.
#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <set>
#include <span>

#include "services/llm/chat.hpp"
#include "services/tape.hpp"

namespace andon {

/// Something that left the machine, or would have without a replay.
struct Exchange {
  std::string purpose;
  std::string service;  // an endpoint's name, or a search service's
  std::string model;    // empty for a search
  Json sent;
  std::string reply;
  std::string failure;
  std::size_t input_tokens = 0;
  std::size_t output_tokens = 0;
  double seconds = 0;
};

inline constexpr std::size_t kUsualTokenCap = 100'000;

class ModelClient {
 public:
  explicit ModelClient(std::size_t token_cap = kUsualTokenCap, std::unique_ptr<Tape> tape = std::make_unique<Tape>())
      : token_cap_(token_cap), tape_(std::move(tape)) {}

  /// Throws ServiceError for a failure, a refusal, a truncated reply, and a request that the cap leaves no room for.
  ChatReply complete(const Endpoint& endpoint, const ChatRequest& request, const Context& ctx);
  /// Makes the smallest of calls. Throws ServiceError for a wrong key, an unknown model or a dead server.
  void check(Endpoint endpoint, const Context& ctx);
  /// Counts towards the cap, and is not on the tape. Throws ServiceError.
  std::vector<std::vector<float>> embed(Endpoint endpoint, std::span<const std::string> texts, const Context& ctx);
  /// In a batch one item may trouble a server, so an endpoint is then given up only if the smallest call fails too.
  /// What was sent and replied is no longer kept.
  void serve_batch() { batch_ = true; }
  /// Puts another service's answer on the record and the tape.
  Json search(const std::string& service, const std::string& query, const std::function<Json()>& ask,
              const Context& ctx);

  const Tape& tape() const { return *tape_; }
  std::vector<Exchange> exchanges() const;

 private:
  ChatReply exchange(Endpoint endpoint, const ChatRequest& request, const Context& ctx);
  /// Sets aside the tokens that the call may take, and lowers the endpoint's limit to fit.
  std::size_t reserve(Endpoint& endpoint, std::size_t input_tokens);
  void settle(Exchange exchange, std::size_t reserved);

  std::size_t token_cap_;
  bool batch_ = false;
  std::unique_ptr<Tape> tape_;
  mutable std::mutex mutex_;
  std::size_t tokens_ = 0;  // spent or reserved
  std::size_t reserved_ = 0;
  std::condition_variable settled_;
  std::vector<Exchange> exchanges_;
  std::set<std::string> down_;  // endpoints, by name
};

}  // namespace andon
