// Chooses the profile judge's settings by leaving out each group of its own experience in turn. A test on further
// groups is then a nested validation.
#pragma once

#include "agents/judge/knowledge.hpp"

namespace andon {

/// `sets` are of one kind. Of the settings that come within two standard errors of the best, it takes the one that
/// keeps closest to the SOP (after Breiman et al., 1984). The uncertainty is widened until it covers 68% of the
/// left-out candidates.
JudgeSettings tuned_settings(const SetList& sets, const Context& ctx);

}  // namespace andon
