#include "tasks/vibration/session.hpp"

#include <fmt/core.h>

#include <cmath>

#include "core/hash.hpp"
#include "data/groups.hpp"
#include "report/item_sections.hpp"
#include "report/words.hpp"

namespace andon {
namespace {

constexpr std::size_t kMostWaitingSnapshots = 16;
constexpr std::size_t kMostWaitingSamples = std::size_t{1} << 22U;
constexpr double kUncalibrated = 1000;  // items that the evidence of a diagnosis is taken to be worth

std::pair<bool, float> weight_of(const JudgedItem& item) {
  return {item.is_diagnosed, item.is_judged() ? item.score : -1};
}

}  // namespace

RecordingSet::RecordingSet(const std::string& path, bool tables, const Context& ctx)
    : listing(list_recordings(path, tables, ctx)), is_folder(listing.files.front().path != path), are_tables(tables) {}

void RecordingSet::read(const VibrationModel& model, const ReadOptions& options, const ItemChoice& choice,
                        const Take& take, const Context& ctx) const {
  const Context quiet{.cancelled = ctx.cancelled};
  for (std::size_t f = 0; f < listing.files.size(); ++f) {
    const ImageFile& file = listing.files[f];
    if (is_folder && choice && !choice(f)) continue;
    std::size_t count = 0;
    const auto pass_on = [&](Snapshot snapshot) {
      ctx.progress("Reading " + listing.name,
                   is_folder ? static_cast<double>(f) / static_cast<double>(listing.files.size()) : -1);
      const std::size_t place = is_folder ? f : count++;
      if (choice && !choice(place)) return;
      const bool is_last = snapshot.is_last;
      const bool is_whole = is_folder || (is_last && place == 0);
      const std::string id =
          is_whole ? file.id : fmt::format("{} at {:.10g} s", file.id, std::round(10 * snapshot.start_seconds) / 10);
      take(std::move(snapshot), place, id, is_last || !is_folder);
    };
    cut_snapshots([&] { return model.open(file.path, options, quiet); }, model.bearing.shaft_hertz, pass_on);
  }
}

Source RecordingSet::source(const ReadOptions& options) const {
  return {.name = listing.name,
          .format = are_tables ? "tables of samples" : "recordings",
          .sha256 = input_sha256(listing.name, options),
          .rows = listing.files.size(),
          .unread_rows = listing.unread_files.size()};
}

VibrationSession::VibrationSession(const VibrationModel& model)
    : model_(model),
      findings_(Kind::waveform, model.false_alarm_rate,
                model.healthy ? model.healthy->detector.independent_items : kUncalibrated) {}

void VibrationSession::push_file(const ItemFile& file, OutputSink& sink, const Context& ctx) {
  if (file.path.empty() && model_.table_rate)
    throw Error(ErrorCode::bad_data, "The model reads tables of samples, and takes them only as files", "");
  ++files_;
  const Context quiet{.cancelled = ctx.cancelled};
  const auto open = [&] {
    return file.path.empty() ? open_audio_bytes(file.bytes) : model_.open(file.path, file.read, quiet);
  };
  cut_snapshots(open, model_.bearing.shaft_hertz, [&](Snapshot snapshot) {
    const bool is_last = snapshot.is_last;
    add({std::move(snapshot), files_, file.id, is_last}, sink, ctx);
  });
  judge_waiting(sink, ctx);
}

void VibrationSession::push_set(const RecordingSet& set, const ReadOptions& options, const ItemChoice& choice,
                                OutputSink& sink, const Context& ctx) {
  const auto take = [&](Snapshot snapshot, std::size_t place, const std::string& id, bool ends_item) {
    add({std::move(snapshot), place + 1, id, ends_item}, sink, ctx);
  };
  set.read(model_, options, choice, take, ctx);
  judge_waiting(sink, ctx);
}

void VibrationSession::add(Waiting waiting, OutputSink& sink, const Context& ctx) {
  const std::size_t samples = waiting_.emplace_back(std::move(waiting)).snapshot.samples.values().size();
  if (waiting_.size() == kMostWaitingSnapshots || waiting_.size() * samples >= kMostWaitingSamples)
    judge_waiting(sink, ctx);
}

void VibrationSession::judge_waiting(OutputSink& sink, const Context& ctx) {
  const std::vector<Waiting> waiting = std::exchange(waiting_, {});
  std::vector<JudgedSnapshot> judged(waiting.size());
  parallel_each(ctx, waiting.size(), [&](std::size_t i) { judged[i] = model_.judge(waiting[i].snapshot, ctx); });
  for (std::size_t i = 0; i < waiting.size(); ++i) {
    add_to_item(std::move(judged[i]));
    if (waiting[i].ends_item) end_item(waiting[i], sink);
  }
}

void VibrationSession::add_to_item(JudgedSnapshot judged) {
  ++snapshots_of_item_;
  peak_of_item_ = std::fmax(peak_of_item_, judged.item.score);
  if (!trouble_of_item_) trouble_of_item_ = judged.trouble;
  if (!worst_of_item_ || weight_of(judged.item) > weight_of(worst_of_item_->item)) worst_of_item_ = std::move(judged);
}

/// A long file has the highest score of its snapshots, less what so many tries would give by chance.
void VibrationSession::end_item(const Waiting& last, OutputSink& sink) {
  JudgedSnapshot judged = std::exchange(worst_of_item_, {}).value();
  JudgedItem& item = judged.item;
  item.score = std::exchange(peak_of_item_, NAN);
  if (const std::size_t tries = std::exchange(snapshots_of_item_, 0); tries > 1 && item.is_judged()) {
    const double chance = std::pow(10.0, -item.score);
    const auto count = static_cast<double>(tries);
    item.score = static_cast<float>(chance * count < 1e-6 ? item.score - std::log10(count)
                                                          : -std::log10(1 - std::pow(1 - chance, count)));
    item.detail += fmt::format(", at {:.0f} s", judged.start_seconds);
    if (!findings_.alarms(item)) judged.trouble = {};
  }
  note_trouble(judged, std::exchange(trouble_of_item_, {}), model_.false_alarm_rate);
  item.row = last.row;
  item.id = last.id;
  findings_.add(item, sink);
  if (item.is_judged() && (!shown_ || weight_of(item) > weight_of(shown_->item))) shown_ = std::move(judged);
}

void VibrationSession::conclude(ScoreResult& result, OutputSink& sink, const Context& /*ctx*/) {
  findings_.write_cases(model_.channels, sink);
  std::vector<std::string> doubts;
  if (!model_.healthy && !findings_.verdict().found && !findings_.worst().empty())
    doubts.emplace_back(
        "With no healthy recording to compare with, only a clear fault of the bearing or the shaft would show.");
  report::TaskSections sections = report::conclude_items(findings_, std::move(doubts), result);
  if (shown_) sections.add({{"spectra", "Spectra"}}, report::spectra_section(model_, *shown_));
  const auto axis_of = [&](const FeatureValue& measured) -> report::FeatureAxis {
    const std::string name = report::capitalised(model_.name_of(measured.feature));
    if (measured.feature.what == "kurtosis") return {name, [](float value) { return std::exp(value); }};
    return {name + ", in dB over the healthy one",
            [usual = measured.usual](float value) { return decibels(value - usual); }};
  };
  report::add_trend_and_alarms(sections, findings_, model_.healthy ? &model_.healthy->detector : nullptr, axis_of);
  result.sections = std::make_shared<report::TaskSections>(std::move(sections));
  findings_.restart();
  shown_.reset();
}

void VibrationSession::save(Writer& out) const {
  out.count("files", files_);
  findings_.save(out.child("findings"));
}

void VibrationSession::load(const Reader& in) {
  files_ = in.count("files");
  findings_.load(in.child("findings"));
}

}  // namespace andon
