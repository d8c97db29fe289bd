#include "host/io/source_file.h"

#include <minizip/unzip.h>
#include <unistd.h>

#include <algorithm>

#include "host/core/text.h"
#include "host/io/input_file.h"
#include "host/io/scan_reader.h"

namespace gpuseg {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxFiles = 200'000;
constexpr int kMaxDepth = 8;  // DICOM allows 8 levels of folders on a disc.

InputError too_many_files() {
  return input_error("holds over {} files; name the scan's own folder", kMaxFiles);
}

void require_sound(bool holds) {
  if (!holds) throw input_error("the zip archive is damaged or cut short; copy or download it again");
}

using Zip = std::unique_ptr<void, int (*)(unzFile)>;

Zip open_zip(const fs::path& archive) {
  Zip zip(unzOpen64(archive.c_str()), unzClose);
  require_sound(zip != nullptr);
  return zip;
}

bool is_hidden(const fs::path& part) {
  return part == "__MACOSX" || (part.native().starts_with('.') && part != "." && part != "..");
}

void add_folder(const fs::path& folder, const fs::path& name, int depth_left, std::vector<SourceFile>& files,
                std::size_t& folders) {
  for (const fs::path& file : visible_files(folder))
    files.push_back(SourceFile::on_disk(file, name / file.filename()));
  if (files.size() + ++folders > kMaxFiles) throw too_many_files();
  if (depth_left == 0) return;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    const fs::path part = entry.path().filename();
    if (entry.is_directory(error) && !entry.is_symlink(error) && !is_hidden(part) &&
        access(entry.path().c_str(), R_OK | X_OK) == 0)
      add_folder(entry.path(), name / part, depth_left - 1, files, folders);
  }
}

}  // namespace

SourceFile SourceFile::on_disk(const fs::path& file, const fs::path& name) {
  std::error_code error;  // An unreadable file is reported when it is opened.
  const u64 bytes = fs::file_size(file, error);
  return {name, file, error ? 0 : bytes};
}

OpenFile SourceFile::open(u64 head) const {
  if (!member) return std::make_shared<const fs::path>(stored);
  if (bytes > kMaxUnpackedBytes) throw input_error("is over 2 GiB; unpack the archive first");
  const Zip zip = open_zip(stored);
  const unz64_file_pos place{(*member)[0], (*member)[1]};
  require_sound(unzGoToFilePos64(zip.get(), &place) == UNZ_OK && unzOpenCurrentFile(zip.get()) == UNZ_OK);
  OpenFile file = memory_file(bytes, head, [&](void* to, std::size_t count) {
    require_sound(unzReadCurrentFile(zip.get(), to, count) == static_cast<int>(count));
  });
  // Closing a fully read member checks its checksum.
  require_sound(unzCloseCurrentFile(zip.get()) == UNZ_OK);
  return file;
}

std::string SourceFile::start(std::size_t count) const {
  return bytes == 0 ? "" : InputFile(*open(count), Compression::kNone).read_text(count);
}

std::vector<SourceFile> files_in_folder(const fs::path& folder, bool with_subfolders) {
  std::vector<SourceFile> files;
  std::size_t folders = 0;
  add_folder(folder, "", with_subfolders ? kMaxDepth : 0, files, folders);
  std::ranges::sort(files, {}, &SourceFile::name);
  return files;
}

std::vector<SourceFile> files_in_zip(const fs::path& archive) {
  constexpr u64 kBestDeflateRatio = 1032;
  const Zip zip = open_zip(archive);
  std::vector<SourceFile> files;
  // Members that unpack to more than deflate's best ratio allows must overlap, and are refused.
  u64 room = kBestDeflateRatio * fs::file_size(archive);
  std::size_t entries = 0;
  for (int status = unzGoToFirstFile(zip.get()); status != UNZ_END_OF_LIST_OF_FILE;
       status = unzGoToNextFile(zip.get())) {
    unz_file_info64 info{};
    unz64_file_pos place{};
    std::array<char, 1024> text{};
    require_sound(status == UNZ_OK && unzGetFilePos64(zip.get(), &place) == UNZ_OK &&
                  unzGetCurrentFileInfo64(zip.get(), &info, text.data(), text.size() - 1, nullptr, 0, nullptr,
                                          0) == UNZ_OK);
    if (++entries > kMaxFiles) throw too_many_files();
    if ((info.flag & 1) != 0 || (info.compression_method != 0 && info.compression_method != Z_DEFLATED))
      throw input_error(
          "is a zip archive with a password, or with another method than Deflate; unpack it first");
    require_sound(info.uncompressed_size <= room);
    room -= info.uncompressed_size;
    std::ranges::replace(text, '\\', '/');
    const fs::path name = escaped_bytes(text.data(), "\x1B\r\n");
    if (name.has_filename() && std::none_of(name.begin(), name.end(), is_hidden))
      files.push_back(
          {name, archive, info.uncompressed_size, {{place.pos_in_zip_directory, place.num_of_file}}});
  }
  std::ranges::sort(files, {}, &SourceFile::name);
  return files;
}

}  // namespace gpuseg
