// Gathers what is learnt from healthy snapshots, in memory that does not grow with their number.
#pragma once

#include "tasks/vibration/vibration_model.hpp"

namespace andon {

class VibrationHistory {
 public:
  /// `model` has its channels and its bearing, and outlives this.
  explicit VibrationHistory(const VibrationModel& model) : model_(model) {}

  /// Throws ErrorCode::bad_data for another sample rate or number of channels than the first had.
  void add(Snapshot snapshot, const std::string& id);
  /// Ends the gathering, and warns of what was left out. Throws ErrorCode::bad_data if too little is left.
  void cut_frames(const std::string& name, const Context& ctx);
  /// Describes the snapshots of which most frames were kept, and warns of those that already show a damaged part.
  HealthyVibration describe(const std::vector<bool>& is_frame_kept, const Context& ctx) const;

  std::size_t snapshots() const { return seen_; }
  const std::vector<Curves>& frames() const { return frames_; }
  std::size_t frames_in_snapshot() const { return frames_.size() / kept_.size(); }

 private:
  struct Kept {
    std::string id;
    Matrix samples;
    std::size_t first_frame = 0;
    std::size_t frames = 0;
  };

  const VibrationModel& model_;
  double sample_rate_ = 0;
  std::size_t seen_ = 0;
  std::size_t stride_ = 1;  // of a long history, every so many snapshots are kept
  std::vector<Kept> kept_;
  std::vector<std::string> left_out_;  // the first few, each with its trouble
  std::size_t left_out_count_ = 0;
  std::size_t shortest_ = 0;
  std::vector<Curves> frames_;
};

}  // namespace andon
