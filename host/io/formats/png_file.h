// Decodes a PNG file.
#pragma once

#include "host/io/formats/picture.h"

namespace gpuseg {

/// Takes all of a file's bytes. Throws InputError if they are damaged, or in colour.
Picture read_png(std::string_view stored);

}  // namespace gpuseg
