#include "core/gzip.hpp"

#include <zlib.h>

#include <array>
#include <memory>
#include <stdexcept>

namespace andon {
namespace {

constexpr int kGzipWindow = MAX_WBITS + 16;

std::string drain(z_stream& stream, std::string_view input, int (*step)(z_streamp, int), int (*end)(z_streamp),
                  std::size_t most_bytes) {
  const std::unique_ptr<z_stream, int (*)(z_streamp)> ending(&stream, end);
  stream.next_in = reinterpret_cast<const Bytef*>(input.data());
  stream.avail_in = static_cast<uInt>(input.size());
  std::string output;
  std::array<char, 65536> block{};
  for (int status = Z_OK; status != Z_STREAM_END;) {
    stream.next_out = reinterpret_cast<Bytef*>(block.data());
    stream.avail_out = block.size();
    status = step(&stream, Z_FINISH);
    output.append(block.data(), block.size() - stream.avail_out);
    if (status != Z_STREAM_END && stream.avail_out > 0) throw std::invalid_argument("it is not a whole gzip file");
    if (output.size() > most_bytes) throw std::invalid_argument("it unpacks to too much");
  }
  return output;
}

}  // namespace

std::string gzip(std::string_view text) {
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_COMPRESSION, Z_DEFLATED, kGzipWindow, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
  return drain(stream, text, deflate, deflateEnd, SIZE_MAX);
}

std::string gunzip(std::string_view bytes, std::size_t most_bytes) {
  z_stream stream{};
  if (inflateInit2(&stream, kGzipWindow) != Z_OK) throw std::bad_alloc();
  return drain(stream, bytes, inflate, inflateEnd, most_bytes);
}

}  // namespace andon
