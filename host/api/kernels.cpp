// The public calls that run one of the papers' three kernels by itself.
#include <algorithm>

#include "host/api/session.h"
#include "host/api/sources.h"
#include "host/device/device_scan.h"
#include "host/tooth/options.h"
#include "kernels/entropy/entropy.h"
#include "kernels/gfrls/gfrls.h"
#include "kernels/image/mask.h"
#include "kernels/image/resample.h"
#include "kernels/image/scale_bytes.h"
#include "kernels/pcnn/pcnn.h"

namespace gpuseg {
namespace {

constexpr float kBitsPerStep = 1.0F / kEntropyStepsPerBit;

Volume<u8> load(Executor& executor, const Array& array, const char* role, const Session& session) {
  return api::source_of(array, role, session).with_reader([&](ScanReader& reader) {
    const Int3 size = reader.header().geometry.size;
    if (array.type != "uint8") throw input_error("holds {}; scale it to uint8 first", array.type);
    if (voxel_count(size) > INT_MAX) throw input_error("has over 2³¹ voxels");
    return DeviceScan(executor, reader, SIZE_MAX).take_bytes();
  });
}

/// Passes the volume that `make(executor)` returns to `use`. It runs where the array is, if that is a GPU.
template <class Make, class Use>
void run_for(const Array& array, const Session& session, const Make& make, const Use& use) {
  constexpr double kCoreSecondsPerVoxel = 2e-8;
  const auto work = [&](Executor& executor, const Device& /*device*/) { use(make(executor)); };
  const double voxels = static_cast<double>(array.size[0]) * static_cast<double>(array.size[1]) *
                        static_cast<double>(array.size[2]);
  if (array.gpu) return api::run_beside_input(array.gpu->device, session, work);
  api::run_in(session, {kCoreSecondsPerVoxel * voxels}, work);
}

void require_gpu(const Array& array) {
  if (!array.gpu) throw SettingError("gpu", "expected an array in a GPU's memory");
}

GpuVolume keep_on_gpu(const Volume<u8>& bytes) {
  GpuVolume kept = api::gpu_volume<u8>(bytes.executor().stream()->device, voxel_count(bytes.size()));
  bytes.executor().copy(kept.voxels.get(), bytes.data(), bytes.bytes());
  return kept;
}

auto pulses_of(const Array& stimulus, const NetworkSettings& settings, const Session& session) {
  return [&, parameters = tooth::parameters_of(settings)](Executor& executor) {
    return pcnn(load(executor, stimulus, "the stimulus", session), parameters);
  };
}

auto entropy_steps_of(const Array& image, const std::array<float, 3>& centres, const Session& session) {
  for (const float centre : centres) require_range("centres", centre, 0, 255);
  if (!std::is_sorted(centres.begin(), centres.end(), std::less_equal<>()))
    throw SettingError("centres", "expected them to rise");
  return [&](Executor& executor) {
    const Volume<u8> bytes = load(executor, image, "the image", session);
    Volume<u8> steps(executor, bytes.size() * Int3{1, 1, kClusters});
    spatial_entropy(executor, {bytes.view(), {centres[0], centres[1], centres[2]}, steps.data()});
    return steps;
  };
}

}  // namespace

LevelSet run_gfrls(const Array& image, const Array& start, const LevelSetSettings& settings,
                   const Session& session) try {
  const GfrlsParameters parameters = tooth::parameters_of(settings);
  if (image.size != start.size) throw input_error("the start: its size differs from the image's");
  LevelSet result;
  const auto evolve = [&](Executor& executor) {
    const Volume<u8> bytes = load(executor, image, "the image", session);
    const GfrlsResult found =
        gfrls(bytes, bytes_between(load(executor, start, "the start", session), 1), parameters);
    result = {{}, found.iterations, found.converged};
    return to_bytes(found.inside);
  };
  run_for(image, session, evolve, [&](const Volume<u8>& inside) {
    if (image.gpu) {
      result.gpu_inside = keep_on_gpu(inside);
    } else {
      result.inside = inside.download();
    }
  });
  return result;
} catch (...) {
  api::rethrow_typed();
}

std::vector<u8> run_pcnn(const Array& stimulus, const NetworkSettings& settings, const Session& session) try {
  std::vector<u8> output;
  run_for(stimulus, session, pulses_of(stimulus, settings, session),
          [&](const Volume<u8>& pulses) { output = pulses.download(); });
  return output;
} catch (...) {
  api::rethrow_typed();
}

GpuVolume run_pcnn_on_gpu(const Array& stimulus, const NetworkSettings& settings,
                          const Session& session) try {
  require_gpu(stimulus);
  GpuVolume output;
  run_for(stimulus, session, pulses_of(stimulus, settings, session),
          [&](const Volume<u8>& pulses) { output = keep_on_gpu(pulses); });
  return output;
} catch (...) {
  api::rethrow_typed();
}

std::vector<float> run_entropy(const Array& image, const std::array<float, 3>& centres,
                               const Session& session) try {
  std::vector<float> bits;
  run_for(image, session, entropy_steps_of(image, centres, session), [&](const Volume<u8>& steps) {
    bits = real_values(steps.download(), {VoxelType::kU8, kBitsPerStep});
  });
  return bits;
} catch (...) {
  api::rethrow_typed();
}

GpuVolume run_entropy_on_gpu(const Array& image, const std::array<float, 3>& centres,
                             const Session& session) try {
  require_gpu(image);
  GpuVolume bits;
  run_for(image, session, entropy_steps_of(image, centres, session), [&](const Volume<u8>& steps) {
    bits = api::gpu_volume<float>(steps.executor().stream()->device, voxel_count(steps.size()));
    to_floats(steps, kBitsPerStep, static_cast<float*>(bits.voxels.get()));
  });
  return bits;
} catch (...) {
  api::rethrow_typed();
}

}  // namespace gpuseg
