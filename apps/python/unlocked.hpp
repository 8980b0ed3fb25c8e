// Long work while Python goes on.
#pragma once

#include <functional>

namespace andon::api {

/// Call it with the GIL. If a signal's handler raises, the work is cancelled and that is thrown.
void work_unlocked(const std::function<void(const std::function<bool()>& cancelled)>& work);

/// Has the interpreter's exit cancel the work of daemon threads and wait for it, before the library's own data goes.
void end_work_at_exit();

}  // namespace andon::api
