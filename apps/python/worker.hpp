#pragma once

#include <unistd.h>

#include <condition_variable>
#include <deque>
#include <future>
#include <memory>
#include <mutex>
#include <thread>

namespace andon::library {

/// Does the work of one of Python's threads, which is then free to look for signals. It stays between calls, and so do
/// its OpenMP threads. A forked child has neither, and would hang on its parent's, so it gets a new one.
class Worker {
 public:
  static Worker& of_this_thread() {
    const auto drop = [](Worker* worker) {
      if (worker->process_ == ::getpid()) delete worker;
    };
    thread_local std::unique_ptr<Worker, decltype(drop)> own;
    if (!own || own->process_ != ::getpid()) own.reset(new Worker);
    return *own;
  }

  std::future<void> add(std::packaged_task<void()> task) {
    const std::scoped_lock lock(mutex_);
    arrived_.notify_one();
    return tasks_.emplace_back(std::move(task)).get_future();
  }

 private:
  void serve(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (arrived_.wait(lock, stop, [&] { return !tasks_.empty(); })) {
      std::packaged_task<void()> task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      task();
      lock.lock();
    }
  }

  pid_t process_ = ::getpid();
  std::mutex mutex_;
  std::condition_variable_any arrived_;
  std::deque<std::packaged_task<void()>> tasks_;
  std::jthread thread_{[this](const std::stop_token& stop) { serve(stop); }};
};

}  // namespace andon::library
