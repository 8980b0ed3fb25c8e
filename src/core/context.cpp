#include "core/context.hpp"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>

#include "core/error.hpp"

namespace andon {

void Context::warn(const std::string& text) const {
  if (on_warning) on_warning(text);
}

void Context::progress(std::string_view task, double fraction) const {
  throw_if_cancelled();
  if (on_progress) on_progress(task, fraction);
}

void Context::progress_of_one(std::string_view task, double fraction) const {
  throw_if_cancelled();
  if (omp_get_thread_num() == 0) progress(task, fraction);
}

void Context::throw_if_cancelled() const {
  if (cancelled && cancelled()) throw Error(ErrorCode::cancelled, "Stopped on request", "Nothing was written");
}

int Context::thread_count() const { return threads > 0 ? threads : omp_get_max_threads(); }

Context recording_warnings(const Context& ctx, std::vector<std::string>& warnings) {
  Context recording = ctx;
  recording.on_warning = [ctx, &warnings](const std::string& text) {
    if (std::ranges::count(warnings, text) > 0) return;
    warnings.push_back(text);
    ctx.warn(text);
  };
  return recording;
}

void parallel_blocks(const Context& ctx, std::size_t count, std::size_t grain,
                     const std::function<void(std::size_t, std::size_t)>& body) {
  const std::size_t blocks = (count + grain - 1) / grain;
  const auto run = [&](std::size_t block) {
    ctx.throw_if_cancelled();
    body(block * grain, std::min(count, (block + 1) * grain));
  };
  const int threads = static_cast<int>(std::min<std::size_t>(ctx.thread_count(), blocks));
  if (threads <= 1 || omp_in_parallel() != 0) {
    for (std::size_t block = 0; block < blocks; ++block) run(block);
    return;
  }

  std::exception_ptr failure;
  std::atomic<std::size_t> failed_block = blocks;
#pragma omp parallel for schedule(dynamic) num_threads(threads)
  for (std::size_t block = 0; block < blocks; ++block) {
    if (block > failed_block) continue;
    try {
      run(block);
    } catch (...) {
#pragma omp critical(andon_failure)
      if (block < failed_block) {
        failed_block = block;
        failure = std::current_exception();
      }
    }
  }
  if (failure) std::rethrow_exception(failure);
}

void parallel_each(const Context& ctx, std::size_t count, const std::function<void(std::size_t)>& body) {
  parallel_blocks(ctx, count, 1, [&](std::size_t index, std::size_t /*end*/) { body(index); });
}

void parallel_task(const Context& ctx, std::string_view task, std::size_t count,
                   const std::function<void(std::size_t)>& body) {
  std::mutex reporting;
  std::size_t done = 0;
  parallel_each(ctx, count, [&](std::size_t index) {
    body(index);
    const std::scoped_lock lock(reporting);
    ctx.progress(task, static_cast<double>(++done) / static_cast<double>(count));
  });
}

}  // namespace andon
