// Predicts from the data's profile and the plans' structure, where the paper's judge reads only text.
#pragma once

#include "dmaic/judge/trained_judge.hpp"

namespace andon {

TrainedJudgePtr train_profile_judge(Schooling schooling, const SetList& sets);
TrainedJudgePtr load_profile_judge(Schooling schooling, const Reader& in);

}  // namespace andon
