#include "serve/request_body.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <cstdlib>

#include "core/text.hpp"

namespace andon::serve {
namespace {

constexpr std::size_t kMostPartHeadBytes = 8192;
constexpr std::size_t kMostBoundaryBytes = 70;

HttpError ill_formed_body() { return {400, "The body is cut short or ill-formed.", "body"}; }

/// Gives the value of `name` in a header such as `form-data; name="data"`. Browsers percent-encode a quote.
std::string header_parameter(std::string_view header, std::string_view name) {
  for (std::size_t at = header.find(';'); at != std::string_view::npos; at = header.find(';', at)) {
    const std::size_t sign = header.find('=', at);
    if (sign == std::string_view::npos) break;
    const bool is_quoted = header.substr(sign + 1).starts_with('"');
    const std::size_t begin = sign + (is_quoted ? 2 : 1);
    const std::size_t end = std::min(header.find(is_quoted ? '"' : ';', begin), header.size());
    if (fold(header.substr(at + 1, sign - at - 1)) == name) return std::string(trim(header.substr(begin, end - begin)));
    at = end;
  }
  return "";
}

/// Splits multipart/form-data as it comes.
class FormSplitter {
 public:
  FormSplitter(const std::string& type, const Call::Sink& sink, const Call::NextPart& next_part)
      : delimiter_("\r\n--" + header_parameter(type, "boundary")), sink_(sink), next_part_(next_part) {
    if (!next_part) throw HttpError(415, "This route takes no form.", "Content-Type");
    if (delimiter_.size() == 4 || delimiter_.size() > 4 + kMostBoundaryBytes) throw ill_formed_body();
  }

  void add(std::string_view piece) {
    if (place_ == Place::end) return;
    unread_ += piece;
    while (place_ != Place::end && (place_ == Place::head ? read_head() : read_content())) {
    }
  }
  bool has_ended() const { return place_ == Place::end; }

 private:
  enum class Place { preamble, head, content, end };

  /// These two say whether they have come to the next place.
  bool read_content() {
    const std::size_t found = unread_.find(delimiter_);
    const bool is_found = found != std::string::npos;
    const std::size_t size = is_found ? found : unread_.size() - std::min(unread_.size(), delimiter_.size());
    if (place_ == Place::content && size > 0) sink_(std::string_view(unread_).substr(0, size));
    unread_.erase(0, size + (is_found ? delimiter_.size() : 0));
    if (is_found) place_ = Place::head;
    return is_found;
  }

  bool read_head() {
    if (unread_.starts_with("--")) place_ = Place::end;
    const std::size_t end = unread_.find("\r\n\r\n");
    if (place_ == Place::head && std::min(end, unread_.size()) > kMostPartHeadBytes) throw ill_formed_body();
    if (place_ == Place::end || end == std::string::npos) return false;
    std::string_view disposition;
    for (std::size_t at = unread_.find("\r\n"); at < end; at = unread_.find("\r\n", at + 2)) {
      const std::string_view header = std::string_view(unread_).substr(at + 2, unread_.find("\r\n", at + 2) - at - 2);
      if (fold(header.substr(0, header.find(':'))) == "content-disposition") disposition = header;
    }
    next_part_(header_parameter(disposition, "name"), header_parameter(disposition, "filename"));
    unread_.erase(0, end + 4);
    place_ = Place::content;
    return true;
  }

  std::string delimiter_;
  const Call::Sink& sink_;
  const Call::NextPart& next_part_;
  std::string unread_ = "\r\n";
  Place place_ = Place::preamble;
};

class BodyInflater {
 public:
  BodyInflater() {
    constexpr int kGzipOrZlib = 32;
    if (inflateInit2(&stream_, MAX_WBITS + kGzipOrZlib) != Z_OK) throw std::bad_alloc();
  }
  BodyInflater(const BodyInflater&) = delete;
  BodyInflater& operator=(const BodyInflater&) = delete;
  ~BodyInflater() { inflateEnd(&stream_); }

  void add(std::string_view piece, const Call::Sink& sink) {
    stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(piece.data()));
    stream_.avail_in = static_cast<uInt>(piece.size());
    do {
      if (status_ == Z_STREAM_END) inflateReset(&stream_);  // a gzip file may have several members
      stream_.next_out = reinterpret_cast<Bytef*>(plain_.data());
      stream_.avail_out = static_cast<uInt>(plain_.size());
      status_ = inflate(&stream_, Z_NO_FLUSH);
      if (status_ != Z_OK && status_ != Z_STREAM_END && status_ != Z_BUF_ERROR) throw ill_formed_body();
      sink({plain_.data(), plain_.size() - stream_.avail_out});
    } while (stream_.avail_in > 0 || (stream_.avail_out == 0 && status_ != Z_STREAM_END));
  }
  bool has_ended() const { return status_ == Z_STREAM_END; }

 private:
  z_stream stream_{};
  int status_ = Z_OK;
  std::string plain_ = std::string(std::size_t{1} << 16U, '\0');
};

}  // namespace

void read_body(const IncomingRequest& request, std::size_t most, const Call::Sink& sink,
               const Call::NextPart& next_part) {
  const auto require_room = [most](std::size_t size) {
    if (size > most)
      throw HttpError(413, fmt::format("The body is over this route's limit of {} MB.", most / kMebibytes), "body");
  };
  require_room(std::strtoull(request.header("Content-Length").c_str(), nullptr, 10));
  std::optional<FormSplitter> form;
  if (const std::string type = request.header("Content-Type"); type.starts_with("multipart/form-data"))
    form.emplace(type, sink, next_part);
  std::optional<BodyInflater> inflater;
  if (const std::string encoding = fold(request.header("Content-Encoding"));
      encoding == "gzip" || encoding == "deflate") {
    inflater.emplace();
  } else if (!encoding.empty() && encoding != "identity") {
    throw HttpError(415, "A body may be packed only with gzip or deflate.", "Content-Encoding");
  }
  std::size_t sent = 0;
  std::size_t plain = 0;
  const Call::Sink take = [&](std::string_view piece) {
    require_room(plain += piece.size());
    form ? form->add(piece) : sink(piece);
  };
  request.read([&](std::string_view piece) {
    require_room(sent += piece.size());
    inflater ? inflater->add(piece, take) : take(piece);
  });
  if ((form && !form->has_ended()) || (inflater && sent > 0 && !inflater->has_ended())) throw ill_formed_body();
}

}  // namespace andon::serve
