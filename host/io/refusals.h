// Makes the InputErrors that several file formats share.
#pragma once

#include "host/core/error.h"
#include "kernels/core/portable.h"

namespace gpuseg {

inline InputError truncated_file() { return input_error("the file is cut short; copy or download it again"); }
inline InputError damaged_picture() { return input_error("is damaged or cut short; copy it again"); }
inline InputError colour_voxels() {
  return input_error("holds colour voxels; save the scan with grey values");
}
inline InputError time_series(i64 volumes) {
  return input_error("is a time series of {} volumes; save the one to label as a file of its own", volumes);
}
inline InputError multiple_channels(i64 count) {
  return input_error("holds {} values or channels for each voxel; save the one to label as a file of its own",
                     count);
}
inline InputError no_series_to_choose() {
  return input_error(
      "is one scan; only a folder, a zip archive or a DICOM file of several volumes has series to choose "
      "from");
}
inline InputError damaged_dicom() { return input_error("is a damaged or cut-short DICOM file"); }
inline InputError damaged_header() { return input_error("its header is damaged"); }
inline InputError unknown_voxel_type() {
  return input_error("the header names no voxel type that can be read");
}

}  // namespace gpuseg
