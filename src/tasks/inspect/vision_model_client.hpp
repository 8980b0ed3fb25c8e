// The models that an inspection consults. Threads may share it, and every method may throw ServiceError.
#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <mutex>

#include "methods/neural/module.hpp"
#include "numeric/matrix.hpp"
#include "services/llm/llm_role.hpp"
#include "services/service.hpp"
#include "services/sqlite.hpp"
#include "tasks/inspect/request.hpp"

namespace andon::inspection {

/// The answers that have been paid for, each stored as it arrives. Threads may share it.
class AnswerLog {
 public:
  /// An empty path keeps them in memory. Throws ErrorCode::bad_output.
  explicit AnswerLog(const std::filesystem::path& file);

  /// Gives the stored answer to this question, or else that of `ask`. A failure is not stored.
  Json through(const Json& question, const std::function<Json()>& ask);
  std::size_t reused() const { return reused_; }

 private:
  std::vector<Database::Row> run(const char* sql, std::initializer_list<std::string_view> values = {});

  std::string file_;
  std::mutex mutex_;
  std::optional<Database> database_;
  std::atomic<std::size_t> reused_ = 0;
};

struct Usage {
  std::size_t calls = 0;
  std::size_t tokens = 0;
  std::size_t reused = 0;  // answers, which cost nothing
};

class VisionModelClient {
 public:
  /// `prompts` may name a folder of replacements.
  VisionModelClient(Endpoints endpoints, const std::string& prompts, std::size_t token_cap,
                    const std::filesystem::path& log);

  /// Throws ErrorCode::bad_usage for a model that cannot see.
  void check(const Context& ctx);
  /// Loads the sentence encoder. Call this before `embed`.
  void load_encoder(const NeuralOptions& options, const Context& ctx);

  Json ask(const Question& question, const Context& ctx);
  /// Gives a row of length 1 for each text.
  Matrix embed(std::span<const std::string> texts, const Context& ctx);

  /// Gives the models' names by their job.
  Json names() const;
  /// Gives all that shapes their answers.
  Json identity() const;
  Usage usage() const;

 private:
  void require_sight(const Context& ctx);

  Endpoints endpoints_;
  std::shared_ptr<const Prompts> prompts_;
  std::shared_ptr<ModelClient> client_;
  AnswerLog log_;
  std::unique_ptr<const SentenceEncoder> encoder_;
  std::atomic<std::size_t> embedding_size_ = 0;
};

ChatImage chat_image(const Picture& picture);

/// Gives an answer's text, trimmed and cut to `bytes`. It is empty if it is missing.
std::string words_at(const Json& answer, const char* pointer, std::size_t bytes = 600);

/// Holds the number between `least` and `most`. Gives `otherwise` if it is missing or no number.
double number_at(const Json& answer, const char* key, double least, double most, double otherwise);

/// Rounds to three decimals, as a model and a reader are given it.
double rounded(double value);

}  // namespace andon::inspection
