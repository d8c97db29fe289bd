// Splits file names, whatever their letter case.
#pragma once

#include <filesystem>

#include "host/core/text.h"

namespace gpuseg {

/// Splits a file's name, without any ".gz", into a stem and a lower-case extension.
struct NameParts {
  std::string stem;
  std::string extension;

  explicit NameParts(const std::filesystem::path& path) {
    const std::filesystem::path name = lower_case(path.extension()) == ".gz" ? path.stem() : path.filename();
    stem = name.stem();
    extension = lower_case(name.extension());
  }
};

/// Returns whether the file is the index of a DICOM disc.
inline bool is_dicom_directory(const std::filesystem::path& file) {
  return lower_case(file.filename()) == "dicomdir";
}

}  // namespace gpuseg
