#include "host/report/shaded.h"

#include "host/core/tissues.h"
#include "host/report/indexed_png.h"
#include "kernels/tooth/decision.h"

namespace gpuseg::report {
namespace {

constexpr struct {
  Float3 light{-0.35F, -0.45F, 0.82F};  // This unit vector points to the light, above and left of the viewer.
  float ambient = 0.3F;                 // Unlit sides keep this share of their brightness.
  float opacity = 0.3F;                 // The tissue in front of the pulp has this opacity.
} kLighting;

constexpr struct {
  /// Each surface patch is drawn as a disc, or splat, with one of these radii in diagonals of the patches'
  /// lattice (host/measure/patches.h). Central patches need over ½ to leave no holes.
  float central_radius = 0.6F, other_radius = 0.4F;
  /// A patch that is not central is too noisy to draw if its area is under this share of a lattice square.
  float min_area = 0.125F;
  float min_normal_z = 0.3F;  // A splat that is seen edge-on slopes in depth as if its normal had this z.
  float blend_depth = 2;      // Splats within this many radii in depth belong to the same surface.
} kSplat;

constexpr struct {
  float max_height = 280, max_width = 1600;  // The picture must fit into this many pixels in the report.
  /// The picture has at most this many pixels for each step of the patches' lattice, since more show no more
  /// detail.
  float max_pixels_per_pitch = 2.5F;
} kImage;

constexpr int kShades = 32;  // The palette has this many shades of each tissue.
/// The first four kinds of Interface, which form the tooth's outer surface, get the colours of these labels.
constexpr ToothLabel kLabelOf[] = {kEnamel, kDentine, kFilling, kPulp};

/// A SplatBuffer is a depth buffer that blends the splats of the nearest surface at each pixel.
class SplatBuffer {
 public:
  struct Pixel {
    float depth = -INFINITY;
    float weight = 0;
    float light = 0;
    float max_weight = 0;
    int label = kOutside;  // A pixel takes the label of the splat with the largest weight.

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
        if (weight > pixel.max_weight) pixel.label = label;
        pixel.max_weight = max(pixel.max_weight, weight);
      }
    }
  }

 private:
  int width_, height_;
  std::vector<Pixel> pixels_;
};

/// Returns the palette: a transparent entry, the shades of each tissue, and the shades of the pulp behind
/// each.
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
  const auto bounds_of = [](const ToothShape& tooth) {
    return tooth.frame.bounds.grown(Float3{1, 1, 0.5F} * length(tooth.patches.pitch));
  };
  float total_width = 0, tallest = 0, pixel_mm = 0;
  for (const ToothShape& tooth : teeth) {
    total_width += bounds_of(tooth).size().x;
    tallest = max(tallest, bounds_of(tooth).size().z);
    pixel_mm = max(pixel_mm, smallest(tooth.patches.pitch) / kImage.max_pixels_per_pitch);
  }
  pixel_mm = max(pixel_mm, max(tallest / kImage.max_height, total_width / kImage.max_width));
  const int width = static_cast<int>(total_width / pixel_mm) + 1;
  const int height = static_cast<int>(tallest / pixel_mm) + 1;

  SplatBuffer outside(width, height);
  SplatBuffer pulp(width, height);
  float start = 0;
  for (const ToothShape& tooth : teeth) {
    const Bounds bounds = bounds_of(tooth);
    const Float3 pitch = tooth.patches.pitch;
    const auto on_screen = [y = tooth.frame.handedness()](Float3 v) { return Float3{v.x, -v.z, -v.y * y}; };
    const Float3 shift{start - bounds.low.x, tallest / 2 + bounds.middle().z, 0};
    const auto draw = [&](Interface which, SplatBuffer& layer, int label) {
      for (const Patch& patch : tooth.patches.of[which]) {
        // A thin canal has no central patches, so the pulp's other patches are drawn too.
        if (!patch.is_central() && (label != kPulp || patch.area < pitch.x * pitch.y * kSplat.min_area))
          continue;
        const float radius =
            (patch.is_central() ? kSplat.central_radius : kSplat.other_radius) * length(pitch);
        layer.splat((on_screen(patch.centre) + shift) * (1 / pixel_mm), on_screen(patch.normal),
                    max(radius / pixel_mm, 1.0F), label);
      }
    };
    for (const Interface which : {kOuterEnamel, kOuterDentine, kOuterFilling, kOpening})
      draw(which, outside, kLabelOf[which]);
    draw(kPulpWall, pulp, kPulp);
    start += bounds.size().x;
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
