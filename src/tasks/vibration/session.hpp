#pragma once

#include "report/sections.hpp"
#include "tasks/vibration/vibration_model.hpp"

namespace andon {

/// Says whether to take the item at this place, from 0.
using ItemChoice = std::function<bool(std::size_t place)>;

/// The recordings at a path. In a folder each file is an item, and in a single file each snapshot is.
struct RecordingSet {
  RecordingSet(const std::string& path, bool are_tables, const Context& ctx);

  /// Gives each snapshot of the chosen items, with its item's place and id, and whether it ends the item.
  using Take = std::function<void(Snapshot snapshot, std::size_t place, const std::string& id, bool ends_item)>;
  void read(const VibrationModel& model, const ReadOptions& options, const ItemChoice& choice, const Take& take,
            const Context& ctx) const;
  Source source(const ReadOptions& options) const;

  ImageSet listing;
  bool is_folder = false;
  bool are_tables = false;
};

class VibrationSession final : public Session {
 public:
  explicit VibrationSession(const VibrationModel& model);

  void push_file(const ItemFile& file, OutputSink& sink, const Context& ctx) override;
  void push_set(const RecordingSet& set, const ReadOptions& options, const ItemChoice& choice, OutputSink& sink,
                const Context& ctx);
  void conclude(ScoreResult& result, OutputSink& sink, const Context& ctx) override;
  void save(Writer& out) const override;
  void load(const Reader& in) override;

 private:
  struct Waiting {
    Snapshot snapshot;
    std::uint64_t row = 0;
    std::string id;
    bool ends_item = true;
  };

  /// Snapshots are judged side by side, a few at a time.
  void add(Waiting waiting, OutputSink& sink, const Context& ctx);
  void judge_waiting(OutputSink& sink, const Context& ctx);
  void add_to_item(JudgedSnapshot judged);
  void end_item(const Waiting& last, OutputSink& sink);

  const VibrationModel& model_;
  ItemFindings findings_;
  std::uint64_t files_ = 0;
  std::vector<Waiting> waiting_;
  // These four are of the item in hand.
  std::optional<JudgedSnapshot> worst_of_item_;
  float peak_of_item_ = NAN;
  Trouble trouble_of_item_;
  std::size_t snapshots_of_item_ = 0;
  std::optional<JudgedSnapshot> shown_;  // in the report
};

namespace report {

/// Shows the snapshot's spectrum against the healthy ones, and its envelope spectrum with the harmonics of any fault.
Html spectra_section(const VibrationModel& model, const JudgedSnapshot& shown);

}  // namespace report
}  // namespace andon
