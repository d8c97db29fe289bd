// Labels a scan at full resolution, slab by slab: smooths the slab, applies the plan's thresholds, and then
// places the surface by the level set (GFRLS) and the pulp's wall by the pulse-coupled neural network (PCNN).
#include "host/tooth/plan.h"
#include "kernels/core/masked_loops.h"
#include "kernels/tooth/slab.h"

namespace gpuseg::tooth {
namespace {

class SlabLabeller {
 public:
  SlabLabeller(const Plan& plan, DeviceScan& scan) : plan_(plan), scan_(scan), executor_(scan.executor()) {}

  Volume<u8> label(int begin, int end) {
    const Box slab{{0, 0, begin}, {scan_.size().x, scan_.size().y, end}};
    auto labels = Volume<u8>::zeros(executor_, slab.size());
    const Box work = extent_of(plan_.zone, begin, end, 0);
    if (work.empty()) return labels;

    // The margins make each voxel's label independent of where the slabs are cut.
    constexpr int kMargin = 4;
    const int halo = plan_.level_set ? gfrls_reach(plan_.level_set->parameters) : 0;
    const Box box = extent_of(plan_.zone, begin - halo, end + halo, kMargin);
    const Box source = box.grown(smoothing_radius()).clipped(Box::whole(scan_.size()));
    const Volume<u16> intensities = smoothed(source);
    const Volume<Decision> decisions = decisions_in(box);
    const Int3 bin = plan_.overview.bin;
    const Band band{decisions.view(), box.low - box.low / bin * bin, bin, intensities.view(),
                    box.low - source.low};
    const auto part = [&](const Box& of) {
      return SlabPart{band, of.low - box.low, labels.view(), of.low - slab.low};
    };

    for_each(executor_, work.size(), LabelByThresholds{part(work)});
    if (plan_.level_set) place_surface(*plan_.level_set, box.size(), part(work), work.size());
    if (const Box pulp = extent_of(plan_.pulp, begin, end, kMargin).clipped(box);
        plan_.network && !pulp.empty())
      place_wall(*plan_.network, part(pulp), pulp.size());
    return labels;
  }

 private:
  /// The voxels of slices [begin, end) that the overview's `boxes` cover, with a margin along x and y.
  [[nodiscard]] Box extent_of(const std::vector<Box>& boxes, int begin, int end, int margin) const {
    const Overview& overview = plan_.overview;
    Box extent;
    for (int z = max(max(begin, 0) / overview.bin.z, overview.box.low.z);
         z < min(ceil_div(end, overview.bin.z), overview.box.high.z); ++z)
      extent.merge(boxes[z - overview.box.low.z]);
    if (extent.empty()) return {};
    extent = extent.moved(overview.box.low).scaled(overview.bin).grown(margin);
    return extent.clipped(overview.box.scaled(overview.bin))
        .clipped({{0, 0, begin}, {scan_.size().x, scan_.size().y, min(end, scan_.size().z)}});
  }

  [[nodiscard]] int smoothing_radius() const {
    return GaussianTaps::of(max(plan_.smoothing.x, max(plan_.smoothing.y, plan_.smoothing.z))).radius;
  }

  Volume<u16> smoothed(const Box& box) {
    StoredView values = scan_.slices(box.low.z, box.high.z);
    values.padding = plan_.overview.padding;
    return smooth(to_intensities(executor_, values, box.moved({0, 0, -box.low.z}), plan_.overview.scale),
                  plan_.smoothing);
  }

  Volume<Decision> decisions_in(const Box& box) {
    const Int3 bin = plan_.overview.bin;
    const Int3 rows{1, bin.y, bin.z};
    const Int3 origin = box.low / rows - plan_.overview.box.low * Int3{bin.x, 1, 1};
    return generate(executor_, ceil_div(box.high, rows) - box.low / rows,
                    ExpandDecisions{plan_.decisions.view(), origin, bin.x});
  }

  void place_surface(const SurfaceLevelSet& level_set, Int3 band_size, const SlabPart& work, Int3 work_size) {
    constexpr float kMaxGain = 1 << 15;
    const Hardness to_hardness{work.band, nearest_int(min(255 * 65536 / plan_.contrast, kMaxGain))};
    const Volume<u8> hardness = generate(executor_, band_size, to_hardness);
    const Mask start = bytes_at_least(hardness, 128);
    for_each(start ^ gfrls_normalised(hardness, start.clone(), level_set.parameters),
             ApplyLevelSet{work, work_size, hardness.view(), nearest_int(255 * level_set.uncertainty)});
  }

  void place_wall(const PcnnParameters& network, const SlabPart& part, Int3 size) {
    const Volume<u8> pulses = pcnn(
        generate(executor_, size, Stimulus{part, 255 * plan_.neutral, 255 / plan_.pulp_contrast}), network);
    for_each(executor_, size, ApplyPulses{part, pulses.view(), network.levels / 2});
  }

  const Plan& plan_;
  DeviceScan& scan_;
  Executor& executor_;
};

}  // namespace

void label_slabs(const Plan& plan, DeviceScan& scan, i64 slab_voxels, const LabelSink& sink,
                 const Progress& progress) {
  // Each slab also works on a halo of its neighbours' slices. To bound that overhead, a slab of large slices
  // may exceed `slab_voxels` by up to kMaxExcess times.
  constexpr int kPreferredSlices = 64;
  constexpr int kMaxExcess = 8;
  const Int3 size = scan.size();
  const i64 fitting = slab_voxels / slice_area(size);
  const int thickness =
      static_cast<int>(clamp<i64>(max(fitting, min<i64>(kPreferredSlices, kMaxExcess * fitting)), 1, size.z));

  SlabLabeller labeller(plan, scan);
  for (int z = 0; z < size.z; z += thickness) {
    const int end = min(z + thickness, size.z);
    const Volume<u8> labels = labeller.label(z, end);
    scan.executor().read(labels.data(), labels.bytes(), [&](const void* bytes) {
      sink({static_cast<const u8*>(bytes), labels.bytes()});
    });
    progress(static_cast<double>(end) / size.z);
  }
}

}  // namespace gpuseg::tooth
