// Reads a multi-page TIFF file (plain, ImageJ or OME) as one scan.
#include "host/io/formats/formats.h"

#include <tbb/enumerable_thread_specific.h>

#include "host/io/formats/stack_description.h"
#include "host/io/formats/tiff_file.h"
#include "host/io/refusals.h"

namespace gpuseg {

std::unique_ptr<ScanReader> open_tiff_stack(const std::filesystem::path& path) {
  TiffFile file(path);
  const Picture first = file.read(0);
  const StackDescription stack =
      parse_stack_description(file.description(), file.pixels_per_unit(), first.size);
  BlockLayout layout;
  layout.header.format = stack.format;
  layout.header.encoding = {first.type.voxel_type(), stack.slope, stack.intercept};
  layout.header.geometry = {
      checked_size(first.size.x, first.size.y, stack.slices > 0 ? stack.slices : file.pages())};
  layout.header.geometry.voxel_size = stack.voxel_size;
  layout.header.geometry.unit_code = Geometry::kMillimetres;
  if (layout.header.geometry.size.z == file.pages()) {
    const auto files =
        std::make_shared<tbb::enumerable_thread_specific<TiffFile>>([file] { return file.reopened(); });
    return slice_reader(layout.header, true, [=](int z, u8* out) {
      with_error_context(fmt::format("page {}", z + 1), [&] { files->local().read(z).store(first, out); });
    });
  }

  // ImageJ and tifffile write a large stack as one directory and then all the slices back to back.
  if (file.pages() > 1 || !file.raw_offset()) {
    throw input_error(
        "has {} pages, but its description speaks of {}; it is cut short, or holds a part of a scan or "
        "several volumes",
        file.pages(), stack.slices);
  }
  layout.type = {first.type.kind, first.type.bytes, file.is_swapped()};
  layout.start = *file.raw_offset();
  layout.is_footer = any_footer;
  return open_block(path, layout);
}

}  // namespace gpuseg
