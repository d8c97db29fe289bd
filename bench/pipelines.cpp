// Times both pipelines, from a scan on the executor to its labels. A brain's labels stay on the executor, and
// a tooth's end as runs on the host.
//
// Each is compared with its paper's pipeline in the scalar reference. The reference is told the phantom's
// true levels and estimates nothing, so it does less, and its labels only come close.
#include <fmt/format.h>

#include "bench/bench.h"
#include "host/brain/brain.h"
#include "host/phantom/brain_phantom.h"
#include "host/phantom/tooth_phantom.h"
#include "host/tooth/tooth.h"
#include "kernels/brain/features.h"
#include "kernels/entropy/entropy.h"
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

Output reference_brain(const Phantom& brain, const phantom::BrainSpec& spec) {
  const Int3 size = brain.geometry.size;
  const auto normalised = test::make_grid<double>(size, [&](Int3 p) {
    const double above =
        brain.scan[offset_of(p, size)] / double{phantom::BrainSpec::kWhiteMatter} - spec.grey_matter;
    const double shade =
        kNormalisedMiddle +
        above * (above > 0 ? (kNormalisedBright - kNormalisedMiddle) / (1 - spec.grey_matter)
                           : (kNormalisedMiddle - kNormalisedDark) / (spec.grey_matter - spec.csf));
    return brain.scan[offset_of(p, size)] > 0 ? std::clamp(std::rint(shade), 1.0, 255.0) : 0;
  });
  const auto entropies =
      reference::spatial_entropy(test::make_grid<u8>(size, [&](Int3 p) { return normalised(p.x, p.y, p.z); }),
                                 {kNormalisedDark, kNormalisedMiddle, kNormalisedBright});
  const reference::Grid<double> blurs[] = {reference::filter(normalised, reference::gaussian_taps(1, 3)),
                                           reference::filter(normalised, reference::gaussian_taps(2, 4))};
  const auto layers = test::layers_of(std::get<Perceptron>(brain::Model::built_in().classifier), 3);
  return test::make_grid<u8>(size,
                             [&](Int3 p) -> std::ptrdiff_t {
                               if (normalised(p.x, p.y, p.z) == 0) return 0;
                               std::vector<double> inputs{normalised(p.x, p.y, p.z)};
                               for (int i = 0; i < kWindowVoxels; ++i) {
                                 const Int3 q = p + window_step(i);
                                 if (i != kWindowCentre) inputs.push_back(normalised.near(q.x, q.y, q.z));
                               }
                               for (const auto& cluster : entropies)
                                 inputs.push_back(kEntropyStepsPerBit * cluster(p.x, p.y, p.z));
                               for (const auto& blur : blurs) inputs.push_back(blur(p.x, p.y, p.z));
                               inputs.resize(inputs.size() + kPriorPlanes);  // A phantom gets no priors.
                               inputs.resize(layers[0].size() - 1,
                                             96);  // An ordinary scan's constants are near this.
                               for (double& input : inputs) input = (input - 128) / 64;
                               const std::vector<double> scores = reference::perceptron(layers, inputs);
                               return 1 + std::max_element(scores.begin(), scores.end()) - scores.begin();
                             })
      .values;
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

  phantom::BrainSpec brain_spec;
  brain_spec.voxel_mm = all_axes(max(1.0F, 192 / static_cast<float>(side)));
  brain_spec.non_uniformity = 0.05F;
  const Phantom brain = phantom::make_brain(brain_spec, threads);
  const auto label_brain = [](DeviceScan& scan) {
    StageTimes times;
    return [found = std::make_shared<brain::Segmentation>(
                brain::segment(scan, nullptr, brain::Model::built_in(), false, times))] {
      return found->label_map().download();
    };
  };
  visit({name_of("Brain", brain.geometry.size), std::ssize(brain.scan),
         [&] { return reference_brain(brain, brain_spec); },
         [&](Executor& executor) { return load(executor, brain, label_brain); }, kNearly, false});
}

}  // namespace gpuseg::bench
