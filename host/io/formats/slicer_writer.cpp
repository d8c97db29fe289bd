// Writes labels as a 3D Slicer segmentation (.seg.nrrd), with each tissue's name and colour.
#include <fmt/format.h>

#include "host/core/text.h"
#include "host/io/gzip_file.h"
#include "host/io/volume_writer.h"

namespace gpuseg {
namespace {

std::string header_of(const ScanHeader& scan, const std::vector<Tissue>& tissues) {
  const Int3 size = scan.geometry.size;
  // Slicer places a scan in DICOM's world (LPS), in the unit of the scan's own file.
  Affine lps = to_rows(scan.geometry.grid().to_world);
  for (int row = 0; row < 3; ++row) {
    for (double& entry : lps[row]) entry *= (row < 2 ? -1 : 1) / scan.viewer.mm_per_unit;
  }
  const auto column = [&](int i) { return fmt::format("({},{},{})", lps[0][i], lps[1][i], lps[2][i]); };
  std::string text = fmt::format(
      "NRRD0004\ntype: uint8\ndimension: 3\nspace: left-posterior-superior\nsizes: {} {} {}\nspace "
      "directions: {} {} {}\n"
      "kinds: domain domain domain\nencoding: gzip\nspace origin: {}\n",
      size.x, size.y, size.z, column(0), column(1), column(2), column(3));
  text += fmt::format("space units: \"{0}\" \"{0}\" \"{0}\"\n",
                      scan.geometry.spacing_mm() ? name_of_unit(scan.viewer.mm_per_unit) : "pixel");
  for (std::size_t i = 0; i < tissues.size(); ++i) {
    const std::array<int, 3> rgb = tissues[i].rgb();
    text += fmt::format(
        "Segment{0}_ID:={1}\nSegment{0}_Name:={1}\nSegment{0}_Color:={2:.4f} {3:.4f} "
        "{4:.4f}\nSegment{0}_LabelValue:={5}\n"
        "Segment{0}_Layer:=0\nSegment{0}_Extent:=0 {6} 0 {7} 0 {8}\n",
        i, tissues[i].name, rgb[0] / 255.0, rgb[1] / 255.0, rgb[2] / 255.0, tissues[i].label, size.x - 1,
        size.y - 1, size.z - 1);
  }
  return text +
         "Segmentation_MasterRepresentation:=Binary "
         "labelmap\nSegmentation_ContainedRepresentationNames:=Binary labelmap|\n"
         "Segmentation_ReferenceImageExtentOffset:=0 0 0\n\n";
}

}  // namespace

std::unique_ptr<VolumeWriter> slicer_writer(const std::filesystem::path& path, const ScanHeader& scan,
                                            const std::vector<Tissue>& tissues, Executor& threads) {
  return std::make_unique<GzipFile>(path, threads, header_of(scan, tissues));
}

}  // namespace gpuseg
