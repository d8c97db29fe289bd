#include "host/io/digest.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <fstream>

// This header makes xxHash's functions choose the processor's best vector instructions.
#ifdef GPUSEG_XXHASH_DISPATCHES
#include <xxh_x86dispatch.h>
#endif

namespace gpuseg {

Hash::Hash() : state_(XXH3_createState(), XXH3_freeState) {
  if (XXH3_64bits_reset(state_.get()) != XXH_OK) throw std::bad_alloc();
}

void Hash::add(std::string_view bytes) { XXH3_64bits_update(state_.get(), bytes.data(), bytes.size()); }

bool Hash::add_file(const std::filesystem::path& path, std::uint64_t start, std::uint64_t bytes) {
  const std::size_t piece =
      std::min<std::uint64_t>(bytes, 128 << 10);  // A piece fits the second-level cache.
  const auto buffer = std::make_unique_for_overwrite<char[]>(piece);
  std::ifstream file(path, std::ios::binary);
  for (file.seekg(static_cast<std::streamoff>(start)); file && bytes > 0; bytes -= file.gcount()) {
    file.read(buffer.get(), static_cast<std::streamsize>(std::min<std::uint64_t>(bytes, piece)));
    add({buffer.get(), static_cast<std::size_t>(file.gcount())});
  }
  return file.good();
}

std::string Hash::digest() const { return fmt::format("{:016x}", XXH3_64bits_digest(state_.get())); }

std::string digest_of_text(std::string_view text) {
  return fmt::format("{:016x}", XXH3_64bits(text.data(), text.size()));
}

std::string digest_of_files(const std::vector<std::filesystem::path>& files) {
  Hash hash;
  for (const std::filesystem::path& path : files) {
    std::error_code error;
    const std::uint64_t bytes = std::filesystem::file_size(path, error);
    if (error || !hash.add_file(path, 0, bytes)) return "";
  }
  return hash.digest();
}

}  // namespace gpuseg
