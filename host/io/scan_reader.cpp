#include "host/io/scan_reader.h"

#include <algorithm>

#include <atomic>
#include "host/core/error.h"
#include "host/core/memory.h"

#include "host/core/parallel.h"
#include "host/io/split_inflater.h"

namespace gpuseg {

std::vector<std::filesystem::path> visible_files(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    std::error_code dangling;  // A broken link counts as a file, so that it is reported by name.
    if (!entry.path().filename().string().starts_with('.') && (entry.is_regular_file(dangling) || dangling))
      files.push_back(entry.path());
  }
  if (error) throw input_error("cannot be listed: {}", error.message());
  std::sort(files.begin(), files.end());
  return files;
}

std::vector<std::string> ScanHeader::warnings() const {
  std::vector<std::string> texts(notes.size());
  std::ranges::transform(notes, texts.begin(), &Note::text);
  return texts;
}

void ScanReader::set_spacing(const Spacing& spacing_mm) {
  header_.geometry.set_spacing(spacing_mm);
  std::erase_if(header_.notes, [](const Note& note) { return note.kind == Note::Kind::kSpacing; });
}

void ScanReader::reconcile_geometry() {
  std::ranges::move(header_.geometry.reconcile(), std::back_inserter(header_.notes));
}

void for_slices(Executor& threads, const ScanReader& reader, int count,
                const std::function<void(int, int)>& body) {
  if (!reader.is_concurrent()) {
    const ThreadLoan loan(threads, reader.header().slice_bytes() * reader.header().geometry.size.z);
    return body(0, count);
  }
  // The threads take small batches in order, so that the files' digest can follow them closely.
  constexpr std::size_t kBatchBytes = 1 << 20;
  const auto batch = static_cast<int>(ceil_div(kBatchBytes, reader.header().slice_bytes()));
  const int batches = ceil_div(count, batch);
  std::vector<std::exception_ptr> failures(batches);
  std::atomic<int> next = 0;
  threads.parallel_for(batches, [&](i64 /*begin*/, i64 /*end*/) {
    for (int i = next++; i < batches; i = next++) {
      try {
        body(i * batch, min((i + 1) * batch, count));
      } catch (...) {
        failures[i] = std::current_exception();
        next = batches;
      }
    }
  });
  rethrow_first(failures);
}

Int3 checked_size(i64 x, i64 y, i64 z) {
  constexpr i64 kMaxAlongAxis = 1 << 16;
  constexpr i64 kMaxInSlice = 1 << 26;
  constexpr i64 kMaxVoxels = i64{1} << 37;
  if (std::min({x, y, z}) < 1)
    throw input_error("the header gives a size of {} x {} x {} voxels, so the file is damaged", x, y, z);
  if (std::max({x, y, z}) > kMaxAlongAxis || x * y > kMaxInSlice || x * y * z > kMaxVoxels) {
    throw input_error(
        "the header claims {} x {} x {} voxels; the limits are 65,536 along an axis, 8,192² in a slice and "
        "5,160³ in all",
        x, y, z);
  }
  return {static_cast<int>(x), static_cast<int>(y), static_cast<int>(z)};
}

std::vector<float> real_values(const std::vector<u8>& stored, Encoding encoding) {
  std::vector<float> values;
  reserve_huge(values, stored.size() / bytes_of(encoding.type));
  values.resize(stored.size() / bytes_of(encoding.type));
  with_voxel_type(encoding.type, [&](auto voxel) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      memcpy(&voxel, &stored[i * sizeof voxel], sizeof voxel);
      values[i] = static_cast<float>(double{encoding.slope} * voxel + encoding.intercept);
    }
  });
  return values;
}

std::vector<float> read_values(ScanReader& reader, int first, int count) {
  std::vector<u8> stored(count * reader.header().slice_bytes());
  reader.read(first, count, stored.data());
  return real_values(stored, reader.header().encoding);
}

}  // namespace gpuseg
