#include "data/groups.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <system_error>
#include <unordered_map>
#include <utility>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "core/text.hpp"
#include "data/layout/roles.hpp"
#include "data/limits.hpp"

namespace andon {
namespace {

constexpr std::size_t kMostWaitingBytes = 64 * data::kMebibyte;
constexpr unsigned char kLongCell = 255;

struct SpoolBlock {
  std::size_t offset = 0;
  std::size_t size = 0;
};

/// Blocks of rows. A row is its line number, then each cell after its length: a byte, or kLongCell and a size_t.
class Spool {
 public:
  Spool(const data::Records& records, const std::filesystem::path& scratch)
      : format(records.format()), scratch_(scratch), file_(nullptr, std::fclose) {
    format.names_first = true;
    for (const data::Heading& heading : records.headings()) {
      names.push_back(heading.named ? heading.name : "");
      format.units.push_back(heading.unit);
    }
    std::string pattern = scratch / ".andon-rows-XXXXXX";
    file_.reset(::fdopen(::mkostemp(pattern.data(), O_CLOEXEC), "w+b"));
    require(file_ != nullptr);
    ::unlink(pattern.c_str());
  }

  SpoolBlock add(std::string_view bytes) {
    require(std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) == bytes.size());
    size_ += bytes.size();
    return {size_ - bytes.size(), bytes.size()};
  }
  void flush() const { require(std::fflush(file_.get()) == 0); }
  void read(const SpoolBlock& block, std::string& into) const {
    into.resize(block.size);
    require(::pread(fileno(file_.get()), into.data(), block.size, static_cast<off_t>(block.offset)) ==
            std::ssize(into));
  }

  data::Format format;
  std::vector<std::string> names;

 private:
  void require(bool done) const {
    if (done) return;
    throw Error(ErrorCode::bad_output,
                fmt::format("The assets' rows cannot be kept in '{}': {}", scratch_.string(),
                            std::generic_category().message(errno)),
                "Free as much space as the file takes, or choose another folder with --out");
  }

  std::filesystem::path scratch_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::size_t size_ = 0;
};

void append_size(std::string& bytes, std::size_t size) { bytes.append(reinterpret_cast<char*>(&size), sizeof size); }

void append_spooled(std::string& bytes, const data::Row& row) {
  append_size(bytes, row.line);
  for (const std::string_view cell : row.cells) {
    bytes += static_cast<char>(std::min<std::size_t>(cell.size(), kLongCell));
    if (cell.size() >= kLongCell) append_size(bytes, cell.size());
    bytes += cell;
  }
}

class SpooledRows final : public data::RowSource {
 public:
  SpooledRows(const Spool& spool, std::span<const SpoolBlock> blocks) : spool_(spool), blocks_(blocks) {}

  bool next(data::Row& row) override {
    if (!std::exchange(named_, true)) {
      row.cells.assign(spool_.names.begin(), spool_.names.end());
      return true;
    }
    if (rest_.empty()) {
      if (blocks_read_ == blocks_.size()) return false;
      spool_.read(blocks_[blocks_read_++], block_);
      rest_ = block_;
    }
    row.line = take_size();
    row.cells.resize(spool_.names.size());
    for (std::string_view& cell : row.cells) {
      const auto size = static_cast<unsigned char>(take(1).front());
      cell = take(size == kLongCell ? take_size() : size);
    }
    return true;
  }

  data::Format format() const override { return spool_.format; }
  double fraction_read() const override {
    const double unread = static_cast<double>(rest_.size()) / static_cast<double>(block_.size() + 1);
    return (static_cast<double>(blocks_read_) - unread) / static_cast<double>(blocks_.size());
  }

 private:
  std::string_view take(std::size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }
  std::size_t take_size() {
    std::size_t size = 0;
    std::memcpy(&size, take(sizeof size).data(), sizeof size);
    return size;
  }

  const Spool& spool_;
  std::span<const SpoolBlock> blocks_;
  std::size_t blocks_read_ = 0;
  bool named_ = false;
  std::string block_;
  std::string_view rest_;
};

class GroupStore final : public data::RowStore {
 public:
  GroupStore(std::shared_ptr<const Spool> spool, std::vector<SpoolBlock> blocks)
      : spool_(std::move(spool)), blocks_(std::move(blocks)) {}

  std::unique_ptr<data::RowSource> open() const override { return std::make_unique<SpooledRows>(*spool_, blocks_); }

  /// Without line numbers, which the rows of other groups shift.
  std::string sha256() const override {
    Sha256 hash;
    SpooledRows rows(*spool_, blocks_);
    std::string bytes;
    for (data::Row row; rows.next(row); bytes.clear()) {
      row.line = 0;
      append_spooled(bytes, row);
      hash.add(bytes);
    }
    return hash.hex();
  }

 private:
  std::shared_ptr<const Spool> spool_;
  std::vector<SpoolBlock> blocks_;
};

class Grouping {
 public:
  explicit Grouping(std::shared_ptr<Spool> spool) : spool_(std::move(spool)) {}

  std::size_t size() const { return groups_.size(); }

  void add(const std::string& name, const data::Row& row) {
    const auto [spelling, fresh] = by_spelling_.try_emplace(name);
    if (fresh) spelling->second = by_key_.try_emplace(group_key(name), groups_.size()).first->second;
    if (spelling->second == groups_.size()) groups_.push_back({name});
    Growing& group = groups_[spelling->second];
    const std::size_t before = group.waiting.size();
    append_spooled(group.waiting, row);
    ++group.rows;
    waiting_ += group.waiting.size() - before;
    if (waiting_ > kMostWaitingBytes) spill();
  }

  std::vector<RowGroup> finish() && {
    spill();
    std::vector<RowGroup> groups;
    groups.reserve(groups_.size());
    for (Growing& group : groups_)
      groups.push_back({group.name, group.rows, std::make_shared<GroupStore>(spool_, std::move(group.blocks))});
    return groups;
  }

 private:
  struct Growing {
    std::string name;
    std::size_t rows = 0;
    std::string waiting;
    std::vector<SpoolBlock> blocks;
  };

  void spill() {
    for (Growing& group : groups_) {
      if (!group.waiting.empty()) group.blocks.push_back(spool_->add(group.waiting));
      std::string().swap(group.waiting);
    }
    spool_->flush();
    waiting_ = 0;
  }

  std::shared_ptr<Spool> spool_;
  std::vector<Growing> groups_;
  std::unordered_map<std::string, std::size_t> by_spelling_;
  std::unordered_map<std::string, std::size_t> by_key_;
  std::size_t waiting_ = 0;  // bytes
};

}  // namespace

std::string group_key(std::string_view name) {
  std::string key = fold(name);
  const std::size_t point = key.find_first_not_of("0123456789");
  if (point > 0 && point < key.size() - 1 && key[point] == '.' && key.find_first_not_of('0', point + 1) == key.npos)
    key.resize(point);
  return key;
}

std::vector<RowGroup> read_groups(const std::string& path, const std::string& column, const ReadOptions& options,
                                  const std::filesystem::path& scratch, const Context& ctx) {
  constexpr std::size_t kRowsPerProgress = 8192;
  const data::InputFile file(path, options, ctx);
  data::Records records(file, options.encoding, ctx);
  const data::NameIndex names = data::NameIndex::of(records.headings());
  const std::optional<std::size_t> key = names.find(column);
  if (!key) data::refuse_option(file, "--group-by", column, names.names());

  Grouping grouping(std::make_shared<Spool>(records, scratch));
  data::Row row;
  std::string name;
  for (std::size_t count = 0; records.next(row); ++count) {
    if (count % kRowsPerProgress == 0) ctx.progress("Reading " + file.name(), records.fraction_read());
    name = std::exchange(row.cells[*key], {});
    if (name == data::kNullCell && records.format().omits_columns) name.clear();
    grouping.add(name, row);
    if (grouping.size() <= data::kMaxAssets) continue;
    file.refuse(row.line,
                fmt::format("'{}' names more than the limit of {}", column, counted(data::kMaxAssets, "asset")),
                "Give --group-by the column with the assets' names, or split the file");
  }
  return std::move(grouping).finish();
}

std::vector<std::string> column_set(const std::string& path, const ReadOptions& options) {
  const Context quiet;
  const data::InputFile file(path, options, quiet);
  const data::Records records(file, options.encoding, quiet);
  std::vector<std::string> names;
  for (const data::Heading& heading : records.headings()) names.push_back(fold(heading.name));
  std::ranges::sort(names);
  return names;
}

std::string input_sha256(const std::string& path, const ReadOptions& options) {
  namespace fs = std::filesystem;
  std::error_code error;
  if (options.store_of(path) || !fs::is_directory(path, error)) return data::InputFile(path, options, {}).sha256();
  std::map<std::string, std::string> digests;
  fs::recursive_directory_iterator entry(path, fs::directory_options::skip_permission_denied, error);
  for (; !error && entry != fs::end(entry); entry.increment(error)) {
    if (std::error_code ignored; entry->is_regular_file(ignored))
      digests[entry->path().lexically_relative(path)] = file_digest(entry->path());
  }
  Sha256 hash;
  for (const auto& [name, digest] : digests) hash.add(fmt::format("{} {}\n", digest, name));
  return hash.hex();
}

}  // namespace andon
