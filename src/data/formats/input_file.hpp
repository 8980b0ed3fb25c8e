#pragma once

#include <cstddef>
#include <cstdio>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "core/context.hpp"
#include "data/reader.hpp"

namespace andon::data {

/// The bytes that a file held when it was opened, which can be read any number of times, and messages about them.
/// A pipe is first copied to a nameless temporary file.
class InputFile {
 public:
  /// "-" is stdin. One of the options' stores has rows, and no bytes. Messages call it by any `name`.
  InputFile(const std::string& path, const ReadOptions& options, const Context& ctx, const std::string& name = "");

  /// Takes the number of a line that cannot be read, and why.
  using OnRejected = std::function<void(std::size_t line, const std::string& cause)>;
  /// A part of a stream, whose `text` outlives this. If it `goes_on`, its last lines may yet be continued.
  InputFile(std::string name, std::string_view text, bool goes_on, OnRejected on_rejected);

  bool is_stream() const { return static_cast<bool>(on_rejected_); }
  bool goes_on() const { return goes_on_; }
  const RowStore* store() const { return store_.get(); }
  const std::string& name() const { return name_; }
  std::size_t size() const { return size_; }
  int descriptor() const;
  /// Returns fewer bytes than fit only at the end.
  std::size_t read(std::size_t offset, std::span<char> into) const;
  bool starts_with(std::string_view magic) const;
  std::string sha256() const;

  [[noreturn]] void refuse(const std::string& cause, const std::string& remedy) const;
  [[noreturn]] void refuse(std::size_t line, const std::string& cause, const std::string& remedy) const;
  /// Refuses a file for a line that cannot be read. In a stream it returns, and the caller leaves the line out.
  void reject(std::size_t line, const std::string& cause, const std::string& remedy) const;
  void warn(const Context& ctx, const std::string& text) const;

 private:
  void copy_pipe(const Context& ctx);

  std::string name_;
  std::shared_ptr<const RowStore> store_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::size_t size_ = 0;
  std::string_view text_;
  bool goes_on_ = false;
  OnRejected on_rejected_;
};

}  // namespace andon::data
