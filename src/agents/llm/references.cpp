#include "agents/llm/references.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "core/file.hpp"
#include "core/hash.hpp"
#include "core/text.hpp"
#include "data/formats/decoder.hpp"
#include "data/formats/line_reader.hpp"
#include "services/sandbox.hpp"
#include "services/sqlite.hpp"

namespace andon {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostEntries = 20'000;
constexpr std::size_t kMostFileBytes = std::size_t{512} << 20U;
constexpr std::size_t kMostTextBytes = std::size_t{256} << 20U;  // of all manuals
constexpr double kPdfSeconds = 120;
constexpr std::size_t kPassageBytes = 500;  // after which a passage ends with its sentence

bool is_pdf(const fs::path& file) { return fold(file.extension().string()) == ".pdf"; }

bool is_manual(const fs::path& file) {
  const std::string ending = fold(file.extension().string());
  return is_pdf(file) || ending == ".txt" || ending == ".md" || ending == ".markdown";
}

/// Windows writes UTF-16 after a byte-order mark, or else its Western code page.
std::string as_utf8(std::string text, const fs::path& file, const Context& ctx) {
  const bool is_wide = text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF");
  if (!is_wide && (data::is_utf8(text) || text.find('\0') != std::string::npos)) return text;
  data::Decoder::of(is_wide ? "utf-16" : "windows-1252")->decode(text);
  if (!data::is_utf8(text)) throw Error(ErrorCode::bad_data, file.string() + " is not UTF-8 text", "Save it as that");
  if (!is_wide) ctx.warn(file.string() + " is not UTF-8, and was read as Windows-1252.");
  return text;
}

/// Form feeds part a PDF's pages.
std::string text_of(const fs::path& file, const Context& ctx) {
  std::string text = read_file(file, kMostFileBytes, ErrorCode::bad_data);
  if (is_pdf(file)) {
    Outcome outcome = run_program({{"pdftotext", "-enc", "UTF-8", "-", "-"}, {text}, kPdfSeconds, kMostTextBytes}, ctx);
    if (!outcome.failure.empty()) {
      throw Error(ErrorCode::bad_data, fmt::format("pdftotext gave no text of {}: {}", file.string(), outcome.failure),
                  "It needs poppler-utils, and a whole PDF without a password");
    }
    text = std::move(outcome.output);
  }
  text = as_utf8(std::move(text), file, ctx);
  if (text.find('\0') != std::string::npos)
    throw Error(ErrorCode::bad_data, file.string() + " is not UTF-8 text", "Save it as that");
  if (text.find_first_not_of(" \t\r\n\f") == std::string::npos)
    throw Error(ErrorCode::bad_data, file.string() + " holds no text",
                is_pdf(file) ? "A scan needs text recognition first" : "");
  return text;
}

void index_page(const Database& index, const std::string& title, const std::string& page) {
  std::istringstream words(page);
  std::string passage;
  const auto finish = [&] {
    if (!passage.empty())
      index.run("INSERT INTO passages VALUES (?, ?)", {title, shortened(passage, 2 * kPassageBytes)});
    passage.clear();
  };
  for (std::string word; words >> word;) {
    passage += (passage.empty() ? "" : " ") + word;
    if (passage.size() >= (word.ends_with('.') ? kPassageBytes : 3 * kPassageBytes / 2)) finish();
  }
  finish();
}

}  // namespace

References::References(const std::string& folder, const Context& ctx) try : folder_(folder) {
  if (folder.empty()) return;
  std::size_t entries = 0;
  std::vector<std::string> others;
  for (fs::recursive_directory_iterator entry(folder); entry != fs::end(entry); ++entry) {
    if (++entries > kMostEntries)
      throw Error(ErrorCode::bad_usage, fmt::format("{} has over {}", folder, counted(kMostEntries, "file")),
                  "Give a folder of manuals alone");
    const std::string name = entry->path().filename();
    if (name.starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file() && is_manual(name)) {
      files_.push_back(*entry);
    } else if (!entry->is_directory()) {
      others.push_back(name);
    }
  }
  if (files_.empty()) throw Error(ErrorCode::bad_usage, folder + " holds no manuals", "They end in .txt, .md or .pdf");
  std::ranges::sort(others);
  if (!others.empty())
    ctx.warn(fmt::format("{}: only .txt, .md and .pdf are read, and so not {}.", folder, quoted_list(others, 3)));
  std::ranges::sort(files_);
  Sha256 digest;
  for (const fs::path& file : files_)
    digest.add(fmt::format("{} {} {}\n", fs::absolute(file).string(), fs::file_size(file),
                           fs::last_write_time(file).time_since_epoch().count()));
  fingerprint_ = digest.hex();
} catch (const fs::filesystem_error& error) {
  throw Error(ErrorCode::bad_usage, fmt::format("Cannot read the manuals in {}: {}", folder, error.code().message()),
              "--references takes a folder");
}

std::vector<Passage> References::search(const std::vector<std::string>& words, bool& incomplete,
                                        const Context& ctx) const {
  if (files_.empty()) return {};
  const Database index(":memory:");
  index.run("CREATE VIRTUAL TABLE passages USING fts5(title, text, tokenize = 'porter unicode61')");
  index.run("BEGIN");
  std::size_t bytes = 0;
  for (const fs::path& file : files_) {
    ctx.progress("Reading manuals", static_cast<double>(&file - files_.data()) / static_cast<double>(files_.size()));
    try {
      std::istringstream pages(text_of(file, ctx));
      if (bytes + pages.view().size() > kMostTextBytes)
        throw Error(ErrorCode::bad_data,
                    fmt::format("With {} the manuals would pass {} MB of text", file.string(), kMostTextBytes >> 20U),
                    "");
      bytes += pages.view().size();
      const std::string name = file.lexically_relative(folder_);
      std::size_t number = 0;
      for (std::string page; std::getline(pages, page, '\f');)
        index_page(index, is_pdf(file) ? fmt::format("{}, page {}", name, ++number) : name, page);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::bad_data) throw;
      ctx.warn(fmt::format("A manual was left out. {}", error.what()));
      incomplete = true;
    }
  }
  index.run("COMMIT");
  std::vector<Passage> passages;
  if (!words.empty()) {
    for (const Database::Row& row :
         index.run("SELECT title, text FROM passages WHERE passages MATCH ? ORDER BY rank, rowid LIMIT 4",
                   {any_of_words(words)}))
      passages.push_back({row[0], "", row[1]});
  }
  if (passages.empty()) ctx.warn(fmt::format("No passage of the manuals in {} matches the task.", folder_.string()));
  return passages;
}

}  // namespace andon
