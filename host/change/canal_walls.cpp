#include "host/change/canal_walls.h"

#include "kernels/core/random.h"

namespace gpuseg::change {
namespace {

/// Lengths are in tooth units (tooth_frame.h), which are about 1 mm in a molar.
constexpr struct {
  float sampling = 0.07F;  // A wall is sampled about once in a square of this side.
  float foramen = 1;       // Every wall tapers to nothing within this distance of an opening.
} kCanalWalls;

struct WallSample {
  Float3 place, normal;  // The normal points into the dentine.
  double area;
  int third;
};

/// Returns the direction in which a mask falls off, by its first moment in a ball around a voxel's face.
/// `offset` is that voxel's centre as seen from the face.
Float3 fall_around(const MaskView& mask, Int3 voxel, Float3 offset) {
  constexpr int kReach = 2;
  Float3 moment;
  for (int row = 0; row < square(2 * kReach + 1); ++row) {
    const Int3 first = position_of(row, {1, 2 * kReach + 1, 1}) - all_axes(kReach);
    for (u32 bits = mask.bits_from(voxel + first) & bits_below(2 * kReach + 1); bits != 0; bits &= bits - 1) {
      const Float3 way = to_float(first + Int3{lowest_bit(bits), 0, 0}) + offset;
      moment = moment - way * max(square(kReach + 0.5F) - dot(way, way), 0.0F);
    }
  }
  return moment;
}

/// Returns the sample on the face between a voxel of the canals' mask and the one before it along an axis, if
/// that lies between a root canal and its wall.
std::optional<WallSample> sample_at(Int3 voxel, int axis, const PlacedStage& stage, const Thirds& thirds) {
  const AffineTransform& to_frame = stage.canals().grid.to_world;
  const Double3 along = AffineTransform().axes[axis];
  const Double3 face = to_double(voxel) - along * 0.5;
  const Float3 place = mapped(to_frame, face);
  const double outwards = stage.canals().view()[voxel] ? -1 : 1;
  if (thirds.is_above(place) || !is_wall(stage.label_at(mapped(to_frame, face + along * (outwards / 2)))))
    return std::nullopt;
  const int third = thirds.at(place);
  if (third == kAbsent) return std::nullopt;
  // The face's own direction decides where the gradient vanishes.
  const Double3 fall =
      to_double(fall_around(stage.canals().view(), voxel, to_float(along * 0.5))) + along * (0.01 * outwards);
  const Double3 normal = unit_vector(to_frame.area_vector(fall) * to_frame.determinant());
  // The faces of a staircase, each projected onto the slope, add up to the slope's area.
  return WallSample{place, to_float(normal), std::abs(dot(to_frame.area_vector(along), normal)), third};
}

/// Returns a random part of the faces between a stage's root canals and their walls, which stands for all of
/// them.
std::vector<WallSample> sample_walls(const PlacedStage& stage, const Thirds& thirds) {
  const MaskView mask = stage.canals().view();
  const int stride = max(nearest_int(square(kCanalWalls.sampling * thirds.unit() / stage.voxel())), 1);
  return joined(parallel_map(stage.canals().executor(), mask.size.z, [&](int z) {
    std::vector<WallSample> samples;
    Random random(1, z);
    for (int i = 0; i < 3 * slice_area(mask.words.size); ++i) {
      const auto [axis, word, y] = position_of(i, {3, mask.words.size.x, mask.size.y});
      const Int3 first{word * kWordBits, y, z};
      Int3 back = first;
      --back[axis];
      for (u32 faces = mask.bits_from(first) ^ mask.bits_from(back); faces != 0; faces &= faces - 1) {
        if (random.below(stride) != 0) continue;
        if (const auto sample = sample_at(first + Int3{lowest_bit(faces), 0, 0}, axis, stage, thirds))
          samples.emplace_back(*sample).area *= stride;
      }
    }
    return samples;
  }));
}

void keep_thinnest(const PlacedStage& stage, const Thirds& thirds, double Tally::*thinnest,
                   Tallies& tallies) {
  const AffineTransform to_frame = stage.grid().to_world * stage.stage().geometry.grid().to_world.inverse();
  for (const Root& root : stage.stage().measured.roots) {
    for (const RootCanal& canal : root.canals) {
      std::vector<Float3> places;
      places.reserve(canal.centre_line.size());
      for (const Point& point : canal.centre_line) places.push_back(mapped(to_frame, to_vector(point)));
      if (places.empty()) continue;
      const Polyline line(std::move(places));
      for (const CanalStep& step : canal.steps) {
        const auto from_apex = static_cast<float>(step.from_apex_mm.value_or(0));
        const int third = thirds.at(line.at(line.length() - from_apex));
        if (third != kAbsent && from_apex >= kCanalWalls.foramen * thirds.unit())
          tallies[third].*thinnest = min(tallies[third].*thinnest, step.thinnest_wall_mm.value_or(INFINITY));
      }
    }
  }
}

}  // namespace

void add_surfaces(const PlacedStage& before, const PlacedStage& after, float tolerance, const Thirds& thirds,
                  Tallies& tallies) {
  for (const auto& [place, normal, area, third] : sample_walls(before, thirds)) {
    if (after.label_at(place) == kOutside) continue;
    tallies[third].surface_before += area;
    // Behind a thin septum lies another canal, which is no sign that the septum has gone.
    const Float3 deep = place + normal * tolerance;
    const Float3 probe = before.canal_at(deep) < 0.5F ? deep : place + normal * (before.voxel() / 2);
    if (after.canal_at(probe) < 0.5F) tallies[third].untouched += area;
  }
  for (const WallSample& sample : sample_walls(after, thirds)) {
    if (before.label_at(sample.place) != kOutside) tallies[sample.third].surface_after += sample.area;
  }
}

void set_thinnest_walls(const PlacedStage& before, const PlacedStage& after,
                        const std::vector<Patch>& openings, const ToothShape& shape, const Thirds& thirds,
                        Tallies& tallies) {
  keep_thinnest(before, thirds, &Tally::thinnest_before, tallies);
  keep_thinnest(after, thirds, &Tally::thinnest_after, tallies);
  constexpr Float3 kAround[] = {{1, 0, 0}, {-1, 0, 0}, {0, 1, 0}, {0, -1, 0}, {0, 0, 1}, {0, 0, -1}};
  const float reach = kCanalWalls.foramen * thirds.unit();
  for (const Patch& patch : openings) {
    const auto is_near = [&](Float3 place) { return length(place - patch.centre) < 2 * reach; };
    // A perforation is wider than a crack, and lies in what was the root's surface, far from any foramen.
    const auto is_canal = [&](Float3 step) {
      return after.canal_at(patch.centre + (step - patch.normal * 2.5F) * after.voxel()) > 0.5F;
    };
    const int third = thirds.at(patch.centre);
    if (third == kAbsent || !patch.is_central() || !std::ranges::all_of(kAround, is_canal) ||
        before.label_at(patch.centre + patch.normal * (reach / 4)) != kOutside ||
        is_near(shape.system.canals[third / 3].course.line.points().back()) ||
        std::ranges::any_of(shape.patches.of[kOpening], is_near, &Patch::centre))
      continue;
    tallies[third].thinnest_after = 0;
  }
}

}  // namespace gpuseg::change
