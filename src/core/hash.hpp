#pragma once

#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace andon {

class Sha256 {
 public:
  Sha256();
  void add(std::string_view bytes);
  /// Of the bytes added so far.
  std::string hex() const;

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> state_;
};

std::string sha256(std::string_view bytes);
/// The SHA-256 of as much of a file as can be read.
std::string file_digest(const std::string& path);

/// The SHA-1 by which git knows a file with these bytes.
std::string git_blob_name(std::string_view bytes);

std::string base64(std::string_view bytes);

}  // namespace andon
