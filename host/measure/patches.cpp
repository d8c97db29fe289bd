#include "host/measure/patches.h"

#include <ranges>

#include "kernels/core/reductions.h"

namespace gpuseg {
namespace {

constexpr struct {
  /// The pitch, which is the distance between the lattice's nodes, is at least this many voxels. With fewer,
  /// the voxels' steps would add over 1% to a slope's area.
  float min_pitch = 2.5F;
  /// The usual pitch is the cube root of the tooth's volume divided by this, which is about 0.2 mm.
  float pitches_per_side = 50;
  /// A node with less area than this, in square pitches, holds only rounding errors and gives no patch.
  float min_area = 1e-4F;
} kLattice;

/// Returns a lattice whose nodes lie `pitch` mm apart along the grid's axes. It is centred on the rows that
/// it covers, so that mirroring those mirrors the patches.
PatchLattice lattice_over(const RunView& tooth, const Grid& grid, Int3 strides, Float3 pitch) {
  const Float3 step = to_float(grid.spacing()) * to_float(strides) / pitch;
  const Float3 half = to_float(ceil_div(tooth.box.size(), strides)) * step * 0.5F;
  const Int3 reach = nearest_int(half) + all_axes(1);
  const Float3 corner = to_float(reach) - half;
  const Double3 voxels = all_axes(1.0) / to_double(step);
  // The weights of a node's faces sum to no more than this, even if every face is between two labels.
  const double most = 3 * (voxels.x + 1) * (voxels.y + 1) * (voxels.z + 1);
  const AffineTransform to_mm = grid.to_world *
                                AffineTransform::scaling(to_double(strides), to_double(tooth.box.low)) *
                                AffineTransform::scaling(voxels, all_axes(-0.5) - to_double(corner) * voxels);
  return {tooth, strides, reach * 2 + all_axes(1),
          step,  corner,  static_cast<float>(std::floor(min(0x1p30 / most, 0x1p21))),
          to_mm};
}

/// A sweep along z sums a few planes of the lattice at a time.
class LatticeSweep {
 public:
  /// A slice is under half a pitch thick, so its faces reach two planes beyond the one that it lies above.
  static constexpr int kPlanesAhead = 2;

  static Int3 plane_of(const PatchLattice& lattice) {
    return {round_up(lattice.size.x, kWordBits), lattice.size.y, kInterfaces};
  }

  LatticeSweep(const PatchLattice& lattice, int planes_at_once, Executor& executor)
      : nodes_(Volume<PatchNode>::zeros(executor,
                                        plane_of(lattice) * Int3{1, 1, planes_at_once + kPlanesAhead})),
        used_(Volume<u8>::zeros(executor, nodes_.size())),
        sums_{lattice, planes_at_once + kPlanesAhead, nodes_.view(), used_.view()},
        rows_(ceil_div(lattice.tooth.box.size(), lattice.strides) + all_axes(1)) {}

  /// Appends the patches of the planes [begin, end), plane by plane, on the calling thread.
  void run_on_thread(int begin, int end, Patches& out) const {
    int z = max(first_slice_from(begin - 1) - 1, 0);
    // The planes before the first are summed in part, and are only cleared.
    Patches dropped;
    vectorised([&] {
      for (int plane = max(begin - kPlanesAhead, 0); plane < end; ++plane) {
        for (const int last = first_slice_from(plane + 1); z < last; ++z) {
          for (int y = 0; y < rows_.y; ++y) sums_.add_row(y, z);
        }
        for (int which = 0; which < kInterfaces; ++which) {
          std::vector<Patch>& list = (plane < begin ? dropped : out).of[which];
          for (int y = 0; y < sums_.lattice.size.y; ++y)
            sums_.take_row(which, y, plane, [&](const Patch& patch) { append(patch, list); });
        }
      }
    });
  }

  /// Appends the patches of `count` planes from `first` on, all at once. The earlier planes must be done.
  void run_on_gpu(int first, int count, Patches& out) const {
    Executor& gpu = nodes_.executor();
    const int z = first_slice_from(first);
    for_each(gpu, {1, rows_.y, first_slice_from(first + count) - z}, SpreadFaces{sums_, z});
    const Int3 rows{1, sums_.lattice.size.y, count * kInterfaces};
    const Volume<u32> offsets = row_offsets(gpu, rows, CountPatches{sums_, first, count});
    std::array<u32, kInterfaces + 1> starts{};
    gpu.read(offsets.data(), offsets.bytes(), [&](const void* all) {
      for (int which = 0; which <= kInterfaces; ++which)
        starts[which] = static_cast<const u32*>(all)[offset_of({0, 0, which * count}, rows)];
    });
    Volume<Patch> patches(gpu, static_cast<int>(starts.back()));
    for_each(gpu, rows, WritePatches{sums_, first, count, {offsets.data(), rows}, patches.data()});
    gpu.read(patches.data(), patches.bytes(), [&](const void* all) {
      for (int which = 0; which < kInterfaces; ++which) {
        if (first == 0) out.of[which].reserve(starts[which + 1] - starts[which]);
        for (u32 i = starts[which]; i < starts[which + 1]; ++i)
          append(static_cast<const Patch*>(all)[i], out.of[which]);
      }
    });
  }

 private:
  static void append(const Patch& patch, std::vector<Patch>& list) {
    if (patch.cover >= kLattice.min_area) list.push_back(patch);
  }

  /// Returns the first slice whose lower faces lie at or above a plane.
  [[nodiscard]] int first_slice_from(int plane) const {
    const auto is_below = [&](int z) {
      return static_cast<float>(z) * sums_.lattice.step.z + sums_.lattice.corner.z <
             static_cast<float>(plane);
    };
    const auto slices = std::views::iota(0, rows_.z);
    return static_cast<int>(std::ranges::partition_point(slices, is_below) - slices.begin());
  }

  Volume<PatchNode> nodes_;
  Volume<u8> used_;
  PatchSums sums_;
  Int3 rows_;
};

void sweep_on_gpu(const PatchLattice& lattice, Executor& gpu, Patches& out) {
  constexpr i64 kNodes = 1 << 22;  // This many nodes hold the whole lattice of most teeth.
  const auto at_once =
      static_cast<int>(clamp<i64>(kNodes / voxel_count(LatticeSweep::plane_of(lattice)), 1, lattice.size.z));
  const LatticeSweep sweep(lattice, at_once, gpu);
  for (int first = 0; first < lattice.size.z; first += at_once)
    sweep.run_on_gpu(first, min(at_once, lattice.size.z - first), out);
}

/// Each thread sweeps its own planes, so that its nodes stay in the cache and need no atomics.
void sweep_on_threads(const PatchLattice& lattice, Executor& threads, Patches& out) {
  // Each part sums two more planes than it keeps, so no thread gets fewer than these.
  constexpr int kPlanesPerPart = 24;
  std::vector<Patches> parts(ceil_div(lattice.size.z, kPlanesPerPart));
  threads.parallel_for(std::ssize(parts), [&](i64 begin, i64 end) {
    LatticeSweep(lattice, 1, threads)
        .run_on_thread(static_cast<int>(begin) * kPlanesPerPart,
                       min(static_cast<int>(end) * kPlanesPerPart, lattice.size.z), parts[begin]);
  });
  for (const Patches& part : parts) {
    for (int which = 0; which < kInterfaces; ++which)
      out.of[which].insert(out.of[which].end(), part.of[which].begin(), part.of[which].end());
  }
}

}  // namespace

double Patches::area(Interface which) const {
  double sum = 0;
  for (const Patch& patch : of[which]) sum += patch.area;
  return sum;
}

Patches find_patches(const DeviceRuns& tooth, const Grid& grid) {
  const auto side = static_cast<float>(
      std::cbrt(static_cast<double>(tooth.host().labelled_voxels()) * grid.voxel_volume()));
  Patches patches;
  // A fine scan has more rows than the lattice needs, so only every nth row is used.
  const Float3 least = to_float(grid.spacing()) * kLattice.min_pitch;
  const float usual = side / kLattice.pitches_per_side;
  Int3 strides = max(nearest_int(all_axes(usual) / least), all_axes(1));
  for (int axis = 0; axis < 3; ++axis)
    patches.pitch[axis] = max(least[axis] * static_cast<float>(strides[axis]), usual);
  strides.x = 1;
  const auto sweep = tooth.executor().stream() != nullptr ? sweep_on_gpu : sweep_on_threads;
  sweep(lattice_over(tooth.view(), grid, strides, patches.pitch), tooth.executor(), patches);
  return patches;
}

}  // namespace gpuseg
