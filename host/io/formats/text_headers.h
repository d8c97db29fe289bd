// Parsers for the text headers of NRRD and MetaImage files.
#pragma once

#include <string_view>

#include "host/io/formats/block_reader.h"

namespace gpuseg {

/// Whether a header's data file field names several files, as LIST or as a printf pattern with a range.
inline bool is_file_list_or_pattern(std::string_view name) {
  return name == "LIST" || name.starts_with("LIST ") ||
         (name.find('%') != name.npos && name.find('d', name.find('%')) != name.npos &&
          name.find(' ', name.find('%')) != name.npos);
}

/// `text` is the start of a file, and holds all of its header. Both throw InputError if it is damaged or
/// unsupported.
BlockLayout parse_nrrd(std::string_view text);
BlockLayout parse_metaimage(std::string_view text);

}  // namespace gpuseg
