#pragma once

#include <stdexcept>
#include <string>

namespace andon {

/// Stable codes, which each front end translates once into an exit code, a status or an exception.
enum class ErrorCode {
  bad_usage,    // an option
  bad_data,     // an input file
  bad_plan,     // a plan or a parameter
  bad_model,    // a model file
  bad_output,   // a place that cannot be written
  fit_failed,   // a valid plan that does not work on this data
  unavailable,  // weights or a module that this machine lacks and cannot get
  cancelled,
};

class Error : public std::runtime_error {
 public:
  /// `cause` names the file and the line or column. Both are sentences without their full stop.
  Error(ErrorCode code, const std::string& cause, const std::string& remedy)
      : std::runtime_error(remedy.empty() ? cause + "." : cause + ". " + remedy + "."), code_(code) {}

  ErrorCode code() const { return code_; }
  /// The same error, led by the name of the file that it concerns.
  Error in(const std::string& file) const { return {code_, file + ": " + what()}; }

 private:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  ErrorCode code_;
};

}  // namespace andon
