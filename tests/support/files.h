// Temporary folders for tests, and functions that write and read files in them.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "host/device/cpu_executor.h"
#include "host/io/volume_writer.h"

namespace gpuseg::test {

namespace fs = std::filesystem;

class Scratch {
 public:
  Scratch() {
    std::string pattern = fs::temp_directory_path() / "gpuseg-test-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make a scratch folder");
    path_ = pattern;
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  fs::path operator/(const std::string& name) const { return path_ / name; }
  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

inline std::string read_file(const fs::path& path) {
  return (std::ostringstream() << std::ifstream(path, std::ios::binary).rdbuf()).str();
}

inline fs::path write_file(const fs::path& path, const std::string& bytes) {
  write_text_file(path, bytes);
  return path;
}

template <class T>
fs::path write_volume(const fs::path& path, const Geometry& geometry, VoxelType type,
                      const std::vector<T>& voxels) {
  CpuExecutor threads(2);
  const auto writer = nifti_writer(path, geometry, {type}, Content::kValues, threads);
  writer->write(voxels.data(), voxels.size() * sizeof(T));
  writer->finish().commit();
  return path;
}

inline std::vector<float> values_in(const fs::path& path) {
  const std::unique_ptr<ScanReader> reader = open_scan(path);
  return read_values(*reader, 0, reader->header().geometry.size.z);
}

}  // namespace gpuseg::test
