#include "services/sandbox.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstring>
#include <deque>
#include <sstream>
#include <system_error>
#include <thread>

#include "core/environment.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace andon {
namespace {

constexpr std::size_t kKeptErrorBytes = 4096;
constexpr int kAboveInputs = 32;  // so that putting one file in its place closes no other

/// A file in memory. Unlike a pipe it never blocks either side.
class Buffer {
 public:
  explicit Buffer(std::string_view bytes = {}) {
    const int made = memfd_create("andon", MFD_CLOEXEC);
    file_ = fcntl(made, F_DUPFD_CLOEXEC, kAboveInputs);
    close(made);
    for (off_t at = 0; file_ < 0 || !bytes.empty();) {
      const ssize_t written = pwrite(file_, bytes.data(), bytes.size(), at);
      if (written < 0) throw std::system_error(errno, std::generic_category(), "Cannot hand data to another program");
      bytes.remove_prefix(written);
      at += written;
    }
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { close(file_); }

  int file() const { return file_; }

  std::size_t size() const {
    struct stat facts = {};
    fstat(file_, &facts);
    return facts.st_size;
  }

  std::string last(std::size_t most) const {
    std::string bytes(std::min(size(), most), '\0');
    bytes.resize(
        std::max<ssize_t>(0, pread(file_, bytes.data(), bytes.size(), static_cast<off_t>(size() - bytes.size()))));
    return bytes;
  }

 private:
  int file_ = -1;
};

/// `files` become 0 and up. Gives errno's value.
int spawn(pid_t& child, std::vector<std::string> arguments, const std::deque<Buffer>& files) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  int next = 0;
  for (const Buffer& buffer : files) posix_spawn_file_actions_adddup2(&actions, buffer.file(), next++);
  posix_spawn_file_actions_addclosefrom_np(&actions, next);
  std::vector<char*> pointers(arguments.size() + 1);
  for (std::size_t a = 0; a < arguments.size(); ++a) pointers[a] = arguments[a].data();
  std::string path = "PATH=" + environment("PATH");
  const std::array<char*, 2> variables{path.data(), nullptr};
  const int error = posix_spawnp(&child, pointers[0], &actions, nullptr, pointers.data(), variables.data());
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

constexpr std::size_t kMemoryBytes = std::size_t{4} << 30U;
constexpr std::size_t kFileBytes = std::size_t{256} << 20U;  // of /tmp, and of the output

constexpr const char* kIsolation =
    "bwrap --unshare-all --unshare-user --disable-userns --cap-drop ALL --die-with-parent --new-session --hostname "
    "sandbox "
    "--clearenv --setenv HOME /tmp --setenv OMP_NUM_THREADS 1 --setenv OPENBLAS_NUM_THREADS 1 --setenv PYTHONHASHSEED "
    "0 "
    "--ro-bind /usr /usr --symlink usr/lib /lib --symlink usr/lib64 /lib64 "
    "--ro-bind-try /etc/alternatives /etc/alternatives --ro-bind-try /etc/ld.so.cache /etc/ld.so.cache "
    "--proc /proc --dev /dev --remount-ro /dev";

constexpr const char* kProbe = R"(
import importlib.util, numpy, sys
found = [name for name in ("numpy", "scipy", "sklearn", "pandas") if importlib.util.find_spec(name)]
print("Python {}.{} with {}".format(*sys.version_info[:2], ", ".join(found)))
)";

}  // namespace

Outcome run_program(const Command& command, const Context& ctx) {
  std::deque<Buffer> files;
  files.emplace_back(command.inputs.empty() ? "" : command.inputs[0]);
  const Buffer& output = files.emplace_back();
  const Buffer& errors = files.emplace_back();
  for (std::size_t i = 1; i < command.inputs.size(); ++i) files.emplace_back(command.inputs[i]);
  pid_t child = 0;
  if (const int error = spawn(child, command.arguments, files); error != 0)
    return {fmt::format("{} cannot be started: {}", command.arguments[0], std::strerror(error))};

  const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<double>(command.seconds);
  std::string failure;
  int status = 0;
  for (;;) {
    const bool ended = waitpid(child, &status, WNOHANG) != 0;
    if (!ended && std::chrono::steady_clock::now() > deadline)
      failure = fmt::format("it ran past its limit of {:.3g} s", command.seconds);
    if (output.size() + errors.size() > command.most_output_bytes) failure = "it wrote too much";
    if (ended) break;
    if (!failure.empty() || (ctx.cancelled && ctx.cancelled())) kill(child, SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  ctx.throw_if_cancelled();
  if (failure.empty() && WIFSIGNALED(status)) failure = fmt::format("it died of signal {}", WTERMSIG(status));
  if (failure.empty() && WEXITSTATUS(status) != 0) failure = fmt::format("it ended with code {}", WEXITSTATUS(status));
  return {failure, failure.empty() ? output.last(command.most_output_bytes) : "", errors.last(kKeptErrorBytes)};
}

Outcome run_in_sandbox(const std::map<std::string, std::string_view>& inputs, double seconds, const Context& ctx) {
  Command command{.inputs = {""}, .seconds = seconds, .most_output_bytes = kFileBytes};
  const auto add = [&](const std::string& line) {
    std::istringstream words(line);
    for (std::string word; words >> word;) command.arguments.push_back(word);
  };
  if (geteuid() == 0)
    add("setpriv --reuid 65534 --regid 65534 --clear-groups");  // root is exempt from the limit on processes
  add(kIsolation);
  for (const auto& [name, bytes] : inputs) {
    add(fmt::format("--ro-bind-data {} /in/{}", command.inputs.size() + 2, name));
    command.inputs.push_back(bytes);
  }
  add(fmt::format("--size {} --tmpfs /tmp --chdir /tmp --remount-ro /", kFileBytes));
  add(fmt::format("/usr/bin/prlimit --nproc=1 --as={} --fsize={} --nofile=32 --core=0", kMemoryBytes, kFileBytes));
  add("/usr/bin/python3 -B -s /in/main.py");
  return run_program(command, ctx);
}

std::string sandbox_packages(const Context& ctx) {
  const Outcome outcome = run_in_sandbox({{"main.py", kProbe}}, 60, ctx);
  if (outcome.failure.empty()) return std::string(trim(outcome.output));
  const std::string_view errors = trim(outcome.errors);
  const std::string cause = errors.empty() ? outcome.failure : shortened(errors.substr(errors.rfind('\n') + 1), 200);
  throw Error(ErrorCode::unavailable,
              fmt::format("Generated code runs only in a sandbox, and that does not work here ({})", cause),
              "Install bubblewrap 0.8 or later and python3-numpy, and allow user namespaces");
}

}  // namespace andon
