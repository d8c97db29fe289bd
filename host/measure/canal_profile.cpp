#include "host/measure/canal_profile.h"

#include <map>

#include "host/core/moments.h"
#include "host/measure/volumes.h"

namespace gpuseg {
namespace {

/// These settings shape the sections across a canal. A tooth unit (tooth_frame.h) is about 1 mm in a molar.
constexpr struct {
  int reach = 96;  // A section across a canal extends this many pixels from the centre line.
  /// The canal is sought within this many pixels of the centre line, which smoothing may have moved off it.
  int seed_reach = 3;
  /// A pixel is half a voxel wide, but is enlarged so that a wide canal is only about this many pixels
  /// across.
  float pixels_across = 24;
  float tangent = 0.3F;  // A centre line's direction is taken over this many tooth units to each side.
} kProfile;

/// Measures a section of a canal from the moments of its samples, each of which stands for `sample_area` mm².
CanalSection measure_section(const Moments& samples, double sample_area) {
  const auto axes = samples.axes();
  // An ellipse's diameter is 4σ. Adding a sample's own variance, area / 12, gives a lone sample a width.
  const auto diameter = [&](int i) { return rounded(4 * std::sqrt(axes[i].variance + sample_area / 12)); };
  const double area = samples.count() * sample_area;
  return {rounded(area), rounded(circle_diameter(area)), diameter(2), diameter(1), {}, {}, {}};
}

/// Returns the moments of the connected piece of canal that lies nearest to `centre` in a plane.
/// `is_canal(place)` tells which pixels are canal.
template <class IsCanal>
Moments flood_section(Float3 centre, Float3 normal, float pixel, const IsCanal& is_canal) {
  constexpr int kSide = 2 * kProfile.reach + 1;
  // The pixels' rows lie askew to the tooth's axes, so that they do not beat with an upright tooth's voxels.
  const Float3 askew = fabsf(normal.x) < 0.6F ? Float3{1, 0.37F, 0.21F} : Float3{0.21F, 1, 0.37F};
  const Float3 right = unit_vector(cross(normal, askew)) * pixel;
  const Float3 up = cross(normal, right);
  const auto offset = [&](Int3 p) { return right * static_cast<float>(p.x) + up * static_cast<float>(p.y); };
  std::vector<Int3> pending;
  for (int i = 0, side = 2 * kProfile.seed_reach + 1; i < side * side; ++i) {
    const Int3 p = position_of(i, {side, side, 1}) - Int3{kProfile.seed_reach, kProfile.seed_reach, 0};
    if ((pending.empty() || dot(p, p) < dot(pending[0], pending[0])) && is_canal(centre + offset(p)))
      pending = {p};
  }
  std::vector<bool> seen(slice_area({kSide, kSide, 1}));
  Moments pixels;
  while (!pending.empty()) {
    const Int3 p = pending.back();
    pending.pop_back();
    const Int3 index = p + Int3{kProfile.reach, kProfile.reach, 0};
    if (!within(index, {kSide, kSide, 1}) || seen[offset_of(index, {kSide, kSide, 1})]) continue;
    seen[offset_of(index, {kSide, kSide, 1})] = true;
    if (!is_canal(centre + offset(p))) continue;
    pixels.add(to_double(offset(p)));
    for (const Int3 step : {Int3{1, 0, 0}, {-1, 0, 0}, {0, 1, 0}, {0, -1, 0}}) pending.push_back(p + step);
  }
  return pixels;
}

std::optional<CanalSection> section_at(float arc, const MainCanal& canal, const CanalSystem& system,
                                       const LabelRuns& tooth, const ToothFrame& frame) {
  const SectionGraph& graph = system.graph;
  const Float3 centre = canal.line.at(arc);
  const int section =
      clamp(graph.section_at(centre.z), canal.path.first_section, canal.path.end_section() - 1);
  const int own = canal.path.at(section);
  std::vector<Float3> others;
  for (const MainCanal& other : system.canals) {
    if (const int id = other.path.at(section); id >= 0 && id != own)
      others.push_back(graph.regions[id].centre);
  }
  const auto is_canal = [&](Float3 place) {
    const auto is_nearer = [&](Float3 other) { return length(other - place) < length(centre - place); };
    return is_canal_label(tooth.at(frame.voxel_at(place))) && place.z <= canal.line.points()[0].z &&
           std::ranges::none_of(others, is_nearer);
  };
  const float pixel = max(static_cast<float>(smallest(frame.voxels.spacing())) / 2,
                          sqrtf(graph.regions[own].volume / graph.step()) / kProfile.pixels_across);
  const float reach = kProfile.tangent * frame.unit;
  const Float3 tangent = unit_vector(canal.line.at(arc + reach) - canal.line.at(arc - reach));
  const Moments pixels = flood_section(centre, tangent, pixel, is_canal);
  return pixels.count() > 0 ? std::optional(measure_section(pixels, square<double>(pixel))) : std::nullopt;
}

/// Measures each connected piece of canal in the graph's section at this height, largest first.
std::vector<CanalSection> canals_at(double height, const SectionGraph& graph, const ToothFrame& frame) {
  const auto& section = graph.cuts[clamp(graph.section_at(height), 0, graph.sections() - 1)];
  std::map<int, Moments> pieces;
  for (int i = 0; i < std::ssize(section.ids); ++i) {
    for (u32 hits = section.ids[i] < 0 ? 0 : section.hits[i]; hits != 0; hits &= hits - 1) {
      const Double3 p = graph.lattice.to_world(to_double(section.pixel(i)) + sample_offset(lowest_bit(hits)));
      pieces[graph.regions[section.first_region + section.ids[i]].piece].add({p.x, p.y, height});
    }
  }
  std::vector<CanalSection> canals;
  for (const auto& [piece, samples] : pieces) {
    CanalSection& canal =
        canals.emplace_back(measure_section(samples, square(graph.step()) / kSamplesPerPixel));
    std::tie(canal.x_mm, canal.y_mm, canal.z_mm) = rounded(frame.in_world(to_float(samples.centre())));
  }
  std::ranges::stable_sort(canals, std::greater(), &CanalSection::area_mm2);
  return canals;
}

}  // namespace

double section_step(const ToothFrame& frame) {
  double step = 0.5;
  while (frame.bounds.size().z < 10 * step) step /= 10;
  while (frame.bounds.size().z > 100 * step) step *= 10;
  return step;
}

std::vector<RootSection> sections_across_tooth(const SectionGraph& graph, const ToothFrame& frame) {
  const double step = section_step(frame);
  std::vector<RootSection> sections;
  for (int i = 1; frame.bottom() + (i + 0.5) * step <= min(frame.neck(), frame.top()); ++i)
    sections.push_back({rounded(i * step), canals_at(frame.bottom() + i * step, graph, frame)});
  return sections;
}

std::vector<CanalStep> profile_of(const MainCanal& canal, const CanalSystem& system, const LabelRuns& tooth,
                                  const ToothFrame& frame) {
  const double step = section_step(frame);
  std::vector<CanalStep> steps;
  for (int i = 1; (i + 0.5) * step <= canal.line.length(); ++i) {
    const float arc = canal.line.length() - static_cast<float>(i * step);
    const CanalSection cut = section_at(arc, canal, system, tooth, frame).value_or(CanalSection{});
    const double diameter = cut.diameter_mm.value_or(NAN);
    const double before = steps.empty() ? NAN : steps.back().diameter_mm.value_or(NAN);
    const double roundness = std::min(square(diameter / cut.major_diameter_mm.value_or(NAN)), 1.0);
    steps.push_back({rounded(i * step), cut.area_mm2, cut.diameter_mm, cut.major_diameter_mm,
                     cut.minor_diameter_mm, rounded(roundness), rounded((diameter - before) / step)});
  }
  return steps;
}

}  // namespace gpuseg
