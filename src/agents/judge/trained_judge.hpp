// Judges that learn from experience, and their files.
#pragma once

#include "agents/judge/experience.hpp"
#include "core/archive.hpp"
#include "methods/neural/options.hpp"

namespace andon {

inline constexpr std::string_view kProfileJudge = "profile";
inline constexpr std::string_view kSemanticJudge = "semantic";

/// What a judge was made from, so that it can be made again without some sets.
struct JudgeTrainingOptions {
  std::string sort{kProfileJudge};
  std::size_t width = 128;  // of the semantic judge
  std::uint64_t seed = 0;
  std::vector<std::string> sets;  // their fingerprints
};

class TrainedJudge : public Judge {
 public:
  explicit TrainedJudge(JudgeTrainingOptions training_options) : training_options_(std::move(training_options)) {}

  const JudgeTrainingOptions& training_options() const { return training_options_; }
  std::string name() const final;
  bool needs_experience() const final { return true; }
  /// Gives the bytes of its file.
  std::string serialise() const;

 private:
  virtual void save(Writer out) const = 0;

  JudgeTrainingOptions training_options_;
};

using TrainedJudgePtr = std::shared_ptr<const TrainedJudge>;

/// Gives each set its weight in training. A group's real sets count as one, and its generated ones as less.
std::vector<double> set_weights(const SetList& sets);

/// Throws ErrorCode::bad_model, calling the file `name`. A semantic judge loads its sentence transformer on first use.
TrainedJudgePtr parse_judge(std::string_view bytes, const std::string& name, const NeuralOptions& neural);
TrainedJudgePtr read_judge(const std::filesystem::path& file, const NeuralOptions& neural);

/// Gives the one built into Andon.
TrainedJudgePtr shipped_judge(std::string_view sort, const NeuralOptions& neural = {});

// Predicts from the data's profile and the plans' structure, where the paper's judge reads only text.

TrainedJudgePtr train_profile_judge(JudgeTrainingOptions training_options, const SetList& sets, const Context& ctx);
TrainedJudgePtr load_profile_judge(JudgeTrainingOptions training_options, const Reader& in);

}  // namespace andon
