// Runs another program, such as a mesher or a solver, on files in a folder of its own.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <stop_token>
#include <vector>

namespace gpuseg {

/// A new folder among the system's temporary files, which only this user can read. It goes with all that it
/// holds.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// A running program, started with no shell and one OpenMP thread. The destructor kills it.
class ChildProcess {
 public:
  /// Starts the program in `folder`, with both its output streams going to the file `log`. Unless
  /// `socket_in_child` is 0, the child gets the other end of `socket()` under that descriptor.
  ChildProcess(std::vector<std::string> arguments, const std::filesystem::path& folder,
               const std::filesystem::path& log, int socket_in_child = 0);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  [[nodiscard]] int socket() const { return socket_; }
  /// Waits for the program's end, and returns whether it succeeded. A stop request kills it.
  [[nodiscard]] bool wait(const std::stop_token& stop) const;

 private:
  pid_t process_ = 0;
  int socket_ = -1;
};

struct Program {
  const char* name;     // on the PATH
  const char* package;  // for the message if it is missing

  /// Throws Error if it is not installed.
  void require() const;

  struct Result {
    bool succeeded;
    std::string output;
  };
  /// With no shell, and with OpenMP limited to one thread. A stop request kills it, and throws Cancelled.
  [[nodiscard]] Result run(std::vector<std::string> arguments, const ScratchFolder& folder,
                           const std::stop_token& stop) const;
};

}  // namespace gpuseg
