#include "tasks/inspect/vision_model_client.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/hash.hpp"
#include "core/parsing.hpp"
#include "core/text.hpp"
#include "methods/image/patch_grid.hpp"
#include "methods/neural/pretrained.hpp"

namespace andon {
std::span<const Asset> inspection_prompts();
}  // namespace andon

namespace andon::inspection {
namespace {

constexpr int kJpegQuality = 92;
constexpr std::size_t kSwatchSide = 224;

Json identity_of(const Endpoint& endpoint) {
  return {endpoint.url, endpoint.model, endpoint.temperature.value_or(-1), endpoint.effort};
}

}  // namespace

AnswerLog::AnswerLog(const std::filesystem::path& file) : file_(file.empty() ? ":memory:" : absolute(file)) {
  run("CREATE TABLE IF NOT EXISTS answers (question TEXT PRIMARY KEY, answer TEXT NOT NULL)");
}

std::vector<Database::Row> AnswerLog::run(const char* sql, std::initializer_list<std::string_view> values) try {
  const std::scoped_lock lock(mutex_);
  if (!database_) database_.emplace(file_);
  return database_->run(sql, values);
} catch (const std::runtime_error& error) {
  throw Error(ErrorCode::bad_output, fmt::format("Cannot keep the answers in {}: {}", file_, error.what()),
              "Check the disk, or move that file away");
}

Json AnswerLog::through(const Json& question, const std::function<Json()>& ask) {
  const std::string key = sha256(compact(question));
  const auto stored = [&] { return run("SELECT answer FROM answers WHERE question = ?", {key}); };
  if (const std::vector<Database::Row> rows = stored(); !rows.empty()) {
    ++reused_;
    return parse_json(rows[0][0]);
  }
  // Of two threads with one question, both take the first answer, as a resumed batch will.
  run("INSERT OR IGNORE INTO answers VALUES (?, ?)", {key, compact(ask())});
  return parse_json(stored().at(0)[0]);
}

VisionModelClient::VisionModelClient(Endpoints endpoints, const std::string& prompts, std::size_t token_cap,
                                     const std::filesystem::path& log)
    : endpoints_(std::move(endpoints)),
      prompts_(std::make_shared<const Prompts>(read_prompts(inspection_prompts(), prompts))),
      client_(std::make_shared<ModelClient>(token_cap)),
      log_(log) {
  client_->serve_batch();
}

void VisionModelClient::check(const Context& ctx) {
  client_->check(endpoints_.vision, ctx);
  if (endpoints_.text != endpoints_.vision) client_->check(endpoints_.text, ctx);
  require_sight(ctx);
}

// Some servers drop an image without a word, and their model would then pass every part.
void VisionModelClient::require_sight(const Context& ctx) try {
  const std::vector<std::string> colours{"red", "green", "blue", "yellow", "white", "black"};
  for (const std::size_t channel : {2, 0}) {
    Picture swatch(kSwatchSide, kSwatchSide, 3);
    for (std::size_t i = channel; i < swatch.values.size(); i += 3) swatch.values[i] = 1;
    const auto check = [&](const Json& answer) {
      if (fold(text_at(answer, "/colour")).find(colours[channel]) == std::string::npos)
        throw std::invalid_argument("that is not the colour of the image");
    };
    ask({.prompt = "sight",
         .data = {{"question", "What colour is this image?"}},
         .schema = schemas::object({{"colour", schemas::one_of(colours)}}),
         .images = {chat_image(swatch)},
         .check = check},
        ctx);
  }
} catch (const ServiceError& error) {
  throw Error(ErrorCode::bad_usage,
              fmt::format("Inspection needs a vision model, and '{}' could not name the colour of a plain image. {} "
                          "If it takes no images, give another with --llm; a text-only model can serve as --llm-text",
                          endpoints_.vision.model, error.what()),
              "");
}

void VisionModelClient::load_encoder(const NeuralOptions& options, const Context& ctx) try {
  if (!endpoints_.embeddings) encoder_ = sentence_encoder(options, ctx);
} catch (const Error& error) {
  if (error.code() != ErrorCode::unavailable) throw;
  throw Error(ErrorCode::unavailable,
              fmt::format("{} The templates need them: run `andon fetch {}`, or give --llm-embeddings or --without "
                          "templates",
                          error.what(), kSentenceModel.name),
              "");
}

Json VisionModelClient::ask(const Question& question, const Context& ctx) {
  const LlmRole llm_role{client_, question.images.empty() ? endpoints_.text : endpoints_.vision, prompts_};
  Json key{identity_of(llm_role.endpoint),
           ctx.seed,
           prompts_->at(question.prompt),
           question.insertions,
           question.data,
           question.schema};
  for (const ChatImage& image : question.images) key.push_back(sha256(image.bytes));
  return log_.through(key, [&] { return llm_role.ask(question, ctx); });
}

Matrix VisionModelClient::embed(std::span<const std::string> texts, const Context& ctx) {
  std::vector<std::vector<float>> vectors(texts.size());
  if (const std::optional<Endpoint>& endpoint = endpoints_.embeddings) {
    const Json key{identity_of(*endpoint), std::vector(texts.begin(), texts.end())};
    log_.through(key, [&] { return Json(client_->embed(*endpoint, texts, ctx)); }).get_to(vectors);
  } else {
    parallel_each(ctx, texts.size(), [&](std::size_t t) { vectors[t] = encoder_->embed(texts[t]); });
  }
  Matrix rows(texts.size(), vectors.at(0).size());
  if (std::size_t known = 0; !embedding_size_.compare_exchange_strong(known, rows.cols()) && known != rows.cols())
    throw ServiceError("The embeddings changed their size. If their model was replaced, choose another --out.");
  for (std::size_t t = 0; t < texts.size(); ++t) std::ranges::copy(vectors[t], rows.row(t).begin());
  normalise_rows(rows);
  return rows;
}

Json VisionModelClient::names() const {
  return {
      {"vision", endpoints_.vision.model},
      {"text", endpoints_.text.model},
      {"embeddings", endpoints_.embeddings ? endpoints_.embeddings->model : std::string(kSentenceModel.repository)}};
}

Json VisionModelClient::identity() const {
  return {names(), identity_of(endpoints_.vision), identity_of(endpoints_.text), *prompts_};
}

Usage VisionModelClient::usage() const {
  Usage usage{.reused = log_.reused()};
  for (const Exchange& exchange : client_->exchanges()) {
    ++usage.calls;
    usage.tokens += exchange.input_tokens + exchange.output_tokens;
  }
  return usage;
}

ChatImage chat_image(const Picture& picture) { return {"image/jpeg", image_tools().jpeg(picture, kJpegQuality)}; }

std::string words_at(const Json& answer, const char* pointer, std::size_t bytes) {
  return std::string(trim(shortened(text_at(answer, pointer), bytes)));
}

double number_at(const Json& answer, const char* key, double least, double most, double otherwise) {
  if (!answer.contains(key) || !answer[key].is_number()) return otherwise;
  return std::clamp(answer[key].get<double>(), least, most);
}

double rounded(double value) { return std::round(1000 * value) / 1000 + 0.0; }

}  // namespace andon::inspection
