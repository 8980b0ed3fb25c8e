#include "data/recording.hpp"

#include <fmt/core.h>
#include <sndfile.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <fstream>
#include <sstream>

#include "core/error.hpp"
#include "core/text.hpp"
#include "data/limits.hpp"

namespace andon {
namespace {

std::istream& stream_in(void* user) { return *static_cast<std::istream*>(user); }

sf_count_t seek_stream(sf_count_t offset, int whence, void* user) {
  std::istream& stream = stream_in(user);
  stream.clear();
  const auto from = whence == SEEK_SET ? std::ios::beg : whence == SEEK_CUR ? std::ios::cur : std::ios::end;
  return stream.seekg(offset, from).tellg();
}

sf_count_t stream_place(void* user) { return seek_stream(0, SEEK_CUR, user); }

sf_count_t stream_length(void* user) {
  const sf_count_t place = stream_place(user);
  const sf_count_t length = seek_stream(0, SEEK_END, user);
  seek_stream(place, SEEK_SET, user);
  return length;
}

sf_count_t read_stream(void* into, sf_count_t count, void* user) {
  return stream_in(user).read(static_cast<char*>(into), count).gcount();
}

/// libsndfile reads what there is of a WAV file that was cut, and does not say so.
bool is_cut_wav(std::istream& stream) {
  constexpr std::uint32_t kUnknownSize = 0x7FFF'0000;  // and above, from a writer that could not seek
  std::array<char, 8> start{};
  stream.read(start.data(), start.size());
  std::uint32_t size = 0;
  std::memcpy(&size, &start[4], sizeof size);
  seek_stream(0, SEEK_SET, &stream);
  return std::string_view(start.data(), 4) == "RIFF" && size < kUnknownSize && size > stream_length(&stream);
}

class AudioRecording final : public Recording {
 public:
  explicit AudioRecording(std::unique_ptr<std::istream> stream) : stream_(std::move(stream)) {
    if (!*stream_) throw Error(ErrorCode::bad_data, "It cannot be opened", "");
    is_cut = is_cut_wav(*stream_);
    SF_VIRTUAL_IO io{stream_length, seek_stream, read_stream, nullptr, stream_place};
    SF_INFO info{};
    file_.reset(sf_open_virtual(&io, SFM_READ, &info, stream_.get()));
    if (!file_) throw Error(ErrorCode::bad_data, "It is no WAV or FLAC recording that can be read", "");
    sample_rate = info.samplerate;
    channels = static_cast<std::size_t>(info.channels);
    if (channels > data::kMaxChannels || !is_valid_sample_rate(sample_rate)) {
      throw Error(ErrorCode::bad_data,
                  fmt::format("It is outside the limits of {} channels, and of {:.0f} to {:.0f} samples a second",
                              data::kMaxChannels, data::kMinSampleRate, data::kMaxSampleRate),
                  "");
    }
    left_ = info.frames == SF_COUNT_MAX ? 0 : info.frames;
    format = (info.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_FLAC ? "FLAC" : "WAV";
  }

  void read(std::size_t count, std::vector<std::vector<float>>& samples) override {
    constexpr std::size_t kBlock = 4096;
    std::vector<float> mixed(kBlock * channels);
    while (count > 0) {
      const sf_count_t got =
          sf_readf_float(file_.get(), mixed.data(), static_cast<sf_count_t>(std::min(count, kBlock)));
      if (got <= 0) {
        is_cut |= left_ > 0;
        return;
      }
      const auto size = static_cast<std::size_t>(got);
      for (std::size_t c = 0; c < channels; ++c) {
        samples[c].resize(samples[c].size() + size);
        const std::span<float> added = std::span(samples[c]).last(size);
        for (std::size_t i = 0; i < size; ++i) added[i] = mixed[i * channels + c];
      }
      left_ -= got;
      count -= size;
    }
  }

 private:
  std::unique_ptr<std::istream> stream_;
  std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> file_{nullptr, sf_close};
  sf_count_t left_ = 0;
};

class TableRecording final : public Recording {
 public:
  TableRecording(const std::string& path, double rate, const Schema& schema, const ReadOptions& options,
                 const Context& ctx)
      : stream_(path, schema, options, ctx) {
    sample_rate = rate;
    channels = schema.columns.size();
    format = stream_.source().format;
  }

  void read(std::size_t count, std::vector<std::vector<float>>& samples) override {
    while (count > 0) {
      if (!rows_ || next_ == rows_->rows()) {
        rows_ = stream_.next();
        next_ = 0;
        if (rows_) note_times();
      }
      if (!rows_) {
        is_cut = stream_.source().unread_rows > 0;
        is_mistimed = !do_times_fit();
        return;
      }
      const std::size_t size = std::min(count, rows_->rows() - next_);
      for (std::size_t c = 0; c < channels; ++c) {
        for (const double value : std::span(rows_->values[c]).subspan(next_, size))
          samples[c].push_back(static_cast<float>(value));
      }
      next_ += size;
      count -= size;
    }
  }

 private:
  void note_times() {
    for (const double time : rows_->times) {
      if (timed_rows_++ == 0) first_time_ = last_time_ = time;
      if (time > last_time_) finest_step_ = std::min(finest_step_, time - last_time_);
      last_time_ = time;
    }
  }

  /// The times may be in seconds or a thousandth, millionth or billionth of those, or count the samples.
  bool do_times_fit() const {
    constexpr double kTolerance = 0.01;
    const double span = last_time_ - first_time_;
    const double seconds = (static_cast<double>(timed_rows_) - 1) / sample_rate;
    return !(span > 0) || std::ranges::any_of(std::array{1.0, 1e3, 1e6, 1e9, sample_rate}, [&](double units) {
      return std::abs(span - units * seconds) <= kTolerance * span + 2 * finest_step_;
    });
  }

  TableStream stream_;
  std::size_t timed_rows_ = 0;
  double first_time_ = 0;
  double last_time_ = 0;
  double finest_step_ = HUGE_VAL;
  std::optional<Table> rows_;
  std::size_t next_ = 0;
};

}  // namespace

std::unique_ptr<Recording> open_audio(const std::string& path) {
  return std::make_unique<AudioRecording>(std::make_unique<std::ifstream>(path, std::ios::binary));
}

std::unique_ptr<Recording> open_audio_bytes(std::string_view bytes) {
  return std::make_unique<AudioRecording>(std::make_unique<std::istringstream>(std::string(bytes)));
}

std::unique_ptr<Recording> open_samples(const std::string& path, double sample_rate, const Schema& schema,
                                        const ReadOptions& options, const Context& ctx) {
  return std::make_unique<TableRecording>(path, sample_rate, schema, options, ctx);
}

}  // namespace andon
