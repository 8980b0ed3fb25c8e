#include "report/output_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <list>
#include <map>
#include <system_error>
#include <utility>

#include "core/descriptor.hpp"
#include "core/error.hpp"
#include "report/signal_hold.hpp"

namespace andon {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kStagingPrefix = ".andon-staging-";
constexpr std::string_view kStagingSuffix = "XXXXXX";

[[noreturn]] void refuse(const fs::path& path, int error) {
  const bool full = error == ENOSPC || error == EDQUOT || error == EFBIG;
  std::string reason = std::generic_category().message(error);
  if (error == ENOTDIR) reason = "a file is in the way of the folder";
  if (error == EISDIR) reason = "a folder has that name";
  throw Error(ErrorCode::bad_output, "Cannot write '" + path.string() + "': " + reason,
              full ? "Free some space, or choose another folder with --out"
                   : "Choose a folder that you can write to with --out");
}

Descriptor open_folder(const fs::path& folder) {
  return Descriptor(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

/// The lock ends with the descriptor, even if the process is killed. A file system without locks goes unlocked.
Descriptor lock_folder(const fs::path& folder) {
  Descriptor lock = open_folder(folder);
  if (lock.get() < 0) refuse(folder, errno);
  while (::flock(lock.get(), LOCK_EX) != 0 && errno == EINTR) continue;
  return lock;
}

bool is_staging(const fs::directory_entry& entry) {
  const std::string name = entry.path().filename();
  return name.starts_with(kStagingPrefix) && name.size() == kStagingPrefix.size() + kStagingSuffix.size();
}

/// A live run holds the lock of its staging folder.
void clear_abandoned_staging(const fs::path& folder) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (!is_staging(entry)) continue;
    const Descriptor staging = open_folder(entry.path());
    if (::flock(staging.get(), LOCK_EX | LOCK_NB) == 0) fs::remove_all(entry.path(), ignored);
  }
}

class StagedFile final : private std::streambuf {
 public:
  StagedFile(const fs::path& staged, fs::path target)
      : target_(std::move(target)), file_(::open(staged.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) {
    if (file_.get() < 0) refuse(target_, errno);
    setp(buffer_.data(), buffer_.data() + buffer_.size());
    stream_.exceptions(std::ios::badbit);
  }

  std::ostream& stream() { return stream_; }
  void make_durable() {
    sync();
    if (::fsync(file_.get()) != 0 && errno != EINVAL) refuse(target_, errno);
  }

 private:
  int sync() override {
    for (const char* next = pbase(); error_ == 0 && next < pptr();) {
      const ssize_t written = ::write(file_.get(), next, pptr() - next);
      if (written >= 0) next += written;
      if (written < 0 && errno != EINTR) error_ = errno;
    }
    if (error_ != 0) refuse(target_, error_);
    setp(pbase(), epptr());
    return 0;
  }
  int overflow(int next) override {
    sync();
    return next == traits_type::eof() ? 0 : sputc(static_cast<char>(next));
  }

  fs::path target_;
  std::vector<char> buffer_ = std::vector<char>(std::size_t{1} << 16);
  Descriptor file_;
  int error_ = 0;  // kept, so that a file with a hole is never committed
  std::ostream stream_{this};
};

/// Removes, unless kept, the folders that it had to create.
class NewFolders {
 public:
  NewFolders() = default;
  NewFolders(const NewFolders&) = delete;
  ~NewFolders() {
    for (const fs::path& folder : created_) ::rmdir(folder.c_str());
  }

  void create(const fs::path& folder) {
    fs::path partial;
    for (const fs::path& part : folder) {
      partial /= part;
      std::error_code error;
      if (fs::create_directory(partial, error)) created_.push_front(partial);
      if (error) refuse(folder, error.value() == EEXIST ? ENOTDIR : error.value());
    }
  }
  void keep() { created_.clear(); }

 private:
  std::list<fs::path> created_;  // deepest first
};

}  // namespace

class OutputFolder::State {
 public:
  explicit State(fs::path folder) : folder_(std::move(folder)) {
    if (folder_.empty()) throw Error(ErrorCode::bad_output, "The output folder has no name", "Name one with --out");
    new_folders_.create(folder_);
    const Descriptor turn = lock_folder(folder_);
    clear_abandoned_staging(folder_);
    std::string pattern = (folder_ / kStagingPrefix).concat(kStagingSuffix);
    if (::mkdtemp(pattern.data()) == nullptr) refuse(folder_, errno);
    staging_ = pattern;
    staging_lock_ = lock_folder(staging_);
  }
  ~State() { drop_staging(); }

  const fs::path& path() const { return folder_; }
  const std::vector<std::string>& names() const { return names_; }

  std::ostream& open(const std::string& name) {
    refuse_folder_named(name);
    std::ostream& stream = files_.emplace_back(staging_ / name, folder_ / name).stream();
    names_.push_back(name);
    return stream;
  }

  void open_folder(const std::string& name, std::string_view mark) {
    require_replaceable(name, marks_[name] = mark);
    write_inside(name, std::string(mark), "");
  }

  void write_inside(const std::string& name, const std::string& file, std::string_view bytes) const {
    std::error_code error;
    fs::create_directories((staging_ / name / file).parent_path(), error);
    if (error) refuse(folder_ / name / file, error.value());
    StagedFile(staging_ / name / file, folder_ / name / file).stream() << bytes << std::flush;
  }

  void commit(const std::vector<std::string>& replaces, const FileTest& is_own, const std::function<void()>& before) {
    for (StagedFile& file : files_) file.make_durable();
    const Descriptor turn = lock_folder(folder_);
    for (const std::string& name : names_) {
      refuse_folder_named(name);
      if (is_own) require_own(folder_ / name, is_own);
    }
    for (const auto& [name, mark] : marks_) require_replaceable(name, mark);
    if (before) before();

    const SignalHold hold;
    try {
      for (std::size_t i = names_.size(); i > 1; --i) retire(names_[i - 1]);
      for (const auto& [name, mark] : marks_) retire(name);
      for (const std::string& name : replaces) {
        if (std::ranges::find(names_, name) != names_.end() || marks_.contains(name)) continue;
        if (is_own ? is_own(folder_ / name) : !is_folder(name)) retire(name);
      }
      if (!names_.empty()) {
        retire(names_[0], true);
        install(names_[0]);
      }
      for (const auto& [name, mark] : marks_) install(name);
      for (std::size_t i = 1; i < names_.size(); ++i) install(names_[i]);
    } catch (const Error&) {
      roll_back();
      throw;
    }
    ::fsync(turn.get());
    new_folders_.keep();
    drop_staging();
  }

 private:
  bool is_folder(const std::string& name) const {
    std::error_code ignored;
    return fs::is_directory(fs::symlink_status(folder_ / name, ignored));
  }
  void refuse_folder_named(const std::string& name) const {
    if (is_folder(name)) refuse(folder_ / name, EISDIR);
  }
  void require_replaceable(const std::string& name, const std::string& mark) const {
    require_own(folder_ / name, [&](const fs::path& path) {
      std::error_code ignored;
      return fs::exists(path / mark, ignored);
    });
  }
  fs::path backup(const std::string& name) const { return staging_ / (".earlier-" + name); }

  /// Moves an earlier output to its backup. With `in_place` it keeps its name too, if the file system has hard links.
  void retire(const std::string& name, bool in_place = false) {
    const fs::path target = folder_ / name;
    const bool linked = in_place && ::link(target.c_str(), backup(name).c_str()) == 0;
    if (!linked && ::rename(target.c_str(), backup(name).c_str()) != 0 && errno != ENOENT) refuse(target, errno);
    touched_.push_back(name);
  }
  void install(const std::string& name) const {
    if (::rename((staging_ / name).c_str(), (folder_ / name).c_str()) != 0) refuse(folder_ / name, errno);
  }
  void roll_back() const {
    for (const std::string& name : touched_) {
      const fs::path target = folder_ / name;
      if (marks_.contains(name)) ::rename(target.c_str(), (staging_ / name).c_str());
      if (::rename(backup(name).c_str(), target.c_str()) != 0 && errno == ENOENT) ::unlink(target.c_str());
    }
  }
  void drop_staging() {
    std::error_code ignored;
    if (!staging_.empty()) fs::remove_all(std::exchange(staging_, {}), ignored);
  }

  fs::path folder_;
  NewFolders new_folders_;
  fs::path staging_;
  Descriptor staging_lock_;
  std::list<StagedFile> files_;
  std::vector<std::string> names_;
  std::map<std::string, std::string> marks_;  // of the staged folders
  std::vector<std::string> touched_;
};

OutputFolder::OutputFolder(const fs::path& folder) : state_(std::make_unique<State>(folder)) {}

OutputFolder::~OutputFolder() = default;

const std::vector<std::string>& OutputFolder::names() const { return state_->names(); }

const fs::path& OutputFolder::path() const { return state_->path(); }

std::ostream& OutputFolder::open(const std::string& name) { return state_->open(name); }

void OutputFolder::write(const std::string& name, std::string_view bytes) { open(name) << bytes; }

std::function<void(const std::string&, std::string_view)> OutputFolder::open_folder(const std::string& name,
                                                                                    std::string_view mark) {
  state_->open_folder(name, mark);
  return [this, name](const std::string& file, std::string_view bytes) { state_->write_inside(name, file, bytes); };
}

void OutputFolder::commit(const std::vector<std::string>& replaces, const FileTest& is_own,
                          const std::function<void()>& before) {
  state_->commit(replaces, is_own, before);
}

void require_own(const fs::path& path, const OutputFolder::FileTest& is_own) {
  std::error_code ignored;
  const fs::file_status status = fs::symlink_status(path, ignored);
  if (!fs::exists(status) || (fs::is_regular_file(status) && fs::file_size(path, ignored) == 0) || is_own(path)) return;
  throw Error(ErrorCode::bad_output, "'" + path.string() + "' is in the way, and Andon did not write it",
              "Move it, or choose another folder with --out");
}

}  // namespace andon
