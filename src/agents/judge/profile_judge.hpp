// Predicts from the data's profile and the plans' structure, where the paper's judge reads only text.
#pragma once

#include "agents/judge/trained_judge.hpp"

namespace andon {

TrainedJudgePtr train_profile_judge(JudgeTrainingOptions training_options, const SetList& sets);
TrainedJudgePtr load_profile_judge(JudgeTrainingOptions training_options, const Reader& in);

}  // namespace andon
