#include <fmt/core.h>

#include "agents/healthy_range.hpp"
#include "agents/phases.hpp"
#include "core/text.hpp"
#include "engine/curve_trainer.hpp"
#include "tasks/session_result.hpp"
#include "tasks/vibration/history.hpp"
#include "tasks/vibration/task.hpp"

namespace andon {
namespace {

constexpr std::size_t kLeastSnapshotsAlone = 10;  // that are compared with each other
constexpr std::size_t kSearchedForChannels = 32;  // files after the first, evenly spread

class VibrationRun final : public Phases {
 public:
  using Phases::Phases;

 private:
  bool is_vouched_for() const { return request_.test || request_.healthy; }
  /// Without healthy recordings, a known speed is enough to look for faults. Most of the recordings may then have one.
  bool fits_plans() const override { return is_vouched_for() || model_.bearing.shaft_hertz == 0; }

  void read() override {
    model_ = {.table_rate = request_.vibration.sample_rate,
              .bearing = bearing_in(request_.vibration),
              .false_alarm_rate = request_.alarm_rate()};
    require_known_rate();
    set_.emplace(request_.data, model_.table_rate.has_value(), ctx_);
    if (request_.test) test_set_.emplace(*request_.test, model_.table_rate.has_value(), ctx_);
    data_.schema = model_.channels = model_.table_rate ? table_channels() : audio_channels();
    result_.sources.push_back(set_->source(request_.read));
    if (test_set_) result_.sources.push_back(test_set_->source(request_.read));
    if (request_.healthy) mark_healthy();
    if (!fits_plans()) return;
    const ItemChoice choice = [&](std::size_t place) { return is_healthy_.empty() || is_healthy_[place]; };
    set_->read(
        model_, request_.read, choice,
        [&](Snapshot snapshot, std::size_t, const std::string& id, bool) { history_.add(std::move(snapshot), id); },
        ctx_);
    if (!is_vouched_for() && history_.snapshots() < kLeastSnapshotsAlone) {
      throw Error(ErrorCode::bad_usage,
                  fmt::format("{} has too few sound snapshots to compare with each other", request_.data),
                  "Give healthy recordings as DATA and these with --test, or give --rpm and --fault-orders");
    }
    history_.cut_frames(request_.data, ctx_);
  }

  void require_known_rate() const {
    if (model_.table_rate && !is_valid_sample_rate(*model_.table_rate)) {
      throw Error(ErrorCode::bad_usage, "--sample-rate is out of range",
                  fmt::format("Give {:.0f} to {:.0f} samples a second", data::kMinSampleRate, data::kMaxSampleRate));
    }
    const bool is_audio = !request_.read.store_of(request_.data) && holds_recordings(request_.data);
    if (model_.table_rate && is_audio)
      throw Error(ErrorCode::bad_usage, "A recording states its own sample rate", "Leave out --sample-rate");
    if (!model_.table_rate && !is_audio &&
        (named_like_table(request_.data) || holds_tables(request_.data) || request_.read.store_of(request_.data)))
      throw Error(ErrorCode::bad_usage, request_.data + " does not say how fast it was sampled", "Give --sample-rate");
  }

  /// They are the columns that vary in the first file, and those that were dead there but vibrate in a later one.
  Schema table_channels() const {
    const std::vector<ImageFile>& files = set_->listing.files;
    Schema schema = read_table(files.front().path, request_.read, ctx_).table.schema;
    const auto is_channel = [](const ColumnSpec& column) {
      return column.type == ColumnType::number && column.low != column.high;
    };
    for (const ColumnSpec& column : schema.columns) {
      if (!is_channel(column)) schema.unused.push_back({column.name, column.type, "no waveform"});
    }
    std::erase_if(schema.columns, std::not_fn(is_channel));
    const std::size_t later = std::min(files.size() - 1, kSearchedForChannels);
    for (std::size_t k = 1; k <= later && !schema.unused.empty(); ++k)
      add_live_channels(files[k * (files.size() - 1) / later].path, schema);
    for (ColumnSpec& column : schema.columns) {
      // A sample of any size is a reading.
      column.sentinels.clear();
      column.holds = false;
    }
    if (schema.columns.empty() || schema.columns.size() > data::kMaxChannels) {
      throw Error(ErrorCode::bad_data,
                  fmt::format("{} has {} of samples", request_.data, counted(schema.columns.size(), "column")),
                  fmt::format("Give a row for each sample, with 1 to {} channels", data::kMaxChannels));
    }
    return schema;
  }

  /// A set point or a clock may step within a file too, so a column must never stand still for long.
  void add_live_channels(const std::string& path, Schema& schema) const try {
    const Table table = read_table(path, request_.read, {.cancelled = ctx_.cancelled}).table;
    for (std::size_t j = 0; j < table.values.size(); ++j) {
      const ColumnSpec& column = table.schema.columns[j];
      const auto unused = std::ranges::find(schema.unused, column.name, &UnusedColumn::name);
      if (column.type != ColumnType::number || unused == schema.unused.end()) continue;
      Matrix samples(1, table.rows());
      std::ranges::transform(table.values[j], samples.row(0).begin(), [](double x) { return static_cast<float>(x); });
      if (const Trouble trouble = trouble_in(samples, {}); trouble && trouble.cause != "clipped") continue;
      schema.unused.erase(unused);
      schema.columns.push_back(column);
    }
  } catch (const Error& error) {
    if (error.code() != ErrorCode::bad_data) throw;  // reading its snapshots will name the file
  }

  /// They are those of the first recording that opens.
  Schema audio_channels() const {
    for (const ImageFile& file : set_->listing.files) {
      try {
        Schema schema;
        for (std::size_t count = open_audio(file.path)->channels; schema.columns.size() < count;)
          schema.columns.push_back({.name = channel_name(schema, schema.columns.size())});
        return schema;
      } catch (const Error& error) {
        if (&file == &set_->listing.files.back()) throw error.in(file.path);
      }
    }
    return {};
  }

  void mark_healthy() {
    Table items{.row_numbers = std::vector<std::uint64_t>(set_->is_folder ? set_->listing.files.size() : 0)};
    if (!set_->is_folder)
      set_->read(
          model_, request_.read, {},
          [&](const Snapshot&, std::size_t, const std::string&, bool) { items.row_numbers.emplace_back(); }, ctx_);
    is_healthy_.resize(items.rows());
    for (const std::size_t place : healthy_rows(request_, items, ctx_)) is_healthy_[place] = true;
  }

  void measure() override {
    brief_.profile = {.kind = Kind::waveform,
                      .kind_reason = "the files are recordings",
                      .task_type = std::string(is_vouched_for() ? kOneClass : kUnsupervised),
                      .rows = history_.snapshots()};
    complete_brief(history_.frames().size());
    brief_.fitting.cols = static_cast<double>(model_.channels.columns.size());
    brief_.scored_rows = static_cast<double>((test_set_ ? *test_set_ : *set_).listing.files.size());
  }

  void control() override {
    if (!fits_plans()) return;
    CurveTrainer trainer(history_.frames(), {.channels = model_.channels.columns.size()}, history_.frames_in_snapshot(),
                         is_vouched_for());
    result_.attempts = executor().execute(result_.candidates, brief_, trainer, ctx_);
    FittedCurves fitted = std::move(trainer).finish();
    model_.healthy = history_.describe(fitted.is_kept, ctx_);
    model_.healthy->detector = std::move(fitted.detector);
    if (!is_vouched_for())
      ctx_.warn(
          "No recordings were named healthy, so Andon took the most alike of them as normal. --healthy or --test gives "
          "a surer result.");
    if (history_.snapshots() < kLeastSnapshotsAlone)
      ctx_.warn(fmt::format("Andon learnt from only {}, and does not know how the machine varies from day to day.",
                            counted(history_.snapshots(), "snapshot")));
  }

  void score() override {
    const RecordingSet& set = test_set_ ? *test_set_ : *set_;
    const ItemChoice choice = [&](std::size_t place) { return is_healthy_.empty() || !is_healthy_[place]; };
    Output output;
    ScoreResult scored{.sources = {result_.sources.back()}};
    VibrationSession session(model_);
    session.push_set(set, request_.read, choice, output, ctx_);
    session.conclude(scored, output, ctx_);

    std::vector<std::int8_t> labels;
    for (std::size_t f = 0; f < set.listing.files.size(); ++f) {
      if (choice(f)) labels.push_back(set.listing.files[f].label);
    }
    if (std::ranges::count(labels, kUnlabelled) < std::ssize(labels))
      result_.metrics = andon::measure(scores_in(output), labels);
    const std::string inputs =
        model_.healthy
            ? fmt::format("Andon learnt from {} of {} at {}.", counted(history_.snapshots(), "snapshot"),
                          counted(model_.channels.columns.size(), "channel"), hertz_text(model_.healthy->sample_rate))
            : "There were no healthy recordings to learn from.";
    take_session_result(result_, VibrationTaskModel::of(model_), std::move(output), scored, inputs);
  }

  VibrationModel model_;
  std::optional<RecordingSet> set_;
  std::optional<RecordingSet> test_set_;
  std::vector<bool> is_healthy_;  // of the items of DATA, with --healthy
  VibrationHistory history_{model_};
};

}  // namespace

RunResult run_vibration(const RunRequest& request, const Context& ctx) { return VibrationRun(request, ctx).perform(); }

}  // namespace andon
