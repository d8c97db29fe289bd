// Reads an atlas, which is a map of numbered regions in a template's space, with the regions' names.
#pragma once

#include <map>

#include "host/io/scan_reader.h"
#include "kernels/image/image.h"

namespace gpuseg {

class RegionAtlas {
 public:
  /// Reads the map. `table` is the text of a BIDS `dseg.tsv`, or empty. Throws InputError unless the map has
  /// a place in the world, and its values are whole numbers from 0 to 65,535 that name 1 to kMaxRegions
  /// regions.
  RegionAtlas(ScanReader& map, std::string table);

  /// A spreadsheet has 16,384 columns, and the table has one for each region.
  static constexpr std::size_t kMaxRegions = 10'000;

  /// Returns the BIDS table that lies beside an atlas's file, or an empty path. TemplateFlow leaves the
  /// entity `res` out of its name.
  static std::filesystem::path table_beside(const std::filesystem::path& map);

  /// Returns the name of each region that has voxels. The names are all different.
  [[nodiscard]] const std::map<int, std::string>& names() const { return names_; }
  /// Returns the text of a BIDS `dseg.tsv` with those names.
  [[nodiscard]] std::string table() const;
  [[nodiscard]] Image<u16> on(Executor& executor) const {
    return {Volume<u16>::upload(executor, labels_, grid_.size), grid_};
  }

 private:
  Grid grid_;
  std::vector<u16> labels_;
  std::map<int, std::string> names_;
};

}  // namespace gpuseg
