#include "plant/bridge.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "core/asset.hpp"
#include "core/environment.hpp"
#include "line/state_store.hpp"

namespace andon {
std::span<const Asset> bridge_assets();
}  // namespace andon

namespace andon::plant {
namespace {

constexpr double kSilentBridgeSeconds = 120;
constexpr int kFarewellPolls = 200;  // of a hundredth of a second

std::string usual_python() {
  if (std::string given = environment("ANDON_PYTHON"); !given.empty()) return given;
  std::error_code ignored;
  const std::filesystem::path beside =
      std::filesystem::read_symlink("/proc/self/exe", ignored).replace_filename("python3");
  return std::filesystem::exists(beside, ignored) ? beside.string() : "python3";
}

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

}  // namespace

Bridge::Bridge(std::string_view script, std::string python, const Json& request)
    : python_(python.empty() ? usual_python() : std::move(python)), heard_at_(line::now()) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw std::system_error(errno, std::generic_category());
  socket_ = Descriptor(ends[0]);
  const Descriptor far_end(ends[1]);
  // -P keeps the current folder off the path of its imports.
  std::vector<std::string> arguments{python_, "-P", "-c",
                                     std::string(std::ranges::find(bridge_assets(), script, &Asset::name)->bytes)};
  std::vector<std::string> variables{"PYTHONUTF8=1"};
  for (const char* name : {"PATH", "HOME", "PYTHONPATH", "LD_LIBRARY_PATH", "TMPDIR"}) {
    if (!environment(name).empty()) variables.push_back(fmt::format("{}={}", name, environment(name)));
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int file : {STDIN_FILENO, STDOUT_FILENO}) posix_spawn_file_actions_adddup2(&actions, far_end.get(), file);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);  // so that a terminal's signals reach only this program
  const int error = posix_spawnp(&child_, python_.c_str(), &actions, &attributes, pointers_to(arguments).data(),
                                 pointers_to(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw ServiceError(fmt::format("{} cannot be started: {}. Name a Python of version 3.11 or later as $ANDON_PYTHON.",
                                   python_, std::generic_category().message(error)));
  }
  send(request);
}

Bridge::~Bridge() {
  socket_ = Descriptor();
  for (int polls = 0; ::waitpid(child_, nullptr, WNOHANG) == 0; ++polls) {
    if (polls == kFarewellPolls) ::kill(child_, SIGKILL);
    line::pause(0.01);
  }
}

/// If the script has ended, the next `receive` says why.
void Bridge::send(const Json& message) {
  const std::string text = compact(message) + '\n';
  for (std::string_view rest = text; !rest.empty();) {
    const ssize_t size = ::send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (size < 0 && errno != EINTR) return;
    rest.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
  }
}

std::vector<Json> Bridge::receive(double seconds) {
  if (!failure_.empty()) throw ServiceError(failure_);
  if (pollfd waiting{socket_.get(), POLLIN}; ::poll(&waiting, 1, static_cast<int>(1000 * seconds)) <= 0) {
    if (line::now() - heard_at_ > kSilentBridgeSeconds)
      throw ServiceError(fmt::format("The script in {} does not answer.", python_));
    return {};
  }
  heard_at_ = line::now();
  std::string block(std::size_t{1} << 18U, '\0');
  const ssize_t size = ::recv(socket_.get(), block.data(), block.size(), 0);
  if (size == 0 || (size < 0 && errno != EINTR))
    throw ServiceError(fmt::format("The script in {} has ended unexpectedly. It needs Python 3.11 or later.", python_));
  unread_.append(block, 0, static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
  std::vector<Json> messages;
  std::size_t done = 0;
  for (std::size_t end = 0; failure_.empty() && (end = unread_.find('\n', done)) != std::string::npos; done = end + 1) {
    Json message = Json::parse(std::string_view(unread_).substr(done, end - done), nullptr, false);
    failure_ = text_at(message, "/error");
    if (message.is_object() && failure_.empty()) messages.push_back(std::move(message));
  }
  unread_.erase(0, done);
  return messages;
}

void Bridge::finish(const std::function<void(const Json& message)>& take, const Context& ctx) {
  for (;;) {
    ctx.throw_if_cancelled();
    for (const Json& message : receive(0.1)) {
      if (message.contains("done")) return;
      if (message.contains("warning")) ctx.warn(message["warning"]);
      take(message);
    }
  }
}

}  // namespace andon::plant
