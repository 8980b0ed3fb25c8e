#include "serve/request_body.hpp"

#include <gtest/gtest.h>

#include <random>

namespace andon::testing {
namespace {

using FormFiles = std::vector<std::pair<std::string, std::string>>;

FormFiles files_in_form(std::string_view body, std::mt19937& random) {
  FormFiles files;
  const serve::IncomingRequest request{
      .header =
          [](std::string_view name) { return name == "Content-Type" ? "multipart/form-data; boundary=\"cut\"" : ""; },
      .read =
          [&](const serve::Call::Sink& sink) {
            for (std::size_t at = 0, size = 0; at < body.size(); at += size)
              sink(body.substr(at, size = 1 + random() % 20));
          }};
  read_body(
      request, serve::kMebibytes, [&](std::string_view piece) { files.back().second += piece; },
      [&](const std::string& field, const std::string& name) { files.emplace_back(field + ' ' + name, ""); });
  return files;
}

TEST(RequestBody, AFormGivesItsFilesHoweverItArrivesAndIsRefusedIfCutShort) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    FormFiles files;
    std::string body = trial % 2 == 0 ? "" : "A preamble\r\n";
    for (std::size_t count = 1 + random() % 3; files.size() < count;) {
      std::string& content = files.emplace_back("data a; name=b.csv", "").second;
      while (random() % 8 != 0) content += std::array{"\r\n", "\r\n--cu.", "--", "x--cut", "\r"}.at(random() % 5);
      body +=
          "--cut\r\nContent-Type: text/csv\r\ncontent-disposition: form-data; filename=\"a; name=b.csv\"; "
          "name=data\r\n\r\n" +
          content + "\r\n";
    }
    body += "--cut--";
    EXPECT_EQ(files_in_form(body, random), files);
    EXPECT_THROW(files_in_form(body.substr(0, random() % body.size()), random), serve::HttpError);
  }
}

}  // namespace
}  // namespace andon::testing
