// The XML parts of a zip archive, parsed as they are unpacked.
#pragma once

#include <cstddef>
#include <exception>
#include <memory>
#include <string>
#include <string_view>

#include "data/formats/input_file.hpp"

struct zip;
struct zip_file;
struct XML_ParserStruct;

namespace andon::data {

class ZipArchive {
 public:
  explicit ZipArchive(const InputFile& file);
  ZipArchive(const ZipArchive&) = delete;
  ZipArchive& operator=(const ZipArchive&) = delete;
  ~ZipArchive();

  bool has(const std::string& part) const;
  const InputFile& file() const { return file_; }
  [[noreturn]] void refuse_damaged(const std::string& detail) const;

 private:
  friend class XmlPart;
  struct Cursor;

  const InputFile& file_;
  std::unique_ptr<Cursor> cursor_;
  zip* archive_ = nullptr;
};

/// Names come without their namespace prefix.
class XmlHandler {
 public:
  class Attributes {
   public:
    explicit Attributes(const char** pairs) : pairs_(pairs) {}
    /// Empty if absent.
    std::string_view operator[](std::string_view name) const;

   private:
    const char** pairs_;
  };

  virtual ~XmlHandler() = default;
  virtual void open(std::string_view name, Attributes attributes) = 0;
  virtual void close(std::string_view /*name*/) {}
  virtual void text(std::string_view /*piece*/) {}
};

class XmlPart {
 public:
  /// Refuses a part that unpacks to more than `most_bytes`, or out of all proportion.
  XmlPart(const ZipArchive& archive, std::string name, std::size_t most_bytes, XmlHandler& handler);
  XmlPart(const XmlPart&) = delete;
  XmlPart& operator=(const XmlPart&) = delete;

  /// Parses one more block. False at the end.
  bool advance();
  double fraction_read() const;

 private:
  template <class Action>
  static void guarded(void* part, Action action);

  const ZipArchive& archive_;
  std::string name_;
  XmlHandler& handler_;
  std::unique_ptr<zip_file, int (*)(zip_file*)> entry_;
  std::unique_ptr<XML_ParserStruct, void (*)(XML_ParserStruct*)> parser_;
  std::size_t size_ = 0;
  std::size_t read_ = 0;
  std::size_t read_at_last_event_ = 0;
  std::size_t depth_ = 0;
  bool ended_ = false;
  std::exception_ptr failure_;
};

}  // namespace andon::data
