#include "host/report/draw.h"

#include <unordered_set>

#include "host/io/gzip_file.h"
#include "host/report/histogram.h"
#include "host/report/jpeg.h"
#include "host/report/layout.h"
#include "host/report/pixels.h"
#include "host/report/preview_text.h"
#include "host/report/shaded.h"

namespace gpuseg::report {
namespace {

constexpr struct {
  int margin_divisor = 20;  // The brain's width is divided by this to give the margin around it.
  /// The slices show white at this multiple of white matter's intensity, which leaves room for the bias
  /// field.
  float white_level = 1.45F;
} kBrainView;

constexpr const char* kSlicesEnding = "slices.jpg";
constexpr const char* kDetailsEnding = "report.js";

/// Returns the pixels of an atlas, whose greys run from the image's value `black` to its value `white`.
template <class T>
Volume<u8> pixels_of(Executor& executor, const Atlas& atlas, View<const T> image, double black = 0,
                     double white = 255, const GridMap& from_scan = {}) {
  Volume<u8> pixels(executor, atlas.size);
  for_each(executor, atlas.size,
           ShadeAtlas<T>{atlas, image, from_scan, static_cast<float>(black),
                         static_cast<float>(255 / (white - black)), pixels.view()});
  return pixels;
}

constexpr u8 kCrackColour = 5;  // viewer.js draws the cracks in the colour of this label.

/// Draws cracks over the labels of an atlas. They may be thinner than a pixel, so they are widened to blocks
/// of a pixel's size, which keeps their lines whole.
void draw_cracks(const LabelRuns& cracks, const Atlas& atlas, std::vector<u8>& pixels) {
  const Int3 block = all_axes(max(nearest_int(ceilf(length(atlas.stacks[0].right) - 0.25F)), 1));
  const Box box = cracks.box().grown(block.x).clipped(Box::whole(cracks.size()));
  std::unordered_set<i64> blocks;
  const auto block_of = [&](Int3 p) { return offset_of(p / block, cracks.size()); };
  cracks.for_each([&](const Run& run, int y, int z) {
    for (int x = run.first; x < run.end(); ++x) blocks.insert(block_of({x, y, z}));
  });
  for (int index = 0; index < atlas.size.y && !blocks.empty(); ++index) {
    const Atlas::Line line = atlas.line(index);
    for (int x = 0; x < line.width; ++x) {
      if (box.contains(line.voxel(x)) && blocks.contains(block_of(line.voxel(x))))
        pixels[offset_of({x, line.y, 0}, atlas.size)] = kCrackColour;
    }
  }
}

/// Returns the files that depend on the labels, which are `pixels` on the preview's atlas.
Files files_of(const Preview& preview, const std::vector<u8>& pixels, std::span<const LabelRuns> parts,
               const std::vector<ToothShape>& teeth, const Record& record, Executor& threads) {
  const auto sections_of = [&](int i) -> ToothSections {
    if (teeth.size() == 1 && preview.layout.pixel_mm > 0) return {preview.layout, {}};
    const Layout layout = sections_of_tooth(teeth[i].frame);
    return {layout, deflated(labels_on(layout.atlas, parts.subspan(i, 1), threads), threads)};
  };
  std::string script;
  std::string shaded;
  parallel_invoke(
      threads,
      [&] {
        script = details_script(preview, record, deflated(pixels, threads), teeth,
                                parallel_map(threads, std::ssize(teeth), sections_of));
      },
      [&] { shaded = teeth.empty() ? "" : render_teeth(teeth); });
  Files files{{kDetailsEnding, std::move(script)}};
  if (!teeth.empty()) files["shaded.png"] = std::move(shaded);
  return files;
}

}  // namespace

Files redraw(const Preview& preview, std::span<const LabelRuns> parts, const std::vector<ToothShape>& teeth,
             const Record& record, Executor& threads) {
  return files_of(preview, labels_on(preview.layout.atlas, parts, threads), parts, teeth, record, threads);
}

ToothBackdrop ToothBackdrop::take_from(tooth::Result& result) {
  tooth::Overview overview = std::move(result.overview);
  const PendingHistogram histogram = sampled_histogram(overview);
  const auto [black, white] = window_for(result.estimates.levels);
  return {to_host<u16>(std::move(static_cast<Volume<u16>&>(overview))),
          result.frame.to_framed(),
          GridMap::between(overview.scan, overview.grid),
          overview.scale.intensity_of(black),
          overview.scale.intensity_of(white),
          result.estimates.bin,
          compact_histogram(*histogram, overview.scale)};
}

ToothSlices slice_teeth(const ToothBackdrop& backdrop, const Teeth& teeth, const Geometry& geometry,
                        Executor& executor) {
  const Preview preview{slices_of_teeth(geometry, teeth, backdrop.bin), backdrop.histogram};
  Volume<u16> uploaded;
  return {preview,
          to_host(pixels_of(executor, moved(preview.layout.atlas, backdrop.to_framed),
                            in_memory_of(executor, backdrop.overview, uploaded), backdrop.black,
                            backdrop.white, backdrop.to_overview)),
          labels_on(preview.layout.atlas, teeth.labels, executor)};
}

Drawing draw_teeth(ToothSlices slices, const Teeth& teeth, const Record& record, const LabelRuns* cracks,
                   Executor& threads) {
  const Preview& preview = slices.preview;
  if (cracks != nullptr) draw_cracks(*cracks, preview.layout.atlas, slices.labels);
  Drawing drawing{preview, {}};
  std::string jpeg;
  parallel_invoke(
      threads, [&] { jpeg = encode_jpeg(slices.greys.view); },
      [&] { drawing.files = files_of(preview, slices.labels, teeth.labels, teeth.shapes, record, threads); });
  drawing.files[kSlicesEnding] = std::move(jpeg);
  return drawing;
}

BrainSlices slice_brain(const StoredView& scan, const BrainMaps& maps, const Geometry& geometry,
                        const brain::PreprocessedBrain& brain) {
  Executor& executor = brain.mask.executor();
  const Layout layout =
      slices_of_box(geometry, brain.box_in_scan(brain.extent.x / kBrainView.margin_divisor), true);
  const PendingHistogram histogram = sampled_histogram(brain.corrected);
  const auto stored = [&](double intensity) {
    return (brain.scale.value_of(intensity) - scan.encoding.intercept) / scan.encoding.slope;
  };
  const HostVolume<u8> greys = to_host(with_values(scan, [&](const auto& values) {
    return pixels_of(executor, layout.atlas, values.voxels, stored(0),
                     stored(kBrainView.white_level * brain.tissue_intensities.z));
  }));
  const auto slices_of = [&](const Volume<u8>& map) {
    return map.data() != nullptr ? to_host(pixels_of(executor, layout.atlas, map.view())) : HostVolume<u8>();
  };
  return {{layout, compact_histogram(*histogram, brain.scale)},
          greys,
          slices_of(maps.tissues),
          slices_of(maps.structures),
          slices_of(maps.template_labels)};
}

Drawing draw_brain(const BrainSlices& slices, const Record& record, Executor& threads) {
  const auto packed = [&](const HostVolume<u8>& pixels) {
    return pixels.owner ? deflated(pixels.values(), threads) : std::vector<u8>();
  };
  std::string jpeg;
  std::string script;
  parallel_invoke(
      threads, [&] { jpeg = encode_jpeg(slices.greys.view); },
      [&] {
        script = details_script(slices.preview, record, packed(slices.tissues), {}, {},
                                {packed(slices.structures), packed(slices.template_labels)});
      });
  return {slices.preview, {{kSlicesEnding, std::move(jpeg)}, {kDetailsEnding, std::move(script)}}};
}

}  // namespace gpuseg::report
