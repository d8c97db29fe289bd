#include "host/report/shaded.h"

#include "host/core/tissues.h"
#include "host/report/indexed_png.h"
#include "kernels/tooth/decision.h"

namespace gpuseg::report {
namespace {

constexpr struct {
  Float3 light{-0.35F, -0.45F, 0.82F};  // unit vector to the light: above and to the left of the viewer
  float ambient = 0.3F;                 // of full brightness, so that unlit sides keep their colour
  float opacity = 0.3F;                 // of the tissue in front of the pulp
} kLighting;

constexpr struct {
  float central_radius = 0.6F;  // lattice diagonals; over ½, so that neighbouring splats leave no holes
  float other_radius = 0.4F;    // smaller for the less precise patches that are not central
  float min_area = 0.125F;      // of a lattice cell's face, for those: smaller ones are too noisy to draw
  float min_normal_z = 0.3F;    // limits an edge-on splat's depth slope; culled below -½ of it
  float blend_depth = 2;        // radii: splats closer in depth than this belong to one surface
} kSplat;

constexpr struct {
  float max_height = 280, max_width = 1600;  // pixels, to fit the report
  float max_pixels_per_pitch = 2.5F;         // the patches hold no finer detail
} kImage;

constexpr int kShades = 32;                                              // palette entries for each tissue
constexpr ToothLabel kLabelOf[] = {kEnamel, kDentine, kFilling, kPulp};  // by outer Interface

/// A depth buffer that blends the splats of the nearest surface at each pixel.
class SplatBuffer {
 public:
  struct Pixel {
    float depth = -INFINITY;
    float weight = 0;
    float light = 0;
    float max_weight = 0;
    int label = kOutside;  // of the splat with the largest weight

    [[nodiscard]] int shade() const { return min(static_cast<int>(kShades * light / weight), kShades - 1); }
  };

  SplatBuffer(int width, int height) : width_(width), height_(height), pixels_(i64{width} * height) {}
  [[nodiscard]] const Pixel& operator[](std::size_t i) const { return pixels_[i]; }

  /// Draws a disc with Lambertian shading. Coordinates are in pixels: x to the right, y down, z towards the
  /// viewer.
  void splat(Float3 centre, Float3 normal, float radius, int label) {
    if (normal.z < -kSplat.min_normal_z / 2) return;
    const float light = max(dot(normal, kLighting.light), 0.0F);
    const Float3 slope = normal * (-1 / max(normal.z, kSplat.min_normal_z));
    const float falloff = 1 / square(radius);
    const Int3 low = max(nearest_int(centre - all_axes(radius - 0.5F)), Int3{});
    const Int3 high = min(nearest_int(centre + all_axes(radius - 0.5F)), Int3{width_ - 1, height_ - 1, 0});
    for (int y = low.y; y <= high.y; ++y) {
      for (int x = low.x; x <= high.x; ++x) {
        Float3 offset{static_cast<float>(x) - centre.x, static_cast<float>(y) - centre.y, 0};
        offset.z = dot(offset, slope);
        const float weight = 1 - dot(offset, offset) * falloff;
        const float depth = centre.z + offset.z;
        Pixel& pixel = pixels_[i64{y} * width_ + x];
        if (weight <= 0 || depth < pixel.depth - kSplat.blend_depth * radius) continue;
        if (depth > pixel.depth + kSplat.blend_depth * radius) pixel = {depth};
        pixel.weight += weight;
        pixel.light += weight * light;
        if (weight > pixel.max_weight) pixel.max_weight = weight, pixel.label = label;
      }
    }
  }

 private:
  int width_, height_;
  std::vector<Pixel> pixels_;
};

/// Entry 0 is transparent. Then come the shades of each tissue, and the shades of the pulp seen through each.
std::vector<Colour> make_palette() {
  const std::vector<Tissue> tissues = tooth_tissues();
  std::vector<Colour> palette(1);
  for (const bool pulp_behind : {false, true}) {
    for (const Tissue& tissue : tissues) {
      const auto own = tissue.rgb();
      const auto pulp = tissues[kPulp - 1].rgb();
      for (int i = 0; i < kShades && palette.size() < 256; ++i) {
        const float light =
            kLighting.ambient + (1 - kLighting.ambient) * static_cast<float>(i) / (kShades - 1);
        Colour& colour = palette.emplace_back(Colour{0, 0, 0, 255});
        for (int c = 0; c < 3; ++c)
          colour[c] = static_cast<u8>(pulp_behind ? kLighting.opacity * own[c] +
                                                        (1 - kLighting.opacity) * light * pulp[c]
                                                  : light * own[c]);
      }
    }
  }
  return palette;
}

}  // namespace

std::string render_teeth(const std::vector<ToothShape>& teeth) {
  std::vector<std::pair<float, float>> spans;  // each tooth's left and right ends, in mm from its axis
  float total_width = 0;
  float tallest = 0;
  float pixel_mm = 0;
  for (const ToothShape& tooth : teeth) {
    const float margin = length(tooth.patches.pitch);
    auto& [left, right] = spans.emplace_back(-margin, margin);
    for (const Interface which : {kOuterEnamel, kOuterDentine, kOuterFilling, kOpening}) {
      for (const Patch& patch : tooth.patches.of[which]) {
        const float across = dot(patch.centre - tooth.pose.axis.point, tooth.pose.across);
        left = min(left, across - margin), right = max(right, across + margin);
      }
    }
    total_width += right - left;
    tallest = max(tallest, tooth.pose.top - tooth.pose.bottom + margin);
    pixel_mm = max(pixel_mm, min(tooth.patches.pitch.x, min(tooth.patches.pitch.y, tooth.patches.pitch.z)) /
                                 kImage.max_pixels_per_pitch);
  }
  pixel_mm = max(pixel_mm, max(tallest / kImage.max_height, total_width / kImage.max_width));
  const int width = static_cast<int>(total_width / pixel_mm) + 1;
  const int height = static_cast<int>(tallest / pixel_mm) + 1;

  SplatBuffer outside(width, height);
  SplatBuffer pulp(width, height);
  float start = 0;
  for (std::size_t i = 0; i < teeth.size(); ++i) {
    const Pose& pose = teeth[i].pose;
    const Float3 pitch = teeth[i].patches.pitch;
    const Float3 to_viewer = cross(pose.across, pose.axis.normal);
    const auto to_view = [&](Float3 v) {
      return Float3{dot(v, pose.across), -dot(v, pose.axis.normal), dot(v, to_viewer)};
    };
    const Float3 shift{start - spans[i].first, (tallest + pose.top + pose.bottom) / 2, 0};
    const auto draw = [&](Interface which, SplatBuffer& layer, int label) {
      for (const Patch& patch : teeth[i].patches.of[which]) {
        // A thin canal has no central patches, so the pulp's other patches are drawn too.
        if (!patch.central && (label != kPulp || patch.area < pitch.x * pitch.y * kSplat.min_area)) continue;
        layer.splat(
            (to_view(patch.centre - pose.axis.point) + shift) * (1 / pixel_mm), to_view(patch.normal),
            max((patch.central ? kSplat.central_radius : kSplat.other_radius) * length(pitch) / pixel_mm,
                1.0F),
            label);
      }
    };
    for (const Interface which : {kOuterEnamel, kOuterDentine, kOuterFilling, kOpening})
      draw(which, outside, kLabelOf[which]);
    draw(kPulpWall, pulp, kPulp);
    start += spans[i].second - spans[i].first;
  }

  std::vector<u8> pixels(i64{width} * height);
  for (std::size_t i = 0; i < pixels.size(); ++i) {
    if (outside[i].label == kOutside) continue;
    const int shade =
        pulp[i].label == kOutside ? outside[i].shade() : (kToothLabels - 1) * kShades + pulp[i].shade();
    pixels[i] = static_cast<u8>(min(1 + (outside[i].label - 1) * kShades + shade, 255));
  }
  return encode_png(width, pixels, make_palette());
}

}  // namespace gpuseg::report
