#include "data/formats/zipped_xml.hpp"

#include <expat.h>
#include <fmt/core.h>
#include <zip.h>

#include <algorithm>

#include "data/cells/words.hpp"
#include "data/limits.hpp"

namespace andon::data {
namespace {

constexpr int kXmlBytes = 1 << 16;
constexpr std::size_t kDeepestXml = 64;

std::string_view local_name(std::string_view name) { return name.substr(name.find(':') + 1); }

}  // namespace

/// libzip's view of the file, with a position of its own so that two readers can share one InputFile.
struct ZipArchive::Cursor {
  static zip_int64_t serve(void* state, void* data, zip_uint64_t size, zip_source_cmd_t command) {
    Cursor& self = *static_cast<Cursor*>(state);
    switch (command) {
      case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_SEEKABLE;
      case ZIP_SOURCE_OPEN:
        return static_cast<zip_int64_t>(self.offset = 0);
      case ZIP_SOURCE_READ:
        return self.read({static_cast<char*>(data), size});
      case ZIP_SOURCE_SEEK: {
        const zip_int64_t target =
            zip_source_seek_compute_offset(self.offset, self.file.size(), data, size, &self.error);
        if (target >= 0) self.offset = static_cast<std::size_t>(target);
        return target < 0 ? -1 : 0;
      }
      case ZIP_SOURCE_TELL:
        return static_cast<zip_int64_t>(self.offset);
      case ZIP_SOURCE_STAT:
        zip_stat_init(static_cast<zip_stat_t*>(data));
        static_cast<zip_stat_t*>(data)->size = self.file.size();
        static_cast<zip_stat_t*>(data)->valid = ZIP_STAT_SIZE;
        return sizeof(zip_stat_t);
      case ZIP_SOURCE_ERROR:
        return zip_error_to_data(&self.error, data, size);
      default:
        return 0;
    }
  }

  zip_int64_t read(std::span<char> into) {
    try {
      const std::size_t size = file.read(offset, into);
      offset += size;
      return static_cast<zip_int64_t>(size);
    } catch (const std::exception&) {
      zip_error_set(&error, ZIP_ER_READ, 0);
      return -1;
    }
  }

  const InputFile& file;
  std::size_t offset = 0;
  zip_error_t error{};
};

ZipArchive::ZipArchive(const InputFile& file) : file_(file), cursor_(std::make_unique<Cursor>(Cursor{file})) {
  zip_source_t* const source = zip_source_function_create(Cursor::serve, cursor_.get(), &cursor_->error);
  if (source != nullptr) archive_ = zip_open_from_source(source, ZIP_RDONLY, &cursor_->error);
  if (archive_ != nullptr) return;
  zip_source_free(source);
  refuse_damaged("its table of contents cannot be read");
}

ZipArchive::~ZipArchive() { zip_discard(archive_); }

bool ZipArchive::has(const std::string& part) const {
  return zip_name_locate(archive_, part.c_str(), ZIP_FL_NOCASE) >= 0;
}

void ZipArchive::refuse_damaged(const std::string& detail) const {
  file_.refuse("the workbook is damaged or truncated: " + detail, "Copy it again, or save it again as .xlsx or CSV");
}

std::string_view XmlHandler::Attributes::operator[](std::string_view name) const {
  for (const char** pair = pairs_; *pair != nullptr; pair += 2) {
    if (local_name(pair[0]) == name) return pair[1];
  }
  return {};
}

/// No exception may pass through expat, which is C.
template <class Action>
void XmlPart::guarded(void* part, Action action) {
  XmlPart& self = *static_cast<XmlPart*>(part);
  if (self.failure_) return;
  try {
    self.read_at_last_event_ = self.read_;
    action(self);
  } catch (...) {
    self.failure_ = std::current_exception();
    XML_StopParser(self.parser_.get(), XML_FALSE);
  }
}

XmlPart::XmlPart(const ZipArchive& archive, std::string name, std::size_t most_bytes, XmlHandler& handler)
    : archive_(archive),
      name_(std::move(name)),
      handler_(handler),
      entry_(zip_fopen(archive.archive_, name_.c_str(), ZIP_FL_NOCASE), zip_fclose),
      parser_(XML_ParserCreate(nullptr), XML_ParserFree) {
  zip_stat_t stat;
  if (!entry_ || !parser_ || zip_stat(archive.archive_, name_.c_str(), ZIP_FL_NOCASE, &stat) != 0) {
    archive.refuse_damaged(fmt::format("{} cannot be opened", excerpt(name_)));
  }
  size_ = stat.size;
  const std::size_t packed = std::min<std::size_t>(stat.comp_size, archive.file().size());
  const std::size_t limit = std::min(most_bytes, std::max(kMaxLineBytes, packed * kMaxPackingRatio));
  if (size_ > limit) {
    archive.file().refuse(fmt::format("{} would unpack to {} MB, past the limit of {} MB for its packed size",
                                      excerpt(name_), size_ / kMebibyte, limit / kMebibyte),
                          "Save the sheet as CSV");
  }
  XML_SetUserData(parser_.get(), this);
  XML_SetElementHandler(
      parser_.get(),
      [](void* part, const char* element, const char** attributes) {
        guarded(part, [&](XmlPart& self) {
          if (++self.depth_ > kDeepestXml) self.archive_.refuse_damaged("its XML is nested too deeply");
          self.handler_.open(local_name(element), XmlHandler::Attributes(attributes));
        });
      },
      [](void* part, const char* element) {
        guarded(part, [&](XmlPart& self) {
          --self.depth_;
          self.handler_.close(local_name(element));
        });
      });
  XML_SetCharacterDataHandler(parser_.get(), [](void* part, const char* text, int size) {
    guarded(part, [&](XmlPart& self) { self.handler_.text({text, static_cast<std::size_t>(size)}); });
  });
  XML_SetStartDoctypeDeclHandler(parser_.get(), [](void* part, const char*, const char*, const char*, int) {
    guarded(part, [](XmlPart& self) { self.archive_.refuse_damaged("its XML declares a document type"); });
  });
}

bool XmlPart::advance() {
  if (ended_) return false;
  void* const block = XML_GetBuffer(parser_.get(), kXmlBytes);
  if (block == nullptr) throw std::bad_alloc();
  const zip_int64_t size = zip_fread(entry_.get(), block, kXmlBytes);
  read_ += static_cast<std::size_t>(std::max<zip_int64_t>(size, 0));
  // Expat reads an unfinished tag again with every block, so a huge one would take quadratic time.
  if (size < 0 || read_ > size_ || read_ - read_at_last_event_ > kMaxCellBytes) {
    archive_.refuse_damaged(fmt::format("{} cannot be unpacked", excerpt(name_)));
  }
  ended_ = size == 0;
  const XML_Status status = XML_ParseBuffer(parser_.get(), static_cast<int>(size), ended_ ? 1 : 0);
  if (failure_) std::rethrow_exception(failure_);
  if (status != XML_STATUS_OK) archive_.refuse_damaged(fmt::format("{} is not valid XML", excerpt(name_)));
  return true;
}

double XmlPart::fraction_read() const {
  return static_cast<double>(read_) / static_cast<double>(std::max<std::size_t>(size_, 1));
}

}  // namespace andon::data
