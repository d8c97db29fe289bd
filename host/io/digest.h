// A digest identifies content by its XXH3 hash, written as 16 hexadecimal digits.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace gpuseg {

std::string digest_of_text(std::string_view text);
/// Returns one digest of all the files' bytes in order, or an empty string if any cannot be read.
std::string digest_of_files(const std::vector<std::filesystem::path>& files);

}  // namespace gpuseg
