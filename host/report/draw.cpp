#include "host/report/draw.h"

#include <unordered_set>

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

template <class T>
ShadeAtlas<T> shading(const Atlas& atlas, View<const T> image, const GridMap& from_scan, double black,
                      double white, View<u8> out) {
  return {atlas, image, from_scan, static_cast<float>(black), static_cast<float>(255 / (white - black)), out};
}

constexpr u8 kCrackColour = 5;  // viewer.js draws the cracks in the colour of this label.

/// A mask that may be thinner than a pixel. It is kept in blocks of a pixel's size, so that its lines stay
/// whole.
class ThinMask {
 public:
  ThinMask(const LabelRuns* mask, const Atlas& atlas) {
    if (mask == nullptr) return;
    block_ = all_axes(max(nearest_int(ceilf(length(atlas.stacks[0].right) - 0.25F)), 1));
    size_ = mask->size();
    box_ = mask->box().grown(block_.x).clipped(Box::whole(size_));
    mask->for_each([&](const Run& run, int y, int z) {
      for (int x = run.first; x < run.end(); ++x) blocks_.insert(offset_of(Int3{x, y, z} / block_, size_));
    });
  }

  [[nodiscard]] bool covers(Int3 p) const {
    return !blocks_.empty() && box_.contains(p) && blocks_.contains(offset_of(p / block_, size_));
  }

 private:
  Int3 block_, size_;
  Box box_;
  std::unordered_set<i64> blocks_;
};

}  // namespace

Files redraw(const Preview& preview, std::span<const LabelRuns> parts, const std::vector<ToothShape>& teeth,
             const Record& record, Executor& threads, const LabelRuns* cracks) {
  const ThinMask thin(cracks, preview.layout.atlas);
  const auto label_at = [parts, &thin](Int3 p) {
    if (thin.covers(p)) return kCrackColour;
    u8 label = 0;
    for (const LabelRuns& part : parts) label |= part.box().contains(p) ? part.at(p) : 0;
    return label;
  };
  const auto sections_of = [&](int i) -> ToothSections {
    if (teeth.size() == 1 && preview.layout.pixel_mm > 0) return {preview.layout, {}};
    const Layout layout = sections_of_tooth(teeth[i].frame);
    return {layout, labels_on(layout.atlas, threads, [&own = parts[i]](Int3 p) { return own.at(p); })};
  };
  std::string script;
  std::string shaded;
  parallel_invoke(
      threads,
      [&] {
        script = details_script(preview, record, labels_on(preview.layout.atlas, threads, label_at), teeth,
                                parallel_map(threads, std::ssize(teeth), sections_of));
      },
      [&] { shaded = teeth.empty() ? "" : render_teeth(teeth); });
  Files files{{kDetailsEnding, std::move(script)}};
  if (!teeth.empty()) files["shaded.png"] = std::move(shaded);
  return files;
}

Drawing draw_teeth(const tooth::Result& result, const Teeth& teeth, const Geometry& geometry,
                   const Record& record, const LabelRuns* cracks) {
  const tooth::Overview& overview = result.overview;
  Executor& executor = overview.executor();
  const Layout layout = slices_of_teeth(geometry, teeth, result.estimates.bin);
  const auto [black, white] = window_for(result.estimates.levels);
  Volume<u8> shades(executor, layout.atlas.size);
  for_each(executor, shades.size(),
           shading(moved(layout.atlas, result.frame.to_framed()), overview.view(),
                   GridMap::between(overview.scan, overview.grid), overview.scale.intensity_of(black),
                   overview.scale.intensity_of(white), shades.view()));
  const Pending<u8> pending(std::move(shades));
  const Preview preview{layout, compact_histogram(*sampled_histogram(overview), overview.scale)};
  const View<const u8> greys{pending.values().data(), layout.atlas.size};
  Drawing drawing{preview, {}};
  std::string jpeg;
  parallel_invoke(
      executor, [&] { jpeg = encode_jpeg(greys); },
      [&] { drawing.files = redraw(preview, teeth.labels, teeth.shapes, record, executor.host(), cracks); });
  drawing.files[kSlicesEnding] = std::move(jpeg);
  return drawing;
}

Drawing draw_brain(const StoredView& scan, View<const u8> labels, const Overlays& overlays,
                   const Geometry& geometry, const brain::PreprocessedBrain& brain, const Record& record) {
  Executor& threads = brain.mask.executor().host();
  const Box box = brain.box_in_scan(brain.extent.x / kBrainView.margin_divisor);
  const Preview preview{slices_of_box(geometry, box, true),
                        compact_histogram(*sampled_histogram(brain.corrected), brain.scale)};
  const auto stored = [&](double intensity) {
    return (brain.scale.value_of(intensity) - scan.encoding.intercept) / scan.encoding.slope;
  };
  // The buffer comes from the executor's pool, to reuse memory that the pipeline has freed.
  Volume<u8> greys(threads, preview.layout.atlas.size);
  const auto shade = [&]<class T>(T /*voxel*/) {
    const Atlas& atlas = preview.layout.atlas;
    cpu::for_each(
        threads, atlas.size,
        shading<T>(atlas, {static_cast<const T*>(scan.data), scan.size}, {}, stored(0),
                   stored(kBrainView.white_level * brain.tissue_intensities.z), {greys.data(), atlas.size}));
    return encode_jpeg({greys.data(), atlas.size});
  };
  const auto slices_of = [&](const u8* voxels) {
    if (voxels == nullptr) return std::vector<u8>();
    return labels_on(preview.layout.atlas, threads, [map = View<const u8>{voxels, labels.size}](Int3 p) {
      return within(p, map.size) ? map[p] : u8{0};
    });
  };
  std::string jpeg;
  std::string script;
  parallel_invoke(
      threads, [&] { jpeg = with_voxel_type(scan.encoding.type, shade); },
      [&] {
        script = details_script(
            preview, record, slices_of(labels.data), {}, {},
            {slices_of(overlays.structures.data()), slices_of(overlays.template_labels.data())});
      });
  return {preview, {{kSlicesEnding, std::move(jpeg)}, {kDetailsEnding, std::move(script)}}};
}

}  // namespace gpuseg::report
