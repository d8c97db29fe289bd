// Runs a call of the library from Python: without the GIL, open to Ctrl-C, and with its callbacks on the
// caller's own thread.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>

#include <future>
#include <mutex>
#include <utility>

#include "gpuseg/gpuseg.h"

namespace gpuseg::python {

namespace nb = nanobind;

struct CallOptions {
  std::string device;
  int threads;
  nb::object progress;  // `progress` is None, or a function of the activity, the work done and the total.
};

/// Converts text to a Python string as a file name, so that bytes which are not UTF-8 survive.
inline nb::object decoded(const std::string& text) {
  return nb::steal(PyUnicode_DecodeFSDefault(text.c_str()));
}

/// Holds the library's progress and notices until the Python thread collects them.
class Mailbox {
 public:
  Session session(const CallOptions& options, std::stop_token stop) {
    const auto post_progress = [this](const Progress& progress) {
      const std::lock_guard lock(mutex_);
      progress_ = progress;
    };
    const auto post_line = [this](const char* level, const std::string& line) {
      const std::lock_guard lock(mutex_);
      notices_.emplace_back(level, line);
    };
    return {options.device,
            options.threads,
            std::move(stop),
            post_progress,
            std::bind_front(post_line, "info"),
            std::bind_front(post_line, "warning"),
            std::bind_front(post_line, "warning")};
  }

  /// Passes progress to `on_progress`, and notices to the logger "gpuseg". The caller must hold the GIL.
  void deliver(const nb::object& on_progress) {
    std::unique_lock lock(mutex_);
    const std::optional<Progress> progress = std::exchange(progress_, std::nullopt);
    const auto notices = std::exchange(notices_, {});
    lock.unlock();
    for (const auto& [level, line] : notices)
      nb::module_::import_("logging").attr("getLogger")("gpuseg").attr(level)("%s", decoded(line));
    if (progress && !on_progress.is_none()) on_progress(progress->activity, progress->done, progress->total);
  }

 private:
  std::mutex mutex_;
  std::optional<Progress> progress_;
  std::vector<std::pair<const char*, std::string>> notices_;  // Each line names its logging method.
};

/// Runs `work(session)` on a thread of its own. Ctrl-C, or an exception in the progress callback, stops the
/// work and is raised once that has ended.
template <class Work>
auto call(const CallOptions& options, const Work& work) {
  std::stop_source source;
  Mailbox mailbox;
  auto result = std::async(std::launch::async, work, mailbox.session(options, source.get_token()));
  const auto is_done = [&] {
    const nb::gil_scoped_release unlocked;
    return result.wait_for(std::chrono::milliseconds(20)) == std::future_status::ready;
  };
  try {
    for (bool done = false; !done;) {
      done = is_done();
      mailbox.deliver(options.progress);
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
    }
  } catch (const nb::python_error&) {
    source.request_stop();
    const nb::gil_scoped_release unlocked;
    result.wait();
    throw;
  }
  return result.get();
}

}  // namespace gpuseg::python
