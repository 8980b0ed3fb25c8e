#include "tasks/vibration/vibration_model.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numbers>

#include "core/text.hpp"
#include "data/limits.hpp"
#include "engine/model_file.hpp"
#include "numeric/spectra.hpp"

namespace andon {
namespace {

constexpr double kSilentDecibels = 20;  // under the quietest healthy snapshot
/// A shaft's order is named once it is twice its healthy highest, and has risen more than the whole level.
constexpr double kClearShaftRise = 6;
constexpr double kLeastShaftLead = 3;
/// Without healthy snapshots, it must hold this share of the power, which no sound machine's acceleration does.
constexpr double kClearShaftShare = 0.6;
constexpr std::array<std::string_view, kShaftOrders> kOrderWords{"once", "twice", "three times"};

float level_of(std::span<const float> signal) { return static_cast<float>(std::log(levels_of(signal).rms)); }

JudgedItem bearing_item(const VibrationModel& model, const Diagnosis& found, std::size_t channel) {
  const Impacts& impacts = found.impacts.value();
  if (impacts.score < kClearEvidence)
    return {.score = impacts.score,
            .cause = "impacts",
            .detail = "there are signs of impacts, too faint to name a part",
            .column = channel};
  return {.score = impacts.score,
          .cause = std::string(kPartNames[impacts.part]),
          .detail = fmt::format("{} shows impacts at {}, {:.2f} a turn, as a damaged {} gives",
                                channel_name(model.channels, channel), hertz_text(impacts.hertz),
                                impacts.hertz / found.shaft_hertz, kPartNames[impacts.part]),
          .column = channel,
          .is_diagnosed = true};
}

/// Unbalance shakes a shaft once a turn, and misalignment also twice and three times.
JudgedItem shaft_item(const VibrationModel& model, const Diagnosis& found, std::size_t channel, float level) {
  const HealthyChannel* healthy = model.healthy ? &model.healthy->channels[channel] : nullptr;
  JudgedItem item{.score = 0, .cause = "shaft", .detail = "the shaft's orders have risen a little", .column = channel};
  if (healthy != nullptr && healthy->shaft_levels.empty()) return item;
  for (std::size_t k = 0; k < found.shaft.size(); ++k) {
    const ShaftLine& line = found.shaft[k];
    const double share = std::min(std::exp(2.0 * (line.level - level)), 1.0);
    const double rise = healthy != nullptr ? decibels(line.level - healthy->shaft_levels[k]) : 0;
    const bool leads =
        healthy == nullptr || share >= kClearShaftShare || rise >= decibels(level - healthy->level) + kLeastShaftLead;
    const double evidence = healthy != nullptr ? std::max(rise, 0.0) / kClearShaftRise : share / kClearShaftShare;
    const auto score = static_cast<float>(kClearEvidence * evidence * evidence);
    if (!line.stands_out || (line.is_mains && healthy == nullptr) || !leads || score <= item.score) continue;
    item.score = score;
    if (score < kClearEvidence) continue;
    item.is_diagnosed = !line.is_mains;
    item.cause = k == 0 ? "unbalance" : "misalignment";
    if (line.is_mains) item.cause += " or hum";
    item.detail = fmt::format("the vibration of {} at {} a turn {}, as with {}", channel_name(model.channels, channel),
                              kOrderWords[k],
                              healthy != nullptr ? fmt::format("is {:.0f} dB over the healthy highest", rise)
                                                 : fmt::format("holds {:.0f}% of its power", 100 * share),
                              item.cause);
  }
  return item;
}

/// A snapshot's features are the means over its frames, and are held to the spread of single healthy frames.
JudgedItem level_item(const VibrationModel& model, const Matrix& samples, const Context& ctx) {
  const HealthyVibration& healthy = model.healthy.value();
  const std::vector<Curves> frames = frames_of(samples, healthy.frame_size);
  std::vector<float> means;
  for (const Curves& frame : frames) {
    const std::vector<float> values = healthy.detector.measure(frame);
    means.resize(values.size());
    for (std::size_t j = 0; j < values.size(); ++j) means[j] += values[j] / static_cast<float>(frames.size());
  }
  const auto [score, cause] = healthy.detector.score(means, ctx);
  const double rise = decibels(cause.value - cause.usual);
  return {.score = score,
          .cause = std::string(cause.feature.what),
          .detail = cause.feature.what == "kurtosis"
                        ? fmt::format("the {} is {:.1f}, where {:.1f} is healthy", model.name_of(cause.feature),
                                      std::exp(cause.value), std::exp(cause.usual))
                        : fmt::format("the {} is {:.1f} dB {} the healthy one", model.name_of(cause.feature),
                                      std::abs(rise), rise > 0 ? "over" : "under"),
          .column = cause.feature.channel,
          .features = std::move(means)};
}

}  // namespace

double decibels(double level) { return 20 * level / std::numbers::ln10; }

std::string hertz_text(double hertz) {
  return hertz < 1000 ? fmt::format("{:.4g} Hz", hertz) : fmt::format("{:.4g} kHz", hertz / 1000);
}

std::vector<Curves> frames_of(const Matrix& samples, std::size_t size) {
  std::vector<Curves> frames;
  for (std::size_t first = 0; first < samples.cols() && size <= samples.cols(); first += size)
    frames.push_back({Matrix(
        {samples.values().data() + std::min(first, samples.cols() - size), samples.rows(), size, samples.cols()})});
  return frames;
}

std::vector<float> level_spectrum(std::span<const float> signal) {
  std::vector<float> levels = welch_density(signal, kSpectrumWindow);
  for (float& level : levels) level = std::log(level + 1e-30F) / 2;
  return levels;
}

std::unique_ptr<Recording> VibrationModel::open(const std::string& path, const ReadOptions& options,
                                                const Context& ctx) const {
  return table_rate ? open_samples(path, *table_rate, channels, options, ctx) : open_audio(path);
}

std::string VibrationModel::name_of(const Feature& feature) const {
  const double top = healthy.value().sample_rate / 2;
  std::string name = fmt::format("{} of {}", feature.what, channel_name(channels, feature.channel));
  if (feature.to - feature.from == 1) return name;
  return fmt::format("{} from {} to {}", name, hertz_text(feature.from * top), hertz_text(feature.to * top));
}

Trouble VibrationModel::trouble_with(const Snapshot& snapshot) const {
  const Matrix& samples = snapshot.samples;
  if (snapshot.trouble && !snapshot.trouble.leaves_signal) return snapshot.trouble;
  if (healthy && snapshot.sample_rate != healthy->sample_rate) {
    return {"sample rate", fmt::format("its sample rate is {:.0f} Hz, and that of the healthy recordings {:.0f} Hz",
                                       snapshot.sample_rate, healthy->sample_rate)};
  }
  if (samples.rows() != channels.columns.size()) {
    return {"channels",
            fmt::format("it has {}, and the model {}", counted(samples.rows(), "channel"), channels.columns.size())};
  }
  if (healthy && samples.cols() < std::max(healthy->frame_size, healthy->shortest / 2)) {
    return {"cut", fmt::format("the recording is cut short, at {:.2g} s",
                               static_cast<double>(samples.cols()) / snapshot.sample_rate)};
  }
  Trouble trouble = trouble_in(samples, channels);
  for (std::size_t c = 0; healthy && !trouble && c < healthy->channels.size(); ++c) {
    if (const double fall = decibels(healthy->channels[c].quietest - level_of(samples.row(c))); fall > kSilentDecibels)
      trouble = {"silent", fmt::format("{} is nearly silent, {:.0f} dB under the healthy level",
                                       channel_name(channels, c), fall)};
  }
  return trouble ? trouble : snapshot.trouble;
}

JudgedSnapshot VibrationModel::judge(const Snapshot& snapshot, const Context& ctx) const {
  JudgedSnapshot judged{.sample_rate = snapshot.sample_rate, .start_seconds = snapshot.start_seconds};
  Trouble trouble = trouble_with(snapshot);
  if (trouble && !trouble.leaves_signal) {
    note_trouble(judged, trouble, false_alarm_rate);
    return judged;
  }

  const Matrix& samples = snapshot.samples;
  std::vector<JudgedItem> items;
  if (healthy) items.push_back(level_item(*this, samples, ctx));
  std::vector<Diagnosis> diagnoses;
  for (std::size_t c = 0; c < samples.rows(); ++c) {
    const Diagnosis& found = diagnoses.emplace_back(diagnose(samples.row(c), snapshot.sample_rate, bearing));
    if (found.impacts) items.push_back(bearing_item(*this, found, c));
    if (!found.shaft.empty()) items.push_back(shaft_item(*this, found, c, level_of(samples.row(c))));
  }
  if (!healthy && !diagnoses.front().impacts && (bearing.has_orders() || items.empty())) {
    note_trouble(judged, {"cut", "the recording is too short, or sampled too slowly, to show a fault at this speed"},
                 false_alarm_rate);
    return judged;
  }

  // A damaged bearing also shakes its shaft, and either raises the levels.
  const auto weight = [](const JudgedItem& item) {
    return std::tuple(item.is_diagnosed, item.is_diagnosed && std::ranges::count(kPartNames, item.cause) > 0,
                      item.score);
  };
  judged.item = *std::ranges::max_element(items, {}, weight);
  judged.item.score = std::ranges::max_element(items, {}, &JudgedItem::score)->score;
  judged.item.features = items.front().features;
  const std::size_t channel = judged.item.column.value();
  judged.spectrum = level_spectrum(samples.row(channel));
  judged.diagnosis = std::move(diagnoses[channel]);
  note_trouble(judged, trouble, false_alarm_rate);
  return judged;
}

void note_trouble(JudgedSnapshot& judged, const Trouble& trouble, double false_alarm_rate) {
  if (!trouble || judged.trouble) return;
  judged.trouble = trouble;
  JudgedItem& item = judged.item;
  if (!(item.score >= threshold_for(false_alarm_rate))) {
    item = {.cause = trouble.cause, .detail = trouble.detail};
    return;
  }
  if (!item.is_diagnosed) item.cause = trouble.cause;
  item.detail += ", and " + trouble.detail;
}

std::string serialise(const VibrationModel& model) {
  Writer out = model_archive(Kind::waveform);
  model.channels.save(out.child("schema"));
  if (model.table_rate) out.number("table_rate", *model.table_rate);
  out.number("shaft_hertz", model.bearing.shaft_hertz);
  out.array("orders", model.bearing.orders);
  out.number("false_alarm_rate", model.false_alarm_rate);
  if (!model.healthy) return sealed(out);
  Writer healthy = out.child("healthy");
  healthy.number("sample_rate", model.healthy->sample_rate);
  healthy.count("frame_size", model.healthy->frame_size);
  healthy.count("shortest", model.healthy->shortest);
  for (const HealthyChannel& channel : model.healthy->channels) {
    Writer saved = healthy.append("channels");
    saved.number("level", channel.level);
    saved.number("quietest", channel.quietest);
    saved.array("spectrum_low", channel.spectrum_low);
    saved.array("spectrum_high", channel.spectrum_high);
    saved.array("envelope", channel.envelope);
    saved.array("shaft_levels", channel.shaft_levels);
  }
  model.healthy->detector.save(healthy.child("detector"));
  return sealed(out);
}

VibrationModel vibration_model_in(const Reader& in) {
  VibrationModel model{.channels = Schema::load(in.child("schema")), .false_alarm_rate = in.number("false_alarm_rate")};
  require_valid_rate(model.false_alarm_rate);
  const std::size_t channels = model.channels.columns.size();
  Reader::require(channels > 0 && channels <= data::kMaxChannels, "schema");
  if (in.has("table_rate")) model.table_rate = in.number("table_rate");
  Reader::require(is_valid_sample_rate(model.table_rate.value_or(data::kMaxSampleRate)), "table_rate");
  model.bearing.shaft_hertz = in.number("shaft_hertz");
  std::ranges::copy(in.array<double>("orders", kPartNames.size()), model.bearing.orders.begin());
  Reader::require(model.bearing.is_valid(), "orders");
  if (!in.has("healthy")) return model;

  const Reader saved = in.child("healthy");
  HealthyVibration& healthy =
      model.healthy.emplace(saved.number("sample_rate"), saved.count("frame_size"), saved.count("shortest"));
  constexpr std::size_t kBins = kSpectrumWindow / 2 + 1;
  for (const Reader& own : saved.list("channels")) {
    const HealthyChannel& channel = healthy.channels.emplace_back(
        static_cast<float>(own.number("level")), static_cast<float>(own.number("quietest")),
        own.array<float>("spectrum_low", kBins), own.array<float>("spectrum_high", kBins), own.array<float>("envelope"),
        own.array<float>("shaft_levels"));
    Reader::require(channel.shaft_levels.empty() || channel.shaft_levels.size() == kShaftOrders, "shaft_levels");
  }
  healthy.detector = CurveDetector::load(saved.child("detector"), Kind::waveform);
  Reader::require(healthy.frame_size >= kSpectrumWindow && healthy.channels.size() == channels &&
                      healthy.detector.shape.channels == channels && healthy.sample_rate > 0,
                  "healthy");
  return model;
}

}  // namespace andon
