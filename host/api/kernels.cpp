// The papers' three kernels on their own.
#include <algorithm>

#include "host/api/session.h"
#include "host/api/sources.h"
#include "kernels/entropy/entropy.h"
#include "kernels/gfrls/gfrls.h"
#include "kernels/image/mask.h"
#include "kernels/image/resample.h"
#include "kernels/pcnn/pcnn.h"

namespace gpuseg {
namespace {

void require(const char* name, double value, double least, double most) {
  if (!(value >= least && value <= most))
    throw input_error("{}: expected {:g} to {:g}, not {:g}", name, least, most, value);
}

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
                   const Session& session) {
  require("alpha", settings.alpha, 0.1, 1000);
  require("sigma", settings.sigma, 0.5, 1.25);
  require("iterations", settings.most_iterations, 1, 100'000);
  if (image.size != start.size) throw input_error("the start: its size differs from the image's");
  LevelSet result;
  api::run_in(session, [&](Executor& executor, const std::string& /*device*/) {
    Volume<u8> bytes = upload(executor, image, "the image", session);
    const GfrlsResult found = gfrls(bytes, bytes_at_least(upload(executor, start, "the start", session), 1),
                                    {settings.alpha, settings.sigma, settings.most_iterations});
    to_bytes(found.inside, bytes.view());
    result = {bytes.download(), found.iterations, found.converged};
  });
  return result;
}

std::vector<u8> run_pcnn(const Array& stimulus, const NetworkSettings& settings, const Session& session) {
  for (const float decay : settings.decays) require("decays", decay, 0, 100);
  for (const float gain : settings.gains) require("gains", gain, 0, 100);
  require("beta", settings.beta, 0, 100);
  require("levels", settings.levels, 2, 255);
  require("iterations", settings.iterations, 1, 1000);
  const PcnnParameters parameters{settings.decays[0], settings.decays[1], settings.decays[2],
                                  settings.gains[0],  settings.gains[1],  settings.gains[2],
                                  settings.beta,      settings.levels,    settings.iterations};
  std::vector<u8> output;
  api::run_in(session, [&](Executor& executor, const std::string& /*device*/) {
    output = pcnn(upload(executor, stimulus, "the stimulus", session), parameters).download();
  });
  return output;
}

std::vector<float> run_entropy(const Array& image, const std::array<float, 3>& centres,
                               const Session& session) {
  for (const float centre : centres) require("centres", centre, 0, 255);
  if (!std::is_sorted(centres.begin(), centres.end(), std::less_equal<>()))
    throw input_error("centres: expected them to rise");
  std::vector<u8> steps;
  api::run_in(session, [&](Executor& executor, const std::string& /*device*/) {
    const Volume<u8> bytes = upload(executor, image, "the image", session);
    Volume<u8> out(executor, bytes.size() * Int3{1, 1, kClusters});
    spatial_entropy(executor, {bytes.view(), {centres[0], centres[1], centres[2]}, out.data()});
    steps = out.download();
  });
  return real_values(steps, {VoxelType::kU8, 1.0F / kEntropyStepsPerBit});
}

}  // namespace gpuseg
