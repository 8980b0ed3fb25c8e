#pragma once

namespace andon::data {

/// How far a stream has come when its lines are read.
enum class Progress {
  more,       // more lines are ready
  caught_up,  // none are, for now
  ended,
};

}  // namespace andon::data
