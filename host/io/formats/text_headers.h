// NRRD and MetaImage, which describe a block of voxels in lines of text.
#pragma once

#include <string_view>

#include "host/io/formats/block_reader.h"

namespace gpuseg {

/// Whether a header's data file is a list or a pattern.
inline bool names_many_files(std::string_view name) {
  return name == "LIST" || name.starts_with("LIST ") ||
         (name.find('%') != name.npos && name.find('d', name.find('%')) != name.npos &&
          name.find(' ', name.find('%')) != name.npos);
}

/// `text` is the start of a file, and holds all of its header.
BlockLayout parse_nrrd(std::string_view text);
BlockLayout parse_metaimage(std::string_view text);

}  // namespace gpuseg
