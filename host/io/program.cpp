#include "host/io/program.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "host/core/error.h"
#include "host/core/text.h"
#include "host/io/output_file.h"

namespace gpuseg {
namespace {

namespace fs = std::filesystem;

fs::path located(const Program& program) {
  const char* folders = std::getenv("PATH");  // NOLINT(concurrency-mt-unsafe)
  for (const std::string& folder : split(folders != nullptr ? folders : "", ":")) {
    if (fs::path file = fs::absolute(folder) / program.name; access(file.c_str(), X_OK) == 0) return file;
  }
  throw Error(fmt::format("this needs the program {}, which is not on the PATH; install {}", program.name,
                          program.package));
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

fs::path new_temporary_folder() {
  std::string name = fs::temp_directory_path() / "gpuseg-XXXXXX";
  if (mkdtemp(name.data()) == nullptr)
    throw OutputError(fmt::format("{}: {}", name, std::generic_category().message(errno)));
  return fs::absolute(name);
}

/// The watchdog's read returns only when gpuseg's end of the socket closes, that is, when gpuseg has died. It
/// then ends its own process group, which includes any programs that a solver's wrapper script has started.
constexpr const char* kWatchdog =
    R"(trap '' TERM HUP; read -r line <&3; kill -TERM 0; command -p rm -rf -- "$1"; kill -KILL 0)";
constexpr int kWatchdogSocket = 3;

}  // namespace

ScratchFolder::ScratchFolder()
    : path_(new_temporary_folder()),
      watchdog_({"/bin/sh", "-c", kWatchdog, "watchdog", path_}, {}, "/dev/null", kWatchdogSocket, 0) {}

ScratchFolder::~ScratchFolder() {
  killpg(group(), SIGKILL);
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

ChildProcess::ChildProcess(std::vector<std::string> arguments, const fs::path& folder, const fs::path& log,
                           int socket_in_child, std::optional<pid_t> group) {
  std::vector<std::string> variables{"OMP_NUM_THREADS=1"};
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (!std::string_view(*variable).starts_with("OMP_NUM_THREADS=")) variables.emplace_back(*variable);
  }
  int ends[2] = {};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    throw std::system_error(errno, std::generic_category());
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (socket_in_child != 0) posix_spawn_file_actions_adddup2(&actions, ends[1], socket_in_child);
  if (!folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  if (group) {
    sigset_t none;  // The child must not inherit the signals that the command line has blocked.
    sigemptyset(&none);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setpgroup(&attributes, *group);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
  }
  const int error = posix_spawn(&process_, arguments[0].c_str(), &actions, &attributes,
                                pointers_to(arguments).data(), pointers_to(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  socket_ = ends[0];
  if (error == 0) return;
  close(socket_);
  throw Error(fmt::format("{} cannot be started: {}", arguments[0], std::generic_category().message(error)));
}

ChildProcess::~ChildProcess() {
  kill(process_, SIGKILL);
  close(socket_);
  waitpid(process_, nullptr, 0);
}

bool ChildProcess::wait(const std::stop_token& stop) const {
  // Only the destructor reaps the child, so until then its id cannot go to another process.
  const std::stop_callback on_stop(stop, [this] { kill(process_, SIGKILL); });
  siginfo_t info{};
  TEMP_FAILURE_RETRY(waitid(P_PID, process_, &info, WEXITED | WNOWAIT));
  return info.si_status == 0;
}

void Program::require() const { located(*this); }

Program::Result Program::run(std::vector<std::string> arguments, const ScratchFolder& folder,
                             const std::stop_token& stop) const {
  const fs::path log = folder.path() / "output.txt";
  arguments.insert(arguments.begin(), located(*this));
  const bool succeeded = ChildProcess(std::move(arguments), folder.path(), log, 0, folder.group()).wait(stop);
  throw_if_stopped(stop);
  return {succeeded, read_whole_file(log)};
}

}  // namespace gpuseg
