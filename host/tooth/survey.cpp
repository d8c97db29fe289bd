// Air, liquid, wax, a holder, dentine, enamel and a filling each make a peak in the histogram, and any but
// dentine may be absent. So dentine is identified by shape: it is the brightest material that encloses a
// cavity.
#include "host/tooth/survey.h"

#include <algorithm>
#include <map>

#include "host/core/error.h"
#include "kernels/image/components.h"
#include "kernels/image/mask.h"
#include "kernels/image/modes.h"
#include "kernels/tooth/enclosure.h"

namespace gpuseg::tooth {
namespace {

constexpr i64 kSmallOverview = 1 << 20;  // voxels; a larger one is binned by 2 once more
/// A fraction of the intensity range per voxel. A voxel with a smaller gradient is inside a material.
constexpr float kMaxFlatGradient = 0.02F;
constexpr float kPeakWidth = 0.004F;  // of the intensity range
constexpr double kMaxValleyRatio = 0.5;
constexpr double kMinModeVoxels = 40;
constexpr std::size_t kMaxModes = 8;
constexpr double kMinCavityShare = 0.002;  // of the tooth; an old tooth's pulp has about 0.01

InputError no_tooth() {
  return input_error("shows no tooth: no material in it encloses a pulp cavity or carries enamel");
}

struct Coarse {
  Int3 bin;
  Volume<u16> intensities;
};

Coarse coarse_intensities(const Overview& overview) {
  if (voxel_count(overview.values.size) <= kSmallOverview) {
    return {all_axes(1), smooth(overview.intensities(Box::whole(overview.values.size)),
                                along_axes(1.1F, overview.voxel_shape))};
  }
  const Int3 bin = block_for(overview.voxel_shape, 2);
  Volume<float> binned(*overview.executor, ceil_div(overview.values.size, bin));
  bin_values(*overview.executor, overview.values, bin, binned.view());
  const StoredView values{binned.data(), binned.size(), {}};
  return {bin, smooth(to_intensities(*overview.executor, values, Box::whole(binned.size()), overview.scale),
                      all_axes(0.7F))};
}

std::vector<Mode> materials_in(const Volume<u16>& intensities) {
  std::vector<Mode> modes =
      find_modes({intensities, flat_voxels(intensities, kMaxFlatGradient * kMaxIntensity)},
                 kPeakWidth * kMaxIntensity, kMaxValleyRatio);
  std::erase_if(modes, [](const Mode& mode) { return mode.voxels < kMinModeVoxels; });
  while (modes.size() > kMaxModes) {
    modes.erase(std::min_element(modes.begin(), modes.end(),
                                 [](const Mode& a, const Mode& b) { return a.voxels < b.voxels; }));
  }
  return modes;
}

/// The large connected components above a threshold, and the cavity that they enclose.
struct Body {
  Mask solid;
  Mask cavity;
  MaskMeasures measures;
  IntensityHistogram cavity_intensities;

  Body(const Volume<u16>& intensities, float threshold)
      : solid(
            major_components(intensities_between(intensities, static_cast<int>(threshold)), kMinToothShare)),
        cavity(Enclosure(solid).at_least(Enclosure::kDirections - 1)),
        measures(measure(solid)),
        cavity_intensities(intensities, cavity) {}

  [[nodiscard]] bool is_hollow() const {
    return static_cast<double>(cavity_intensities.total()) >
           kMinCavityShare * static_cast<double>(measures.voxels);
  }
  [[nodiscard]] bool is_clear_of_border() const {
    constexpr int kVoxelsPerBorderVoxel = 500;
    return kVoxelsPerBorderVoxel * measure(solid & border_mask(solid.executor(), solid.size())).voxels <
           measures.voxels;
  }
  /// A low quantile, since most of a narrow cavity is blurred with its wall.
  [[nodiscard]] float cavity_intensity() const { return cavity_intensities.quantile(0.2); }
};

/// Computes the Body of each threshold once.
class BodyCache {
 public:
  explicit BodyCache(const Volume<u16>& intensities) : intensities_(intensities) {}
  const Body& above(float threshold) {
    return cache_.try_emplace(threshold, intensities_, threshold).first->second;
  }

 private:
  const Volume<u16>& intensities_;
  std::map<float, Body> cache_;
};

/// Chooses the histogram mode that is dentine.
class DentineFinder {
 public:
  DentineFinder(BodyCache& bodies, const std::vector<Mode>& modes) : bodies_(bodies), modes_(modes) {}

  [[nodiscard]] std::size_t dentine() const {
    for (std::size_t i = modes_.size() - 1; i > 0; --i) {
      if (const Body& outer = body(i); outer.is_hollow()) return inner_material(outer, i).value_or(i);
    }
    return bulk_under_enamel();
  }

 private:
  [[nodiscard]] const Body& body(std::size_t i) const {
    return bodies_.above((modes_[i - 1].intensity + modes_[i].intensity) / 2);
  }

  /// The mode that fills `outer`'s cavity, if that is the true dentine. A canine's tall enamel cap, or enamel
  /// with a root filling, encloses dentine as dentine encloses pulp. Unlike liquid in a pulp chamber, such
  /// dentine has a cavity of its own away from the cap, or is dense and clear of the scan's border.
  [[nodiscard]] std::optional<std::size_t> inner_material(const Body& outer, std::size_t outer_mode) const {
    constexpr int kLiningDepth = 3;  // voxels
    constexpr int kMaxVolumeRatio = 10;
    constexpr float kDensestPulp = 0.47F;  // of dentine; dentine has over 0.5 of enamel
    std::size_t i = 0;
    while (i + 1 < outer_mode &&
           outer.cavity_intensity() > (modes_[i].intensity + modes_[i + 1].intensity) / 2)
      ++i;
    // Dentine is the bulk of a tooth, which the pulp or a ring artefact is not.
    if (i == 0 || 2 * modes_[i].voxels < modes_[outer_mode].voxels) return std::nullopt;
    const Body& inner = body(i);
    if (inner.measures.voxels > kMaxVolumeRatio * outer.measures.voxels) return std::nullopt;
    if (modes_[i].intensity - modes_[0].intensity >
            kDensestPulp * (modes_[outer_mode].intensity - modes_[0].intensity) &&
        inner.is_clear_of_border())
      return i;
    const Mask lining = dilate(inner.cavity, kLiningDepth) & inner.solid;
    if (!inner.is_hollow() || 20 * measure(lining & outer.solid).voxels > measure(lining).voxels)
      return std::nullopt;
    return i;
  }

  /// A root-filled tooth has no cavity. Its dentine is the largest material that has a brighter one on it
  /// and that, unlike a holder, keeps clear of the scan's border.
  [[nodiscard]] std::size_t bulk_under_enamel() const {
    std::size_t best = 0;
    for (std::size_t i = modes_.size() - 2; i > 0 && body(i).is_clear_of_border(); --i) {
      if (best == 0 || modes_[i].voxels > modes_[best].voxels) best = i;
    }
    if (best == 0) throw no_tooth();
    return best;
  }

  BodyCache& bodies_;
  const std::vector<Mode>& modes_;
};

/// The intensity of the brightest material that is clearly darker than dentine and has a significant volume.
float densest_surroundings(const std::vector<Mode>& modes, float dentine) {
  constexpr float kDensestHolder = 0.87F;  // of dentine's height above the darkest material
  constexpr double kMinShare = 0.005;      // of the voxels of all that is brighter
  double brighter = 0;
  for (auto mode = modes.rbegin(); mode != modes.rend(); brighter += mode++->voxels) {
    if (mode->intensity - modes[0].intensity < kDensestHolder * (dentine - modes[0].intensity) &&
        mode->voxels > kMinShare * brighter)
      return mode->intensity;
  }
  return min(modes[0].intensity, dentine);
}

}  // namespace

Survey survey(const Overview& overview, const std::optional<Levels>& given) {
  const Coarse coarse = coarse_intensities(overview);
  const std::vector<Mode> modes = materials_in(coarse.intensities);
  if (modes.size() < 2) throw no_tooth();

  BodyCache bodies(coarse.intensities);
  Survey found;
  const auto intensity_of = [&](double value) {
    return static_cast<float>(overview.scale.intensity_of(value));
  };
  found.dentine =
      given ? intensity_of(given->dentine) : modes[DentineFinder(bodies, modes).dentine()].intensity;
  found.holder_threshold = (densest_surroundings(modes, found.dentine) + found.dentine) / 2;
  const Body& teeth = bodies.above(found.holder_threshold);
  if (given) {
    if (found.dentine <= modes[0].intensity || found.dentine > kMaxIntensity || teeth.measures.voxels == 0) {
      throw input_error("has values from {:g} to {:g}, which do not fit the dentine level {:g} of --levels",
                        overview.scale.low, overview.scale.high, given->dentine);
    }
    found.background = intensity_of(given->background);
    found.pulp = intensity_of(given->pulp);
  } else {
    const Mask near = dilate(teeth.solid | teeth.cavity, 3);
    const IntensityHistogram around(coarse.intensities, dilate(near, 2) - near);
    found.background = around.total() > 0 ? around.quantile(0.25) : modes[0].intensity;
    found.pulp = teeth.is_hollow() ? teeth.cavity_intensity() : found.background;
  }

  // Thin root tips do not show at this scale, so the margin grows with the tooth.
  const Int3 size = teeth.measures.box.size();
  const int margin = 4 + max(size.x, max(size.y, size.z)) / 25;
  found.crop = teeth.measures.box.grown(margin).scaled(coarse.bin).clipped(Box::whole(overview.values.size));
  if (found.crop.empty() || !(found.contrast() > 0)) throw no_tooth();
  return found;
}

}  // namespace gpuseg::tooth
