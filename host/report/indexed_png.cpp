#include "host/report/indexed_png.h"

#include <png.h>

#include "host/core/error.h"

namespace gpuseg::report {

std::string encode_png(int width, const std::vector<u8>& pixels, const std::vector<Colour>& palette) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = width;
  image.height = pixels.size() / width;
  image.format = PNG_FORMAT_RGBA_COLORMAP;
  image.flags = PNG_IMAGE_FLAG_FAST;
  image.colormap_entries = palette.size();
  png_alloc_size_t bytes = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string png(bytes, '\0');
  if (png_image_write_to_memory(&image, png.data(), &bytes, 0, pixels.data(), 0, palette.data()) == 0)
    throw OutputError(fmt::format("its picture cannot be drawn: {}", image.message));
  png.resize(bytes);
  return png;
}

}  // namespace gpuseg::report
