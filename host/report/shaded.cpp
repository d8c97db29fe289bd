#include "host/report/shaded.h"

#include "host/core/tissues.h"
#include "host/report/indexed_png.h"
#include "kernels/tooth/decision.h"

namespace gpuseg::report {
namespace {

constexpr int kLights = 32;
constexpr ToothLabel kLabelOf[] = {kEnamel, kDentine, kFilling, kPulp};  // of the outer interfaces

/// For each pixel, the nearest surface, blended from the patches that cover it.
class Layer {
 public:
  struct Pixel {
    float depth = -INFINITY;
    float weight = 0;
    float light = 0;
    float heaviest = 0;
    int label = kOutside;  // of the heaviest

    [[nodiscard]] int shade() const { return min(static_cast<int>(kLights * light / weight), kLights - 1); }
  };

  Layer(int width, int height) : width_(width), height_(height), pixels_(i64{width} * height) {}
  [[nodiscard]] const Pixel& operator[](std::size_t i) const { return pixels_[i]; }

  /// A disc. x runs to the right, y down and z towards the viewer, in pixels.
  void splat(Float3 centre, Float3 normal, float radius, int label) {
    constexpr Float3 kLamp{-0.35F, -0.45F, 0.82F};
    constexpr float kGrazing = 0.3F;
    if (normal.z < -kGrazing / 2) return;
    const float light = max(dot(normal, kLamp), 0.0F);
    const Float3 slope = normal * (-1 / max(normal.z, kGrazing));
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
        if (weight <= 0 || depth < pixel.depth - 2 * radius) continue;
        if (depth > pixel.depth + 2 * radius) pixel = {depth};
        pixel.weight += weight;
        pixel.light += weight * light;
        if (weight > pixel.heaviest) pixel.heaviest = weight, pixel.label = label;
      }
    }
  }

 private:
  int width_, height_;
  std::vector<Pixel> pixels_;
};

/// After the transparent colour come each tissue in each light, and then the pulp in each as it looks through
/// them.
std::vector<Colour> make_palette() {
  constexpr float kAmbient = 0.3F;
  constexpr float kVeil = 0.3F;
  const std::vector<Tissue> tissues = tooth_tissues();
  std::vector<Colour> palette(1);
  for (const bool veiled : {false, true}) {
    for (const Tissue& tissue : tissues) {
      const auto own = tissue.rgb();
      const auto pulp = tissues[kPulp - 1].rgb();
      for (int i = 0; i < kLights && palette.size() < 256; ++i) {
        const float light = kAmbient + (1 - kAmbient) * static_cast<float>(i) / (kLights - 1);
        Colour& colour = palette.emplace_back(Colour{0, 0, 0, 255});
        for (int c = 0; c < 3; ++c)
          colour[c] =
              static_cast<u8>(veiled ? kVeil * own[c] + (1 - kVeil) * light * pulp[c] : light * own[c]);
      }
    }
  }
  return palette;
}

}  // namespace

std::string draw_shaded(const std::vector<ToothShape>& teeth) {
  constexpr float kTallest = 280;  // pixels
  constexpr float kWidest = 1600;
  constexpr float kPixelsInPitch = 2.5F;
  std::vector<std::pair<float, float>> spans;  // of each tooth, from left to right
  float breadth = 0;
  float tallest = 0;
  float pixel = 0;
  for (const ToothShape& tooth : teeth) {
    const float margin = length(tooth.patches.pitch);
    auto& [left, right] = spans.emplace_back(-margin, margin);
    for (const Interface which : {kOuterEnamel, kOuterDentine, kOuterFilling, kOpening}) {
      for (const Patch& patch : tooth.patches.of[which]) {
        const float across = dot(patch.centre - tooth.pose.axis.point, tooth.pose.across);
        left = min(left, across - margin), right = max(right, across + margin);
      }
    }
    breadth += right - left;
    tallest = max(tallest, tooth.pose.top - tooth.pose.bottom + margin);
    pixel = max(pixel, min(tooth.patches.pitch.x, min(tooth.patches.pitch.y, tooth.patches.pitch.z)) /
                           kPixelsInPitch);
  }
  pixel = max(pixel, max(tallest / kTallest, breadth / kWidest));
  const int width = static_cast<int>(breadth / pixel) + 1;
  const int height = static_cast<int>(tallest / pixel) + 1;

  Layer outside(width, height);
  Layer pulp(width, height);
  float start = 0;
  for (std::size_t i = 0; i < teeth.size(); ++i) {
    const Pose& pose = teeth[i].pose;
    const Float3 pitch = teeth[i].patches.pitch;
    const Float3 towards = cross(pose.across, pose.axis.normal);
    const auto turned = [&](Float3 v) {
      return Float3{dot(v, pose.across), -dot(v, pose.axis.normal), dot(v, towards)};
    };
    const Float3 shift{start - spans[i].first, (tallest + pose.top + pose.bottom) / 2, 0};
    const auto draw = [&](Interface which, Layer& layer, int label) {
      for (const Patch& patch : teeth[i].patches.of[which]) {
        // A thin canal has no central patch.
        if (!patch.central && (label != kPulp || patch.area < pitch.x * pitch.y / 8)) continue;
        layer.splat((turned(patch.centre - pose.axis.point) + shift) * (1 / pixel), turned(patch.normal),
                    max((patch.central ? 0.6F : 0.4F) * length(pitch) / pixel, 1.0F), label);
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
        pulp[i].label == kOutside ? outside[i].shade() : (kToothLabels - 1) * kLights + pulp[i].shade();
    pixels[i] = static_cast<u8>(min(1 + (outside[i].label - 1) * kLights + shade, 255));
  }
  return png_of(width, pixels, make_palette());
}

}  // namespace gpuseg::report
