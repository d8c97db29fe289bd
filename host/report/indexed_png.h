// Encodes the report's images as palette PNG.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "kernels/core/portable.h"

namespace gpuseg::report {

using Colour = std::array<u8, 4>;  // The four bytes are red, green, blue and opacity.

/// Returns the bytes of a PNG file. `pixels` are palette indices, row by row from the top. Throws OutputError
/// if libpng fails.
std::string encode_png(int width, const std::vector<u8>& pixels, const std::vector<Colour>& palette);

}  // namespace gpuseg::report
