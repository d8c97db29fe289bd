// Starts other programs, such as a mesher, a solver or the DICOM helper.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <stop_token>
#include <vector>

namespace gpuseg {

/// A child process runs with no shell and with one OpenMP thread. The destructor kills it.
class ChildProcess {
 public:
  /// Starts the program in `folder`, with both its output streams going to the file `log`. Unless
  /// `socket_in_child` is 0, the child gets the other end of `socket()` under that descriptor. Given a
  /// `group`, the child joins that process group, or leads a new one if it is 0.
  ChildProcess(std::vector<std::string> arguments, const std::filesystem::path& folder,
               const std::filesystem::path& log, int socket_in_child = 0, std::optional<pid_t> group = {});
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  [[nodiscard]] pid_t id() const { return process_; }
  [[nodiscard]] int socket() const { return socket_; }
  /// Waits for the program's end, and returns whether it succeeded. A stop request kills it.
  [[nodiscard]] bool wait(const std::stop_token& stop) const;

 private:
  pid_t process_ = 0;
  int socket_ = -1;
};

/// A scratch folder is a new temporary folder that only this user can read. The programs that run in it are
/// ended, and it is removed whole, by the destructor, or by a watchdog process if gpuseg is killed.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Returns the process group that a program must join to be ended with the folder.
  [[nodiscard]] pid_t group() const { return watchdog_.id(); }

 private:
  std::filesystem::path path_;
  ChildProcess watchdog_;
};

struct Program {
  const char* name;     // The program is looked for on the PATH under this name.
  const char* package;  // The error for a missing program tells the user to install this package.

  /// Throws Error if the program is not installed.
  void require() const;

  struct Result {
    bool succeeded;
    std::string output;
  };
  /// Runs the program in `folder` until it ends. A stop request kills it, and throws Cancelled.
  [[nodiscard]] Result run(std::vector<std::string> arguments, const ScratchFolder& folder,
                           const std::stop_token& stop) const;
};

}  // namespace gpuseg
