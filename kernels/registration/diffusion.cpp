#include "kernels/registration/diffusion.h"

#include "kernels/core/loops.h"

namespace gpuseg {
namespace {

/// A step of diffusion has at most this rate t. Four such steps leave 0.2% of the finest pattern, so the next
/// four can skip every other voxel.
constexpr float kMaxRate = 0.3F;
constexpr int kLongRadius = 4;

/// Adds this variance, in units of the taps' distance.
template <int kRadius>
void diffuse_along(Executor& executor, View<const float> in, View<float> out, Int3 step, float variance) {
  const float rate = variance / (2 * kRadius);
  std::array<float, kRadius + 2> weights{1};
  for (int done = 0; done < kRadius; ++done) {
    const auto before = weights;
    for (int d = 0; d <= kRadius; ++d)
      weights[d] = (1 - 2 * rate) * before[d] + rate * (before[abs(d - 1)] + before[d + 1]);
  }
  Diffuse<kRadius> op{in, out, step, {}};
  std::copy_n(weights.begin(), kRadius + 1, op.weights);
  for_each(executor, in.size, op);
}

}  // namespace

template <class T>
void diffuse(Volume<T>& volume, Float3 sigma) {
  constexpr int kChannels = std::is_same_v<T, Float4> ? Float4::kChannels : 1;
  Executor& executor = volume.executor();
  Volume<T> spare(executor, volume.size());
  const auto floats = [](Volume<T>& of) {
    return View<float>{reinterpret_cast<float*>(of.data()), of.size() * Int3{kChannels, 1, 1}};
  };
  for (int axis = 0; axis < 3; ++axis) {
    Int3 step;
    step[axis] = axis == 0 ? kChannels : 1;
    // Each pass doubles the taps' distance, in whose units the variance that is left is counted.
    for (float left = square(sigma[axis]); left > 0; step = step * 2) {
      const float variance = min(left, 2 * kLongRadius * kMaxRate);
      const auto pass = variance <= 0.5F ? diffuse_along<1> : diffuse_along<kLongRadius>;
      pass(executor, floats(volume), floats(spare), step, variance);
      std::swap(volume, spare);
      left = (left - variance) / 4;
    }
  }
}
template void diffuse(Volume<float>&, Float3);
template void diffuse(Volume<Float4>&, Float3);

}  // namespace gpuseg
