#include "services/sandbox.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <sstream>

#include "core/error.hpp"
#include "core/text.hpp"

namespace andon {
namespace {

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
