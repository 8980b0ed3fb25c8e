#include "unlocked.hpp"

#include <cxxabi.h>
#include <pthread.h>
#include <pybind11/pybind11.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <future>
#include <memory>
#include <mutex>
#include <thread>

namespace andon::api {
namespace {

constexpr std::chrono::milliseconds kPatience(50);

std::atomic<std::thread::id> exiting_thread;
std::atomic<int> calls_at_work;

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

bool is_left_behind(std::thread::id caller) {
  const std::thread::id exiting = exiting_thread;
  return exiting != std::thread::id() && exiting != caller;
}

/// Python ends a daemon thread by unwinding it without the GIL, which the objects on its stack would not survive.
[[noreturn]] void sleep_for_good() {
  while (true) ::pause();
}

bool is_done_soon(const std::future<void>& answer) {
  PyThreadState* state = PyEval_SaveThread();
  const bool done = answer.wait_for(kPatience) == std::future_status::ready;
  if (is_left_behind(std::this_thread::get_id())) sleep_for_good();
  try {
    PyEval_RestoreThread(state);
  } catch (const abi::__forced_unwind&) {
    sleep_for_good();
  }
  return done;
}

}  // namespace

void work_unlocked(const std::function<void(const std::function<bool()>& cancelled)>& work) {
  std::atomic<bool> interrupted = false;
  const std::function<bool()> cancelled = [&, caller = std::this_thread::get_id()] {
    return interrupted || is_left_behind(caller);
  };
  std::future<void> answer = Worker::of_this_thread().add(std::packaged_task<void()>([&] {
    ++calls_at_work;
    const std::shared_ptr<void> counted(nullptr, [](void* /*nothing*/) { --calls_at_work; });
    if (!cancelled()) work(cancelled);
  }));
  while (!is_done_soon(answer)) {
    if (PyErr_CheckSignals() == 0) continue;
    interrupted = true;
    while (!is_done_soon(answer)) continue;
    throw pybind11::error_already_set();
  }
  answer.get();
}

void end_work_at_exit() {
  ::pthread_atfork(nullptr, nullptr, [] { calls_at_work = 0; });
  pybind11::module_::import("atexit").attr("register")(pybind11::cpp_function([] {
    exiting_thread = std::this_thread::get_id();
    while (calls_at_work > 0) std::this_thread::sleep_for(kPatience);
  }));
}

}  // namespace andon::api
