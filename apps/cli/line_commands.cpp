#include <fmt/core.h>

#include <atomic>
#include <csignal>

#include "commands.hpp"
#include "core/environment.hpp"
#include "core/text.hpp"
#include "plant/backup.hpp"
#include "serve/mcp.hpp"

namespace andon::cli {
namespace {

void tell(const std::string& news) { fmt::print(stderr, "{}\n", printable(news)); }

/// Any thread may warn, and there is no line of progress.
Context logging(const Options& options) {
  return {.threads = options.ctx.threads,
          .on_warning = [](const std::string& text) { tell("warning: " + text); },
          .cancelled = options.ctx.cancelled};
}

std::string tally_in_words(const line::Tally& tally) {
  std::string text = fmt::format("Scored {}, with {} and {}.", counted(tally.rows, "item"),
                                 counted(tally.alarms, "alarm"), counted(tally.events, "event"));
  if (tally.malformed + tally.late + tally.repeated == 0) return text;
  return text +
         fmt::format(" Skipped: {} malformed, {} late, {} repeated.", tally.malformed, tally.late, tally.repeated);
}

}  // namespace

bool watch_command(const Options& options) {
  line::WatchRequest request = options.watch;
  request.state = options.state;
  request.read = options.run.read;
  request.false_alarm_rate = options.run.false_alarm_rate;
  request.neural = options.run.neural;
  if (!request.to.empty()) request.receiver = plant::receiver_at(request.to);
  request.on_news = tell;
  request.print = [](std::string_view lines) {
    if (std::fwrite(lines.data(), 1, lines.size(), stdout) != lines.size() || std::fflush(stdout) != 0)
      throw Error(ErrorCode::bad_output, "Standard output cannot be written", "");
  };
  const line::Watched watched = watch(request, logging(options));
  tell(tally_in_words(watched.tally));
  if (watched.tally.rows == 0 && watched.tally.malformed > 0)
    throw Error(ErrorCode::bad_data, "Nothing in the source could be read", "The first warning says why");
  if (watched.undelivered > 0)
    tell(fmt::format("{} not yet delivered. The same command sends them.", counted(watched.undelivered, "message")));
  return watched.undelivered == 0;
}

void serve_command(const Options& options) {
  std::signal(SIGPIPE, SIG_IGN);
  serve::ServeOptions server = options.server;
  server.state = options.state;
  server.token = key_in("ANDON_TOKEN");
  server.config = options.config;
  server.on_news = tell;
  if (!server.config.empty()) {
    static std::atomic<bool> is_asked_to_reload;
    std::signal(SIGHUP, [](int) { is_asked_to_reload = true; });
    server.takes_reload_request = [] { return is_asked_to_reload.exchange(false); };
  }
  const auto announce = [](const std::string& url) {
    fmt::print("The console is at {}\n", url);
    std::fflush(stdout);
  };
  serve::serve(server, options, announce, logging(options));
}

void backup_command(const Options& options, Terminal& terminal) {
  const bool restores = options.command == Command::restore;
  const plant::BackupSize size = restores ? plant::restore(options.folder, options.state, options.ctx)
                                          : plant::back_up(options.state, options.folder, options.ctx);
  terminal.clear();
  fmt::print("{} {} of {:.1f} MB into {}\n", restores ? "Restored" : "Copied", counted(size.files, "file"),
             static_cast<double>(size.bytes) / 1e6,
             printable(restores ? line::state_store_folder(options.state).string() : options.folder));
}

void mcp_command(Options options) {
  if (auto& weights = options.run.neural.weights) weights = std::filesystem::absolute(*weights);
  const std::filesystem::path state = options.state.empty() ? "" : std::filesystem::absolute(options.state);
  serve::serve_mcp({serve::Confinement(options.folder), options, inspection_request(options), state}, logging(options));
}

}  // namespace andon::cli
