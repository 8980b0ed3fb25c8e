#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace andon::data {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// Cuts text into lines, however it is cut into blocks. Lines lose their ends, byte-order marks and NUL padding. One
/// that is longer than kMaxLineBytes is cut short, but stays longer than that.
class LineBuffer {
 public:
  /// Changes `block`.
  void add(std::string& block);
  /// The next line that has ended. It is valid until the next call of add() or end_line().
  std::optional<std::string_view> next();
  /// Ends a last line that has no line end, and says whether there was one.
  bool end_line();

  /// What next() has not given. Adding it to a new buffer continues this one.
  std::string rest() const;
  bool after_return() const { return after_return_; }
  void set_after_return(bool after_return) { after_return_ = after_return; }

 private:
  std::string text_;
  std::size_t position_ = 0;
  std::size_t searched_ = 0;  // text_ has no line end from position_ up to here
  bool after_return_ = false;
};

}  // namespace andon::data
