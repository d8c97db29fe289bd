// Estimates a tooth's surfaces as small oriented patches (surfels), free of the voxel staircase.
//
// Each voxel face's vector area is spread over the nearest nodes of a coarse lattice with trilinear weights.
// The vector areas of a staircase sum to that of the slope that it approximates. The sums are in fixed point,
// so they do not depend on the order of the faces.
#pragma once

#include "kernels/core/atomics.h"
#include "kernels/image/float4.h"
#include "kernels/image/grid_map.h"
#include "kernels/image/run_view.h"
#include "kernels/measure/space.h"
#include "kernels/tooth/decision.h"

namespace gpuseg {

struct Patch {
  Float3 centre;
  Float3 normal;    // The normal points out of the tooth, the pulp or the filling.
  float area = 0;   // The area is in mm².
  float cover = 0;  // This is the area in square pitches of the lattice.

  /// A patch is central if its lattice node lies close to the surface, which makes the patch precise.
  [[nodiscard]] bool is_central() const { return cover > 0.45F; }
};

/// The first four interfaces are where a tissue or the pulp meets the background. kJunction is the
/// enamel-dentine junction, and the two walls are where the pulp or a filling meets a hard tissue.
enum Interface {
  kOuterEnamel,
  kOuterDentine,
  kOuterFilling,
  kOpening,
  kJunction,
  kPulpWall,
  kFillingWall,
  kInterfaces
};

/// Returns the interface between two different labels if `inner` lies on its inside, or else kInterfaces.
GPUSEG_HD constexpr Interface interface_of(int inner, int outer) {
  if (outer == kOutside)
    return inner == kEnamel    ? kOuterEnamel
           : inner == kDentine ? kOuterDentine
           : inner == kPulp    ? kOpening
                               : kOuterFilling;
  if (inner == kPulp) return outer == kFilling ? kInterfaces : kPulpWall;
  if (inner == kFilling) return outer == kDentine ? kFillingWall : kInterfaces;
  return inner == kDentine && outer == kEnamel ? kJunction : kInterfaces;
}

/// A lattice node sums the faces near it. Millions of faces are added, so the CPU adds whole vectors.
struct alignas(16) PatchNode {
  /// `area` is the sum of the faces' weighted normals, which is their vector area in voxel faces.
  int area[Float4::kChannels];
  /// Three lanes hold the first moment about the node, in pitches, and the last the weight.
  int moment[Float4::kChannels];
};

/// Rounds each channel to a whole number, and accumulates it.
GPUSEG_HD void accumulate_rounded(int (&sums)[Float4::kChannels], const Float4& values) {
#ifdef __CUDACC__
  GPUSEG_UNROLL
  for (int k = 0; k < Float4::kChannels; ++k) accumulate(sums[k], nearest_int(values.of[k]));
#else
  using Lanes [[gnu::vector_size(sizeof sums), gnu::may_alias]] = int;
  *reinterpret_cast<Lanes*>(sums) += __builtin_convertvector(values.rounded().of, Lanes);
#endif
}

/// A PatchLattice covers every nth row of a tooth's box. Those rows are counted from the box's corner.
struct PatchLattice {
  RunView tooth;
  Int3 strides;
  Int3 size;
  Float3 step, corner;  // The rows begin at `corner`, and each voxel spans `step`, in pitches.
  float unit;           // A weight of 1 is stored as this whole number.
  AffineTransform to_mm;

  GPUSEG_HD RunRow row(int y, int z) const {
    return tooth.row(tooth.box.low.y + y * strides.y, tooth.box.low.z + z * strides.z);
  }

  GPUSEG_HD Patch patch_of(const PatchNode& node, Int3 place) const {
    const Float3 faces = to_float(Int3{node.area[0], node.area[1], node.area[2]}) / all_axes(unit);
    const Float3 in_pitches = faces * (step.x * step.y * step.z) / step;
    if (faces == Float3{}) return {};
    const Float3 area =
        to_float(to_mm.area_vector(to_double(in_pitches))) * (to_mm.determinant() < 0 ? -1.0F : 1.0F);
    const Float3 offset =
        to_float(Int3{node.moment[0], node.moment[1], node.moment[2]}) / to_float(all_axes(node.moment[3]));
    return {mapped(to_mm, to_float(place) + offset), area * (1 / length(area)), length(area),
            length(in_pitches)};
  }
};

/// PatchSums holds the nodes of some consecutive planes of a lattice, in a ring.
struct PatchSums {
  PatchLattice lattice;
  int planes;
  /// Each interface has a slice for each plane. The width is a multiple of 32.
  View<PatchNode> nodes;
  View<u8> used;

  GPUSEG_HD i64 index_of(int which, Int3 place) const {
    return offset_of({place.x, place.y, which * planes + place.z % planes}, nodes.size);
  }

  /// Adds the faces of one of the lattice's rows of voxels.
  GPUSEG_HD void add_row(int y, int z) const {
    for_each_face_of_row(lattice, y, z, [&](int axis, Int3 p, int length, int before, int after) {
      const Interface forwards = interface_of(before, after);
      const Interface which = forwards != kInterfaces ? forwards : interface_of(after, before);
      if (which == kInterfaces) return;
      const Float3 along = to_float(Int3{int{axis == 0}, int{axis == 1}, int{axis == 2}});
      const Float4 normal = Float4::from(along * (forwards != kInterfaces ? 1.0F : -1.0F));
      Float3 centre = to_float(p - Int3{lattice.tooth.box.low.x, 0, 0}) + (all_axes(1.0F) - along) * 0.5F;
      GPUSEG_NO_UNROLL
      for (int i = 0; i < length; ++i, centre.x += 1)
        add_face(which, centre * lattice.step + lattice.corner, normal);
    });
  }

  GPUSEG_HD void add_face(Interface which, Float3 at, const Float4& normal) const {
    const Int3 low{static_cast<int>(at.x), static_cast<int>(at.y), static_cast<int>(at.z)};
    const Corners corners{{}, all_axes(1), at - to_float(low)};
    const i64 first[] = {index_of(which, low), index_of(which, low + Int3{0, 0, 1})};
    const Float4 offset{corners.share.x, corners.share.y, corners.share.z, 1};
    // A store of a byte could change any member, so the loop reads none.
    PatchNode* const sums = nodes.data;
    u8* const flags = used.data;
    const i64 width = nodes.size.x;
    const float unit = lattice.unit;
    GPUSEG_UNROLL
    for (int i = 0; i < 8; ++i) {
      const Int3 step = corners.voxel(i);
      const i64 index = first[step.z] + step.y * width + step.x;
      const float weight = corners.weight(i) * unit;
      accumulate_rounded(sums[index].area, normal * weight);
      accumulate_rounded(sums[index].moment, (offset - Float4::from(to_float(step))) * weight);
      flags[index] = 1;
    }
  }

  /// Calls `visit(patch)` for each used node of a row, and clears the nodes for a later plane.
  template <class Visit>
  GPUSEG_HD void take_row(int which, int y, int plane, const Visit& visit) const {
    const i64 start = index_of(which, {0, y, plane});
    for (int x = 0; x < used.size.x; x += kWordBits) {
      for (u32 bits = bits_of_bytes(&used[start + x]); bits != 0; bits &= bits - 1) {
        const int own = x + lowest_bit(bits);
        visit(lattice.patch_of(nodes[start + own], {own, y, plane}));
        nodes[start + own] = {};
        used[start + own] = 0;
      }
    }
  }
};

/// Adds the faces of the rows of some slices, from `first_slice` on.
struct SpreadFaces {
  PatchSums sums;
  int first_slice;

  GPUSEG_HD void operator()(Int3 row) const { sums.add_row(row.y, first_slice + row.z); }
};

/// These two functors list the patches of `count` planes from `first` on. Their domain has a row for each row
/// of those planes, and for one interface after another.
struct CountPatches {
  PatchSums sums;
  int first, count;

  GPUSEG_HD u32 operator()(Int3 row) const {
    const u8* flags = &sums.used[sums.index_of(row.z / count, {0, row.y, first + row.z % count})];
    u32 patches = 0;
    for (int x = 0; x < sums.used.size.x; x += kWordBits) patches += count_bits(bits_of_bytes(flags + x));
    return patches;
  }
};

struct WritePatches {
  PatchSums sums;
  int first, count;
  View<const u32> offsets;
  Patch* patches;

  GPUSEG_HD void operator()(Int3 row) const {
    Patch* next = patches + offsets[row];
    sums.take_row(row.z / count, row.y, first + row.z % count, [&](const Patch& patch) { *next++ = patch; });
  }
};

}  // namespace gpuseg
