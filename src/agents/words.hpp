#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace andon {

/// The distinct words of a sentence or a tag name, folded, without those that say nothing of the plant.
/// "FlowRateRMS_2 of the pump" gives flow, rate, rms and pump.
std::vector<std::string> telling_words(std::string_view text);

}  // namespace andon
