#include "data/formats/input_file.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "data/formats/rows.hpp"

namespace andon::data {
namespace {

constexpr std::size_t kBlockBytes = 1 << 16;
constexpr int kPollMilliseconds = 100;  // a silent pipe must not put off cancellation

}  // namespace

InputFile::InputFile(const std::string& path, const ReadOptions& options, const Context& ctx, const std::string& name)
    : name_(!name.empty() ? name
            : path == "-" ? "standard input"
                          : path),
      store_(options.store_of(path)),
      file_(nullptr, std::fclose) {
  if (store_) return;
  file_.reset(path == "-" ? fdopen(dup(STDIN_FILENO), "rb") : std::fopen(path.c_str(), "rbe"));
  struct stat status{};
  if (!file_ || fstat(descriptor(), &status) != 0) {
    refuse(fmt::format("the file cannot be opened ({})", std::strerror(errno)), "Check its path and permissions");
  }
  if (S_ISDIR(status.st_mode)) refuse("this is a folder", "Name a file in it");
  if (S_ISREG(status.st_mode) && lseek(descriptor(), 0, SEEK_CUR) == 0) {
    size_ = static_cast<std::size_t>(status.st_size);
  } else {
    copy_pipe(ctx);
  }
  if (size_ == 0) refuse("the file is empty", "Export it again");
}

InputFile::InputFile(std::string name, std::string_view text, bool goes_on, OnRejected on_rejected)
    : name_(std::move(name)),
      file_(nullptr, std::fclose),
      size_(text.size()),
      text_(text),
      goes_on_(goes_on),
      on_rejected_(std::move(on_rejected)) {}

void InputFile::copy_pipe(const Context& ctx) {
  const char* const folder = std::getenv("TMPDIR");
  std::string pattern = std::string(folder != nullptr && *folder != 0 ? folder : "/tmp") + "/andon-input-XXXXXX";
  const auto require = [&](bool done) {
    if (done) return;
    refuse(fmt::format("the input cannot be copied to a temporary file ({})", std::strerror(errno)),
           "Set TMPDIR to a folder with room, or save the input as a file");
  };
  const int copy = mkstemp(pattern.data());
  require(copy >= 0);
  unlink(pattern.c_str());
  const auto pipe = std::move(file_);
  file_.reset(fdopen(copy, "w+b"));
  require(file_ != nullptr);
  std::string block(kBlockBytes, '\0');
  pollfd source{.fd = fileno(pipe.get()), .events = POLLIN};
  while (true) {
    ctx.throw_if_cancelled();
    const int ready = poll(&source, 1, kPollMilliseconds);
    if (ready == 0) continue;
    const ssize_t got = ready < 0 ? -1 : ::read(source.fd, block.data(), block.size());
    if (got == 0) break;
    if (got < 0 && (errno == EINTR || errno == EAGAIN)) continue;
    const auto size = static_cast<std::size_t>(got);
    require(got > 0 && std::fwrite(block.data(), 1, size, file_.get()) == size);
    size_ += size;
    ctx.progress("Reading " + name_);
  }
  require(std::fflush(file_.get()) == 0);
}

int InputFile::descriptor() const { return fileno(file_.get()); }

std::size_t InputFile::read(std::size_t offset, std::span<char> into) const {
  const std::size_t wanted = std::min(into.size(), size_ - std::min(offset, size_));
  if (is_stream()) return wanted == 0 ? 0 : text_.copy(into.data(), wanted, offset);
  for (std::size_t done = 0; done < wanted;) {
    const ssize_t size = pread(descriptor(), into.data() + done, wanted - done, static_cast<off_t>(offset + done));
    if (size < 0 && errno == EINTR) continue;
    if (size <= 0) {
      refuse(fmt::format("reading failed ({})", size < 0 ? std::strerror(errno) : "the file shrank"),
             "Copy the file to a local disk, and read the copy");
    }
    done += static_cast<std::size_t>(size);
  }
  return wanted;
}

bool InputFile::starts_with(std::string_view magic) const {
  std::string start(magic.size(), '\0');
  return read(0, start) == magic.size() && start == magic;
}

std::string InputFile::sha256() const {
  if (store_) return store_->sha256();
  Sha256 hash;
  std::string block(kBlockBytes, '\0');
  for (std::size_t offset = 0; offset < size_; offset += block.size()) hash.add({block.data(), read(offset, block)});
  return hash.hex();
}

void InputFile::refuse(const std::string& cause, const std::string& remedy) const {
  throw Error(ErrorCode::bad_data, fmt::format("{}: {}", name_, cause), remedy);
}

void InputFile::refuse(std::size_t line, const std::string& cause, const std::string& remedy) const {
  if (is_stream() || line == 0) refuse(cause, remedy);  // the line of a part would mislead
  throw Error(ErrorCode::bad_data, fmt::format("{}, line {}: {}", name_, line, cause), remedy);
}

void InputFile::reject(std::size_t line, const std::string& cause, const std::string& remedy) const {
  if (!is_stream()) refuse(line, cause, remedy);
  on_rejected_(line, fmt::format("{}. {}.", cause, remedy));
}

void InputFile::warn(const Context& ctx, const std::string& text) const {
  ctx.warn(fmt::format("{}: {}.", name_, text));
}

}  // namespace andon::data
