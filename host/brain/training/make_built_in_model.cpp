// Trains the built-in brain model on simulated brains, and writes it to the path given. `./dev model` runs
// it.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "host/brain/training/trainer.h"
#include "host/device/cpu_executor.h"
#include "host/io/output_file.h"
#include "host/phantom/brain_phantom.h"

namespace {

using namespace gpuseg;
using brain::Feature;

constexpr u64 kSeed = 1;
constexpr int kBrains = 200;

/// The classifier is shown the tissues' true intensities. Shown the estimates, it would learn to undo the
/// estimator's errors on these brains, which are not its errors on real ones.
void add_brain(u64 seed, Executor& cpu, train::Trainer& trainer) {
  phantom::BrainSpec spec = phantom::BrainSpec::varied(seed);
  spec.non_uniformity =
      0;  // so that the true intensities are known; the fitted field still adds its own error
  const phantom::Phantom simulated = phantom::make_brain(spec, cpu);
  auto scan = simulated.reader();
  brain::PreprocessedBrain brain = trainer.prepare(scan, &simulated.truth);
  const auto intensity = [&](float signal) {
    const float mean = sqrtf(square(signal) + square(spec.noise));  // of Rician noise, nearly
    return static_cast<float>(brain.scale.intensity_of(phantom::BrainSpec::kWhiteMatter * mean));
  };
  brain.set_tissue_intensities({intensity(spec.csf), intensity(spec.grey_matter), intensity(1)});
  trainer.add(brain, simulated.truth, simulated.geometry.size);
}

void make_model(const char* path, bool with_entropy) {
  // Nothing that depends on where a voxel lies, or on which way up the scan is stored.
  brain::FeatureSet features{Feature::kIntensity, Feature::kNeighbours, Feature::kEntropy, Feature::kBlurs,
                             Feature::kScan};
  if (!with_entropy) std::erase(features, Feature::kEntropy);
  CpuExecutor cpu;
  train::Trainer trainer(cpu, {features, false, kSeed, 30'000, 200'000});
  fmt::print(stderr, "Simulating {} brains\n", kBrains);
  for (int i = 0; i < kBrains; ++i) add_brain(1000 * kSeed + i, cpu, trainer);
  fmt::print(stderr, "Fitting\n");
  train::Trained trained = trainer.fit([](double /*done*/) {});
  trained.model.needs_t1 = true;
  trained.model.origin = "simulated brains: " + trained.model.origin;
  write_text_file(path, trained.model.to_text());
  fmt::print("Held-out Dice of CSF, GM and WM: {:.4f}\n", fmt::join(trained.held_out_dice, ", "));
}

}  // namespace

int main(int argc, char** argv) try {
  const bool with_entropy = argc == 2;
  if (!with_entropy && (argc != 3 || std::string_view(argv[2]) != "--without-entropy")) {
    std::fputs("usage: gpuseg-make-model MODEL.json [--without-entropy]\n", stderr);
    return 2;
  }
  make_model(argv[1], with_entropy);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
