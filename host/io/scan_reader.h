// Every format is read through one interface, which gives a header and then slabs of slices.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "host/core/error.h"
#include "host/core/geometry.h"
#include "host/io/samples.h"
#include "kernels/core/volume.h"

namespace gpuseg {

/// A segment is a named part of a 3D Slicer segmentation.
struct Segment {
  std::string name;
  int value = 1;  // A segment's voxels all have one value.
  int layer = 0;  // Each segment is stored in one layer, and the reader merges the layers.
};

struct ScanHeader {
  Geometry geometry;
  Encoding encoding;
  std::string format;
  std::vector<Note> notes;
  /// These fields say how Slicer and Fiji show the files, where that differs from the geometry.
  struct Viewer {
    double mm_per_unit = 1;        // Slicer shows a text header's lengths in the header's own unit.
    bool slices_reversed = false;  // Fiji orders DICOM slices by number, which may reverse them.
  } viewer = {};
  std::vector<Segment> segments = {};

  [[nodiscard]] std::vector<std::string> warnings() const;
  [[nodiscard]] std::size_t slice_bytes() const {
    return slice_area(geometry.size) * bytes_of(encoding.type);
  }
};

class ScanReader {
 public:
  ScanReader() = default;
  ScanReader(const ScanReader&) = delete;
  ScanReader& operator=(const ScanReader&) = delete;
  virtual ~ScanReader() = default;

  [[nodiscard]] const ScanHeader& header() const { return header_; }
  /// Replaces the voxel size, and drops the notes that doubted it.
  void set_spacing(const Spacing& spacing_mm);
  /// Settles the header's contradictions, and notes them. Whoever opens a scan calls this once.
  void reconcile_geometry();
  void add_note(std::string text) { header_.notes.push_back({std::move(text)}); }

  /// Stores `count` slices from `first` in `out`, in the header's type and this machine's byte order.
  /// Going backwards may mean reading the file again from its start.
  virtual void read(int first, int count, void* out) = 0;
  /// Returns whether several threads may call `read` at once, and gain by it.
  [[nodiscard]] virtual bool is_concurrent() const { return false; }

  /// Returns all the voxels in the executor's memory, perhaps in `storage`, or null if they must be read.
  virtual const void* in_memory_of(Executor& /*executor*/, Volume<u8>& /*storage*/) { return nullptr; }

 protected:
  ScanHeader header_;
};

/// Returns a reader that calls `read_slice(z, out)` for each slice. `is_concurrent` says whether several
/// threads may do so at once.
template <class ReadSlice>
std::unique_ptr<ScanReader> slice_reader(const ScanHeader& header, bool is_concurrent, ReadSlice read_slice) {
  struct Reader final : ScanReader {
    Reader(const ScanHeader& own, bool shared, ReadSlice each) : concurrent(shared), slice(std::move(each)) {
      header_ = own;
    }
    [[nodiscard]] bool is_concurrent() const override { return concurrent; }
    void read(int first, int count, void* out) override {
      for (int i = 0; i < count; ++i) slice(first + i, static_cast<u8*>(out) + i * header_.slice_bytes());
    }
    bool concurrent;
    ReadSlice slice;
  };
  return std::make_unique<Reader>(header, is_concurrent, std::move(read_slice));
}

/// Calls `body(begin, end)` for ranges of [0, count), in parallel if the reader allows it. If several fail,
/// the error of the lowest is rethrown. A reader that does not allow it may use the threads to inflate.
void for_slices(Executor& threads, const ScanReader& reader, int count,
                const std::function<void(int, int)>& body);

/// Returns the sample type of a raw file. Throws SettingError if any part of the layout is out of range.
SampleType checked_sample_type(const RawLayout& raw);

/// A found scan has the list of its files, and a function that opens it.
struct FoundScan {
  std::vector<std::filesystem::path> files;
  std::function<std::unique_ptr<ScanReader>()> open;
};

/// Surveys a scan's folder or header once. An unreadable scan is reported only by `open`, with an InputError.
FoundScan find_scan(const std::filesystem::path& path, const std::optional<RawLayout>& raw = {});
inline std::unique_ptr<ScanReader> open_scan(const std::filesystem::path& path,
                                             const std::optional<RawLayout>& raw = {}) {
  return find_scan(path, raw).open();
}

/// A scan source opens a file or an array, and has the name by which messages call it.
struct ScanSource {
  std::string name;
  std::function<std::unique_ptr<ScanReader>()> make_reader;

  /// Returns `work(reader)`, and names the scan in any InputError.
  template <class Work>
  auto with_reader(const Work& work) const {
    return with_error_context(name, [&] { return work(*make_reader()); });
  }
};

/// Returns the paths with only one file of each DICOM series, where a shell's wildcard has named several.
std::vector<std::filesystem::path> without_repeated_series(std::vector<std::filesystem::path> paths);

/// Returns a folder's files in sorted order, without the hidden ones.
std::vector<std::filesystem::path> visible_files(const std::filesystem::path& folder);

/// Returns the size in voxels that a header claims. Throws InputError if it is past the limits.
Int3 checked_size(i64 x, i64 y, i64 z);

/// Returns the real values of stored voxels, after slope and intercept.
std::vector<float> real_values(const std::vector<u8>& stored, Encoding encoding);
/// Reads `count` slices from `first`, and returns their values after slope and intercept.
std::vector<float> read_values(ScanReader& reader, int first, int count);

/// This reader serves a scan that is already in memory.
template <class T>
class MemoryScan final : public ScanReader {
 public:
  MemoryScan(const Geometry& geometry, VoxelType type, std::vector<T> voxels) : voxels_(std::move(voxels)) {
    header_ = {geometry, {type}, "memory", {}, {}};
  }
  void read(int first, int count, void* out) override {
    memcpy(out, voxels_.data() + first * slice_area(header_.geometry.size), count * header_.slice_bytes());
  }

 private:
  std::vector<T> voxels_;
};

}  // namespace gpuseg
