// Reads the frames (2D images) of DICOM files with GDCM: their geometry and their pixels. Failures throw
// InputError.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "host/io/samples.h"

namespace gpuseg::dicom {

using Point = Vec3<double>;

struct Frame {
  std::filesystem::path file;
  int index = 0;       // in its file
  std::string series;  // the Series Instance UID
  double instance_number = 0;

  Int3 size;  // columns, rows, and the number of frames in its file
  SampleType type;
  int stored_bits = 0;
  double slope = 1, intercept = 0;

  std::optional<Point> position;  // LPS, in mm
  Point along_row{1, 0, 0}, along_column{0, 1, 0};
  Point spacing;  // in mm; 0 where it is not stated
};

/// Empty for a file without pixels, such as a DICOMDIR or a report.
std::vector<Frame> frames_in(const std::filesystem::path& file);

/// The frame's decoded samples, with any unused high bits cleared or sign-extended.
std::vector<u8> read_pixels(const Frame& frame);

}  // namespace gpuseg::dicom
