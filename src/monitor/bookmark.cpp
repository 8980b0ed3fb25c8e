#include "monitor/bookmark.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "core/hash.hpp"

namespace andon::monitor {
namespace {

constexpr std::uint64_t kHeadLines = 64;  // which different files may well share
constexpr std::uint64_t kWidestSpacing = 65536;

std::string line_digest(std::string_view line) { return sha256(line).substr(0, 12); }

/// Eight lines in each doubling.
bool is_marked(std::uint64_t count) {
  return count % std::clamp<std::uint64_t>(std::bit_floor(count) / 8, 1, kWidestSpacing) == 0;
}

}  // namespace

std::map<std::uint64_t, std::string> Bookmark::digests() const {
  std::map<std::uint64_t, std::string> all = digests_;
  if (!last_line_.empty()) all[lines_] = line_digest(last_line_);
  return all;
}

void Bookmark::rewind() {
  digests_ = digests();
  lines_ = 0;
  last_line_.clear();
  doubtful_.clear();
}

void Bookmark::add(Message line, const Feed::Take& take) {
  if (digests_.empty() || lines_ >= digests_.rbegin()->first) return pass_on(line, take);
  doubtful_.emplace_back(line.text, line);
  const auto known = digests_.find(++lines_);
  if (known == digests_.end()) return;
  if (known->second != line_digest(line.text)) return finish(take);
  const bool is_last = std::next(known) == digests_.end();
  if (lines_ > kHeadLines || is_last) doubtful_.clear();
  if (is_last && lines_ > 1)
    ctx_.warn(
        fmt::format("The first {} lines were scored before, and are passed over. --afresh scores them again.", lines_));
  if (!is_marked(lines_)) {
    last_line_ = line.text;
    digests_.erase(known);
  }
}

void Bookmark::finish(const Feed::Take& take) {
  if (doubtful_.empty()) return;
  lines_ -= doubtful_.size();
  digests_.erase(digests_.upper_bound(lines_), digests_.end());
  is_other_ = true;
  for (auto& [text, line] : std::exchange(doubtful_, {})) {
    line.text = text;
    pass_on(line, take);
  }
}

void Bookmark::pass_on(Message line, const Feed::Take& take) {
  if (is_marked(++lines_)) digests_[lines_] = line_digest(line.text);
  last_line_ = line.text;
  line.may_repeat = std::exchange(is_other_, false);
  take(line);
}

void Bookmark::save(Writer out) const {
  std::vector<std::uint64_t> counts;
  std::vector<std::string> texts;
  for (const auto& [count, digest] : digests()) {
    counts.push_back(count);
    texts.push_back(digest);
  }
  out.array("lines", counts);
  out.texts("digests", texts);
}

void Bookmark::load(const Reader& in) {
  if (!in.has("digests")) return;
  const std::vector<std::string> texts = in.texts("digests");
  const auto counts = in.array<std::uint64_t>("lines", texts.size());
  for (std::size_t i = 0; i < texts.size(); ++i) digests_[counts[i]] = texts[i];
}

}  // namespace andon::monitor
