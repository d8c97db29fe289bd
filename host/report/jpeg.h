// Encodes the report's slices as JPEG.
#pragma once

#include <string>

#include "kernels/core/view.h"

namespace gpuseg::report {

/// Returns the bytes of a grey JPEG file. Throws OutputError if libjpeg-turbo fails.
std::string encode_jpeg(View<const u8> greys);

}  // namespace gpuseg::report
