#include "host/io/formats/block_reader.h"

#include <utility>

#include "host/core/text.h"
#include "host/io/refusals.h"

namespace gpuseg {
namespace {

namespace fs = std::filesystem;

/// Returns whether so many bytes after the voxels may be padding, and not voxels that a wrong size leaves
/// out.
bool is_padding(const BlockLayout& layout, u64 spare) {
  constexpr u64 kDiskBlock = 4096;
  constexpr u64 kLineEnd = 2;
  const Int3 size = layout.header.geometry.size;
  const auto layer = [&](int side) { return layout.bytes() / side; };
  const auto fills_layers = [&](int side) { return spare % layer(side) == 0; };
  if (spare <= kLineEnd) return true;
  if (std::ranges::any_of(std::array{size.x, size.y, size.z}, fills_layers)) return false;
  // A header may point into the middle of another program's file, which has a footer of its own.
  const bool is_embedded = !layout.data_files.empty() && layout.start + layout.skip > 0;
  return spare <
         max(min(kDiskBlock, layout.bytes()), is_embedded ? layout.bytes() / 2 : layer(largest(size)));
}

/// Throws InputError if more voxels follow those of the layout. A compressed file is read to its end.
void require_end(InputFile& file, const BlockLayout& layout) {
  constexpr std::size_t kFooterBytes = 512;
  const u64 end = layout.skip + layout.bytes();
  file.seek(end);
  const std::string rest = file.read_text(kFooterBytes);
  const u64 spare = file.is_compressed() ? rest.size() + file.verify()
                                         : max(layout.stored_bytes.value_or(file.max_bytes()), end) - end;
  if (!(layout.is_footer != nullptr ? layout.is_footer(rest) : is_padding(layout, spare)))
    throw spare_voxels(layout, spare);
}

std::unique_ptr<ScanReader> open_plain(const fs::path& path, BlockLayout layout) {
  auto file = std::make_shared<InputFile>(path, layout.compression, layout.start);
  const u64 bytes = layout.bytes();
  if (layout.skip + bytes > file->max_bytes())
    throw input_error("the file is cut short: its header calls for {} bytes",
                      layout.start + layout.skip + bytes);
  if (layout.at_end) layout.skip = file->max_bytes() - bytes;
  if (!file->is_compressed()) require_end(*file, layout);
  layout.header.encoding.type = layout.type.voxel_type();
  return slice_reader(layout.header, !file->is_compressed(), [file, layout](int z, u8* out) {
    const Int3 size = layout.header.geometry.size;
    const u64 slice = slice_area(size) * layout.type.bytes;
    read_samples(layout.type, slice_area(size), out,
                 [&](void* to, std::size_t count) { file->read_at(layout.skip + z * slice, to, count); });
    if (file->is_compressed() && z == size.z - 1) require_end(*file, layout);
  });
}

std::unique_ptr<ScanReader> open_one(const fs::path& file, BlockLayout layout) {
  if (layout.skipped_lines > 0) {
    const std::string text = InputFile(file, Compression::kNone, layout.start).read_text(kMaxHeaderBytes);
    std::string_view rest = text;
    for (u64 line = 0; line < layout.skipped_lines && !rest.empty(); ++line) take_line(rest);
    layout.start += text.size() - rest.size();
  }
  if (layout.coding == Coding::kScancoBits) return open_scanco_bits(file, layout);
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

InputError spare_voxels(const BlockLayout& layout, u64 spare_bytes) {
  const Int3 size = layout.header.geometry.size;
  return input_error(
      "holds {:.4g} times the voxels that its header describes, {} x {} x {} of {}; correct the sizes or the "
      "type in the header",
      1 + static_cast<double>(spare_bytes) / static_cast<double>(layout.bytes()), size.x, size.y, size.z,
      layout.type.name());
}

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
