#include "data/formats/line_buffer.hpp"

#include "data/limits.hpp"

namespace andon::data {

void LineBuffer::add(std::string& block) {
  if (block.find('\0') != std::string::npos) std::erase(block, '\0');
  if (after_return_ || block.find('\r') != std::string::npos) {
    char* kept = block.data();
    bool after_return = after_return_;
    for (const char c : block) {
      if (c != '\n' || !after_return) *kept++ = c == '\r' ? '\n' : c;
      after_return = c == '\r';
    }
    after_return_ = after_return;
    block.resize(static_cast<std::size_t>(kept - block.data()));
  }
  text_.erase(0, position_);
  searched_ -= position_;
  position_ = 0;
  constexpr std::size_t kKept = kMaxLineBytes + 1 + kByteOrderMark.size();
  if (searched_ > kKept) text_.erase(kKept, searched_ - kKept);
  searched_ = std::min(searched_, kKept);
  text_ += block;
}

std::optional<std::string_view> LineBuffer::next() {
  const std::size_t end = text_.find('\n', searched_);
  searched_ = end == std::string::npos ? text_.size() : end + 1;
  if (end == std::string::npos) return std::nullopt;
  std::string_view line(text_.data() + position_, end - position_);
  position_ = searched_;
  if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());  // also where files were joined
  return line;
}

bool LineBuffer::end_line() {
  if (position_ == text_.size() || text_.back() == '\n') return false;
  text_ += '\n';
  return true;
}

std::string LineBuffer::rest() const { return text_.substr(position_); }

}  // namespace andon::data
