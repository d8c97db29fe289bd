#include "kernels/image/smooth.h"

#include <array>
#include <memory>

namespace gpuseg {
namespace cpu {
namespace {

// A vector holds this many intensities, and each slice's buffer is aligned to it.
constexpr int kVector = 32;

/// Filters `count` voxels along one axis. `shifted(d)` returns the input, shifted by d steps along that axis.
template <int kRadius = 0, class Shifted>
void filter_along(const GaussianTaps taps, const Shifted& shifted, u16* out, i64 count) {
  if constexpr (kRadius < GaussianTaps::kMaxRadius) {
    if (taps.radius > kRadius) return filter_along<kRadius + 1>(taps, shifted, out, count);
  }
  std::array<const u16*, 2 * kRadius + 1> inputs{};
  for (int d = -kRadius; d <= kRadius; ++d) inputs[d + kRadius] = shifted(d);
  GPUSEG_INDEPENDENT
  for (i64 i = 0; i < count; ++i)
    out[i] = taps.apply<kRadius>([&](int d) -> u16 { return inputs[d + kRadius][i]; });
}

}  // namespace

SliceFilter::SliceFilter(const Gaussian& gaussian)
    : gaussian_(gaussian),
      radius_(gaussian.radius()),
      capacity_(i64{kMaxWidth + kVector} * (kSmoothingTile + 2 * radius_) + kVector),
      storage_(capacity_ * (2 * radius_ + 3) + kVector) {
  void* start = storage_.data();
  std::size_t room = kVector * sizeof(u16);
  first_ = static_cast<u16*>(std::align(room, 0, start, room));
}

void SliceFilter::start(int width, int height) {
  pitch_ = round_up(width + 2 * radius_, kVector / 2);
  height_ = height;
  slices_ = 0;
}

u16* SliceFilter::next_slice() { return buffer(2 + slices_++ % (2 * radius_ + 1)); }

const u16* SliceFilter::filter() {
  const i64 with_halo = pitch_ * (height_ + 2 * radius_);
  vectorised([&] {
    filter_along(
        gaussian_.z, [&](int d) { return buffer(2 + (slices_ - 1 - radius_ + d) % (2 * radius_ + 1)); },
        buffer(0), with_halo);
    filter_along(
        gaussian_.x, [&](int d) { return buffer(0) + radius_ + d; }, buffer(1), with_halo);
    filter_along(
        gaussian_.y, [&](int d) { return buffer(1) + (radius_ + d) * pitch_; }, buffer(0), pitch_ * height_);
  });
  return buffer(0);
}

}  // namespace cpu

Volume<u16> smooth(const Volume<u16>& in, Parameter<Gaussian> gaussian, int max_radius) {
  Volume<u16> out(in.executor(), in.size());
  smooth(in.executor(), Smoothing<VolumeIntensities, StoreIntensity>{
                            {in.data(), in.size()}, {}, in.size(), gaussian, max_radius, {out.view()}});
  return out;
}

Volume<u16> smooth(const Volume<u16>& in, Float3 sigma) {
  const Gaussian gaussian = Gaussian::of(sigma);
  return smooth(in, gaussian, gaussian.radius());
}

}  // namespace gpuseg
