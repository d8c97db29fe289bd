// The log that Bruker's NRecon leaves beside its slices.
#pragma once

#include <optional>
#include <string>

#include "kernels/core/portable.h"

namespace gpuseg {

struct NreconLog {
  double pixel_mm = 0;
  i64 step = 1;      // only every so many sections were made
  i64 sections = 0;  // 0 if it does not say

  bool operator==(const NreconLog&) const = default;
};

/// Null unless the text gives a pixel size under [Reconstruction]. It may have a decimal comma, and be in
/// UTF-8, UTF-16 or a Windows code page.
std::optional<NreconLog> parse_nrecon_log(std::string text);

}  // namespace gpuseg
