#include "services/tape.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/file.hpp"
#include "core/parsing.hpp"

namespace andon {
namespace {

constexpr std::size_t kFormat = 1;
constexpr std::size_t kMostTapeBytes = std::size_t{256} << 20U;

}  // namespace

Tape::Tape(std::filesystem::path file, Json setup) : file_(std::move(file)), setup_(std::move(setup)) {
  if (std::error_code ignored; std::filesystem::exists(file_, ignored)) const Tape earlier(file_);
}

Tape::Tape(const std::filesystem::path& file) : file_(file), replays_(true) {
  const std::string text = read_file(file, kMostTapeBytes, ErrorCode::bad_data);
  try {
    const Json json = parse_json(text);
    if (json.at("andon_recording").get<std::size_t>() > kFormat) throw std::invalid_argument("a newer Andon wrote it");
    setup_ = json.at("setup");
    json.at("exchanges").get_to(exchanges_);
    if (!std::ranges::all_of(exchanges_, [](const Json& exchange) { return exchange.contains("request"); }))
      throw std::invalid_argument("an exchange lacks its request");
  } catch (const std::exception& error) {
    throw Error(ErrorCode::bad_data,
                fmt::format("{} is damaged, or is not a recording ({})", file.string(), cause_of(error)),
                "It was left as it is. Name another file");
  }
}

Json Tape::through(const std::string& purpose, const Json& request, const std::function<Json()>& ask,
                   const Context& ctx) {
  if (!in_use()) return ask();
  const Json stored = parse_json(compact(request));
  if (replays_) return replay(purpose, stored, ctx);
  try {
    Json reply = ask();
    keep({{"purpose", purpose}, {"request", stored}, {"reply", reply}});
    return reply;
  } catch (const ServiceError& error) {
    keep({{"purpose", purpose}, {"request", stored}, {"failure", error.what()}});
    throw;
  }
}

Json Tape::replay(const std::string& purpose, const Json& request, const Context& ctx) {
  const std::scoped_lock lock(mutex_);
  const auto serves = [&](const Json& exchange) { return text_at(exchange, "/purpose") == purpose; };
  auto found = std::ranges::find_if(
      exchanges_, [&](const Json& exchange) { return serves(exchange) && exchange["request"] == request; });
  if (found == exchanges_.end()) {
    found = std::ranges::find_if(exchanges_, serves);
    if (found == exchanges_.end())
      throw ServiceError(fmt::format("{} has no more replies for '{}'.", file_.string(), purpose));
    ctx.warn(fmt::format("The reply for '{}' in {} was to another request: the data, options or prompts differ.",
                         purpose, file_.string()));
  }
  Json exchange = std::move(*found);
  exchanges_.erase(found);
  if (!exchange.contains("reply")) throw ServiceError(text_at(exchange, "/failure"));
  return std::move(exchange["reply"]);
}

void Tape::keep(Json exchange) {
  const std::scoped_lock lock(mutex_);
  exchanges_.push_back(std::move(exchange));
}

void Tape::save() const {
  if (!in_use() || replays_) return;
  const Json json{{"andon_recording", kFormat}, {"setup", setup_}, {"exchanges", exchanges_}};
  replace_file(file_, json.dump(1, ' ', false, Json::error_handler_t::replace) + '\n');
}

}  // namespace andon
