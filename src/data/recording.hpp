// Sampled vibration or sound, read a stretch at a time, so that its length does not matter.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "data/limits.hpp"
#include "data/reader.hpp"

namespace andon {

inline bool is_valid_sample_rate(double rate) { return rate >= data::kMinSampleRate && rate <= data::kMaxSampleRate; }

/// Every function that opens or reads one throws ErrorCode::bad_data.
class Recording {
 public:
  virtual ~Recording() = default;

  /// Appends up to so many samples to each channel's, and fewer only at the end. A gap is NaN.
  virtual void read(std::size_t count, std::vector<std::vector<float>>& samples) = 0;

  double sample_rate = 0;
  std::size_t channels = 0;
  std::string format;
  // These two are sure only at the end.
  bool is_cut = false;       // it ends before its header says
  bool is_mistimed = false;  // a table's own times do not fit the sample rate
};

/// Opens WAV, FLAC, or whatever else libsndfile knows. Whole numbers are read as shares of their full scale.
std::unique_ptr<Recording> open_audio(const std::string& path);
std::unique_ptr<Recording> open_audio_bytes(std::string_view bytes);
/// Opens a table with a row for each sample. The schema's columns are the channels.
std::unique_ptr<Recording> open_samples(const std::string& path, double sample_rate, const Schema& schema,
                                        const ReadOptions& options, const Context& ctx);

}  // namespace andon
