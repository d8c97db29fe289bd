// Parses the reconstruction log that Bruker's NRecon writes beside its slices, for the voxel size.
#pragma once

#include <optional>
#include <string>

#include "kernels/core/portable.h"

namespace gpuseg {

struct NreconLog {
  double pixel_mm = 0;
  i64 step = 1;      // pixels between reconstructed slices
  i64 sections = 0;  // the number of slices; 0 if not stated

  bool operator==(const NreconLog&) const = default;
};

/// Null unless the text gives a pixel size under [Reconstruction]. It may have a decimal comma, and be in
/// UTF-8, UTF-16 or a Windows code page.
std::optional<NreconLog> parse_nrecon_log(std::string text);

}  // namespace gpuseg
