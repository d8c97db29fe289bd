#include "host/report/model.h"

#include <unordered_set>

namespace gpuseg::report {
namespace {

constexpr float kHalfRange = 127;

void append(Float3 value, Points& points) {
  for (int axis = 0; axis < 3; ++axis)
    points.push_back(static_cast<std::int8_t>(nearest_int(clamp(value[axis], -kHalfRange, kHalfRange))));
}

/// Keeps one patch in each cube of a lattice, which is as coarse as it takes to leave a few thousand.
Splats splats_of(std::vector<Patch> patches, float pitch, const AffineTransform& to_model) {
  constexpr float kSplats = 3000;
  float area = 0;
  for (const Patch& patch : patches) area += patch.area;
  const float side = max(sqrtf(area / kSplats), pitch);
  std::erase_if(patches, [&](const Patch& patch) { return patch.area < square(pitch) / 8; });
  std::ranges::stable_partition(patches, &Patch::is_central);
  Splats splats{{}, {}, side * static_cast<float>(to_model.axes[0].x)};
  std::unordered_set<i64> taken;
  for (const Patch& patch : patches) {
    if (!taken.insert(offset_of(nearest_int(patch.centre * (1 / side)), all_axes(1 << 12))).second) continue;
    append(mapped(to_model, patch.centre), splats.centres);
    append(unit_vector(to_float(to_model.vector(to_double(patch.normal)))) * kHalfRange, splats.normals);
  }
  return splats;
}

}  // namespace

Model model_of(const ToothShape& tooth, const std::vector<Patch>& later_walls) {
  const ToothFrame& frame = tooth.frame;
  const auto& patches = tooth.patches.of;
  const std::vector<Patch> outside =
      joined<Patch>({patches[kOuterEnamel], patches[kOuterDentine], patches[kOuterFilling]});
  float reach = frame.bounds.size().z / 2;
  for (const Patch& patch : outside) reach = max(reach, hypotf(patch.centre.x, patch.centre.y));
  const double scale = kHalfRange / reach;
  const AffineTransform to_model = AffineTransform::scaling({scale, scale * frame.handedness(), scale},
                                                            {0, 0, -scale * frame.bounds.middle().z});
  const float pitch = largest(tooth.patches.pitch);
  Model model{splats_of(outside, pitch, to_model),
              splats_of(tooth.patches.canal_walls(), pitch, to_model),
              {},
              splats_of(later_walls, pitch, to_model)};
  const auto add_line = [&](const std::vector<Float3>& places) {
    Points& line = model.centre_lines.emplace_back();
    for (const Float3 place : places) append(mapped(to_model, place), line);
  };
  const CanalSystem& system = tooth.system;
  for (const MainCanal& canal : system.canals) add_line(canal.course.line.resampled(frame.unit / 2));
  for (const SideCanal& side : system.side_canals)
    add_line({system.canals[side.canal].course.line.at(side.arc), side.foramen.centre});
  return model;
}

std::vector<SectionMarks> marks_in(const SliceStack& stack, const ToothShape& tooth) {
  const AffineTransform to_frame =
      tooth.frame.voxels.to_world *
      AffineTransform{{to_double(stack.right), to_double(stack.down), to_double(stack.step)},
                      to_double(stack.origin)};
  std::vector<SectionMarks> sections;
  sections.reserve(stack.size.z);
  for (int slice = 0; slice < stack.size.z; ++slice)
    sections.push_back(
        {mapped(to_frame, Int3{stack.size.x / 2, stack.size.y / 2, slice}).z - tooth.frame.bottom()});
  const AffineTransform to_stack = to_frame.inverse();
  for (int index = 0; const MainCanal& canal : tooth.system.canals) {
    const std::vector<Float3>& line = canal.course.seen.points();
    for (std::size_t i = 1; i < line.size(); ++i) {
      // The points are far closer than the slices, so two neighbours have at most one slice between them.
      const Float3 a = mapped(to_stack, line[i - 1]);
      const Float3 b = mapped(to_stack, line[i]);
      const float slice = floorf(max(a.z, b.z));
      if (slice > min(a.z, b.z) && slice >= 0 && slice < static_cast<float>(stack.size.z))
        sections[static_cast<int>(slice)].marks.push_back({index, (a.x + b.x) / 2, (a.y + b.y) / 2});
    }
    ++index;
  }
  return sections;
}

}  // namespace gpuseg::report
