// libFuzzer targets for the parsers that gpuseg has of its own. The environment's GPUSEG_FUZZ names the one
// to run. An Error is a refusal; any other exception, a sanitizer's report or a broken promise is a finding.
#include <cstdlib>
#include <map>

#include "host/brain/model.h"
#include "host/core/error.h"
#include "host/core/text.h"
#include "host/io/formats/nifti_reader.h"
#include "host/io/formats/nrecon_log.h"
#include "host/io/formats/slice_series.h"
#include "host/io/formats/stack_description.h"
#include "host/io/formats/text_headers.h"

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
  geometry.set_spacing({1, 2, 3});
  same_grid(geometry, layout.header.geometry);
}

void slice_names(std::string_view text) {
  const std::vector<std::string> names = split(text, "\n");
  require(consecutive_slices(find_slice_series({names.begin(), names.end()}), 2).size() >= 2);
}

void model_file(std::string_view text) {
  const std::string written = brain::Model::parse(text).to_text();
  require(brain::Model::parse(written).to_text() == written);
}

void stack_description(std::string_view text) {
  for (const double mm : parse_stack_description(text, {2, 0}).voxel_size)
    require(mm == 0 || is_sane_length(mm));
}

using Target = void (*)(std::string_view);

Target chosen_target() {
  const std::map<std::string, Target> targets{
      {"nifti", [](std::string_view bytes) { check(parse_nifti(bytes)); }},
      {"nrrd", [](std::string_view text) { check(parse_nrrd(text)); }},
      {"metaimage", [](std::string_view text) { check(parse_metaimage(text)); }},
      {"nrecon_log",
       [](std::string_view text) {
         require(parse_nrecon_log(std::string(text)).value_or(NreconLog{}).step >= 1);
       }},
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
