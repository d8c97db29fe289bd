// Labels a scan at full resolution, slab by slab: smooths the slab, runs the pulse-coupled neural network
// (PCNN) around the pulp cavity, and applies the plan's decisions.
#include "host/tooth/plan.h"
#include "kernels/core/loops.h"
#include "kernels/tooth/slab.h"

namespace gpuseg::tooth {
namespace {

class SlabLabeller {
 public:
  SlabLabeller(const Plan& plan, DeviceScan& scan, const Options& options)
      : plan_(plan), scan_(scan), executor_(scan.executor()), use_pcnn_(options.use_pcnn) {}

  Volume<u8> label(const Box& slab) {
    auto labels = Volume<u8>::zeros(executor_, slab.size());
    const Box work = part_of(slab, plan_.zone);
    if (work.empty()) return labels;

    const Box source =
        work.grown(GaussianTaps::of(max(plan_.smoothing.x, max(plan_.smoothing.y, plan_.smoothing.z))).radius)
            .clipped(Box::whole(scan_.size()));
    StoredView values = scan_.slices(source.low.z, source.high.z);
    values.padding = plan_.padding;
    const Volume<u16> smoothed = smooth(
        to_intensities(executor_, values, source.moved({0, 0, -source.low.z}), plan_.scale), plan_.smoothing);
    const Placed<const u16> intensities{smoothed.view(), source.low};

    const Box pulp = part_of(slab, plan_.pulp);
    const Volume<u8> pulses = use_pcnn_ && !pulp.empty() ? run_network(pulp, intensities) : Volume<u8>();
    const DecisionRuns runs = runs_in(work);
    for_each(executor_, runs.grid(),
             LabelTeeth{runs,
                        intensities,
                        {pulses.view(), pulp.low},
                        plan_.network.levels / 2,
                        {labels.view(), slab.low}});
    return labels;
  }

 private:
  [[nodiscard]] Box part_of(const Box& slab, const Box& of_overview) const {
    return of_overview.scaled(plan_.bin).clipped(slab);
  }
  [[nodiscard]] DecisionRuns runs_in(const Box& box) const {
    return {{plan_.decisions.view(), plan_.crop.low}, plan_.bin, box};
  }

  Volume<u8> run_network(const Box& box, Placed<const u16> intensities) {
    Volume<u8> stimulus(executor_, box.size());
    const DecisionRuns runs = runs_in(box);
    for_each(
        executor_, runs.grid(),
        ComputeStimulus{
            runs, intensities, 255 * plan_.neutral, 255 / plan_.pulp_contrast, {stimulus.view(), box.low}});
    return pcnn(stimulus, plan_.network);
  }

  const Plan& plan_;
  DeviceScan& scan_;
  Executor& executor_;
  bool use_pcnn_;
};

}  // namespace

void label_slabs(const Plan& plan, DeviceScan& scan, const Options& options, const LabelSink& sink,
                 const Progress& progress) {
  // Each slab also smooths a halo of its neighbours' slices. To bound that overhead, a slab of large slices
  // may exceed `slab_voxels` by up to kMaxExcess times.
  constexpr int kPreferredSlices = 24;
  constexpr int kMaxExcess = 4;
  const Int3 size = scan.size();
  const i64 fitting = options.slab_voxels / slice_area(size);
  const int thickness =
      static_cast<int>(clamp<i64>(max(fitting, min<i64>(kPreferredSlices, kMaxExcess * fitting)), 1, size.z));

  SlabLabeller labeller(plan, scan, options);
  for (int z = 0; z < size.z; z += thickness) {
    const int end = min(z + thickness, size.z);
    const Volume<u8> labels = labeller.label({{0, 0, z}, {size.x, size.y, end}});
    scan.executor().read(labels.data(), labels.bytes(), [&](const void* bytes) {
      sink({static_cast<const u8*>(bytes), labels.bytes()});
    });
    progress(static_cast<double>(end) / size.z);
  }
}

}  // namespace gpuseg::tooth
