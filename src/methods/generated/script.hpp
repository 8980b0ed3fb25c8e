// A detector outside the catalogue, as a Python script that a language model wrote (DMAIC-IAD, 3.6).
#pragma once

#include "methods/method.hpp"

namespace andon {

struct Invention {
  std::string name;
  std::string idea;    // how it works, in the Strategist's words
  std::string script;  // empty until the Executor has written it
  double seconds = 0;  // that each call of it may take
  bool looks_back = false;
};

/// The script failed, in fitting or later in scoring. The message ends with its trace.
class ScriptError : public Error {
 public:
  explicit ScriptError(const std::string& cause) : Error(ErrorCode::fit_failed, cause, "") {}
};

/// Stands for any invention in a plan. It is not in the catalogue's lists, and cannot be fitted by itself or saved.
const Method& generated_method();

StagePtr fit_script(const Invention& invention, const Training& training, const Context& ctx);

}  // namespace andon
