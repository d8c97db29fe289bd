// These libFuzzer targets cover gpuseg's own parsers, and the variable GPUSEG_FUZZ names the one to run. An
// Error is a refusal; any other exception, a sanitizer's report or a failed check is a finding.
#include <cstdlib>
#include <map>

#include "host/brain/model.h"
#include "host/core/error.h"
#include "host/core/text.h"
#include "host/io/formats/formats.h"
#include "host/io/formats/scanner_log.h"
#include "host/io/formats/slice_series.h"
#include "host/io/formats/stack_description.h"

namespace {

using namespace gpuseg;

void require(bool holds) {
  if (!holds) std::abort();
}

void check(const BlockLayout& layout) {
  Geometry geometry = layout.header.geometry;
  require(layout.type.is_supported() && voxel_count(geometry.size) > 0 &&
          layout.start + layout.skip + layout.bytes() < u64{1} << 60);
  require(std::isfinite(layout.header.encoding.slope) && layout.header.viewer.mm_per_unit > 0);
  for (const double mm : geometry.spacing_mm().value_or(Spacing{1, 1, 1})) require(is_sane_length(mm));
  geometry.reconcile();
  geometry.set_spacing({1, 2, 3});
  same_grid(geometry, layout.header.geometry);
}

template <BlockLayout (*kParse)(std::string_view)>
void header(std::string_view bytes) {
  check(kParse(bytes));
}

OpenFile as_file(std::string_view bytes) {
  return memory_file(bytes.size(), bytes.size(), [&](void* to, std::size_t count) {
    bytes.remove_prefix(bytes.copy(static_cast<char*>(to), count));
  });
}

void coded_voxels(std::string_view bytes) {
  if (bytes.empty()) return;
  BlockLayout layout;
  layout.header.geometry.size = {5, 4, 3};
  layout.coding =
      static_cast<Coding>(1 + static_cast<u8>(bytes[0]) % static_cast<int>(Coding::kScancoBinaryRuns));
  layout.type = {SampleType::Kind::kSigned, layout.coding == Coding::kVaxFloats ? 4 : 1};
  const OpenFile file = as_file(bytes.substr(1));
  require(read_values(*open_block(*file, layout), 1, 2).size() == 40);
}

void zip(std::string_view bytes) {
  const OpenFile archive = as_file(bytes);
  for (const SourceFile& file : files_in_zip(*archive)) require(file.start(1 << 16).size() <= file.bytes);
}

void slice_names(std::string_view text) {
  std::vector<SourceFile> files;
  for (const std::string& name : split(text, "\n")) files.push_back({name, name});
  for (const SliceSeries& series : find_slice_series(files))
    require(consecutive_slices(series, 2).size() >= 2);
}

void model_file(std::string_view text) {
  const std::string written = brain::Model::parse(text).to_text();
  require(brain::Model::parse(written).to_text() == written);
}

void stack_description(std::string_view text) {
  for (const double mm : parse_stack_description(text, {2, 0}, {10, 12, 1}).voxel_size)
    require(mm == 0 || is_sane_length(mm));
}

using Target = void (*)(std::string_view);

Target chosen_target() {
  const std::map<std::string, Target> targets{
      {"nifti", header<parse_nifti>},
      {"nrrd", header<parse_nrrd>},
      {"metaimage", header<parse_metaimage>},
      {"amira", header<parse_amira>},
      {"vgi", header<parse_vgi>},
      {"isq", header<parse_isq>},
      {"aim", header<parse_aim>},
      {"mgh", header<parse_mgh>},
      {"coded_voxels", coded_voxels},
      {"zip", zip},
      {"scanner_log", [](std::string_view text) { require(parse_scanner_log(std::string(text)).step >= 1); }},
      {"stack_description", stack_description},
      {"slice_names", slice_names},
      {"model_file", model_file}};
  const char* name = std::getenv("GPUSEG_FUZZ");
  return targets.at(name != nullptr ? name : "");
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const Target target = chosen_target();
  try {
    target({data, size});
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
