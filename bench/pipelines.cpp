// Times both pipelines, from a scan on the executor to its labels. A brain's labels stay on the executor, and
// a tooth's end as runs on the host.
//
// The tooth's is compared with its paper's pipeline in the scalar reference. That is told the phantom's true
// levels and estimates nothing, so it does less, and its labels only come close. The brain's labels a
// recognised head, with priors, and must equal its own run on one thread.
#include <fmt/format.h>

#include "bench/bench.h"
#include "gpuseg/gpuseg.h"
#include "host/brain/brain.h"
#include "host/measure/tooth_measures.h"
#include "host/phantom/brain_phantom.h"
#include "host/phantom/tooth_phantom.h"
#include "host/tooth/tooth.h"
#include "tests/support/grids.h"

namespace gpuseg::bench {
namespace {

using phantom::Phantom;
using test::Bytes;

/// Loads a phantom onto an executor. `label` runs the pipeline, and returns a function that fetches the
/// labels.
template <class Label>
Loaded load(Executor& executor, const Phantom& phantom, const Label& label) {
  const auto reader = std::make_shared<MemoryScan<i16>>(phantom.geometry, VoxelType::kI16, phantom.scan);
  const auto scan = std::make_shared<DeviceScan>(executor, *reader);
  const auto labels = std::make_shared<std::function<Output()>>();
  return {[reader, scan, labels, label] { *labels = label(*scan); }, [labels] { return (*labels)(); }};
}

/// Converts the scan to bytes, with the stored value `low` as 0 and `high` as 255.
Bytes ramp(const Phantom& phantom, double low, double high) {
  const Int3 size = phantom.geometry.size;
  return test::make_grid<u8>(size, [&](Int3 p) {
    return std::clamp(255 * (phantom.scan[offset_of(p, size)] - low) / (high - low), 0.0, 255.0);
  });
}

Output reference_tooth(const Phantom& tooth) {
  constexpr double kAir = -1000;
  constexpr double kDentineValue = 1600;
  constexpr double kEnamelThreshold = 2500;
  constexpr int kIterations = 60;  // After this many, the front would only run on into the pulp.
  const Bytes image = ramp(tooth, kAir, kDentineValue);
  const Bytes inside =
      reference::gfrls(image, test::inset_cuboid(tooth.geometry.size), 25, kIterations).inside;
  const Bytes pulses = reference::pcnn(image, {});
  Output labels(image.values.size());
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (inside.values[i] != 0)
      labels[i] = tooth.scan[i] > kEnamelThreshold ? kEnamel : pulses.values[i] > 4 ? kDentine : kPulp;
  }
  return labels;
}

std::string name_of(const char* pipeline, Int3 size) {
  return fmt::format("{} pipeline, {} × {} × {}", pipeline, size.x, size.y, size.z);
}

}  // namespace

void pipeline_cases(int side, Executor& threads, const Visit& visit) {
  constexpr double kNearly = 0.03;
  constexpr float kCubeOfToothField =
      20.2F;  // A cube this many mm wide has the volume of the phantom's field.
  phantom::ToothSpec tooth_spec;
  tooth_spec.voxel_mm = all_axes(kCubeOfToothField / static_cast<float>(side));
  const Phantom tooth = phantom::make_tooth(tooth_spec, threads);
  const auto label_tooth = [](DeviceScan& scan) {
    StageTimes times;
    const auto progress = [](double /*done*/) {};
    return [&scan, runs = tooth::segment(scan, {}, progress, times).labels] {
      Output labels(voxel_count(scan.size()));
      runs.decode(0, {labels.data(), scan.size()}, scan.executor());
      return labels;
    };
  };
  visit({name_of("Tooth", tooth.geometry.size), std::ssize(tooth.scan),
         [&] { return reference_tooth(tooth); },
         [&](Executor& executor) { return load(executor, tooth, label_tooth); }, kNearly, false});

  const auto measure_tooth = [](DeviceScan& scan) {
    StageTimes times;
    LabelRuns runs = tooth::segment(
                         scan, {}, [](double /*done*/) {}, times)
                         .labels;
    const Teeth teeth = measure_teeth(std::move(runs), scan.header().geometry, scan.executor());
    return [text = to_json(teeth.measurements)] { return Output(text.begin(), text.end()); };
  };
  visit({"The same tooth, with its measures", std::ssize(tooth.scan), nullptr,
         [&](Executor& executor) { return load(executor, tooth, measure_tooth); }, 0, false});

  phantom::BrainSpec head_spec;
  head_spec.voxel_mm = all_axes(max(1.0F, 192 / static_cast<float>(side)));
  const Phantom head = phantom::make_head(head_spec, threads);
  const auto label_brain = [](DeviceScan& scan) {
    StageTimes times;
    return [found = std::make_shared<brain::Segmentation>(
                brain::segment(scan, nullptr, brain::Model::built_in(), false, times))] {
      return found->label_map().download();
    };
  };
  visit({name_of("Brain", head.geometry.size), std::ssize(head.scan), nullptr,
         [&](Executor& executor) { return load(executor, head, label_brain); }, 0, false});
}

}  // namespace gpuseg::bench
