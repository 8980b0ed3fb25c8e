// Named values and arrays, saved as a JSON manifest followed by raw little-endian arrays.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace andon {

struct Archive;

/// A handle on one object of an archive being written.
class Writer {
 public:
  Writer();

  /// A finite number.
  void number(std::string_view key, double value);
  void count(std::string_view key, std::size_t value);
  void text(std::string_view key, std::string_view value);
  void texts(std::string_view key, const std::vector<std::string>& values);
  template <class Range>
  void array(std::string_view key, const Range& values) {
    static_assert(std::is_arithmetic_v<typename Range::value_type>);
    bytes(key, std::as_bytes(std::span(values)));
  }
  Writer child(std::string_view key);
  /// Adds an object to the list under `key`. Finish with it before appending the next.
  Writer append(std::string_view key);

  /// The whole archive.
  std::string serialise() const;

 private:
  Writer(std::shared_ptr<Archive> archive, nlohmann::json* node) : archive_(std::move(archive)), node_(node) {}
  void bytes(std::string_view key, std::span<const std::byte> data);

  std::shared_ptr<Archive> archive_;
  nlohmann::json* node_;
};

/// A handle on one object of a saved archive. Whatever is missing or ill-formed throws ErrorCode::bad_model, and
/// nothing is allocated that the archive's bytes do not hold.
class Reader {
 public:
  static constexpr std::size_t kAnySize = SIZE_MAX;

  explicit Reader(std::string_view serialised);

  bool has(std::string_view key) const;
  double number(std::string_view key) const;
  std::size_t count(std::string_view key, std::size_t most = SIZE_MAX) const;
  std::string text(std::string_view key) const;
  std::vector<std::string> texts(std::string_view key) const;
  template <class T>
  std::vector<T> array(std::string_view key, std::size_t size = kAnySize) const {
    const std::string_view data = bytes(key);
    require(data.size() % sizeof(T) == 0 && (size == kAnySize || data.size() / sizeof(T) == size), key);
    std::vector<T> values(data.size() / sizeof(T));
    if (!data.empty()) data.copy(reinterpret_cast<char*>(values.data()), data.size());
    return values;
  }
  Reader child(std::string_view key) const;
  /// Empty when nothing was appended under `key`.
  std::vector<Reader> list(std::string_view key) const;

  static void require(bool valid, std::string_view key);

 private:
  Reader(std::shared_ptr<const Archive> archive, const nlohmann::json* node)
      : archive_(std::move(archive)), node_(node) {}
  const nlohmann::json& at(std::string_view key) const;
  std::string_view bytes(std::string_view key) const;

  std::shared_ptr<const Archive> archive_;
  const nlohmann::json* node_;
};

}  // namespace andon
