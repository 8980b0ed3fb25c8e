#include "terminal.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

namespace andon::cli {
namespace {

using namespace std::chrono_literals;

constexpr int kBarWidth = 30;

}  // namespace

std::string printable(std::string_view text) {
  std::string safe(text);
  std::ranges::replace_if(safe, [](unsigned char c) { return (c < 0x20 && c != '\n') || c == 0x7f; }, '?');
  return safe;
}

Terminal::Terminal() : interactive_(isatty(STDERR_FILENO) != 0), started_(std::chrono::steady_clock::now()) {}

void Terminal::attach(Context& ctx) {
  ctx.on_warning = [this](const std::string& text) {
    clear();
    fmt::print(stderr, "warning: {}\n", printable(text));
  };
  if (interactive_) ctx.on_progress = [this](std::string_view task, double fraction) { show(task, fraction); };
}

void Terminal::clear() {
  if (showing_) std::fputs("\r\x1b[K", stderr);
  showing_ = false;
}

void Terminal::show(std::string_view task, double fraction) {
  const auto now = std::chrono::steady_clock::now();
  if (now - started_ < 300ms || (task == task_ && now - shown_ < 100ms)) return;
  task_ = task;
  shown_ = now;
  showing_ = true;
  const std::string bar(static_cast<std::size_t>(std::clamp(fraction, 0.0, 1.0) * kBarWidth), '#');
  fmt::print(stderr, "\r\x1b[K{:.40} {}", printable(task),
             fraction < 0 ? "..." : fmt::format("[{:<{}}] {:.0f}%", bar, kBarWidth, 100 * fraction));
}

}  // namespace andon::cli
