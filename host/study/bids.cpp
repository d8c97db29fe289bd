#include "host/study/bids.h"

#include "host/core/error.h"
#include "host/io/json.h"
#include "host/io/output_file.h"
#include "host/study/result_folder.h"

namespace gpuseg {

namespace fs = std::filesystem;

constexpr const char* kDescription = "dataset_description.json";

bool is_bids_dataset(const fs::path& path) {
  std::error_code error;
  return fs::is_regular_file(path / kDescription, error);
}

std::vector<fs::path> bids_t1_scans(const fs::path& dataset) {
  std::vector<fs::path> scans = files_in_tree(dataset);
  std::erase_if(scans, [](const fs::path& file) {
    const std::string name = file.filename();
    const bool is_t1 =
        name.starts_with("sub-") && (name.ends_with("_T1w.nii") || name.ends_with("_T1w.nii.gz"));
    const std::size_t part = name.find("_part-");  // only the magnitude shows tissues
    return !is_t1 || file.parent_path().filename() != "anat" ||
           (part != std::string::npos && name.find("_part-mag") != part);
  });
  if (scans.empty())
    throw input_error("{}: is a BIDS dataset with no sub-*/anat/*_T1w.nii or .nii.gz", dataset.string());
  return scans;
}

void start_bids_derivative(const fs::path& folder) {
  if (is_bids_dataset(folder)) {
    const Json description = read_json(folder / kDescription);
    if (const Json::json_pointer maker("/GeneratedBy/0/Name");
        description.contains(maker) && description[maker] == "gpuseg")
      return;
    throw OutputError(fmt::format(
        "{} is another BIDS dataset; name a folder of its own, such as derivatives/gpuseg", folder.string()));
  }
  if (!fs::exists(folder / ".bidsignore"))
    write_text_file(folder / ".bidsignore",
                    "volumes.csv\nindex.html\n*_failed.json\n*_dseg.seg.nrrd\n*_dseg.tif\n*_slices.png\n");
  write_text_file(
      folder / kDescription,
      to_text({{"Name", "gpuseg tissue labels"},
               {"BIDSVersion", "1.10.0"},
               {"DatasetType", "derivative"},
               {"GeneratedBy", Json::array({{{"Name", "gpuseg"}, {"Version", GPUSEG_VERSION}}})}}));
}

}  // namespace gpuseg
