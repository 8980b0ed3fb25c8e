// What `andon run` and `andon score` read that is not one plain file: several files, Parquet, or a source's history.
#pragma once

#include "plant/config.hpp"

namespace andon::plant {

/// Each end may be empty. A date alone at the end includes that day. Throws ErrorCode::bad_usage.
Period period_of(std::string_view from, std::string_view to);

/// Writes the asset's readings as CSV. Throws ErrorCode::bad_data if it has none in that period.
void fetch_history(const AssetConfig& asset, const Config& config, const Period& period,
                   const std::filesystem::path& file, const Context& ctx);

/// Turns such inputs into stores of the reader. It keeps their temporary files, and so must outlive the reading.
class HistoryInputs {
 public:
  /// `read` gains the stores. Both arguments outlive it.
  HistoryInputs(ReadOptions& read, const Context& ctx) : read_(read), ctx_(ctx) {}
  HistoryInputs(const HistoryInputs&) = delete;
  HistoryInputs& operator=(const HistoryInputs&) = delete;
  ~HistoryInputs();

  /// These give the name to read in place of a path. A folder of tables is one history if `joins_folder`, or if it is
  /// one of several paths. One plain file or any other folder stays as it is.
  std::string of_files(const std::vector<std::string>& paths, bool joins_folder);
  std::string of_asset(const Config& config, const std::string& asset, std::string_view period);

 private:
  std::filesystem::path new_file();

  ReadOptions& read_;
  const Context& ctx_;
  std::filesystem::path scratch_;
  std::size_t files_ = 0;
};

}  // namespace andon::plant
