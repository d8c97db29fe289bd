#include "host/measure/slicer.h"

namespace gpuseg {
namespace {

bool belongs(int label, Subject subject) {
  return subject == Subject::kRoots ? label != 0 : is_canal_label(label);
}

/// Returns for each plane of the lattice the boxes of pixels that may touch the subject. Canals fill little
/// of a tooth, so this first marks the blocks of voxels, about two pixels wide, that hold any of the subject.
std::vector<std::vector<Box>> find_candidates(Subject subject, const LabelRuns& tooth, const Grid& voxels,
                                              const Grid& lattice) {
  const Int3 bin = max(nearest_voxel(lattice.spacing() * 2 / voxels.spacing()), all_axes(1));
  const Grid blocks = voxels.cropped(tooth.box()).binned(bin);
  const AffineTransform to_pixels = voxel_to_voxel(blocks, lattice);
  std::vector<bool> is_marked(voxel_count(blocks.size));
  std::vector<std::vector<Box>> candidates(lattice.size.z);
  tooth.for_each([&](const Run& run, int y, int z) {
    if (!belongs(run.label, subject)) return;
    const int last = (run.last - tooth.box().low.x) / bin.x;
    for (Int3 block = (Int3{run.first, y, z} - tooth.box().low) / bin; block.x <= last; ++block.x) {
      if (is_marked[offset_of(block, blocks.size)]) continue;
      is_marked[offset_of(block, blocks.size)] = true;
      const auto [low, high] =
          covering({block, block + all_axes(1)}, to_pixels).clipped(Box::whole(lattice.size));
      for (int k = low.z; k < high.z; ++k) candidates[k].push_back({{low.x, low.y, 0}, {high.x, high.y, 1}});
    }
  });
  return candidates;
}

}  // namespace

std::vector<Slice> slice_tooth(Subject subject, const LabelRuns& tooth, const Grid& voxels,
                               const Grid& lattice, Executor& threads) {
  const std::vector<std::vector<Box>> candidates = find_candidates(subject, tooth, voxels, lattice);
  const AffineTransform to_voxels = voxels.to_world.inverse() * lattice.to_world;
  Double3 offsets[kSamplesPerPixel];
  for (int i = 0; i < kSamplesPerPixel; ++i) offsets[i] = to_voxels.vector(sample_offset(i));
  const auto sample = [&](Int3 pixel, u8& hits, u8& filled) {
    const Double3 centre = to_voxels(to_double(pixel));
    for (int i = 0; i < kSamplesPerPixel; ++i) {
      const int label = tooth.at(nearest_voxel(centre + offsets[i]));
      hits |= int{belongs(label, subject)} << i;
      filled |= int{label == kFilling} << i;
    }
  };
  return parallel_map(threads, lattice.size.z, [&](int z) {
    Slice slice;
    for (const Box& box : candidates[z]) slice.box.merge({box.low - Int3{1, 1, 0}, box.high + Int3{1, 1, 0}});
    const Int3 size = slice.box.size();
    std::vector<u8> is_candidate = slice.hits = slice.filled = std::vector<u8>(voxel_count(size));
    for (const Box& box : candidates[z]) {
      for (Int3 p = box.low; p.y < box.high.y; ++p.y)
        std::fill_n(&is_candidate[offset_of(p - slice.box.low, size)], box.size().x, 1);
    }
    for (int i = 0; i < std::ssize(is_candidate); ++i) {
      if (is_candidate[i] != 0) sample(slice.pixel(i) + Int3{0, 0, z}, slice.hits[i], slice.filled[i]);
    }
    return slice;
  });
}

}  // namespace gpuseg
