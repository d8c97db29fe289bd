#include "host/io/formats/block_reader.h"

#include <utility>

#include "host/core/text.h"
#include "host/io/refusals.h"

namespace gpuseg {
namespace {

namespace fs = std::filesystem;

std::unique_ptr<ScanReader> open_plain(const fs::path& path, BlockLayout layout) {
  auto file = std::make_shared<InputFile>(path, layout.compression, layout.start);
  const u64 bytes = layout.bytes();
  if (layout.skip + bytes > file->max_bytes())
    throw input_error("the file is cut short: its header calls for {} bytes",
                      layout.start + layout.skip + bytes);
  if (layout.at_end) layout.skip = file->max_bytes() - bytes;
  // A file that holds a whole multiple of the described voxels has a header with a missing or too small size.
  if (const u64 held = file->max_bytes() - layout.skip;
      !layout.has_footer && !file->is_compressed() && held >= 2 * bytes && held % bytes == 0)
    throw input_error("holds {} times the voxels that its header describes; correct the sizes in the header",
                      held / bytes);
  layout.header.encoding.type = layout.type.voxel_type();
  return slice_reader(layout.header, !file->is_compressed(), [file, layout](int z, u8* out) {
    const Int3 size = layout.header.geometry.size;
    const u64 slice = slice_area(size) * layout.type.bytes;
    read_samples(layout.type, slice_area(size), out,
                 [&](void* to, std::size_t count) { file->read_at(layout.skip + z * slice, to, count); });
    if (const u64 rest = z == size.z - 1 ? file->verify() : 0;
        !layout.has_footer && rest >= slice && rest % slice == 0)
      throw input_error("holds {} more slices than its header describes; correct the sizes in the header",
                        rest / slice);
  });
}

std::unique_ptr<ScanReader> open_one(const fs::path& file, BlockLayout layout) {
  if (layout.skipped_lines > 0) {
    const std::string text = InputFile(file, Compression::kNone, layout.start).read_text(kMaxHeaderBytes);
    std::string_view rest = text;
    for (u64 line = 0; line < layout.skipped_lines && !rest.empty(); ++line) take_line(rest);
    layout.start += text.size() - rest.size();
  }
  return layout.coding == Coding::kPlain ? open_plain(file, layout) : open_coded(file, layout);
}

/// Reads a scan whose slices are spread over several data files. Each call opens its own, so threads can
/// share it.
class SplitBlockReader final : public ScanReader {
 public:
  SplitBlockReader(fs::path folder, BlockLayout layout)
      : folder_(std::move(folder)), part_(std::move(layout)) {
    header_ = part_.header;
    names_ = std::exchange(part_.data_files, {});
    int& slices = part_.header.geometry.size.z;
    if (slices % std::ssize(names_) != 0)
      throw input_error("its {} slices cannot be shared among its {} data files", slices, names_.size());
    slices /= static_cast<int>(names_.size());
    with_part(0, [&](const ScanReader& part) { header_.encoding = part.header().encoding; });
  }

  [[nodiscard]] bool is_concurrent() const override { return true; }
  void read(int first, int count, void* out) override {
    const int each = part_.header.geometry.size.z;
    for (int z = first, taken = 0; z < first + count; z += taken) {
      taken = min(each - z % each, first + count - z);
      with_part(z / each, [&](ScanReader& part) {
        part.read(z % each, taken, static_cast<u8*>(out) + (z - first) * header_.slice_bytes());
      });
    }
  }

 private:
  template <class Work>
  void with_part(int index, const Work& work) const {
    with_error_context("its data file " + names_[index],
                       [&] { work(*open_one(folder_ / names_[index], part_)); });
  }

  fs::path folder_;
  BlockLayout part_;
  std::vector<std::string> names_;
};

}  // namespace

std::unique_ptr<ScanReader> open_block(const fs::path& header_file, BlockLayout layout) {
  if (const int layers = std::exchange(layout.layers, 1); layers > 1) {
    ScanHeader header = layout.header;
    Int3& size = layout.header.geometry.size;
    size = checked_size(i64{size.x} * layers, size.y, size.z);
    return merge_layers(open_block(header_file, std::move(layout)), std::move(header));
  }
  if (layout.at_end && layout.compression != Compression::kNone)
    throw input_error("the header does not say where its compressed voxels begin");
  if (layout.data_files.empty()) return open_one(header_file, std::move(layout));
  if (layout.data_files.size() > 1)
    return std::make_unique<SplitBlockReader>(header_file.parent_path(), std::move(layout));
  const std::string name = layout.data_files[0];
  return with_error_context("its data file " + name,
                            [&] { return open_one(header_file.parent_path() / name, std::move(layout)); });
}

}  // namespace gpuseg
