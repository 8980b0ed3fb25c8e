#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace andon {

/// What every long call is given by its caller. Any callback may be empty.
struct Context {
  std::uint64_t seed = 0;
  int threads = 0;  // 0 means every core
  std::function<void(const std::string& text)> on_warning;
  /// `fraction` is of the named task; negative when unknown.
  std::function<void(std::string_view task, double fraction)> on_progress;
  /// Polled from any thread.
  std::function<bool()> cancelled;

  void warn(const std::string& text) const;
  /// Also a cancellation point.
  void progress(std::string_view task, double fraction = -1) const;
  /// The same from tasks that may run side by side, of which only one is heard.
  void progress_of_one(std::string_view task, double fraction) const;
  void throw_if_cancelled() const;
  int thread_count() const;
};

/// A context that also adds each warning to `warnings`, and passes over one that is already there.
Context recording_warnings(const Context& ctx, std::vector<std::string>& warnings);

/// Calls `body(begin, end)` on blocks of `grain` items that cover [0, count), on the context's threads. The blocks do
/// not depend on the thread count. Nested calls run in the calling thread. The earliest block's exception is rethrown.
void parallel_blocks(const Context& ctx, std::size_t count, std::size_t grain,
                     const std::function<void(std::size_t begin, std::size_t end)>& body);

void parallel_each(const Context& ctx, std::size_t count, const std::function<void(std::size_t index)>& body);

/// As parallel_each for slow items, reporting the progress of `task`.
void parallel_task(const Context& ctx, std::string_view task, std::size_t count,
                   const std::function<void(std::size_t index)>& body);

}  // namespace andon
