#include "host/io/formats/dicom/reader.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "host/core/error.h"
#include "host/io/file_names.h"
#include "host/io/formats/dicom/protocol.h"

namespace gpuseg {
namespace {

namespace fs = std::filesystem;
using dicom::Message;

/// The helper's path, which is relative to this shared library and not to the program that loaded it.
fs::path helper_program() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&helper_program), &library);
  return fs::path(library.dli_fname).parent_path() / "gpuseg-helpers/gpuseg-dicom";
}

class HelperProcess {
 public:
  HelperProcess(const fs::path& scan, int first_slice) : pipe_(nullptr, std::fclose) {
    std::string program = helper_program();
    std::string path = scan;
    std::string first = std::to_string(first_slice);
    char* const arguments[] = {program.data(), path.data(), first.data(), nullptr};
    int ends[2] = {};
    if (pipe2(ends, O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category());
    pipe_.reset(fdopen(ends[0], "rb"));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], dicom::kPipeDescriptor);
    // Discard GDCM's own messages, which may quote patient data.
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
      posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_WRONLY, 0);
    const int error = posix_spawn(&process_, program.c_str(), &actions, nullptr, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (error != 0)
      throw input_error("is DICOM, which needs {}: {}", program, std::generic_category().message(error));
  }
  HelperProcess(const HelperProcess&) = delete;
  HelperProcess& operator=(const HelperProcess&) = delete;
  ~HelperProcess() {
    kill(process_, SIGKILL);
    waitpid(process_, nullptr, 0);
  }

  /// Receives the next kData message, which must have `bytes` bytes. Throws InputError if the helper reports
  /// an error or dies.
  void receive(void* out, std::size_t bytes) {
    for (Message message{};;) {
      read(&message, sizeof message);
      if (message.kind == Message::kData && message.bytes == bytes) return read(out, bytes);
      if (message.kind == Message::kData) throw input_error("changed while it was being read");
      std::string text(message.bytes, ' ');
      read(text.data(), text.size());
      if (message.kind == Message::kError) throw input_error("{}{}", error_prefix_, text);
      error_prefix_ = text.empty() ? "" : text + ": ";
    }
  }

 private:
  void read(void* out, std::size_t bytes) {
    if (std::fread(out, 1, bytes, pipe_.get()) != bytes)
      throw input_error("{}is a damaged or cut-short DICOM file", error_prefix_);
  }

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> pipe_;
  pid_t process_ = 0;
  std::string error_prefix_;  // names the file that the helper is reading
};

class DicomReader final : public ScanReader {
 public:
  explicit DicomReader(fs::path path) : path_(std::move(path)) {
    const dicom::SeriesHeader scan = start(0);
    header_ = {scan.geometry, scan.encoding, "DICOM", {}, {1, scan.numbered_backwards}};
  }

  void read(int first, int count, void* out) override {
    if (first != next_) start(first);
    for (int i = 0; i < count; ++i, ++next_)
      helper_->receive(static_cast<u8*>(out) + i * header_.slice_bytes(), header_.slice_bytes());
  }

 private:
  dicom::SeriesHeader start(int first) {
    helper_.emplace(path_, next_ = first);
    dicom::SeriesHeader scan{};
    helper_->receive(&scan, sizeof scan);
    return scan;
  }

  fs::path path_;
  std::optional<HelperProcess> helper_;
  int next_ = 0;
};

}  // namespace

bool is_dicom(const fs::path& file) {
  constexpr int kPreamble = 128;
  std::string mark(4, ' ');
  std::ifstream(file, std::ios::binary).seekg(kPreamble).read(mark.data(), std::ssize(mark));
  return mark == "DICM" || lower_case(file.extension()) == ".dcm" || lower_case(file.extension()) == ".ima";
}

std::unique_ptr<ScanReader> open_dicom(const fs::path& path) { return std::make_unique<DicomReader>(path); }

}  // namespace gpuseg
