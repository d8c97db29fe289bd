// The papers' three kernels on their own.
#include <algorithm>

#include "host/api/session.h"
#include "host/api/sources.h"
#include "host/tooth/options.h"
#include "kernels/entropy/entropy.h"
#include "kernels/gfrls/gfrls.h"
#include "kernels/image/mask.h"
#include "kernels/image/resample.h"
#include "kernels/pcnn/pcnn.h"

namespace gpuseg {
namespace {

Volume<u8> upload(Executor& executor, const Array& array, const char* role, const Session& session) {
  return api::source_of(array, role, session).with_reader([&](ScanReader& reader) {
    const Int3 size = reader.header().geometry.size;
    if (array.type != "uint8") throw input_error("holds {}; scale it to uint8 first", array.type);
    if (voxel_count(size) > INT_MAX) throw input_error("has over 2³¹ voxels");
    Volume<u8> bytes(executor, size);
    executor.write(bytes.data(), bytes.bytes(), [&](void* to) { reader.read(0, size.z, to); });
    return bytes;
  });
}

}  // namespace

LevelSet run_gfrls(const Array& image, const Array& start, const LevelSetSettings& settings,
                   const Session& session) try {
  const GfrlsParameters parameters = tooth::parameters_of(settings);
  if (image.size != start.size) throw input_error("the start: its size differs from the image's");
  LevelSet result;
  api::run_in(session, [&](Executor& executor, const Device& /*device*/) {
    Volume<u8> bytes = upload(executor, image, "the image", session);
    const GfrlsResult found =
        gfrls(bytes, bytes_at_least(upload(executor, start, "the start", session), 1), parameters);
    to_bytes(found.inside, bytes.view());
    result = {bytes.download(), found.iterations, found.converged};
  });
  return result;
} catch (...) {
  api::rethrow_typed();
}

std::vector<u8> run_pcnn(const Array& stimulus, const NetworkSettings& settings, const Session& session) try {
  const PcnnParameters parameters = tooth::parameters_of(settings);
  std::vector<u8> output;
  api::run_in(session, [&](Executor& executor, const Device& /*device*/) {
    output = pcnn(upload(executor, stimulus, "the stimulus", session), parameters).download();
  });
  return output;
} catch (...) {
  api::rethrow_typed();
}

std::vector<float> run_entropy(const Array& image, const std::array<float, 3>& centres,
                               const Session& session) try {
  for (const float centre : centres) require_range("centres", centre, 0, 255);
  if (!std::is_sorted(centres.begin(), centres.end(), std::less_equal<>()))
    throw SettingError("centres", "expected them to rise");
  std::vector<u8> steps;
  api::run_in(session, [&](Executor& executor, const Device& /*device*/) {
    const Volume<u8> bytes = upload(executor, image, "the image", session);
    Volume<u8> out(executor, bytes.size() * Int3{1, 1, kClusters});
    spatial_entropy(executor, {bytes.view(), {centres[0], centres[1], centres[2]}, out.data()});
    steps = out.download();
  });
  return real_values(steps, {VoxelType::kU8, 1.0F / kEntropyStepsPerBit});
} catch (...) {
  api::rethrow_typed();
}

}  // namespace gpuseg
